"""The grid: the session's drafts against the rubric, with the flips standing out."""

from rich.console import Group, RenderableType
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import DataTable, Static

from playground.critic.judging import verdict_in_force
from playground.debugging import labels
from playground.debugging.grid import Grid, GridRow, grid_drafts
from playground.engine.batches import run_batch
from playground.errors import BadInput
from playground.rubric.points import CLAIMS, GRADE, PASS, Point
from playground.session.records import Answer
from playground.session.verdict import GROUNDED, Verdict
from playground.text import one_line
from playground.tui import common
from playground.tui.page import Action, Page
from playground.tui.round_page import RoundPage
from playground.tui.verdict_actions import label_verdict
from playground.tui.widgets.lines import Line, footer, quiet
from playground.tui.widgets.round import NARROW
from playground.tui.widgets.table import fill_table
from playground.views.marks import COLOUR, QUIET, SYMBOL, WARN, brief, outcome, plain
from playground.views.verdict import finding_view, source, summary


class GridScreen(Page):
    AUTO_FOCUS = "DataTable"

    def __init__(self, main: RoundPage) -> None:
        super().__init__()
        self._main = main
        self._rows: list[GridRow] = []
        self._columns: dict[Point, tuple[str, str]] = {}  # by `about`: the heading and the title
        self._table: DataTable[Text] = DataTable(
            fixed_columns=1, cursor_foreground_priority="renderable"
        )
        self._headline, self._line, self._why = Line(id="banner"), Line(id="status"), Static()

    def compose(self) -> ComposeResult:
        yield self._headline
        yield self._table
        with VerticalScroll(self._why, classes="detail") as detail:
            detail.border_title = "Why"
        yield self._line
        yield footer()

    def on_mount(self) -> None:
        self._table.border_title = "Drafts against the rubric"
        self.draw()
        drafts, on_view = [row.draft for row in self._rows], self._main.view.draft
        self._table.move_cursor(row=drafts.index(on_view) if on_view in drafts else 0)
        self.start(GridScreen.fill)

    def _grid(self) -> Grid:
        return Grid(self.session, grid_drafts(self.session, self._main.view.case))

    def draw(self) -> None:
        grid, rubric = self._grid(), self.session.rubric
        self._rows, self._columns = grid.rows, {PASS: ("verdict", "")}
        for about, part in rubric.parts.items():
            self._columns[about] = part.id or _gist(part.title), part.title
        self._columns |= {CLAIMS: ("grounded", GROUNDED)} if rubric.grounded else {}
        self._columns |= {GRADE: (GRADE, "Grade")} if rubric.scale else {}
        room = max(6, (self.app.size.width - 30) // len(self._columns) - 2)
        headings = ["draft", *(one_line(name, room) for name, _ in self._columns.values())]
        width = 18 if self.app.size.width < NARROW else 40
        cells = [
            [
                plain(f"{self._number(row.draft)} {one_line(row.draft.text, width)}"),
                *(self._cell(row, about) for about in self._columns),
            ]
            for row in self._rows
        ]
        fill_table(self._table, headings, cells)
        self._headline.set(plain(grid.headline or "Edit the rubric to see what flips.", "bold"))
        legend = "✗→✓ flipped   ⚑ your label agrees   ⚑! it does not   – not asked"
        busy = "Judging: esc stops.   " if self.playground.running else ""
        self._line.set(self.status(quiet(busy + legend)))
        self._explain()

    def _number(self, draft: Answer) -> str:
        """The draft's round, such as 2. Among several tasks, its task and round, such as 1.2."""
        number, cases = self._main.view.number(draft), [case.id for case in self.session.tasks]
        several = self._rows[0].draft.case != self._rows[-1].draft.case
        return f"{cases.index(draft.case) + 1}.{number}" if several else str(number)

    def _cell(self, row: GridRow, about: Point) -> Text:
        if row.now is None:
            return Text("…" if self.playground.running else "·", QUIET)
        if (value := labels.said(row.now, about)) is None:
            return Text("?", WARN) if row.now.error else Text("–", QUIET)
        symbol = str if about == GRADE else lambda met: SYMBOL[bool(met)]
        finding = row.now.finding(about)
        cell = Text(symbol(value), COLOUR[finding.met]) if finding else brief(row.now)
        if about in row.flips:
            cell = Text(f"{symbol(row.flips[about])}→{cell.plain}", f"bold reverse {cell.style}")
        if label := labels.label_on(self.session, row.now, about):
            flag = (" ⚑", "magenta") if label.value == value else (" ⚑!", f"bold {WARN}")
            cell = Text.assemble(cell, flag)
        return cell

    @property
    def _selected(self) -> tuple[GridRow, Point]:
        if not self._rows:
            raise BadInput("There are no drafts yet.")
        row, column = self._table.cursor_coordinate
        return self._rows[row], list(self._columns)[max(0, column - 1)]

    @on(DataTable.CellHighlighted)
    def _explain(self) -> None:
        if not self._rows:
            self._why.update(quiet("Run a task, and its drafts will be listed here."))
            return
        row, about = self._selected
        parts = [self._reason(row.now, about)] if row.now else [quiet("Not judged yet.")]
        if row.before and about in row.flips:
            identity = self.session.identities(self.session.version)[about]
            then = self.session.identities(row.before.critique.rubric)
            was = next(key for key, value in then.items() if value == identity)
            parts += [quiet(f"\nBefore, by {source(self.session, row.before)}:")]
            parts += [self._reason(row.before, was)]
        parts += [plain(f"\n{one_line(row.draft.text, 600)}")]
        parts += [quiet(f"\nTask: {one_line(self.session.case_of(row.draft).task, 200)}")]
        self._why.update(Group(*parts))

    def _reason(self, verdict: Verdict, about: Point) -> RenderableType:
        if (finding := verdict.finding(about)) and not verdict.error:
            return finding_view(self.session, verdict, finding)
        return Text.assemble(outcome(verdict), "  ", summary(self.session, verdict))

    @on(DataTable.CellSelected)
    def open(self) -> None:
        if self._rows and self.is_active:
            row, about = self._selected
            self._main.view.show(row.draft)
            self._main.panes.look_at("critic")
            self._main.panes.critic.select(about)
            self.app.pop_screen()

    async def fill(self) -> None:
        if self.playground.running:
            self.playground.after_job = lambda: (
                self.start(GridScreen.fill) if self.is_active else None
            )
        elif waiting := self._grid().waiting:
            if size := await common.size_of_rerun(self, waiting):
                await common.confirm(self, "Fill the grid", f"Judging the rest takes {size}.")
            async with self.playground.job(self.session.setup.critic):
                await run_batch(
                    self.engine, waiting, lambda draft: verdict_in_force(self.engine, draft)
                )

    async def edit(self) -> None:
        find = self._columns[self._selected[1]][1] if self._rows else ""
        if await common.edit_rubric(self, self._why.content if self._rows else None, find):  # type: ignore[arg-type]
            await self.fill()

    async def swap(self) -> None:
        if await common.swap(self, "critic"):
            await self.fill()

    async def label(self, agree: bool) -> None:
        row, about = self._selected
        await label_verdict(self, row.now, about, agree=agree)

    ACTIONS = {
        "The grid": [
            Action("Back", common.stop_or_leave, "escape", "Back", "or stops the critic"),
            Action("Open this cell in the panes", open, "enter"),
            Action("Edit the rubric", edit, "ctrl+o", "Rubric"),
            Action("Swap the critic", swap, "ctrl+t", "Critic"),
            Action("Judge the rest", fill, "ctrl+r", "Fill"),
            Action("I disagree", lambda page: page.label(False), "d", "Disagree"),
            Action("I agree", lambda page: page.label(True), "y", "Agree"),
            Action("Close the grid", lambda page: page.app.pop_screen(), "ctrl+g"),
        ],
        "The app": common.GENERAL,
    }


def _gist(question: str) -> str:
    """A question without its opening, which is much the same in all of them."""
    words = question.split()
    if len(words) > 3 and words[0].lower() in ("does", "is"):
        words = words[{"the": 3, "it": 2}.get(words[1], 0) :]
    return " ".join(words)
