"""The themes, and the terminal colours that the shared views are drawn with in each."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme


def _theme(name: str, dark: bool, colours: str) -> Theme:
    background, panel, text, quiet, frame, primary, good, bad, warn, accent, tint = colours.split()
    return Theme(
        name=name,
        dark=dark,
        background=background,
        surface=background,
        panel=panel,
        foreground=text,
        primary=primary,
        secondary=accent,
        accent=primary,
        success=good,
        error=bad,
        warning=warn,
        variables={
            "text-muted": quiet,
            "border-blurred": frame,
            "footer-background": panel,
            "footer-key-foreground": primary,
            "block-cursor-background": f"{tint} {16 if dark else 20}%",
            "block-cursor-foreground": text,
            "block-cursor-text-style": "none",
            "block-cursor-blurred-background": f"{primary} 10%",
            "scrollbar": frame,
            "scrollbar-background": background,
        },
    )


# Background, panel, text, quiet text, frame, primary, good, bad, warning, accent, selection's tint.
# In 256 colours a stronger tint on dark turns mid-grey, and a yellow one on black turns red.
THEMES = {
    name: _theme(name, "dark" in name, colours)
    for name, colours in {
        "playground-dark": "#14161d #1f2330 #dde1ec #a0a8bf #3b4258 #a99bff #6fdc9a #ff7d8a "
        "#f2c56b #6fd0e8 #a99bff",
        "playground-light": "#fcfbf8 #eceae3 #23252e #565b6a #c2c0b8 #5b45d6 #127a42 #c3283c "
        "#8f6200 #0a6c8a #5b45d6",
        "projector-dark": "#000000 #1c1c1c #ffffff #d0d0d0 #b0b0b0 #ffe600 #4dff88 #ff8080 "
        "#ffd24d #66e6ff #ffffff",
        "projector-light": "#ffffff #e8e8e8 #000000 #333333 #444444 #1a00c4 #00591f #a80016 "
        "#6b4600 #004d70 #1a00c4",
    }.items()
}


def terminal_colours(theme: Theme) -> TerminalTheme:
    """A theme's terminal colours. One of Textual's gets those of our dark or light theme."""
    ours = THEMES.get(theme.name) or THEMES["playground-dark" if theme.dark else "playground-light"]

    def rgb(colour: str | None) -> tuple[int, int, int]:
        return Color.parse(colour or "black").rgb

    normal = [ours.background, ours.error, ours.success, ours.warning, ours.primary, ours.primary]
    normal += [ours.secondary, ours.foreground]
    bright = [ours.variables["text-muted"], *normal[1:]]
    return TerminalTheme(
        rgb(ours.background), rgb(ours.foreground), list(map(rgb, normal)), list(map(rgb, bright))
    )
