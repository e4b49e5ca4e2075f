"""The test set screen: cases fill a table live, and each opens in the three panes."""

from rich.console import Group
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import DataTable, Static

from playground.cases.trial import Trial
from playground.errors import BadInput
from playground.models import names
from playground.records import Collection, Task
from playground.text import one_line
from playground.tui.actions import common, debugging, rubrics, running, testing
from playground.tui.page import Action, Line, Page, footer, quiet
from playground.tui.panes import WEAK_JUDGE
from playground.tui.stage_page import StagePage, looking
from playground.tui.tables import fill_table
from playground.viewpoint import Viewpoint
from playground.views.marks import WARN, lines, plain
from playground.views.trial import case_rows, headline, summary

CURES = "Two cures: i adds an instruction to reply with the code alone; p prefills a code fence."
START = """\
A prompt that works on one task proves little. Try it on many:

  o   open a table of cases with a column task, or the shipped aws-chores
  g   have the author write cases from a description"""


class CasesScreen(Page):
    AUTO_FOCUS = "DataTable"
    ACTIONS = {"Test sets": testing.ACTIONS, "The app": common.GENERAL}
    FRAME = 0.25  # the whole table is worked out for each frame

    def __init__(self) -> None:
        super().__init__()
        self.revisions = 0
        self.collection: Collection | None = None
        self._table: DataTable[Text] = DataTable(
            cursor_type="row", cursor_foreground_priority="renderable"
        )
        self._top, self._line, self._summary = Line(id="banner"), Line(id="status"), Static()

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._table
        with VerticalScroll(self._summary, classes="detail", id="results") as detail:
            detail.border_title = "Results"
        yield self._line
        yield footer()

    def on_mount(self) -> None:
        self._table.border_title = "Cases"
        self.collection = next(reversed(self.session.sets("cases")), None)

    @property
    def trial(self) -> Trial:
        if not self.collection:
            raise BadInput("Open a test set first, with o.")
        return Trial(self.session, self.collection, self.session.setup, self.revisions)

    def draw(self) -> None:
        hints = "t template · s system · w weights · v revisions · c compare · T author"
        self._line.set(
            self.status(
                quiet(
                    "Running: esc stops, and ctrl+r resumes." if self.playground.running else hints
                )
            )
        )
        if not self.collection:
            self._top.set(plain("Test sets", "bold"))
            self._summary.update(Text(START))
            return
        trial = self.trial
        self._top.set(headline(trial))
        fill_table(self._table, *case_rows(trial.cases, self.app.size.width - 3))
        lead = "Running, and" if self.playground.running else "Press ctrl+r to run it,"
        ready = quiet(f"{lead} judged by {self.session.rubric.name}.")
        cause = next((plain(f"? {case.error}", WARN) for case in trial.cases if case.error), None)
        weak = [quiet(WEAK_JUDGE)] * (
            names.is_local(trial.setup.critic) and self.session.rubric.asks_critic
        )
        results = Group(summary(trial, CURES), Text(), *weak)
        self._summary.update(results if trial.judged else lines(cause, ready))

    @on(DataTable.RowSelected)
    def open_case(self) -> None:
        if self.collection and self.is_active:
            case, view = (
                self.trial.cases[self._table.cursor_row],
                Viewpoint(self.session, live=True),
            )
            view.show_task(case.task)
            if case.draft:
                view.show(case.draft)
            view.pane = "critic"
            self.app.push_screen(CaseScreen(self, view, case.task))


class CaseScreen(StagePage):
    AUTO_FOCUS = "#critic"
    ACTIONS = {
        "A case": [
            Action("Back", lambda page: page.app.pop_screen(), "escape", "Back"),
            Action("Edit the rubric", lambda page: page.edit_rubric(), "ctrl+o", "Rubric"),
            *(action for action in debugging.ACTIONS if action.key in ("d", "D", "y")),
            *(action for action in running.ACTIONS if action.title in ("Approve", "Reject")),
        ],
        "Looking": looking(),
        "The app": common.GENERAL,
    }

    def __init__(self, cases: CasesScreen, view: Viewpoint, task: Task) -> None:
        super().__init__(view)
        self._cases, self._case = cases, task

    async def edit_rubric(self) -> None:
        if await common.edit_rubric(self, *rubrics.in_question(self)):
            await testing.judge_again(self._cases)

    def compose(self) -> ComposeResult:
        yield self.banner
        yield self.stage
        yield self.caption
        yield self.line
        yield footer()

    def draw(self) -> None:
        case = self._case
        context = quiet(f" · {one_line(case.context, 300)}" * bool(case.context))
        self.banner.set(plain(f"{case.name} · ", "bold") + plain(one_line(case.text)) + context)
        self.draw_stage()
        busy = "Judging the cases." * bool(self.playground.running)
        self.line.set(self.status(quiet(busy or "d disagrees with the selected line.")))
