"""The selected answer in full, and under it what the user and the critic say of it."""

from rich.console import Group, RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from playground.cases.case import Case
from playground.review.listing import Seen
from playground.session.records import Answer, Kind, Label
from playground.session.session import Session
from playground.text import one_line
from playground.tui.widgets.lines import quiet
from playground.views.answers import (
    answer_view,
    given_view,
    in_turn,
    judged_title,
    judged_view,
    rating_line,
    verdict_cell,
)
from playground.views.marks import WARN, plain

EMPTY = """\
Nothing is here yet. Press o to open a file:

  a log or a trace export, to read and rate
  a table of answers that people have rated
  a table of tasks, to try your prompt on"""


class Reader(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._given, self._answer, self._said = Static(), Static(), Static()
        self.page = VerticalScroll(self._given, self._answer, classes="framed", id="page")
        self._below = VerticalScroll(self._said, classes="framed", id="said")
        self.opened: set[int] | bool = set()  # the tool calls that are unfolded
        self._shown: tuple[Case, list[Answer], Answer | None] | None = None
        self._drawn: object = None
        self._judged: object = None

    def compose(self) -> ComposeResult:
        yield from (self.page, self._below)

    def clear(self) -> None:
        self._below.display, self.page.border_title = False, None
        self._shown = self._judged = None
        self._given.update(Text(EMPTY))
        self._answer.update("")

    def show(
        self, session: Session, case: Case, seen: Seen, hidden: bool, other: tuple[str, Seen] | None
    ) -> None:
        """`other` is what it is compared with, and that side's name."""
        answers = (in_turn(session, seen.answer) or [seen.answer]) if seen.answer else []
        self.read(case, answers, other[1].answer if other else None)
        roomy = self.app.size.height >= 32
        marks = len(session.all(Label)), len(session.all(Kind)), hidden, roomy
        if (judged := (case, seen, other, marks)) == self._judged:
            return
        self._judged, parts = judged, list[RenderableType]()
        if case.question:
            parts.append(plain(case.question, "bold") + quiet("  p for yes, f for no"))
        parts += filter(None, [rating_line(session, seen)])
        judged_yet = seen.verdict or seen.alone or seen.error
        if hidden:
            parts += [quiet("The verdict shows once you have rated.")] if judged_yet else []
        elif judged_yet or not session.rubric.is_blank:
            parts.append(judged_view(session, seen, roomy=roomy))
            if other:
                title = plain(f"\nAgainst {other[0]}: ", f"bold {WARN}")
                parts += [
                    title + verdict_cell(session, other[1]),
                    judged_view(session, other[1], roomy=roomy),
                ]
        self._below.display = bool(parts)
        self._said.update(Group(*parts))
        title = Text() if hidden else judged_title(session, seen)
        self._below.border_title = Content.from_rich_text(title)
        self._below.scroll_home(animate=False)

    def read(self, case: Case, answers: list[Answer], other: Answer | None = None) -> None:
        """A new answer is scrolled into view, with as much as fits of what came before it."""
        if new := self._shown != (case, answers, other):
            self._shown, self.opened = (case, answers, other), self.opened is True or set()
            self.page.border_title = Content(one_line(case.name, 60))
            self.call_after_refresh(self._scroll_to_answer)
        width = max(20, (self.page.size.width or self.app.size.width // 2) - 1)
        if (drawn := (width, repr(self.opened))) != self._drawn or new:
            self._drawn = drawn
            self._given.update(given_view(case, self.opened, width))
            shown = answer_view(case, answers, self.opened, width, other)
            self._answer.update(shown if answers else quiet("Not drafted yet."))

    def _scroll_to_answer(self) -> None:
        self.page.scroll_to(y=self._answer.virtual_region.y, animate=False, immediate=True)

    def turn_page(self, by: int) -> None:
        """The verdict scrolls on where the answer ends."""
        at_end = self.page.scroll_y >= self.page.max_scroll_y
        box = self._below if (at_end if by > 0 else self._below.scroll_y) else self.page
        box.scroll_relative(y=by * max(1, box.size.height - 2), animate=False)

    def unfold(self, number: int | None = None) -> None:
        """Opens or closes one call, or else all of them."""
        if number is None or isinstance(self.opened, bool):
            self.opened = self.opened is not True or set()
        else:
            self.opened ^= {number}
        if self._shown:
            self.read(*self._shown)

    def on_click(self, event: events.Click) -> None:
        if (number := event.style.meta.get("tool_use")) is not None:
            self.unfold(number)
