"""The main screen: the task, the three panes, and the table of all that can be done there."""

import asyncio

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import TextArea

from playground.records import Calibration, Task
from playground.session import Session
from playground.spending import Ledger
from playground.text import count, word_count
from playground.tui.actions import debugging, rubrics, running, screens, sessions
from playground.tui.actions.common import GENERAL
from playground.tui.banner import banner
from playground.tui.page import footer, key_hints, quiet
from playground.tui.stage_page import StagePage, looking
from playground.tui.text_widgets import Editor
from playground.viewpoint import Viewpoint
from playground.views.marks import ACCENT, WARN, plain


class MainScreen(StagePage):
    AUTO_FOCUS = ""
    ACTIONS = {
        "Running": running.ACTIONS,
        "The rubric and the models": rubrics.ACTIONS,
        "Debugging": debugging.ACTIONS,
        "Other screens": screens.ACTIONS,
        "Looking": looking(),
        "Tasks and sessions": sessions.ACTIONS,
        "The app": GENERAL,
    }

    def __init__(self, session: Session, task: Task | None = None) -> None:
        super().__init__(Viewpoint(session, live=True))
        self.ledger = Ledger(session)
        self.paused: asyncio.Event | None = None
        self.advice = ""  # stays in the status line until the next job
        task = (
            task or self.view.task or Task(text=session.rubric.task, context=session.rubric.context)
        )
        self.format = task.format
        self.task_editor = Editor(task.text, id="task", placeholder="What should the author write?")
        self.context_editor = Editor(task.context, id="context", placeholder="Optional source text")
        self._loaded, self._untouched = self.view.task, (task.text, task.context)
        self._tested: tuple[object, Text] = None, Text()

    def compose(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(self.task_editor, self.context_editor, id="brief")
        yield self.stage
        yield self.caption
        yield self.line
        yield footer()

    def on_mount(self) -> None:
        self._hint_at_keys()
        self.label_editors()
        self.draw()
        self.set_focus(self.stage.pane(self.view.pane) if self.view.draft else self.task_editor)

    def present(self) -> None:
        super().present()
        self._hint_at_keys()

    def _hint_at_keys(self) -> None:
        stage = self.stage
        if self.presenting:
            for pane in (stage.author, stage.critic, stage.revision):
                pane.border_subtitle = None
            return
        stage.author.border_subtitle = key_hints(
            ("e", "edit", "Edit the draft"),
            ("h", "hint", "Give a hint"),
            ("c", "copy", "Copy the draft"),
        )
        stage.critic.border_subtitle = key_hints(
            ("d", "disagree", "I disagree"), ("i", "inspect", "Inspect calls")
        )
        stage.revision.border_subtitle = key_hints(("w", "diff or plain", "Diff or plain text"))

    @on(TextArea.Changed)
    def label_editors(self) -> None:
        words = word_count(self.context_editor.text)
        self.task_editor.border_title = "Task" + f" · {self.format}" * bool(self.format)
        self.context_editor.border_title = "Context" + f" · {count(words, 'word')}" * bool(words)

    def load_task(self, task: Task) -> None:
        self.keep_typing()
        self.task_editor.load(task.text)
        self.context_editor.load(task.context)
        self.format, self._untouched = task.format, (task.text, task.context)

    def keep_typing(self) -> None:
        """Puts a task that was typed and never run into the session, so that it is not lost."""
        typed = self.task_editor.value, self.context_editor.value
        if typed != self._untouched and "".join(typed).strip():
            self.bench.keep_task(*typed, self.format)
            self._untouched = typed

    def typed_task(self) -> Task:
        """The task in the editors, added to the session if it is new, and put on view."""
        task = self.bench.set_task(self.task_editor.value, self.context_editor.value, self.format)
        if task is not self.view.task:
            self.view.show_task(task)
        self._loaded, self._untouched = task, (self.task_editor.value, self.context_editor.value)
        return task

    def draw(self) -> None:
        if (task := self.view.task) is not self._loaded:
            self._loaded = task
            if task:
                self.load_task(task)
        if (added := self._added_to_task()) != (self.task_editor.border_subtitle or ""):
            self.task_editor.border_subtitle = added
        self.banner.set(banner(self.bench, self.ledger.spending(), self.app.size.width))
        self.draw_stage("space goes on" * bool(self.paused))
        self.line.set(self.status(self._state()))

    def _added_to_task(self) -> str:
        """The author's prompt outlasts the task or the test set that it was written for."""
        setup = self.session.setup
        parts = ["system prompt"] * bool(setup.system)
        parts += ["template"] * (setup.template != "{{task}}") + ["prefill"] * bool(setup.prefill)
        return f"with your {', '.join(parts)}" if parts else ""

    def _state(self) -> Text:
        view = self.view
        if self.playground.running:
            return quiet("Paused: space goes on." if self.paused else f"{view.caption} esc stops.")
        said = self.result()
        if view.verdict and self.session.awaits_sign_off(view.verdict):
            said.append("◆ Sign it off: a approves, x rejects. ", f"bold {WARN}")
        if changes := self.changes():
            said += plain(f"{changes} (ctrl+g). ", ACCENT)
        if (own := self.playground.rubric_file) and own.lacks(self.session.rubric):
            said += quiet(f"ctrl+s saves your edits to {own.path.name}. ")
        said += plain(self.advice, WARN) + self._calibration()
        if not view.draft and not said:
            return quiet(sessions.welcome(self))
        return said

    def _calibration(self) -> Text:
        """The last calibration, worked out again only when it or what is in force has changed."""
        if not (tests := self.session.all(Calibration)):
            return Text()
        if self._tested[0] != (state := (tests[-1], self.session.version, self.session.setup)):
            from playground.calibration.report import Report
            from playground.views.report import status

            self._tested = state, status(Report(self.session, tests[-1]))
        return self._tested[1]

    def on_click(self, event: events.Click) -> None:
        if title := event.style.meta.get("action"):
            self.action_do(title)

    def on_stage_moved(self) -> None:
        self.redraw_soon()
