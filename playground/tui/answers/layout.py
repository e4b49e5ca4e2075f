"""What Answers shows: the list, the selected answer, and the set's counts."""

import asyncio
import time
from dataclasses import replace

from rich.cells import cell_len
from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from playground.calibration.items import calibration_of
from playground.debugging.grid import contrast
from playground.engine.events import Event, Progress
from playground.errors import BadInput
from playground.review.filters import Filter, missing, of_kind
from playground.review.listing import Listing, Row, Seen, Side
from playground.review.tally import Tally
from playground.session.records import (
    Calibration,
    Collection,
    Critique,
    Kind,
    Label,
    PointCritique,
    Setup,
)
from playground.sets.members import set_name
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.matrix import run_names
from playground.text import count, one_line
from playground.tui.answers.note import NoteBar
from playground.tui.answers.reader import Reader
from playground.tui.page import Page
from playground.tui.widgets.lines import Line, clickable, footer, quiet
from playground.tui.widgets.round import NARROW
from playground.tui.widgets.rows import Rows
from playground.views.answers import gist_cell, rating_cell, verdict_cell
from playground.views.marks import ACCENT, QUIET, WARN, lines, plain
from playground.views.tally import bar_lines, counts, curve_line
from playground.views.verdict import unlike_warning

IDLE = 20  # while the models work, counting takes one part in so many of the time


