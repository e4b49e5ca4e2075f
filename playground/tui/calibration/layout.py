"""The calibration screen: the report, and the disagreements one by one."""

from typing import Self

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import OptionList, Static

from playground.calibration.items import Item, calibration_of
from playground.calibration.report import Report
from playground.engine.events import Event, Progress
from playground.session.records import Answer, Calibration, Label
from playground.tui.page import Page
from playground.tui.widgets.dialogs import Read
from playground.tui.widgets.lines import Line, footer, quiet
from playground.tuning.alignment import FEWEST
from playground.views.disagreement import disagreement_line, disagreement_view
from playground.views.marks import plain
from playground.views.report import report_view

LISTED = 200
START = """\
A critic that nobody checked is an opinion. Test it against people:

  r   rate answers yourself, blind: 10 to 30 are a start
  w   let other people rate, on a web page
  o   open a spreadsheet, JSON or a session, rated or not

A table's main columns are answer, human, task and context."""


class CalibrationLayout(Page):
    AUTO_FOCUS = "#report"

    def __init__(self, test: Calibration) -> None:
        super().__init__()
        self.test = test
        self.progress = "The models are at work."
        self._report: Report | None = None
        self._wrong: list[Item] = []
        self._top, self._line = Line(id="banner"), Line(id="status")
        self._body, self._why = Static(), Static()
        self._list = OptionList(classes="framed", id="disagreements")

    @classmethod
    def for_session(cls, page: Page) -> Self:
        """Opens on the latest test, the set rated blind since, or that of the last draft."""
        session = page.session
        tests, blind = (
            session.all(Calibration),
            [x for x in session.all(Label) if x.blind and not x.imported],
        )
        if tests and not (blind and blind[-1].id > tests[-1].id):
            return cls(tests[-1])
        drafts = [session.get(Answer, label.answer) for label in blind[-1:]]
        drafts = drafts or [d for d in session.all(Answer)[-1:] if d.origin == "author"]
        rated = session.case_of(drafts[0]).collection if drafts else None
        return cls(calibration_of(session, (rated,) if rated else (), recorded=True))

    def compose(self) -> ComposeResult:
        yield self._top
        with Horizontal(id="calibration"):
            with VerticalScroll(self._body, classes="framed", id="report") as report:
                report.border_title = "Report"
            with Vertical(id="misses"):
                yield self._list
                with VerticalScroll(self._why, classes="detail") as detail:
                    detail.border_title = "Why"
        yield self._line
        yield footer()

    @property
    def report(self) -> Report:
        """The report, computed again after a change, but not for each row of a run."""
        if self._report is None or self._report.test is not self.test:
            self._report = report = Report(self.session, self.test)
            self._wrong = report.disagreements[:LISTED]
            rated = report.unrated < len(report.every) or report.pair_items
            self._body.update(report_view(report, listed=0) if rated else Text(START))
            self._list.set_options(disagreement_line(report, item) for item in self._wrong)
            self._list.border_title = f"Disagreements, worst first: {len(report.disagreements)}"
            self._list.highlighted = 0 if self._wrong else None
            self._explain()
        return self._report

    @property
    def selected(self) -> Item | None:
        return self._wrong[self._list.highlighted or 0] if self._wrong else None

    @on(OptionList.OptionHighlighted)
    def _explain(self) -> None:
        report, item = self.report, self.selected  # in this order: a new report has other items
        self._why.update(disagreement_view(report, item) if item else quiet("None to show."))

    @on(OptionList.OptionSelected)
    def _open(self) -> None:
        if item := self.selected:
            self.app.push_screen(Read("A disagreement", disagreement_view(self.report, item)))

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = f"Judged {event.done} of {event.total}."
        super().take(event)

    def on_screen_resume(self) -> None:
        self._report = None

    def show_disagreements(self) -> None:
        self.toggle_class("disagreeing")
        self.set_focus(self._list if self.has_class("disagreeing") else self.query_one("#report"))

    def draw(self) -> None:
        report = self.report
        self._top.set(plain(f"Calibration · {report.name}", "bold"))
        said = _next_step(report)
        if self.playground.running:
            said = f"{self.progress} esc stops, and ctrl+r resumes."
        elif report.stale or (report.missing and report.by_critic):
            said = "Next: ctrl+r judges the set by the rubric and the critic in force."
        self._line.set(self.status(quiet(said)))


def _next_step(report: Report) -> str:
    if len(report.items) < FEWEST and not report.pair_items:
        return f"Next: r rates answers, and w lets a room rate. With {FEWEST}, m aligns the rubric."
    if report.disagreements:
        return "Next: m aligns the rubric. Or by hand: d lists disagreements, h holds rows back."
    return "Next: esc, and then t tries your prompt on a test set."
