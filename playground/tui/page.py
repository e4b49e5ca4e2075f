"""What every full screen shares: a table of actions that gives it keys, a palette and help."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, ClassVar, cast

from rich.text import Text
from textual import events, on
from textual.app import SystemCommand
from textual.binding import Binding

from playground.engine.engine import Engine
from playground.engine.events import Event
from playground.errors import BadInput
from playground.session.records import LessonStart
from playground.session.session import Session
from playground.tui.app import BasePage, PlaygroundApp
from playground.tui.widgets.round import NARROW
from playground.views.marks import WARN, lines, plain


@dataclass(frozen=True)
class Action:
    title: str
    run: Callable[[Any], object]  # takes the screen, and may be async
    keys: str = ""
    footer: str = ""  # its name in the footer, if it stands there
    help: str = ""
    at_once: bool = False  # it is not async, and must be done before the next key arrives

    @property
    def key(self) -> str:
        names = {"escape": "esc", "left": "←", "right": "→", "slash": "/"}
        return names.get(self.keys, self.keys)


class Page(BasePage):
    ACTIONS: ClassVar[dict[str, list[Action]]] = {}  # by the heading that they have in the help
    FRAME: ClassVar[float] = 1 / 30
    stale = False
    _was_shown = False  # until then its styles are new, and need no refreshing
    _lesson = 0, Text()

    def __init_subclass__(cls) -> None:
        cls.BINDINGS = [
            Binding(
                action.keys,
                f"do({action.title!r})",
                action.footer or action.title,
                show=bool(action.footer),
                priority=action.at_once,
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
    def engine(self) -> Engine:
        return self.playground.engine

    @property
    def session(self) -> Session:
        return self.engine.session

    def action_do(self, title: str) -> None:
        action = next(action for action in self.actions() if action.title == title)
        if not action.at_once:
            return self.start(action.run)
        try:
            action.run(self)
        except BadInput as error:
            self.playground.complain(str(error))
        return self.redraw_soon()

    def start(self, action: Callable[[Any], object]) -> None:
        self.playground.start(partial(action, self), self.redraw_soon)

    def on_click(self, event: events.Click) -> None:
        if title := event.style.meta.get("action"):
            self.action_do(title)

    def take(self, event: Event) -> None:
        self.redraw_soon()

    def redraw_soon(self) -> None:
        """However many events come, the screen is drawn once a frame."""
        if not self.stale and self.is_running and self._in_view:
            self.stale = True
            self.set_timer(self.frame(), self._redraw)

    def frame(self) -> float:
        return self.FRAME

    @property
    def _in_view(self) -> bool:
        """A page shows through a dialog, but not through another page."""
        return [s for s in self.app.screen_stack if isinstance(s, Page)][-1:] == [self]

    def _redraw(self) -> None:
        self.stale = False
        # A frame holds up a key that comes meanwhile. So while someone types over a stream, it
        # is drawn just after each key, and not when the next is due.
        if self.playground.running and self.FRAME < time.monotonic() - self.playground.typed < 0.25:
            self.redraw_soon()
        elif self._in_view and self.is_running and self.children:
            self.draw()

    def on_resize(self) -> None:
        self.redraw_soon()

    def on_compose(self) -> None:
        # Textual sets this class after the first layout, and then styles every widget again.
        self.add_class("-narrow" if self.app.size.width < NARROW else "-wide")

    @on(events.ScreenResume)
    def _keep_new_styles(self, event: events.ScreenResume) -> None:
        if not self._was_shown:
            event.refresh_styles = False
        self._was_shown = True

    def on_screen_resume(self) -> None:
        self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def commands(self) -> Iterator[SystemCommand]:
        for action in self.actions():
            about = " · ".join(filter(None, (action.key, action.help)))
            yield SystemCommand(action.title, about, partial(self.start, action.run))

    def status(self, otherwise: Text) -> Text:
        """The status line. A passing state or a failure to save replaces `otherwise`."""
        if self.playground.status:
            otherwise = plain(f"… {self.playground.status}", WARN)
        elif self.playground.running and self.playground.doing:
            otherwise = plain(f"… {self.playground.doing} esc stops.", WARN)
        elif self.engine.file and self.engine.file.error:
            said = f"! Not saved. {self.engine.file.error} Try “Save the session as”."
            otherwise = plain(said, WARN)
        return lines(otherwise or None, self.lesson() or None)

    def lesson(self) -> Text:
        """The lesson's next step, worked out again only when the session has grown."""
        session = self.session
        if session.all(LessonStart) and self._lesson[0] != len(session.records):
            from playground.views.lesson import lesson_view

            self._lesson = len(session.records), lesson_view(session)
        return self._lesson[1]


class OnFirstUse:
    """Stands in for a module of actions, so that the first frame does not wait for its import."""

    def __init__(self, module: str) -> None:
        self._module = f"playground.tui.{module}"

    def __getattr__(self, name: str) -> Callable[..., object]:
        return lambda *given, **named: getattr(import_module(self._module), name)(*given, **named)
