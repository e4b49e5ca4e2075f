"""Answers, with all its actions."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual import on

from playground.errors import BadInput
from playground.session.records import Answer
from playground.tui import common, saving
from playground.tui.answers import hints, judging, kinds, opening, rating, runs
from playground.tui.answers.layout import AnswersLayout
from playground.tui.general import GENERAL
from playground.tui.page import Action, OnFirstUse
from playground.tui.widgets.rows import Rows
from playground.views.cursor import Cursor

if TYPE_CHECKING:
    from playground.tui.answers import measuring
else:
    measuring = OnFirstUse("answers.measuring")


async def back(screen: AnswersLayout) -> None:
    if screen.filter:
        screen.narrow(None)
    elif screen.other:
        screen.other = None
        screen.narrow(None)
    elif screen.playground.running:
        await screen.playground.stop()
    elif screen.is_active and len(screen.app.screen_stack) > 2:
        screen.app.pop_screen()


def three_panes(screen: AnswersLayout) -> None:
    if screen.is_active and len(screen.app.screen_stack) > 2:
        screen.app.pop_screen()
    elif screen.is_active:
        screen.app.push_screen(screen.playground.panes(screen.session, None))


def look_into(screen: AnswersLayout) -> None:
    if screen.is_active and not screen.note.display:
        seen = screen.seen(screen.row)
        if screen.hides(seen) and seen.verdict:
            raise BadInput("The three panes show the verdict, so rate the answer first: p or f.")
        view = Cursor(screen.session, live=True, case=screen.row.case)
        if seen.answer:
            view.show(seen.answer)
        view.pane, screen.left_with = "critic", screen.now
        screen.app.push_screen(screen.playground.panes(screen.session, view))


class AnswersScreen(AnswersLayout):
    ACTIONS = {
        "Rating": [
            Action("Pass", rating.rate_pass, "p", "Pass", "and on to the next", at_once=True),
            Action("Fail", rating.rate_fail, "f", "Fail", "with a note", at_once=True),
            Action("Undo", rating.undo, "u", "Undo", at_once=True),
            Action("Kinds of failure", kinds.group_notes, "k", "Kinds", "groups your notes"),
            Action("I disagree", lambda s: rating.answer_the_critic(s, False), "d"),
            Action("I agree", lambda s: rating.answer_the_critic(s, True), "y"),
            Action("The first is better", lambda s: rating.prefer(s, 0), "1", help="in a pair"),
            Action("The second is better", lambda s: rating.prefer(s, 1), "2", help="in a pair"),
            Action("Rate in detail", rating.rate_in_detail, help="a grade, or each criterion"),
            Action("Show or hide the verdicts", rating.toggle_blind, help="of unrated answers"),
            Action("Let a room rate", measuring.let_a_room_rate, help="on a web page"),
        ],
        "Reading": [
            Action("Search or filter", judging.choose_filter, "slash", "Find"),
            Action("Compare", judging.compare, help="two runs, rubric versions or critics"),
            Action("Look into this answer", look_into, "enter", help="in the three panes"),
            Action("Scroll up", lambda s: s.reader.turn_page(-1), "left"),
            Action("Scroll down", lambda s: s.reader.turn_page(1), "right"),
            Action("Open or fold the tool calls", lambda s: s.reader.unfold(), help="or click one"),
            Action("The report", measuring.show_report, help="every figure, with its interval"),
        ],
        "The critic": [
            Action("Run", lambda s: judging.judge(s, asked=True), "ctrl+r", help="the whole set"),
            Action("Edit the rubric", judging.edit_rubric, "ctrl+o", "Rubric"),
            Action("Swap the critic", judging.swap_critic, "ctrl+t"),
            Action("Align the rubric", measuring.align, help="and test the gain"),
            Action(
                "Learn from my labels, or stop", common.toggle_learning, help="the local critic"
            ),
            Action("Make this an example", measuring.make_example, help="for the critic"),
            Action("Hold rows back", measuring.hold_back, help="to test your own edits on"),
            Action("Apply a pass score", measuring.pass_score),
            Action("Say which answers are long", measuring.long_words),
        ],
        "Test sets": [*runs.ACTIONS, Action("Generate cases", opening.generate)],
        "Files": [
            Action(
                "Save", lambda s: saving.save(s, s.test), "ctrl+s", "Save", "rubric, labels, page"
            ),
            Action("Open a file", opening.open_set, "o", help="a log, ratings or a test set"),
            Action("Add a file to the set", lambda s: opening.open_set(s, add=True)),
            Action("Edit or paste the table", measuring.edit_table),
            Action("Export the session", common.export, help="Markdown, HTML or promptfoo"),
            Action("Save the session as", saving.save_session, help="it saves itself anyway"),
            Action("The three panes", three_panes, "ctrl+l"),
            Action("Back", back, "escape", help="ends a filter, stops the models, or leaves"),
        ],
        "The app": GENERAL,
    }

    def __init__(
        self,
        sets: tuple[int, ...] = (),
        first: Path | Callable[[AnswersLayout], object] | None = None,
        draft: Answer | None = None,
    ) -> None:
        """`first` is a file to open, or something to do, once it is on the screen.

        A list of the session's own drafts opens at `draft`.
        """
        super().__init__(sets)
        self._first, self._draft = first, draft

    def next_step(self) -> Text:
        return hints.next_step(self)

    def opened(self) -> None:
        if not self.listing.sets:
            at = (n for n, row in enumerate(self.shown) if self._draft in row.alike)
            self.table.row = next(at, 0)
        if isinstance(path := self._first, Path):
            self.reading = f"Reading {path.name}…"
            self.start(lambda screen: opening.open_file(screen, path))
        else:
            self.start(path or common.settle_meanings)

    def on_screen_resume(self) -> None:
        """A rubric or a critic that was changed for one case judges the test set's other drafts."""
        left, self.left_with = self.left_with, None
        if left and left.run and (left.version, left.critic) != (self.now.version, self.now.critic):
            self.start(runs.judge_again)

    @on(Rows.Chosen)
    def _chosen(self) -> None:
        self.start(look_into)

    def keep_typing(self) -> None:
        self.note.action_close(False)
