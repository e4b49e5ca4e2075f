"""One case of a test set in the three panes."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult

from playground.loop.author import check_cases
from playground.loop.rounds import models_for, run_loop
from playground.session.records import CaseRecord
from playground.text import one_line
from playground.tui import common
from playground.tui.page import Action
from playground.tui.round_page import RoundPage, looking
from playground.tui.verdict_actions import LABELLING, SIGNING_OFF, in_question
from playground.tui.widgets.lines import footer, quiet
from playground.views.cursor import Cursor
from playground.views.marks import gist, plain


class CaseScreen(RoundPage):
    AUTO_FOCUS = "#critic"
    ACTIONS = {
        "A case": [
            Action("Back", lambda page: page.leave(), "escape", "Back", "or stops this case"),
            Action(
                "Run this case",
                lambda page: page.run(),
                "ctrl+r",
                "Run",
                "drafts, judges and revises",
            ),
            Action("Edit the rubric", lambda page: page.edit_rubric(), "ctrl+o", "Rubric"),
            *LABELLING,
            *SIGNING_OFF,
        ],
        "Looking": looking(),
        "The app": common.GENERAL,
    }

    def __init__(
        self, view: Cursor, case: CaseRecord, judge_again: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(view)
        self._case, self._judge_again = case, judge_again
        self._job: object = None

    async def run(self) -> None:
        check_cases(self.engine, [self._case])
        draft = self.view.draft
        verdict = self.session.verdict(draft) if draft else None
        start = None if not draft or draft.error or (verdict and verdict.passed) else draft
        async with self.playground.job(*models_for(self.session, [self._case])):
            self.view.following, self._job = True, self.playground.running
            await run_loop(self.engine, self._case, start, revisions=self.playground.revisions)

    async def leave(self) -> None:
        if self._job and self._job is self.playground.running:
            await self.playground.stop()
        elif self.is_active:
            self.app.pop_screen()

    async def edit_rubric(self) -> None:
        if await common.edit_rubric(self, *in_question(self)):
            await self._judge_again()

    def compose(self) -> ComposeResult:
        yield self.banner
        yield self.panes
        yield self.caption
        yield self.line
        yield footer()

    def draw(self) -> None:
        case = self._case
        context = quiet(f" · {one_line(case.context, 300)}" if case.context else "")
        self.banner.set(plain(f"{case.name} · ", "bold") + plain(one_line(gist(case))) + context)
        self.draw_panes()
        idle = self.result() + quiet("ctrl+r runs this case. d disagrees with the selected line.")
        self.line.set(self.status(quiet(self.view.caption) if self.playground.running else idle))
