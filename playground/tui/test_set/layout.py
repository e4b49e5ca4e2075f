"""The test set screen: cases fill a table live, and each opens in the three panes."""

from rich.console import Group
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import DataTable, Static

from playground.errors import BadInput
from playground.session.records import Collection
from playground.test_sets.evaluation import Evaluation
from playground.tui.page import Page
from playground.tui.widgets.lines import Line, footer, quiet
from playground.tui.widgets.table import fill_table
from playground.views.evaluation import case_rows, headline, summary
from playground.views.marks import WARN, lines, plain

CURES = "Two cures: i adds an instruction to reply with the code alone; p prefills a code fence."
START = """\
A prompt that works on one task proves little. Try it on many:

  o   open a table of cases with a column task, or the shipped aws-chores
  g   have the author write cases from a description"""


class TestSetLayout(Page):
    AUTO_FOCUS = "DataTable"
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
    def evaluation(self) -> Evaluation:
        if not self.collection:
            raise BadInput("Open a test set first, with o.")
        return Evaluation(self.session, self.collection, self.session.setup, self.revisions)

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
        evaluation = self.evaluation
        self._top.set(headline(evaluation))
        fill_table(self._table, *case_rows(evaluation.cases, self.app.size.width - 3))
        lead = "Running, and" if self.playground.running else "Press ctrl+r to run it,"
        ready = quiet(f"{lead} judged by {self.session.rubric.name}.")
        cause = next(
            (plain(f"? {case.error}", WARN) for case in evaluation.cases if case.error), None
        )
        caveat = self.engine.model(evaluation.setup.critic).caveat
        weak = [quiet(caveat)] if caveat and self.session.rubric.asks_critic else []
        results = Group(summary(evaluation, CURES), Text(), *weak)
        self._summary.update(results if evaluation.judged else lines(cause, ready))
