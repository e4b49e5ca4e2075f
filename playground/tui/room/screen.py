"""Shows the room its address and a live count, and then reveals one answer at a time."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from playground.calibration.asking import ways_to_rate
from playground.calibration.csv_export import rating_word
from playground.calibration.items import Item, entries_of, items_of, recorded_on
from playground.calibration.running import Calibrating
from playground.errors import BadInput
from playground.rubric.points import PASS, Point
from playground.session.records import Calibration
from playground.text import count, one_line
from playground.tui.general import GENERAL
from playground.tui.page import Action, Page
from playground.tui.widgets.dialogs import Ask
from playground.tui.widgets.lines import Line, footer, quiet
from playground.views.disagreement import why_view
from playground.views.marks import ACCENT, WARN, lines, plain
from playground.views.room import consensus, qr_code, votes_view
from playground.web.room import Room
from playground.web.server import LOOPBACK, UNENCRYPTED, serving


async def open_room(page: Page, test: Calibration, after: Callable[[], None]) -> None:
    """Serves the page until the host leaves the room's screen, and then calls `after`."""
    app, ways = page.app, ways_to_rate(page.session.rubric)
    ask = Ask("Let a room rate", "What do people give?", *ways.values())
    if (how := await app.push_screen_wait(ask) if len(ways) > 1 else 0) is None:
        return
    room = Room(page.engine, test.collections, list(ways)[how], test.recorded)
    if room.sharing.spread:
        shares = "Share them out, with some overlap", "Everyone rates all, in order"
        ask = Ask("Let a room rate", "Who rates which answers?", *shares)
        if (everyone := await app.push_screen_wait(ask)) is None:
            return
        room.sharing.spread = not everyone
    places = "Only on this computer", "On phones in my network, unencrypted"
    if (wide := await app.push_screen_wait(Ask("Let a room rate", "Where?", *places))) is None:
        return
    serves = contextlib.AsyncExitStack()
    address = await serves.enter_async_context(serving(room, "0.0.0.0" if wide else LOOPBACK))
    await app.push_screen(RoomScreen(room, address, bool(wide), serves), lambda _: after())


