"""The app: it holds the engine, passes its events to the screens, and runs one job at a time."""

import asyncio
import contextlib
import time
import traceback
from collections.abc import AsyncIterator, Callable, Iterable
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widgets import TextArea

from playground.engine.engine import Engine
from playground.engine.events import Event, Status
from playground.engine.provider_batches import ProviderBatches
from playground.engine.signals import on_signals
from playground.errors import BadInput, notes_to
from playground.limits import REVISIONS
from playground.rubric.file import RubricFile
from playground.session.records import Label, UnappliedEdit
from playground.session.session import Session
from playground.text import encodable, printable
from playground.tui.listening import Listening
from playground.tui.themes import THEMES, terminal_colours
from playground.tui.widgets.round import NARROW
from playground.views.marks import plain

if TYPE_CHECKING:
    from playground.tuning.teacher import Teacher
    from playground.views.cursor import Cursor


class Declined(BadInput):
    """The user said no, and needs no message about it."""


class BasePage(Listening, Screen[None]):
    """What the app needs of a full screen."""

    def redraw_soon(self) -> None:
        """Called when something that the screen shows has changed."""

    def commands(self) -> Iterable[SystemCommand]:
        return ()


class PlaygroundApp(App[None]):
    TITLE = "Critique Playground"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW, "-wide")]
    keeps_sample = False  # the user chose the sample's rubric, whatever the task
    BINDINGS = [
        Binding("ctrl+q", "quit", "Quit", show=False, priority=True),
        Binding("ctrl+p", "command_palette", "Commands", show=False, priority=True),
    ]
    # Assigned later, each would have all the styles parsed again before the first frame.
    theme = Reactive("playground-dark")
    ansi_theme_dark = Reactive(terminal_colours(THEMES["playground-dark"]))

    def __init__(
        self,
        engine: Engine,
        first: Callable[[], BasePage],
        home: Callable[[Session], BasePage],
        panes: Callable[[Session, "Cursor | None"], BasePage],
        revisions: int = REVISIONS,
    ) -> None:
        """`first` makes the opening screen, and `home` the one for a session opened later."""
        super().__init__()
        self._home, self.panes = home, panes
        self.engine, self._first, self.revisions = engine, first, revisions
        self.status = self.doing = ""
        self.last_key = ""
        self.typed = 0.0  # when a character was last typed in an editor
        self.left_unapplied: list[str] = []  # rubric edits in unsaved sessions that were left
        self.saves = True
        self.early_notes: list[str] = []  # on what was read before the app began
        self._listening = contextlib.ExitStack()
        self.rubric_file: RubricFile | None = None
        self.running: asyncio.Task[Any] | None = None
        self.after_job: Callable[[], None] | None = None
        self.agreed: set[str] = set()  # the models that may be downloaded
        self.animation_level = "none"
        self._teacher: Teacher | None = None
        self._listen()
        for theme in THEMES.values():
            self.register_theme(theme)
        self.stylesheet.set_variables(self.get_css_variables())

    def _listen(self) -> None:
        self._teacher = None
        self.revealed: set[int] = set()  # logged answers whose verdicts have been on view
        if self.engine.session.all(Label):
            self.teacher.refit()
        self.engine.listeners.append(self._take)

    @property
    def teacher(self) -> "Teacher":
        from playground.tuning.teacher import Teacher  # a new session's first frame does without

        self._teacher = self._teacher or Teacher(self.engine)
        return self._teacher

    @property
    def unapplied(self) -> str | None:
        """What was typed in the rubric editor, and is not applied."""
        return self.engine.session.unapplied_edit

    @unapplied.setter
    def unapplied(self, text: str | None) -> None:
        if text != self.unapplied:
            self.engine.add(UnappliedEdit(text=text and encodable(text)))

    @property
    def unsaved_edits(self) -> list[str]:
        lost = self.unapplied and (not self.engine.file or self.engine.file.error)
        return [*self.left_unapplied, self.unapplied or ""] if lost else self.left_unapplied

    def on_mount(self) -> None:
        if not self.is_headless:
            on_signals(lambda number: self.run_worker(self._leave_at_once(number), group="signal"))
        loop = asyncio.get_running_loop()  # files are read in threads
        self._listening.enter_context(
            notes_to(lambda text: loop.call_soon_threadsafe(self._show_note, text))
        )
        for text in self.early_notes:
            self._show_note(text)
        self.push_screen(self._first())

    def _show_note(self, text: str) -> None:
        self.notify(text, severity="warning", timeout=15)

    def watch_theme(self) -> None:
        self.ansi_theme_dark = self.ansi_theme_light = terminal_colours(self.current_theme)

    def _take(self, event: Event) -> None:
        if isinstance(event, Status):
            self.status = event.text
        elif self.engine.session.all(Label):
            self.teacher.take(event)
        for screen in self.screen_stack:
            if isinstance(screen, Listening):
                screen.take(event)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self.last_key = event.key
            if event.is_printable and isinstance(self.focused, TextArea):
                self.typed = time.monotonic()
            if isinstance(self.screen, BasePage) and self.screen.has_class("presenting"):
                self.screen.redraw_soon()
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            # Terminals send a pasted line end as a carriage return.
            event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        await super().on_event(event)

    def notify(self, message: str, **options: Any) -> None:
        super().notify(printable(message), **{**options, "markup": False})

    def complain(self, message: str) -> None:
        if message:
            self.notify(message, severity="error", timeout=10)

    def start(self, action: Callable[[], object], done: Callable[[], object] = str) -> None:
        """Runs an action without holding up the keyboard. Bad input becomes a message.

        The app owns the worker. A dialog's own is cancelled as the dialog closes, and if it is
        opening another dialog just then, Textual ends the app.
        """

        async def guarded() -> None:
            try:
                if isawaitable(result := action()):
                    await result
            except BadInput as error:
                self.complain(str(error))
            finally:
                done()

        self.run_worker(guarded, group="actions")  # type: ignore[arg-type]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return screen.commands() if isinstance(screen, BasePage) else ()

    def show_status(self, text: str) -> None:
        self._take(Status(text))

    def awaits_download(self, model: str) -> bool:
        return model not in self.agreed and bool(self.engine.model(model).download)

    async def download_terms(self, models: list[str]) -> str:
        """With the sizes that the hub gives, or else the usual ones."""
        wanted = [self.engine.model(name) for name in dict.fromkeys(models)]
        try:
            async with asyncio.timeout(5):
                terms = await asyncio.gather(*(asyncio.to_thread(m.exact_download) for m in wanted))
        except TimeoutError:
            terms = [model.download for model in wanted]
        return "\n".join([*terms, "A model is fetched once, and then needs no network."])

    async def agrees(self, title: str, text: str, choice: str) -> bool:
        from playground.tui.widgets.dialogs import Ask

        return await self.push_screen_wait(Ask(title, text, choice)) == 0

    async def agree_to_download(self, *models: str) -> None:
        if wanted := list(filter(self.awaits_download, models)):
            terms = await self.download_terms(wanted)
            if not await self.agrees("Download a model?", terms, "Download it"):
                raise Declined
            self.agreed.update(wanted)

    def require_idle(self) -> None:
        if self.running:
            raise BadInput("The models are busy. Press esc to stop them first.")

    @contextlib.asynccontextmanager
    async def job(self, *models: str, doing: str = "") -> AsyncIterator[None]:
        """Marks the calling action as the one that uses the models, which escape stops."""
        await self.agree_to_download(*models)
        self.require_idle()
        self.running, self.doing = asyncio.current_task(), doing
        self._take(Status(""))
        try:
            yield
        finally:
            self.running, after, self.after_job = None, self.after_job, None
            self._take(Status(""))
            if after:
                after()

    async def stop(self) -> None:
        if job := self.running:
            self.after_job = None
            job.cancel()
            await asyncio.wait([job])

    async def _keep_everything(self) -> None:
        await self.stop()
        for screen in self.screen_stack:
            if isinstance(screen, Listening):
                screen.keep_typing()
        await self.engine.flush()

    async def _leave_at_once(self, signal: int) -> None:
        await self._keep_everything()
        self.exit(return_code=128 + signal)

    async def may_leave_session(self) -> bool:
        """Stops the models and saves. If that fails, the user decides."""
        await self._keep_everything()
        if not (file := self.engine.file):
            return True
        text = f"{file.error} To keep the session, close this and use “Save the session as”."
        title = "The session is not saved"
        return not file.error or await self.agrees(title, text, "Leave it unsaved")

    async def switch_to(self, engine: Engine) -> None:
        """Goes on in another session, with the models that are already loaded."""
        self.left_unapplied = self.unsaved_edits
        old, self.engine = self.engine, engine
        old.listeners.clear()
        if old.file:
            old.file.release()
        old.pool.status = engine.pool.status
        engine.pool, engine.budget, engine.jobs = old.pool, old.budget, old.jobs
        engine.batches = ProviderBatches(engine, engine.pool)
        with self.batch_update():
            while len(self.screen_stack) > 1:
                await self.pop_screen()
            self._listen()
            await self.push_screen(self._home(engine.session))

    async def action_quit(self) -> None:
        async def leave() -> None:
            if await self.may_leave_session():
                self.exit()

        self.run_worker(leave(), group="quit", exclusive=True)

    async def on_unmount(self) -> None:
        self.engine.listeners.clear()
        self._listening.close()
        await self.stop()
        await self.engine.close()

    def _print_error_renderables(self) -> None:
        # Textual's own report prints local variables, and one of them could be a key.
        if self._exception and self._exit_renderables:
            error = getattr(self._exception, "error", self._exception)
            report = "".join(traceback.format_exception(error))
            for secret in self.engine.pool.secrets():
                report = report.replace(secret, "[key]")
            self._exit_renderables[:] = [plain(report)]
        super()._print_error_renderables()
