"""The test set screen: cases fill a table live, and each opens in the three panes."""

import asyncio
import time
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from playground.engine.events import Event, Progress
from playground.errors import BadInput
from playground.session.records import Collection, Setup
from playground.test_sets.evaluation import Evaluation, prompt_of, prompts_tried
from playground.test_sets.matrix import Matrix, run_names
from playground.text import one_line
from playground.tui.page import Page
from playground.tui.widgets.lines import Line, footer, quiet
from playground.tui.widgets.rows import Rows
from playground.views.evaluation import case_rows, headline, summary
from playground.views.marks import WARN, heading, lines, plain
from playground.views.matrix import letter, matrix_rows, runs_view

CURES = "Two cures: i adds an instruction to reply with the code alone; p prefills a code fence."
START = """\
A prompt that works on one task proves little. Try it on many:

  o   open a table of cases with a column task, or a shipped one
  g   have the author write cases from a description"""


IDLE = 40  # during a run, the summary is worked out in one part of so many of the time


class TestSetLayout(Page):
    """The rows in view are drawn on each frame. What needs every case is done in a thread."""

    AUTO_FOCUS = "Rows"
    FRAME = 0.25

    def __init__(self) -> None:
        super().__init__()
        self.revisions, self.repeats = 0, 1
        self.collection: Collection | None = None
        self.setups: list[Setup] = []  # the runs, other than the one in force
        self.filter = self._title = ""
        self.matrix: Matrix | None = None  # as it stood when it was last summed up
        self._chosen: tuple[str, ...] | None = None  # a run's prompt, or else the one in force
        self._summed: object = None
        self._due, self._summing, self._progress = 0.0, False, ""
        self.table = Rows(self._rows)
        self._top, self._line, self._summary = Line(id="banner"), Line(id="status"), Static()

    def compose(self) -> ComposeResult:
        yield self._top
        yield self.table
        with VerticalScroll(self._summary, classes="detail", id="results") as detail:
            detail.border_title = "Results"
        yield self._line
        yield footer()

    def on_mount(self) -> None:
        self.use(next(reversed(self.session.sets(logged=False)), None))

    def use(self, collection: Collection | None) -> None:
        self.collection, self.setups, self.filter, self.matrix = collection, [], "", None
        self.table.row = 0
        self._top.set(plain(collection.name if collection else "Test sets", "bold"))
        self._summary.update(Text("" if collection else START))

    def on_screen_resume(self) -> None:
        self.engine.watched = False  # no verdict streams here

    def on_screen_suspend(self) -> None:
        self.engine.watched = True

    on_unmount = on_screen_suspend

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress = f" {event.done:,} of {event.total:,}"
        super().take(event)

    def _run(self, setup: Setup) -> Evaluation:
        if not self.collection:
            raise BadInput("Open a test set first, with o.")
        return Evaluation(self.session, self.collection, setup, self.revisions, self.repeats)

    @property
    def evaluation(self) -> Evaluation:
        """The run of the author and the prompt in force."""
        return self._run(self.session.setup)

    @property
    def runs(self) -> list[Evaluation]:
        distinct = {prompt_of(setup): setup for setup in (*self.setups, self.session.setup)}
        return list(map(self._run, distinct.values()))

    @property
    def position(self) -> int:
        """That of the selected run."""
        prompts = [prompt_of(run.setup) for run in self.runs]
        return prompts.index(
            self._chosen if self._chosen in prompts else prompt_of(self.session.setup)
        )

    def move_across(self, by: int) -> None:
        runs = self.runs
        self._chosen = prompt_of(runs[(self.position + by) % len(runs)].setup)
        self.draw()

    def follow_prompt(self) -> None:
        self._chosen = None

    @property
    def positions(self) -> Sequence[int]:
        """Those of the cases that the filter leaves."""
        if self.filter and self.matrix:
            return self.matrix.filters.get(self.filter, [])
        return range(len(self.evaluation.members) if self.collection else 0)

    def _rows(self, start: int, stop: int, width: int) -> tuple[list[str], list[list[Text]]]:
        runs = self.runs
        cases = [runs[0].members[n] for n in self.positions[start:stop]]
        rows = [[run.result(case) for run in runs] for case in cases]
        if len(runs) == 1:
            return case_rows([row[0] for row in rows], width)
        return matrix_rows(run_names([run.setup for run in runs]), rows, width)

    def draw(self) -> None:
        running, several = self.playground.running, self.collection and self.runs[1:]
        hints = "←→ run · c compare · / filter · " if several else "T author · t template · "
        hints += "s system · m matrix · u improve"
        busy = f"Running{self._progress}: esc stops, and ctrl+r resumes."
        self._line.set(self.status(quiet(busy if running else hints)))
        if (
            title := f"Cases · {one_line(self.filter, 50)}" if self.filter else "Cases"
        ) != self._title:
            self._title, self.table.border_title = title, Content(title)
        self.table.count = len(self.positions)
        self.table.column = self.position + 2 if several else None
        self.table.draw()
        if self.collection and not self._summing and (not running or time.monotonic() > self._due):
            run = self.collection, self.revisions, self.repeats, self.position
            if (state := (run, len(self.session.records), bool(running))) != self._summed:
                self._summed, self._summing = state, True
                self.start(TestSetLayout._sum_up)

    async def _sum_up(self) -> None:
        collection, started = self.collection, time.monotonic()
        try:
            await self.wait_for_refresh()  # the rows first
            if collection and (
                tried := await asyncio.to_thread(prompts_tried, self.session, collection)
            ):
                known = {prompt_of(setup): setup for setup in (*tried, *self.setups)}
                self.setups = list(known.values()) if collection is self.collection else []
            matrix = Matrix(self.runs)
            top, results = await asyncio.to_thread(self._results, matrix, self.position)
        finally:
            self._summing = False
            self._due = time.monotonic() + IDLE * (time.monotonic() - started)
        if collection is self.collection and self.is_attached:
            self.matrix = matrix
            self._top.set(top)
            self._summary.update(results)

    def _results(self, matrix: Matrix, position: int) -> tuple[Text, RenderableType]:
        run, parts = matrix.runs[position], list[RenderableType]()
        if matrix.runs[1:]:
            parts += [runs_view(matrix), heading(f"{letter(position)} {matrix.names[position]}")]
        if run.judged:
            caveat = self.engine.model(self.session.setup.critic).caveat
            weak = [quiet(caveat)] if caveat and self.session.rubric.asks_critic else []
            parts += [summary(run, CURES), Text(), *weak]
        else:
            lead = "Running, and" if self.playground.running else "Press ctrl+r to run it,"
            causes = (plain(f"? {case.error}", WARN) for case in run.cases if case.error)
            parts.append(
                lines(next(causes, None), quiet(f"{lead} judged by {self.session.rubric.name}."))
            )
        return headline(run), Group(*parts)