class RoomScreen(Page):
    AUTO_FOCUS = "#reveal"
    FRAME = 0.2

    def __init__(
        self, room: Room, address: str, wide: bool, serves: contextlib.AsyncExitStack
    ) -> None:
        super().__init__()
        self.room, self.address, self._wide, self._serves = room, address, wide, serves
        self._entries = {alike[0].id: alike for alike in entries_of(room.session, room.test)}
        self._at, self._revealed = -1, False  # before the first answer comes the address
        self._top, self._line = Line(id="banner"), Line(id="status")
        self._left, self._right = Static(), Static()
        self._votes_only = False  # the host has declined to download the critic
        self._code = qr_code(address)

    def compose(self) -> ComposeResult:
        yield self._top
        with Horizontal(id="room"):
            yield VerticalScroll(self._left, classes="framed", id="shown")
            yield VerticalScroll(self._right, classes="framed", id="reveal")
        yield from (self._line, footer())

    async def on_unmount(self) -> None:
        await self._serves.aclose()

    def _items(self, n: int) -> dict[Point, Item]:
        """By the `about` of each question that the room has answered."""
        room, row = self.room, self.room.rows[n]
        items = items_of(self.session, room.test, self._entries[row.id])
        found = {item.about: item for item in items if item.votes and not item.seen}
        identities = self.session.identities(room.test.rubric)
        return {a: found[identities[a]] for a in room.questions(n) if identities[a] in found}

    def draw(self) -> None:
        room, joining = self.room, self._at < 0
        self.set_class(joining, "joining")
        place = "Rate the answers" if joining else f"Answer {self._at + 1} of {len(room.rows)}"
        self._top.set(plain(place, "bold") + plain(f" · {room.tally}", ACCENT))
        self.query_one("#shown").border_title = "Scan" if joining else "The answer"
        self.query_one("#reveal").border_title = "Or open" if joining else "The room and the critic"
        left, right = (
            (self._code, self._invitation()) if joining else (self._answer(), self._votes())
        )
        for static, view in ((self._left, left), (self._right, right)):
            if static.content != view:
                static.update(view)
        step = "shows the first answer" if joining else "goes on" if self._revealed else "reveals"
        said = f"space {step}."
        if self._revealed and self._at == len(room.rows) - 1:
            said = "That was the last answer."
        self._line.set(self.status(quiet(f"{said} esc closes the page, and goes back to Answers.")))

    def _invitation(self) -> RenderableType:
        room = self.room
        reach = Text(UNENCRYPTED, WARN) if self._wide else quiet("Only this computer can open it.")
        done = room.sharing.done
        people = (f"{name} {len(done.get(name, ()))}/{len(room.rows)}" for name in room.names.all)
        joined = plain(" · ".join(people)) or quiet("Nobody has joined yet.")
        return lines(plain(self.address, f"bold {ACCENT}"), Text(), reach, Text(), joined)

    def _answer(self) -> RenderableType:
        draft = self.room.draft(self._at)
        case = self.session.case_of(draft)
        asked = f"{one_line(case.task, 500)}\n" if case.task else ""
        texts = (
            (f"{each.slot}: " if each.slot else "") + (each.text or "(empty)")
            for each in self.room.answers(draft)
        )
        return lines(quiet(asked) or None, plain("\n\n".join(texts), "bold"))

    def _votes(self) -> RenderableType:
        items, questions = self._items(self._at), self.room.questions(self._at)
        if not (self._revealed and items):
            rated = max((len(item.votes) for item in items.values()), default=0)
            return quiet(
                f"{count(rated, 'person', 'people')} rated this answer. What did they say?"
            )
        width = max(8, self.size.width // 2 - 34)
        parts = [votes_view(*questions[about], item, width) for about, item in items.items()]
        first = next(iter(items.values()))
        why = why_view(self.session, replace(first, point=PASS))
        if recorded_on(self.session, self.room.test, first.answer) and first.judge is not None:
            why = plain(f"The table's own judge said: {rating_word(first, first.judge)}", "bold")
        elif self.playground.running or not (first.verdict or first.opinion or first.error):
            why = quiet(
                "The critic is judging…" if self.playground.running else "No critic was asked."
            )
        return Group(*parts, why)

    def go(self, n: int) -> None:
        self._at, self._revealed = max(-1, min(n, len(self.room.rows) - 1)), False

    async def advance(self) -> None:
        if self._at < 0 or self._revealed:
            return self.go(self._at + 1) if self._at + 1 < len(self.room.rows) else None
        self._revealed, test, row = True, self.room.test, self.room.rows[self._at]
        can_judge = not self.session.rubric.is_blank or self.session.own_point(row)
        job = Calibrating(self.engine, test, answers={row.id}) if can_judge else None
        if job and (job.whole or job.alone):
            self.draw()
            if self.playground.awaits_download(test.critic) and not self._votes_only:
                terms = await self.playground.download_terms([test.critic])
                asked = Ask("Download the critic?", terms, "Show the votes only", "Download it")
                self._votes_only = await self.app.push_screen_wait(asked) != 1
                self.playground.agreed.update([] if self._votes_only else [test.critic])
            if not self._votes_only:
                async with self.playground.job(test.critic):
                    await job.judge()

    def most_split(self) -> None:
        """The first time, the answer on which the room agrees least. Then the next."""

        def agreed(n: int) -> float:
            return min((consensus(item.votes) for item in self._items(n).values()), default=1)

        if not (
            order := sorted((n for n in range(len(self.room.rows)) if agreed(n) < 1), key=agreed)
        ):
            raise BadInput("The room agrees on every answer so far.")
        self.go(order[(order.index(self._at) + 1) % len(order) if self._at in order else 0])

    async def renew(self) -> None:
        await self._serves.aclose()
        served = serving(self.room, "0.0.0.0" if self._wide else LOOPBACK, renew=True)
        self.address = await self._serves.enter_async_context(served)
        self._code = qr_code(self.address)
        self.go(-1)

    async def close(self) -> None:
        await self.playground.stop()
        if self.is_active:
            self.dismiss()

    ACTIONS = {
        "The room": [
            Action("Reveal, or go on", advance, "space", "Reveal"),
            Action("Earlier answer", lambda page: page.go(page._at - 1), "left"),
            Action("Later answer", lambda page: page.go(page._at + 1), "right"),
            Action("Where the room is split", most_split, help="and then the next such"),
            Action("Show the address", lambda page: page.go(-1)),
            Action("Make a new address", renew, help="the old one stops working"),
            Action("Close the page", close, "escape", "Close"),
        ],
        "The app": GENERAL,
    }
