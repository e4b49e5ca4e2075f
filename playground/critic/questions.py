"""What the critic is asked about a draft, and where its answers go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from playground.cases.case import Case, rubric_for
from playground.cases.columns import USUAL_NAMES
from playground.errors import BadInput
from playground.rubric.rubric import ANSWER_PLACES, NO_RUBRIC, Criterion, Example, Rubric
from playground.session.records import Answer, Call, CaseRecord, Ending
from playground.templates import PLACE, Places, render, single_brace_notes
from playground.text import column_name, one_line


@dataclass(frozen=True)
class Question:
    about: str  # as in `Answer`
    text: str = ""
    expect: str = ""
    scale: tuple[tuple[int, str], ...] = ()
    guidance: str = ""
    examples: tuple[Example, ...] = ()
    draft_only: bool = False
    threshold: float | None = None  # the verdict applies it, so only a jury needs it here
    # These two cost a small critic more calls. They change no answer, and are no part of its key.
    wants_advice: bool = False
    wants_why: bool = True
    own: Criterion | None = None  # set where the criterion has the user's own judge prompt


@dataclass(frozen=True)
class Material:
    """All that a critic sees beside the questions. The author's prompt is not in it."""

    persona: str
    case: CaseRecord
    draft: str
    other: str = ""  # in a pair, the answer in slot B


def questions_of(rubric: Rubric) -> list[Question]:
    questions = [
        Question(
            f"c{n}",
            criterion.question,
            criterion.expect,
            guidance=criterion.guidance.strip(),
            examples=criterion.examples,
            draft_only=criterion.draft_only,
            threshold=criterion.threshold,
            wants_advice=not criterion.fix,
            own=criterion if criterion.prompt else None,
        )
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


def require_fit(rubric: Rubric, case: Case, where: str = "") -> None:
    """Refuses a case that the rubric could not judge."""
    where = where or (f"Case '{one_line(case.name, 60)}'" if case.name else "The task")
    if rubric.text == NO_RUBRIC and not case.context:
        raise BadInput("This session has no rubric yet: give --rubric, or press r in the app.")
    if rubric.grounded and not case.context:
        raise BadInput(
            f"{where} has no context, and the rubric is grounded: add a context to check the "
            "claims against."
        )
    if rubric.columns or case.own_rubric:
        own = rubric_for(rubric, case)
        if problem := next((check.problem for check in own.checks if check.problem), ""):
            raise BadInput(
                f"{where}: {problem.rstrip('.?')}{'?' if problem.endswith('?') else '.'}"
            )
        for criterion in own.criteria:
            judge_prompt(criterion.prompt, case, "")


def judge_prompt(template: str, case: Case, draft: str) -> str:
    """A user's own judge prompt, filled in. Our places also go by other tools' names."""
    places = case.places
    ours = {"context": "", "reference": "", **places.texts, "task": case.request}
    usual = {
        name: ours[column]
        for column in ("task", "context", "reference")
        for name in USUAL_NAMES[column]
    }
    texts = usual | ours | dict.fromkeys(ANSWER_PLACES, draft)
    values = {
        name: value for name, value in places.values.items() if name not in ("task", *ANSWER_PLACES)
    }
    return render(template, Places(texts, values))


def mistakes_in_places(rubric: Rubric, cases: Sequence[Case]) -> Iterator[str]:
    """Places in the rubric that will not be filled, though they seem meant to be."""
    places = (cases[0] if cases else Case()).places
    columns = (
        {name for name, text in places.texts.items() if text}
        | set(places.values)
        | (set(cases[0].columns) if cases else set())
    )
    for check in rubric.checks:
        for name in PLACE.findall(str(getattr(check, "value", ""))):
            if column_name(name) in columns:
                yield (
                    f"The check {check.type} looks for {{{{{name}}}}} as typed. For each case's "
                    f'own, replace its value with column = "{name}".'
                )
    for criterion in rubric.criteria:
        for name in PLACE.findall(criterion.question + criterion.guidance):
            if places.text(column_name(name)) is None:
                yield (
                    f"There is no column {name}, so the critic is asked about {{{{{name}}}}} as "
                    "typed."
                )
        yield from single_brace_notes(
            criterion.question + criterion.prompt, {*columns, "task", "answer"}
        )
    bare = [case.name or "the task" for case in cases if not case.own_rubric]
    if bare and not (rubric.checks or rubric.asks_critic):
        yield f"Nothing is checked for {one_line(', '.join(bare), 100)}: any draft passes."