class AnswersLayout(Page):
    """The rows in view are drawn on each frame. What needs every row is done in a thread."""

    AUTO_FOCUS = "Rows"

    def __init__(self, sets: tuple[int, ...] = ()) -> None:
        super().__init__()
        self._sets = sets
        self.listing: Listing
        self.shown: list[Row] = []
        self.filter: Filter | None = None
        self.other: Side | None = None  # what the user has chosen to compare with
        self.left_with: Side | None = None  # what was on view when the three panes were opened
        self.tally: Tally | None = None
        self.setup: Setup | None = None  # the run on view, where it is not the current prompt's
        self.revisions, self.repeats, self.long_words = 0, 1, 0
        self.blind = False
        self.reading = self.progress = ""
        self.history: list[tuple[Row, list[Kind | Label]]] = []  # what would undo each step
        self._extras, self._counted, self._counting, self._due = Text(), object(), False, 0.0
        self.table, self.reader, self.note = Rows(self._rows), Reader(), NoteBar()
        self._top, self._bars = Line(id="banner"), Line(id="bars", classes="framed empty")
        self._line = Line(id="status")

    def compose(self) -> ComposeResult:
        self.use(self._sets)  # here, since a frame can be drawn before it is mounted
        yield self._top
        yield Horizontal(self.table, self.reader, id="answers")
        yield from (self._bars, self.note, self._line, footer())

    def on_mount(self) -> None:
        self.opened()

    def opened(self) -> None:
        """Called once, as it comes onto the screen."""

    def next_step(self) -> Text:
        raise NotImplementedError

    def use(self, sets: tuple[int, ...]) -> None:
        self.listing = Listing(self.session, sets)
        self.other = self.tally = self.setup = None
        self.blind, self.history, self._extras = self.listing.logged, [], Text()
        self.narrow(None)

    def narrow(self, by: Filter | None) -> None:
        """The rows stay as they are while the user rates them."""
        rows, now = self.listing.rows, self.now
        if by and not (rows := [row for row in rows if by.keeps(row, self.seen(row, now))]):
            raise BadInput(f"No answer is left by the filter {by.name}.")
        if by and (order := by.order):
            rows = sorted(rows, key=lambda row: -order(self.seen(row, now)))
        elif other := self.other:  # what flipped comes first
            flips = self.listing.flips
            rows = sorted(rows, key=lambda row: not flips(self.seen(row), self.seen(row, other)))
        self.filter, self.shown, self.table.row = by, rows, 0
        if self.rating_blind:
            self.move_on(-1)

    @property
    def rating_blind(self) -> bool:
        return self.blind and not (self.filter or self.other)

    def move_on(self, after: int) -> None:
        """To the next row or, while the user rates blind, to the next that has no rating."""
        later, now = range(after + 1, len(self.shown)), self.now
        unrated = (n for n in later if self.seen(self.shown[n], now).rating.value is None)
        self.table.row = next(unrated, after + 1) if self.rating_blind else after + 1

    def on_screen_resume(self) -> None:
        self.engine.watched = False  # no verdict streams here
        if not (self.listing.sets or self.filter or self.other):  # the panes may have added drafts
            self.listing = Listing(self.session, ())
            self.shown = self.listing.rows
        self.draw()

    def on_screen_suspend(self) -> None:
        self.engine.watched = True

    on_unmount = on_screen_suspend

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = f"{event.done:,} of {event.total:,}"
        super().take(event)

    def frame(self) -> float:
        return 0.25 if self.playground.running else self.FRAME

    @property
    def test_set(self) -> Collection:
        if not self.listing.test_set:
            raise BadInput("This is for a test set: open a table of cases with o.")
        return self.listing.test_set

    def run_of(self, setup: Setup) -> Evaluation:
        return Evaluation(self.session, self.test_set, setup, self.revisions, self.repeats)

    @property
    def now(self) -> Side:
        session = self.session
        run = self.run_of(self.setup or session.setup) if self.listing.test_set else None
        return Side(session.version, session.setup.critic, run)

    @property
    def test(self) -> Calibration:
        """The set's last test if that is of the current rubric and critic, and else a new one."""
        session, sets = self.session, self.listing.sets
        tests = [each for each in session.all(Calibration) if each.collections == sets]
        if not tests or (tests[-1].rubric, tests[-1].critic) != (self.now.version, self.now.critic):
            tests = [calibration_of(session, sets, recorded=not tests)]
        return replace(tests[-1], long_words=self.long_words or tests[-1].long_words)

    def seen(self, row: Row, side: Side | None = None) -> Seen:
        return self.listing.seen(row, side or self.now)

    @property
    def row(self) -> Row:
        if not self.shown or self.reading:
            raise BadInput(self.reading or "There are no answers here yet. o opens a file.")
        return self.shown[min(self.table.row, len(self.shown) - 1)]

    def hides(self, seen: Seen) -> bool:
        """Whether the critic's verdict on it waits for the user's rating."""
        asked_to_see = self.other or (self.filter and self.filter.reveals)
        return self.blind and seen.rating.value is None and not asked_to_see

    def names(self, other: Side) -> tuple[str, str]:
        """For the current side and another one."""
        now = self.now
        if now.run and other.run and now.run.setup != other.run.setup:
            ours, theirs = run_names([now.run.setup, other.run.setup])
        else:
            judges = (now.version, now.critic), (other.version, other.critic)
            ours, _, theirs = contrast(self.session, *judges).partition(" against ")
        return ours, theirs

    def _rows(self, start: int, stop: int, width: int) -> tuple[list[str], list[list[Text]]]:
        session, now, other, cells = self.session, self.now, self.other, []
        flipped = self.tally.flipped if self.tally else set()
        judged = bool(other or not session.rubric.is_blank or session.all(PointCritique))
        judged |= bool(session.all(Critique))
        for row in self.shown[start:stop]:
            seen = self.seen(row, now)
            sides = [self.seen(row, other), seen] if other else [seen]
            said = [verdict_cell(session, each) for each in sides]
            if self.hides(seen):
                said = [Text("·" if cell.plain == "·" else "░░", QUIET) for cell in said]
            elif self.listing.logged and seen.answer and (seen.verdict or seen.alone):
                self.playground.revealed.add(seen.answer.id)
            if not self.hides(seen) and seen.is_disputed:
                said[-1] = said[-1] + Text("≠", f"bold {WARN}")
            elif row in flipped:
                said[-1] = said[-1] + Text("↕", f"bold {ACCENT}")
            said = said if judged else []
            text = gist_cell(row, seen, max(8, width - 8 - 9 * len(said)))
            cells.append([rating_cell(session, seen), *said, text])
        judges = [one_line(name, 10) for name in reversed(self.names(other))] if other else []
        return ["rated", *(judges or ["critic"] * judged), ""], cells

    @on(Rows.Moved)
    def _show_selected(self) -> None:
        if self.reading or not self.shown:
            return None if self.reading else self.reader.clear()
        row, other = self.row, self.other
        seen = self.seen(row)
        against = (self.names(other)[1], self.seen(row, other)) if other else None
        return self.reader.show(self.session, row.case, seen, self.hides(seen), against)

    def draw(self) -> None:
        if not hasattr(self, "listing"):  # an event can come before it is mounted
            return
        self._top.set(plain(self.reading, "bold") if self.reading else self._heading())
        self._line.set(self.status(self.next_step()))
        if self.reading:
            return
        title = Content(one_line(self.filter.name, 40) if self.filter else "Answers")
        if title.plain != self.table.border_title:
            self.table.border_title = title
        self.table.count = len(self.shown)
        self.table.draw()
        self._show_selected()
        self._draw_bars()
        running, tally = bool(self.playground.running), self.tally
        state = self.listing, self.now, self.other, len(self.session.records), running
        labelled = tally and tally.labels != len(self.session.all(Label))
        due = not running or labelled or time.monotonic() > self._due
        if state != self._counted and due and not self._counting:
            self._counted, self._counting = state, True
            self.start(AnswersLayout._count)

    def _heading(self) -> Text:
        """One line. What a narrow screen leaves out is in the report."""
        session, sets, width = self.session, self.listing.sets, self.app.size.width
        marks = ["model-written"] * any(session.get(Collection, id).model_written for id in sets)
        marks += ["recorded critic"] * session.setup.critic.startswith("recorded:")
        parts = [count(len(self.listing.rows), "case" if self.listing.test_set else "answer")]
        parts += counts(self.tally, width >= NARROW) if self.tally else []
        for kept in (parts, parts[1:], parts[1:3], parts[1:2]):
            if cell_len(about := " · ".join(["", *marks, *(kept or parts)])) <= width - 14:
                break
        name = one_line(set_name(session, sets), max(12, width - 2 - cell_len(about)))
        return plain(name, "bold") + quiet(about)

    def _draw_bars(self) -> None:
        bars = self.tally.bars if self.tally and self.listing.rows else []
        most = max(3, self.app.size.height // 6)
        drawn = bar_lines(bars[:most], self.app.size.width - 4)
        shown = [clickable(line, bar=n) for n, line in enumerate(drawn)]
        self._bars.border_title = "What fails" + (
            f" · {most} of {len(bars)}" if bars[most:] else ""
        )
        self._bars.set(lines(*shown, self._extras or None))

    async def _count(self) -> None:
        listing, now, started = self.listing, self.now, time.monotonic()
        learner = self.playground.teacher.learner if self.session.rubric.learned else None

        def work() -> tuple[Tally, Text]:
            other = self.other or next(iter(listing.earlier(now)), None)
            tally = Tally(listing, now, other, self.tally)
            verdicts = (listing.seen(row, now).verdict for row in listing.rows)
            curve = curve_line(learner.curve()) if learner else None
            said = f"The rubric was tuned on {tally.tuned:,} of these, which flatters it."
            return tally, lines(
                curve or None,
                quiet(said) if tally.tuned else None,
                *unlike_warning(self.session, now.version, verdicts),
            )

        try:
            await self.wait_for_refresh()  # the rows first
            tally, extras = await asyncio.to_thread(work)
        finally:
            self._counting = False
            self._due = time.monotonic() + IDLE * (time.monotonic() - started)
        if listing is self.listing:
            self.tally, self._extras = tally, extras

    def on_click(self, event: events.Click) -> None:
        if (n := event.style.meta.get("bar")) is not None and self.tally:
            bar = self.tally.bars[n]
            by = missing(bar.point, bar.title) if bar.point else bar.kind and of_kind(bar.kind)
            same = self.filter and by and self.filter.name == by.name
            self.start(lambda _: self.narrow(None if same else by))
