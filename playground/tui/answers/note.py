"""The line on which the user says why an answer fails."""

from collections.abc import Callable, Iterable

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.suggester import SuggestFromList
from textual.widgets import Input

from playground.text import printable
from playground.tui.widgets.text import Field


class NoteBar(Horizontal):
    """However it is closed, what was typed is kept."""

    BINDINGS = [
        Binding("escape", "close(False)", "Keep the note, and stay"),
        # With priority, or the letters that follow could overtake it.
        Binding("tab,shift+tab", "switch", show=False, priority=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self._note = Field(placeholder="What is wrong?", id="note", select_on_focus=False)
        self._kind = Field(placeholder="optional", id="kind")
        self._note.border_title, self._kind.border_title = "Your note", "Kind of failure"
        self._kinds: list[str] = []
        self._done: Callable[[str, str, bool], object] = lambda *_: None

    def compose(self) -> ComposeResult:
        yield from (self._note, self._kind)

    def open(
        self, note: str, kind: str, kinds: Iterable[str], done: Callable[[str, str, bool], object]
    ) -> None:
        """`done` gets the note, the kind, and whether to go on to the next answer."""
        self.display, self._done, self._kinds = True, done, list(map(printable, kinds))
        self._note.value, self._kind.value = printable(note), printable(kind)
        self._note.cursor_position = len(self._note.value)
        self._kind.suggester = SuggestFromList(self._kinds, case_sensitive=False)
        self.screen.set_focus(self._note)

    @on(Input.Submitted)
    def _submit(self) -> None:
        self.action_close(True)

    def action_switch(self) -> None:
        self.screen.set_focus(self._kind if self.screen.focused is self._note else self._note)

    def action_close(self, go_on: bool) -> None:
        if self.display:
            self.display, kind = False, self._kind.value.strip()
            fitting = [name for name in self._kinds if name.casefold().startswith(kind.casefold())]
            if kind and fitting and kind.casefold() not in map(str.casefold, fitting):
                kind = fitting[0]  # as it was completed on the screen
            self._done(self._note.value.strip(), kind, go_on)
