"""What every full screen shares: a table of actions that gives it keys, a palette and help."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, ClassVar, cast

from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static

from playground.bench import Bench
from playground.errors import BadInput
from playground.events import Event
from playground.records import LessonStart
from playground.session import Session
from playground.views.marks import QUIET, WARN, lines, plain

if TYPE_CHECKING:
    from playground.tui.app import PlaygroundApp


@dataclass(frozen=True)
class Action:
    title: str
    run: Callable[[Any], object]  # takes the screen, and may be async
    keys: str = ""
    footer: str = ""  # its name in the footer, if it stands there
    help: str = ""

    @property
    def key(self) -> str:
        first = self.keys.partition(",")[0]
        names = {
            "escape": "esc",
            "left": "←",
            "right": "→",
            "plus": "+",
            "minus": "-",
            "comma": ",",
            "full_stop": ".",
        }
        return names.get(first, first)


class Page(Screen[None]):
    ACTIONS: ClassVar[dict[str, list[Action]]] = {}  # by the heading that they have in the help
    FRAME: ClassVar[float] = 1 / 30
    stale = False
    _lesson = 0, Text()

    def __init_subclass__(cls) -> None:
        cls.BINDINGS = [
            Binding(
                action.keys,
                f"do({action.title!r})",
                action.footer or action.title,
                show=bool(action.footer),
                key_display=action.key.replace("ctrl+", "^"),
            )
            for action in cls.actions()
            if action.keys
        ]
        super().__init_subclass__()

    @classmethod
    def actions(cls) -> list[Action]:
        return [action for group in cls.ACTIONS.values() for action in group]

    @property
    def playground(self) -> "PlaygroundApp":
        return cast("PlaygroundApp", self.app)

    @property
    def bench(self) -> Bench:
        return self.playground.bench

    @property
    def session(self) -> Session:
        return self.bench.session

    def action_do(self, title: str) -> None:
        self.start(next(action for action in self.actions() if action.title == title).run)

    def start(self, action: Callable[[Any], object]) -> None:
        """Runs an action without holding up the keyboard. Bad input becomes a message."""

        async def guarded() -> None:
            try:
                if isawaitable(result := action(self)):
                    await result
            except BadInput as error:
                self.playground.complain(str(error))
            finally:
                self.redraw_soon()

        self.app.run_worker(guarded, group="actions")  # type: ignore[arg-type]

    def take(self, event: Event) -> None:
        self.redraw_soon()

    def redraw_soon(self) -> None:
        """However many events come, the screen is drawn once a frame."""
        if not self.stale and self.is_running:
            self.stale = True
            self.set_timer(self.FRAME, self._redraw)

    def _redraw(self) -> None:
        self.stale = False
        # A frame holds up a key that comes meanwhile. So while someone types over a stream, it
        # is drawn just after each key, and not when the next is due.
        if self.playground.running and self.FRAME < time.monotonic() - self.playground.typed < 0.25:
            self.redraw_soon()
        elif self.is_current and self.is_running and self.children:
            self.draw()

    def on_resize(self) -> None:
        self.redraw_soon()

    def on_screen_resume(self) -> None:
        self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def keep_typing(self) -> None:
        """Called as the user leaves the session."""

    def status(self, otherwise: Text) -> Text:
        """What the status line says: a passing state or a failure to save, before all else."""
        if self.playground.status:
            otherwise = plain(f"… {self.playground.status}", WARN)
        elif self.playground.running and self.playground.doing:
            otherwise = plain(f"… {self.playground.doing} esc stops.", WARN)
        elif self.bench.file and self.bench.file.error:
            said = f"! Not saved. {self.bench.file.error} Try “Save the session as”."
            otherwise = plain(said, WARN)
        return lines(otherwise or None, self.lesson() or None)

    def lesson(self) -> Text:
        """The lesson's next step, worked out again only when the session has grown."""
        session = self.session
        if session.all(LessonStart) and self._lesson[0] != len(session.records):
            from playground.views.lesson import lesson_view

            self._lesson = len(session.records), lesson_view(session)
        return self._lesson[1]


class Line(Static):
    """Text that takes no room while it is empty, and costs nothing while it is unchanged."""

    def set(self, text: Text) -> None:
        self.set_class(not text.plain, "empty")
        if (text := Text.assemble(text)) != self.content:
            self.update(text)


def footer() -> Footer:
    return Footer(compact=True)


def key_hints(*hints: tuple[str, str, str]) -> Content:
    """Keys for a frame's lower edge, each with its word and the action that a click runs."""
    parts = (f"[@click=screen.do({title!r})][b]{key}[/b] {word}[/]" for key, word, title in hints)
    return Content.from_markup(" · ".join(parts))


def quiet(text: str) -> Text:
    return plain(text, QUIET)
