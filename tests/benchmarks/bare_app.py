"""The yardstick for start-up: an editor, three panels and a footer."""

from textual.app import App
from textual.containers import Horizontal
from textual.widgets import Footer, Static, TextArea


class Bare(App):
    CSS = "TextArea { height: 5; } Static { border: round blue; width: 1fr; height: 1fr; }"

    def compose(self):
        yield TextArea("A task")
        yield Horizontal(Static("Author"), Static("Critic"), Static("Revision"))
        yield Footer()


if __name__ == "__main__":
    Bare().run()
