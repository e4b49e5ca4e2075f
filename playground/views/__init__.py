"""Records as Rich text, shared by the app and the commands.

Styles use the terminal's named colours, which the app maps to its theme. Every state has a
symbol too. Outside text enters through `plain`, so it is never markup or an escape sequence.
"""
