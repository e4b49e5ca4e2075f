"""Blind rating: one answer at a time, with no verdict in sight."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from playground.calibration.asking import Choices, points_of, question_on, standards
from playground.calibration.choosing import rating_order
from playground.engine.open_session import OpenSession
from playground.errors import BadInput
from playground.rubric.points import GRADE, PASS, Point
from playground.session.records import Answer, Label
from playground.session.session import Session
from playground.tui import common
from playground.tui.page import Action, Page
from playground.tui.widgets.dialogs import Ask
from playground.tui.widgets.lines import Line, clickable, footer, quiet
from playground.tui.widgets.text import TextView
from playground.views.conversation import conversation_view
from playground.views.marks import ACCENT, QUIET, lines, plain


@dataclass(frozen=True)
class Asked:
    draft: Answer
    about: Point
    picked: bool = False  # for being hard


def points_to_rate(session: Session, answers: list[Answer], how: str) -> list[Asked]:
    """What has no blind rating yet. `how` is `pass`, `grade` or `criteria`."""
    identities, points = session.identities(session.version), []
    for answer in (each for each in answers if each.has_text and not each.slot):
        in_table = (x for x in session.of(Label, answer.id) if x.imported and x.value is not None)
        done = {session.identities(x.rubric)[x.about] for x in in_table}
        done |= {PASS, GRADE} if done & {PASS, GRADE} else set()
        done.update(session.labels(answer, blind=True))
        abouts = points_of(session, answer, session.version, how)
        points += [Asked(answer, about) for about in abouts if identities[about] not in done]
    return points


def most_useful_first(opened: OpenSession, points: list[Asked]) -> list[Asked]:
    by_draft = defaultdict(list)
    for point in points:
        by_draft[point.draft].append(point)
    order = rating_order(opened, list(by_draft))
    return [replace(point, picked=picked) for draft, picked in order for point in by_draft[draft]]


class RatingScreen(Page):
    AUTO_FOCUS = "#answer"

    def __init__(self, points: list[Asked], finished: Callable[[], None]) -> None:
        super().__init__()
        self._points, self._finished, self._at = points, finished, 0
        self._top, self._question = Line(id="banner"), Line(id="question")
        self._answer, self._about = TextView("answer"), TextView("about")

    def compose(self) -> ComposeResult:
        yield self._top
        for view, title in ((self._about, "Task and rubric"), (self._answer, "Answer")):
            view.border_title = title
            yield view.add_class("framed")
        yield self._question
        yield footer()

    def _asked(self, point: Asked) -> tuple[str, Choices]:
        return question_on(self.session, point.draft, self.session.version, point.about)

    def draw(self) -> None:
        if self._at >= len(self._points):
            return
        point = self._points[self._at]
        rubric = self.session.rubric_for(point.draft)
        case = self.session.case_of(point.draft)
        if point.draft.steps:
            case = replace(case, messages=case.turns + point.draft.steps)
        self._top.set(
            plain(f"Blind rating · {self._at + 1} of {len(self._points)}", "bold")
            + quiet(" · the critic's verdicts stay hidden until the end")
        )
        given = (
            ("Task", "" if case.messages else case.task),
            ("Context", case.context),
            ("Reference", case.reference),
        )
        parts = [Text.assemble((f"{name}: ", QUIET), plain(text)) for name, text in given if text]
        if case.messages:
            parts.insert(0, conversation_view(case))
        if not self.session.own_point(point.draft):
            parts += [quiet(f"· {line}") for line in standards(rubric)]
        self._about.show(lines(*parts))
        self._answer.show(plain(point.draft.text) if point.draft.text.strip() else quiet("(empty)"))
        question, choices = self._asked(point)
        keys = [
            clickable(
                Text.assemble((f" {key} ", f"bold reverse {ACCENT}"), plain(f" {words}")),
                value=value,
            )
            for key, (words, value) in choices.items()
        ]
        self._question.set(
            lines(plain(question, "bold"), Text("\n" if len(keys) > 2 else "   ").join(keys))
        )

    def on_key(self, event: events.Key) -> None:
        if self._at < len(self._points):
            choices = self._asked(self._points[self._at])[1]
            key = event.key if event.key in choices else {"y": "p", "n": "f"}.get(event.key, "")
            if key in choices:
                self._rate(choices[key][1])

    def on_click(self, event: events.Click) -> None:
        if (value := event.style.meta.get("value")) is not None and self._at < len(self._points):
            self._rate(value)

    def _label(self, value: int | None) -> None:
        point, version = self._points[self._at], self.session.version
        self.engine.add(
            Label(
                answer=point.draft.id,
                rubric=version,
                about=point.about,
                value=value,
                blind=True,
                chosen="hard" if point.picked else "",
            )
        )

    def _rate(self, value: int) -> None:
        self._label(value)
        self.skip()

    def skip(self) -> None:
        self._at += 1
        self.draw()
        if self._at == len(self._points):
            self.start(RatingScreen._finish)

    async def _finish(self) -> None:
        ask = Ask(
            "That was the last", "Your ratings are saved.", "See the report", "Undo the last one"
        )
        if await self.app.push_screen_wait(ask) == 1:
            self.undo()
        else:
            await self.app.pop_screen()
            self._finished()

    def undo(self) -> None:
        if not self._at:
            raise BadInput("There is nothing to undo.")
        self._at -= 1
        point = self._points[self._at]
        if self.session.identities(self.session.version)[point.about] in self.session.labels(
            point.draft, True
        ):
            self._label(None)

    async def choose(self) -> None:
        question, choices = self._asked(self._points[self._at])
        ask = Ask(
            "Your rating", question, *(f"{key} {words}" for key, (words, _) in choices.items())
        )
        if (chosen := await self.app.push_screen_wait(ask)) is not None:
            self._rate(list(choices.values())[chosen][1])

    ACTIONS = {
        "Rating": [
            Action(
                "Stop for now", common.stop_or_leave, "escape", "Stop for now", "it resumes here"
            ),
            Action("Choose from a list", choose, "enter", help="or press the key beside a rating"),
            Action("Skip", skip, "s", "Skip"),
            Action("Undo", undo, "u,backspace", "Undo"),
        ],
        "The app": common.GENERAL,
    }
