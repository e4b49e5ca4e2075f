"""What the critic is asked about a draft, and where its opinions go."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from playground.cases.case import Case, rubric_for
from playground.cases.columns import USUAL_NAMES
from playground.cases.messages import Message, as_text_turns, transcript
from playground.cases.turns import assistant_turns
from playground.critic.prompts import conversation, wording_of
from playground.errors import BadInput
from playground.rubric.checks.base import Scope, Turn
from playground.rubric.points import CLAIMS, GRADE, Point
from playground.rubric.rubric import ANSWER_PLACES, NO_RUBRIC, Criterion, Example, Rubric
from playground.session.records import Answer, Call, CaseRecord, Ending, Opinion, Setup
from playground.session.session import Session
from playground.templates import VARIABLE, Variables, render, require_double_braces
from playground.text import column_name, one_line

Why = Literal["always", "misses", "never"]
_CONVERSATION_WORDING = wording_of(conversation)


@dataclass(frozen=True)
class Question:
    about: Point
    text: str = ""
    expect: str = ""
    scale: tuple[tuple[int, str], ...] = ()
    guidance: str = ""
    examples: tuple[Example, ...] = ()
    draft_only: bool = False
    scope: Scope = "answer"
    threshold: float | None = None  # the verdict applies it, so only a jury needs it here
    # These two cost a small critic more calls. They change no answer, and are no part of its key.
    wants_advice: bool = False
    wants_why: Why = "always"  # for which opinions a quote is looked for
    own: Criterion | None = None  # set where the criterion has the user's own judge prompt

    @property
    def content(self) -> list[object]:
        """What a critic is shown of it, wherever it stands in the rubric."""
        examples = [example.model_dump() for example in self.examples]
        scope = [] if self.scope == "answer" else [self.scope, _CONVERSATION_WORDING]
        return [
            self.about.kind,
            self.text,
            self.expect,
            self.scale,
            self.guidance,
            examples,
            *scope,
        ]


@dataclass(frozen=True)
class Material:
    """All that a critic sees beside the questions. The author's prompt is not in it."""

    persona: str
    record: CaseRecord
    draft: str
    steps: tuple[Message, ...] = ()
    other: str = ""  # in a pair, the answer in slot B

    @cached_property
    def case(self) -> Case:
        """What the critic sees of the case, in text, with the answer's steps as its last turns."""
        seen = self.record.seen_by("critic")
        turns = (*seen.turns, *self.steps) if self.steps else seen.messages
        return replace(seen, messages=tuple(as_text_turns(turns)))

    @cached_property
    def turns(self) -> list[Turn]:
        return assistant_turns(self.record, self.draft, self.steps)

    @property
    def conversation(self) -> tuple[Message, ...]:
        """Every turn in text, with the draft as the last."""
        closing = [Message(role="assistant", text=self.draft)] if self.draft.strip() else []
        return (*self.case.turns, *closing)

    @property
    def images(self) -> list[str]:
        return [image for turn in (*self.record.messages, *self.steps) for image in turn.images]

    @property
    def sources(self) -> str:
        return self.record.sources(self.steps)

    @property
    def content(self) -> list[object]:
        texts = self.draft.strip(), self.other.strip()
        return [self.persona, self.case.content, bool(self.steps), self.images, *texts]

    def without_case(self) -> "Material":
        return replace(self, record=CaseRecord(), steps=())

    def judge_prompt(self, template: str, scope: Scope = "answer") -> str:
        judged = self.draft if scope == "answer" else transcript(self.conversation)
        return judge_prompt(template, replace(self.record, messages=self.case.messages), judged)


def material_of(session: Session, answer: Answer, rubric: Rubric) -> Material:
    """Where a template makes the whole request, the critic sees that as the task."""
    case = session.case_of(answer)
    if not case.request and answer.origin != "log":
        setup = session.get(Setup, answer.setup) if answer.setup else session.setup
        with contextlib.suppress(BadInput):
            case = replace(case, task=render(setup.template, case.variables).strip())
    return Material(rubric.persona, case, answer.text, answer.steps)


def questions_of(rubric: Rubric) -> list[Question]:
    questions = [
        Question(
            about,
            criterion.question,
            criterion.expect,
            guidance=criterion.guidance.strip(),
            examples=criterion.examples,
            draft_only=criterion.draft_only,
            scope=criterion.scope,
            threshold=criterion.threshold,
            wants_advice=not criterion.fix,
            own=criterion if criterion.prompt else None,
        )
        for about, criterion in rubric.questions.items()
    ]
    if rubric.grounded:
        questions.append(Question(CLAIMS))
    if rubric.scale:
        questions.append(Question(GRADE, scale=tuple(sorted(rubric.scale.items()))))
    return questions


class NoVerdict(Exception):
    """The critic failed, so there is no verdict."""

    def __init__(self, error: str, ending: Ending = "error") -> None:
        super().__init__(error)
        self.ending = ending


class Sheet:
    """Collects the critic's opinions as they come, and the calls that gave them."""

    def __init__(self) -> None:
        self.opinions: dict[Point, Opinion] = {}
        self.calls: list[int] = []

    def changed(self, thinking: bool = False) -> None:
        """Called when there is something new to show."""

    def note(self, call: Call) -> Call:
        self.calls += [call.id] if call.id else []
        if call.ending != "complete":
            raise NoVerdict(call.error, call.ending)
        return call


def require_fit(rubric: Rubric, case: Case, where: str = "", steps: Sequence[Message] = ()) -> None:
    """Refuses a case that the rubric could not judge."""
    where = where or (f"Case '{one_line(case.name, 60)}'" if case.name else "The task")
    if rubric.text == NO_RUBRIC and not case.sources(steps):
        raise BadInput("This session has no rubric yet: give --rubric, or press ctrl+o in the app.")
    if rubric.grounded and not case.sources(steps):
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
    """A user's own judge prompt, filled in. Our variables also go by other tools' names."""
    variables = case.variables
    ours = {"context": "", "reference": "", **variables.texts, "task": case.request}
    usual = {
        name: ours[column]
        for column in ("task", "context", "reference")
        for name in USUAL_NAMES[column]
    }
    texts = usual | ours | dict.fromkeys(ANSWER_PLACES, draft)
    values = {
        name: value
        for name, value in variables.values.items()
        if name not in ("task", *ANSWER_PLACES)
    }
    return render(template, Variables(texts, values))


def require_variables(rubric: Rubric, cases: Sequence[Case]) -> None:
    """Refuses a variable that would not be filled, since the rubric would test something else."""
    columns = cases[0].column_names
    for check in rubric.checks:
        for name in VARIABLE.findall(str(getattr(check, "value", ""))):
            if column_name(name) in columns:
                raise BadInput(
                    f"The check {check.type} would look for {{{{{name}}}}} as typed. For each "
                    f'case\'s own, replace its value with column = "{name}". For the braces '
                    "themselves, use a pattern."
                )
    for criterion in rubric.criteria:
        asked = re.sub(r"`[^`]*`", "", f"{criterion.question} {criterion.guidance}")
        for name in VARIABLE.findall(asked):
            if all(case.variables.text(column_name(name)) is None for case in cases):
                raise BadInput(
                    f"There is no column {name} to fill {{{{{name}}}}} with. To ask about that "
                    "very text, put it in backticks."
                )
        require_double_braces(asked + criterion.prompt, {*columns, "task", "answer"})
