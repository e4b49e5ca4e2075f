"""The small dialogs: ask, type, pick and read."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar, cast

from rich.console import RenderableType
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from playground.engine.events import Event
from playground.errors import BadInput
from playground.text import one_line, printable
from playground.tui.listening import Listening
from playground.tui.widgets.text import Editor, Field
from playground.views.marks import QUIET, WARN, plain

T = TypeVar("T")


class Dialog(Listening, ModalScreen[T | None], Generic[T]):
    """A framed box with a row of buttons. Escape closes it with None."""

    BINDINGS = [Binding("escape", "close", "Close")]
    SIZE = "small"
    BUTTONS: dict[str, str] = {}  # by action: the label, after its key if it has one

    def __init__(self, title: str) -> None:
        super().__init__()
        self._heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def start(self, action: Callable[[], object]) -> None:
        """Runs an action that may open another dialog. See `PlaygroundApp.start`."""
        cast("Any", self.app).start(action)

    def compose(self) -> ComposeResult:
        with Vertical(classes=f"dialog {self.SIZE}") as box:
            box.border_title = Content(one_line(self._heading))
            yield from self.body()
            with Horizontal(classes="buttons"):
                for action, label in {**self.BUTTONS, "close": "esc Close"}.items():
                    key, _, words = printable(label).partition(" ")
                    text = Content.assemble((key, "bold $text-primary"), f" {words}")
                    if label[0].isupper():
                        text = Content(text.plain.strip())
                    yield Button(text, name=action, compact=True)

    @on(Button.Pressed)
    async def _press(self, event: Button.Pressed) -> None:
        await self.run_action(event.button.name or "close")

    def finish(self, result: T | None) -> None:
        if self.is_active:  # a second key can arrive before the dialog has gone
            self.dismiss(result)

    def action_close(self) -> None:
        self.finish(None)


class Ask(Dialog[int]):
    """Gives the position of the choice made. Enter takes the first."""

    AUTO_FOCUS = "OptionList"

    def __init__(self, title: str, text: str, *choices: str) -> None:
        super().__init__(title)
        self._text, self._choices = text, choices

    def body(self) -> ComposeResult:
        yield Static(plain(self._text), classes="lead")
        yield OptionList(*(plain(f"▸ {choice}") for choice in self._choices))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.finish(event.option_index)


class Menu(Dialog[int]):
    """A long list that gives the position of the choice made. Some lines are only headings."""

    AUTO_FOCUS = "OptionList"
    SIZE = "large"

    def __init__(self, title: str, text: str, lines: list[tuple[Text, bool]], at: int = 0) -> None:
        super().__init__(title)
        self._text = text
        self._list = OptionList(*(Option(line, disabled=not chosen) for line, chosen in lines))
        choices = [n for n, (_, chosen) in enumerate(lines) if chosen]
        self._list.highlighted = next((n for n in choices if n >= at), choices[-1])

    def body(self) -> ComposeResult:
        yield Static(plain(f"{self._text}\n", QUIET), classes="lead")
        yield self._list

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.finish(event.option_index)


class Tick(Dialog[list[int]]):
    """Gives the positions of the choices that are left ticked."""

    AUTO_FOCUS = "SelectionList"
    SIZE = "tall"
    BINDINGS = [Binding("ctrl+s,ctrl+r", "accept")]
    BUTTONS = {"accept": "^r Go ahead"}

    def __init__(self, title: str, text: str, *choices: str) -> None:
        from textual.widgets import SelectionList

        super().__init__(title)
        self._text = text
        self._list = SelectionList[int](*((plain(c), n, True) for n, c in enumerate(choices)))

    def body(self) -> ComposeResult:
        yield Static(plain(self._text), classes="lead")
        yield self._list

    def action_accept(self) -> None:
        self.finish(sorted(self._list.selected))


class Prompt(Dialog[str]):
    """One line of text. `accept` may raise BadInput, and then the text stays to be corrected."""

    AUTO_FOCUS = "Input"
    BUTTONS = {"accept": "enter OK"}

    def __init__(
        self, title: str, text: str, value: str = "", accept: Callable[[str], object] = str
    ) -> None:
        super().__init__(title)
        self._lead, self._accept = Static(plain(text), classes="lead"), accept
        self._input = Field(printable(value))

    def body(self) -> ComposeResult:
        yield self._lead
        yield self._input

    @on(Input.Submitted)
    def action_accept(self) -> None:
        try:
            self._accept(typed := self._input.value.strip())
        except BadInput as error:
            self._lead.update(plain(f"! {error}", WARN))
        else:
            self.finish(typed)


class Write(Dialog[str]):
    """Many lines of text, with `accept` as in Prompt."""

    AUTO_FOCUS = "Editor"
    SIZE = "large"
    BINDINGS = [Binding("ctrl+s,ctrl+r", "accept", "Apply")]
    BUTTONS = {"accept": "^s Apply"}

    def __init__(
        self, title: str, text: str, value: str = "", accept: Callable[[str], object] = str
    ) -> None:
        super().__init__(title)
        self._lead, self._accept = Static(plain(text, QUIET), classes="lead"), accept
        self._editor, self._warned = Editor(value), value

    def body(self) -> ComposeResult:
        yield self._lead
        yield self._editor

    def action_accept(self) -> None:
        try:
            self._accept(self._editor.value)
        except BadInput as error:
            self._lead.update(plain(f"! {error}", WARN))
        else:
            self.finish(self._editor.value)

    def action_close(self) -> None:
        if self._editor.value == self._warned:
            self.finish(None)
        else:
            self._warned = self._editor.value
            self._lead.update(plain("! Press esc again to discard your changes.", WARN))


class Pick(Dialog[str]):
    """A searchable list of values, each with a note. With `typed`, any text can be taken too."""

    AUTO_FOCUS = "Input"
    SIZE = "tall"
    BINDINGS = [Binding("down", "move(1)", show=False), Binding("up", "move(-1)", show=False)]
    BUTTONS = {"accept": "enter Choose"}

    def __init__(
        self,
        title: str,
        choices: dict[str, str],
        *,
        typed: str = "",
        more: Sequence[Callable[[], Awaitable[list[str]]]] = (),
        accept: Callable[[str], object] = str,
    ) -> None:
        super().__init__(title)
        self._choices, self._typed, self._more, self._accept = dict(choices), typed, more, accept
        self._shown: list[str] = []
        self._input = Field(placeholder=f"Search, or type {typed}" if typed else "Search")
        self._list, self._lead = OptionList(), Static(classes="lead")
        self._list.can_focus = self._lead.display = False

    def body(self) -> ComposeResult:
        yield self._input
        yield self._list
        yield self._lead

    def on_mount(self) -> None:
        self._filter()
        for source in self._more:
            self.run_worker(self._extend(source))

    async def _extend(self, source: Callable[[], Awaitable[list[str]]]) -> None:
        found, chosen = await source(), self._chosen
        self._choices |= {value: "" for value in found if value not in self._choices}
        self._filter()
        if chosen in self._shown:
            self._list.highlighted = self._shown.index(chosen)

    @property
    def _chosen(self) -> str | None:
        return None if self._list.highlighted is None else self._shown[self._list.highlighted]

    @on(Input.Changed)
    def _filter(self) -> None:
        typed = self._input.value.strip()
        shown = {
            value: note
            for value, note in self._choices.items()
            if all(word in f"{value} {note}".lower() for word in typed.lower().split())
        }
        if typed in shown:
            shown = {typed: shown[typed]} | shown
        elif typed and self._typed:
            shown[typed] = "as typed"
        self._shown = list(shown)
        self._list.set_options(
            plain(value).append_text(plain(f"  {note}", QUIET)) for value, note in shown.items()
        )
        self._list.highlighted = 0 if shown else None

    def action_move(self, by: int) -> None:
        if self._shown:
            self._list.highlighted = ((self._list.highlighted or 0) + by) % len(self._shown)

    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def action_accept(self) -> None:
        if (value := self._chosen) is None:
            return
        try:
            self._accept(value)
        except BadInput as error:
            self._lead.display = True
            self._lead.update(plain(f"! {error}", WARN))
        else:
            self.finish(value)


class Read(Dialog[str]):
    """Something to read. Given a function, it draws that again while a job is running."""

    AUTO_FOCUS = "VerticalScroll"
    SIZE = "large"

    def __init__(self, title: str, view: RenderableType | Callable[[], RenderableType]) -> None:
        super().__init__(title)
        self._view, self._shown = view, Static()

    def body(self) -> ComposeResult:
        yield VerticalScroll(self._shown)

    def on_mount(self) -> None:
        self.draw()

    def draw(self) -> None:
        self._shown.update(self._view() if callable(self._view) else self._view)

    def take(self, event: Event) -> None:
        if self.is_mounted:
            self.call_later(self.draw)
