"""What the main screen shows: the task, the three panes and the status line."""

import asyncio
from dataclasses import replace

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import TextArea
from textual.widgets.text_area import Selection

from playground.cases.case import Case
from playground.cases.conversation import read_transcript
from playground.cases.messages import Message, transcript
from playground.engine.events import Event, Progress
from playground.errors import BadInput
from playground.loop.from_user import keep_case, paste_draft, set_case
from playground.rubric.rubric import SAMPLE, load_rubric
from playground.session.records import Answer, Calibration, CaseRecord, Label
from playground.session.session import Session
from playground.session.spending import Ledger
from playground.text import count, one_line, word_count
from playground.tui.main.welcome import next_step, ways_in
from playground.tui.round_page import RoundPage
from playground.tui.widgets.banner import banner
from playground.tui.widgets.lines import Line, clickable, footer, key_hints, quiet
from playground.tui.widgets.text import Editor, TaskEditor
from playground.views.cursor import Cursor
from playground.views.marks import ACCENT, WARN, plain


class MainLayout(RoundPage):
    AUTO_FOCUS = ""

    def __init__(
        self, session: Session, case: Case | None = None, view: Cursor | None = None
    ) -> None:
        super().__init__(view or Cursor(session, live=True))
        self.ledger = Ledger(session)
        self.paused: asyncio.Event | None = None
        self.advice = ""  # stays in the status line until the next job
        case = (
            case or self.view.case or Case(task=session.rubric.task, context=session.rubric.context)
        )
        self.format = case.format
        self._given = case  # what the editors were loaded from: it may hold more than they show
        self._kept = True  # the sample's context is in its editor
        self.task_editor = TaskEditor(
            editor_text(case),
            id="task",
            placeholder="What should the author write? Or paste a conversation.",
        )
        self.context_editor = Editor(case.context, id="context", placeholder="Optional source text")
        self._loaded, self._untouched = self.view.case, (editor_text(case), case.context)
        self._ways_in = Line(id="ways-in")
        self._tested: tuple[object, Text] = None, Text()

    def compose(self) -> ComposeResult:
        yield self.banner
        yield Horizontal(self.task_editor, self.context_editor, id="brief")
        yield self._ways_in
        yield self.panes
        yield self.caption
        yield self.line
        yield footer()

    def on_mount(self) -> None:
        self._hint_at_keys()
        self.label_editors()
        if not self.view.draft:
            self.view.pane = "critic"  # where the panes are tabs, this one shows the rubric
            if self._on_sample:  # so that typing replaces it
                self.task_editor.selection = Selection(self.task_editor.document.end, (0, 0))
        self.draw()
        self.set_focus(self.panes.pane(self.view.pane) if self.view.draft else self.task_editor)

    @property
    def is_over_answers(self) -> bool:
        return self in self.app.screen_stack[2:]

    def present(self) -> None:
        super().present()
        self._hint_at_keys()

    def _hint_at_keys(self) -> None:
        panes = self.panes
        if self.presenting:
            for pane in (panes.author, panes.critic, panes.revision):
                pane.border_subtitle = None
            return
        panes.author.border_subtitle = key_hints(
            ("", "edit", "Edit the draft"),
            ("", "hint", "Give a hint"),
            ("", "copy", "Copy the draft"),
        )
        panes.critic.border_subtitle = key_hints(
            ("d", "disagree", "I disagree"), ("enter", "inspect", "Inspect calls")
        )
        panes.revision.border_subtitle = key_hints(("", "diff or plain", "Diff or plain text"))

    @property
    def _on_sample(self) -> bool:
        rubric = self.session.rubric
        return (self._given.task, self._given.context) == (rubric.task, rubric.context)

    @property
    def has_sample_rubric(self) -> bool:
        return self.session.rubric.written == load_rubric(SAMPLE).written

    @on(TextArea.Changed, "#task")
    def _drop_sample_context(self) -> None:
        """The sample's context stays only while the task is like the sample's."""
        sample, context = self._given, self.context_editor
        if (
            self._on_sample
            and sample.task
            and context.value == (sample.context if self._kept else "")
        ):
            kept = is_like(sample.task, self.task_editor.text)
            if kept != self._kept:
                self._kept = kept
                context.load(sample.context if kept else "")

    @on(TextArea.Changed)
    def label_editors(self) -> None:
        words = word_count(self.context_editor.text)
        title = " · ".join(filter(None, (self._task_title(), self.format)))
        self.task_editor.border_title = Content(title)
        self.context_editor.border_title = "Context" + (
            f" · {count(words, 'word')}" if words else ""
        )

    def _task_title(self) -> str:
        typed = read_transcript(self.task_editor.text)
        parts = ["Conversation", count(len(typed.messages), "turn")] if typed else ["Task"]
        if self.task_editor.value == editor_text(given := self._given):
            parts += [one_line(given.name, 40), "with a reference" if given.reference else ""]
        return " · ".join(filter(None, parts))

    def load_case(self, case: Case) -> None:
        self.keep_typing()
        self.task_editor.load(editor_text(case))
        self.context_editor.load(case.context)
        self._given, self.format, self._kept = case, case.format, True
        self._untouched = editor_text(case), case.context

    def _in_editors(self) -> tuple[Case, str | None]:
        """The case that the editors hold, and the reply that closes its conversation, if any."""
        from playground.cases.reading import typed_case

        text, reply = self.task_editor.value, None
        context = self.context_editor.value
        if text == editor_text(self._given):
            case = Case(**self._given.fields())
        else:
            case, reply = typed_case(text) or (Case(task=text), None)
            # The context of an earlier task does not go with a conversation.
            if (
                (case.messages or case.context)
                and context == self._untouched[1]
                and not self._given.messages
            ):
                context = case.context
        return replace(case, context=context, format=self.format or case.format), reply

    def keep_typing(self) -> None:
        """Puts a task that was typed and never run into the session, so that it is not lost."""
        typed = self.task_editor.value, self.context_editor.value
        if typed != self._untouched and "".join(typed).strip():
            try:
                case, reply = self._in_editors()
            except BadInput:  # a conversation with a mistake is kept as plain text
                case, reply = Case(task=typed[0], context=typed[1]), None
            self._untouched, kept = typed, keep_case(self.engine, case)
            if reply is not None:
                self.session.add(Answer(case=kept.id, text=reply, origin="pasted"))

    def typed_case(self) -> CaseRecord:
        """The task in the editors, added to the session if it is new, and put on view.

        A conversation's closing assistant turn becomes its first draft.
        """
        given, edited = self.view.case, (self.task_editor.value, self.context_editor.value)
        if given and given.collection and edited == self._untouched:
            return given  # a set's case stays its own
        typed, reply = self._in_editors()
        case = set_case(self.engine, typed)
        self.task_editor.move_cursor(self.task_editor.cursor_location)  # ends any selection
        if case is not self.view.case:
            self.view.show_case(case)
        self._loaded, self._untouched = case, (self.task_editor.value, self.context_editor.value)
        if case.messages or case.system or reply is not None:
            self.load_case(case)
        if reply is not None:
            self.view.show(paste_draft(self.engine, case, reply))
        return case

    def draw(self) -> None:
        if (case := self.view.case) is not self._loaded:
            self._loaded = case
            if case:
                self.load_case(case)
        if (added := self._added_to_task()) != (self.task_editor.border_subtitle or ""):
            self.task_editor.border_subtitle = added
        self.banner.set(banner(self.engine, self.ledger.spending(), self.app.size.width))
        self._offer_ways_in()
        idle = "" if self.playground.running else "ctrl+r runs; f5 ends presenting"
        self.draw_panes("space goes on" if self.paused else idle, self.task_editor.text)
        self.line.set(self.status(self._state()))

    @on(TextArea.Changed, "#task")
    def _offer_ways_in(self) -> None:
        """Only until the session's first draft."""
        begun = self.session.all(Answer) or self.playground.running or self.lesson()
        if begun or self.is_over_answers or self.presenting:
            return self._ways_in.set(Text())
        sample = self.session.rubric.task
        on_sample = bool(sample) and is_like(sample, self.task_editor.text)
        return self._ways_in.set(ways_in(on_sample, typed=bool(self.task_editor.text.strip())))

    def _added_to_task(self) -> str:
        """Names the author's custom prompts, since they also apply to later tasks."""
        setup = self.session.setup
        parts = ["system prompt"] if setup.system else []
        parts += (["template"] if setup.template != "{{task}}" else []) + (
            ["prefill"] if setup.prefill else []
        )
        return f"with your {', '.join(parts)}" if parts else ""

    def _state(self) -> Text:
        view = self.view
        if self.playground.running:
            return quiet("Paused: space goes on." if self.paused else f"{view.caption} esc stops.")
        said = self.result()
        if view.verdict and self.session.awaits_sign_off(view.verdict):
            said.append("◆ Sign it off: p passes it, f fails it. ", f"bold {WARN}")
        if self.session.all(Label) and self.session.tasks:
            said += plain(self.playground.teacher.news, "magenta")
        if changes := self.changes():
            said += clickable(plain(f"{changes} (ctrl+l). ", ACCENT), action="Answers")
        if (own := self.playground.rubric_file) and own.lacks(self.session.rubric):
            said += quiet(f"ctrl+s saves your edits to {own.path.name}. ")
        said += plain(self.advice, WARN) + (Text() if self.is_over_answers else self._calibration())
        if not view.draft and not said:
            return quiet(next_step(self.engine))
        if view.stop and view.stop.reason == "passed" and len(said) < 20 and not self.lesson():
            said += quiet("If a line is wrong, select it and press d. o opens your own log.")
        return said

    def _calibration(self) -> Text:
        """The last calibration, worked out again only when it, the rubric or the critic changes."""
        if not (tests := self.session.all(Calibration)):
            return Text()
        if self._tested[0] != (state := (tests[-1], self.session.version, self.session.setup)):
            from playground.calibration.report import Report
            from playground.views.report import status

            self._tested = state, status(Report(self.session, tests[-1]))
        return self._tested[1]

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):  # or coming back from a long run would add it all up
            self.ledger.spending()
        super().take(event)

    def on_round_panes_moved(self) -> None:
        self.redraw_soon()


def is_like(sample: str, task: str) -> bool:
    """Whether the task still holds half of the sample's words."""
    words = set(sample.split())
    return 2 * len(words & set(task.split())) >= len(words)


def editor_text(case: Case) -> str:
    turns = case.messages or (Message(role="user", text=case.task),)
    return transcript(turns, case.system) if case.messages or case.system else case.task
