"""What the critic is asked about a draft, and where its answers go."""

from dataclasses import dataclass

from playground.errors import BadInput
from playground.rubric.rubric import NO_RUBRIC, Rubric
from playground.session.records import Answer, Call, Ending, Task


@dataclass(frozen=True)
class Question:
    about: str  # as in `Answer`
    text: str = ""
    expect: str = ""
    scale: tuple[tuple[int, str], ...] = ()
    wants_advice: bool = False  # no part of the key: advice does not change an answer


@dataclass(frozen=True)
class Material:
    """All that a critic sees beside the questions. The author's prompt is not in it."""

    persona: str
    task: Task
    draft: str
    other: str = ""  # in a pair, the answer in slot B


def questions_of(rubric: Rubric) -> list[Question]:
    questions = [
        Question(f"c{n}", criterion.question, criterion.expect, wants_advice=not criterion.fix)
        for n, criterion in enumerate(rubric.criteria, 1)
    ]
    if rubric.grounded:
        questions.append(Question("claims"))
    if rubric.scale:
        questions.append(Question("grade", scale=tuple(sorted(rubric.scale.items()))))
    return questions


class NoAnswer(Exception):
    """The critic failed, so there is no verdict."""

    def __init__(self, error: str, ending: Ending = "error") -> None:
        super().__init__(error)
        self.ending = ending


class AnswerSheet:
    """Collects the critic's answers as they come, and the calls that gave them."""

    def __init__(self) -> None:
        self.answers: dict[str, Answer] = {}
        self.calls: list[int] = []

    def changed(self, thinking: bool = False) -> None:
        """Called when there is something new to show."""

    def note(self, call: Call) -> Call:
        self.calls += [call.id] if call.id else []
        if call.ending != "complete":
            raise NoAnswer(call.error, call.ending)
        return call


def require_context(rubric: Rubric, task: Task) -> None:
    """Refuses a task that the rubric could not judge."""
    if rubric.text == NO_RUBRIC and not task.context:
        raise BadInput("This session has no rubric yet: give --rubric, or press r in the app.")
    if rubric.grounded and not task.context:
        whose = f"'{task.name}'" if task.name else "The task"
        raise BadInput(
            f"{whose} has no context, and the rubric is grounded: add a context to check "
            "the claims against."
        )
