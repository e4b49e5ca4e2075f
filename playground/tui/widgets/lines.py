"""Single lines of the screen: the status, the footer and key hints."""

from rich.style import Style
from rich.text import Text
from textual.content import Content
from textual.widgets import Footer, Static

from playground.views.marks import QUIET, plain


class Line(Static):
    """Text that takes no room while it is empty, and costs nothing while it is unchanged."""

    def set(self, text: Text) -> None:
        self.set_class(not text.plain, "empty")
        if (text := Text.assemble(text)) != self.content:
            self.update(text)


def footer() -> Footer:
    return Footer(compact=True)


def key_hints(*hints: tuple[str, str, str]) -> Content:
    """For a frame's lower edge: a key if there is one, a word, and the action that a click runs."""
    parts = (
        f"[@click=screen.do({title!r})]{f'[b]{key}[/b] ' if key else ''}{word}[/]"
        for key, word, title in hints
    )
    return Content.from_markup(" · ".join(parts))


def quiet(text: str) -> Text:
    return plain(text, QUIET)


def clickable(text: Text, **meta: object) -> Text:
    text.stylize(Style(meta=meta))
    return text
