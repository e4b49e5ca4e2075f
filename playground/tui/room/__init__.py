"""The big screen, while a room rates on its phones."""
