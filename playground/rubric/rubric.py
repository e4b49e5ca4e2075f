"""A rubric, and reading one from its file."""

import functools
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, StringConstraints, model_validator

from playground import limits
from playground.errors import BadInput, nearest
from playground.files.reading import read_text, shipped
from playground.files.toml import AnyCase, Form, parse_form
from playground.rubric.checks.base import Check, Scope, require_pattern
from playground.rubric.checks.reading import AnyCheck
from playground.rubric.learned import SECTION, Learned, section_of
from playground.rubric.points import Point
from playground.templates import names_in
from playground.text import digest, one_line

Severity = Literal["minor", "major", "critical"]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
ANSWER_PLACES = ("answer", "draft", "output", "response", "actual_output")
PER_CASE = 'name = "The cases\' own"\nper_case = true\n'
# A session always has a rubric. This one stands in where rated rows need none.
SAMPLE = "support-reply"  # the starter that the app opens with
BLANK = 'name = "My rubric"\nper_case = true  # lets it be empty, until you add criteria\n'
NO_RUBRIC = 'name = "No rubric"\ngrounded = true\n'


def _yes_or_no(given: object) -> object:
    return ("yes" if given else "no") if isinstance(given, bool) else given


YesOrNo = Annotated[AnyCase[Literal["yes", "no"]], BeforeValidator(_yes_or_no)]


def _title_of(id: object, prompt: str) -> str:
    return "The judge prompt " + str(id or f"“{one_line(prompt, 40)}”")


class Example(Form):
    """A draft with the right answer to a criterion's question, which the critic is shown."""

    draft: str
    answer: YesOrNo
    why: str = ""


@functools.lru_cache(1024)
def _wording(*parts: object) -> str:
    return digest(parts)[:16]


class Criterion(Form):
    id: str = ""
    question: Filled
    expect: YesOrNo = "yes"
    weight: float = Field(default=1, gt=0, strict=True)
    severity: AnyCase[Severity] = "major"
    fix: str = ""
    guidance: str = ""
    examples: tuple[Example, ...] = ()
    threshold: float | None = Field(default=None, ge=0, le=1, strict=True)
    draft_only: bool = False  # the critic sees the draft, and nothing of its case
    scope: AnyCase[Scope] = "answer"
    prompt: str = ""  # the user's own judge prompt, which is sent in place of the question
    yes_pattern: str = ""
    no_pattern: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_question(cls, given: object) -> object:
        if isinstance(given, dict) and isinstance(prompt := given.get("prompt"), str):
            return {"question": _title_of(given.get("id"), prompt), **given}
        return {"question": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _prompt_is_whole(self) -> Self:
        if any((self.prompt, self.yes_pattern, self.no_pattern)):
            if not (self.prompt and self.yes_pattern and self.no_pattern):
                raise ValueError("a judge prompt needs all of prompt, yes_pattern and no_pattern")
            if self.guidance or self.examples or self.draft_only or self.threshold is not None:
                raise ValueError(
                    "a judge prompt is sent as typed, so it takes no guidance, examples, "
                    "threshold or draft_only"
                )
            if not names_in(self.prompt) & set(ANSWER_PLACES):
                raise ValueError("the prompt needs the variable {{answer}}, in double braces")
            require_pattern(self.yes_pattern, "yes_pattern")
            require_pattern(self.no_pattern, "no_pattern")
        return self

    @model_validator(mode="after")
    def _has_one_scope(self) -> Self:
        if self.draft_only and self.scope == "conversation":
            raise ValueError("draft_only hides the conversation, so it cannot go with that scope")
        return self

    @property
    def title(self) -> str:
        return self.question

    @property
    def wording(self) -> str:
        """A digest of what a critic is shown of it. What is learned belongs to one wording."""
        examples = tuple((each.draft, each.answer) for each in self.examples)
        scope = [] if self.scope == "answer" else [self.scope]
        return _wording(self.question, self.guidance.strip(), examples, self.draft_only, *scope)

    @property
    def has_question(self) -> bool:
        """False for a judge prompt that was given none."""
        return not self.prompt or self.question != _title_of(self.id, self.prompt)


class Weights(Form):
    model: float = Field(default=1, ge=0, strict=True)
    code: float = Field(default=1, ge=0, strict=True)

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not self.model and not self.code:
            raise ValueError("model and code cannot both be 0")
        return self


class Rubric(Form):
    """What a draft is judged by. Get one from `load_rubric`."""

    name: str = "Untitled rubric"
    task: str = ""
    context: str = ""
    persona: str = ""
    grounded: bool = False
    sign_off: bool = False
    per_case: bool = False  # the cases bring criteria and checks, so this rubric needs none
    left_out: tuple[str, ...] = ()  # what could not be imported: with any, no answer passes
    pass_score: float = Field(default=10, ge=0, le=10, strict=True)
    pass_grade: int | None = Field(default=None, strict=True)
    criteria: tuple[Criterion, ...] = ()
    checks: tuple[AnyCheck, ...] = ()
    weights: Weights = Field(default_factory=Weights)
    scale: dict[int, Filled] = Field(default_factory=dict)
    learned: tuple[Learned, ...] = Field(default=(), repr=False)
    _text: str = PrivateAttr("")

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        for name, parts in (("criteria", self.criteria), ("checks", self.checks)):
            if len(parts) > limits.CRITERIA:
                raise ValueError(f"{len(parts)} {name} are over the limit of {limits.CRITERIA}")
        ids = [part.id for parts in (self.criteria, self.checks) for part in parts if part.id]
        if twice := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"the id '{twice[0]}' is used twice")
        if not (self.asks_critic or self.checks or self.per_case):
            raise ValueError("there is nothing to judge by: add criteria, checks or a scale")
        if len(self.scale) == 1:
            raise ValueError("a scale needs two grades or more")
        if self.pass_grade is None and self.scale_alone:
            raise ValueError("a scale that stands alone needs pass_grade, the lowest that passes")
        if self.pass_grade is not None and self.pass_grade not in self.scale:
            raise ValueError(f"pass_grade {self.pass_grade} is not a grade of the [scale]")
        return self

    @property
    def text(self) -> str:
        """The TOML that this rubric was read from or, once it is changed in Python, new TOML."""
        if not self._text:
            import tomli_w

            given = self.model_dump(
                mode="json", by_alias=True, exclude_unset=True, exclude_none=True, warnings=False
            )
            for check in given.get("checks", ()):
                if isinstance(check.get("schema"), dict):
                    check["schema"] = json.dumps(check["schema"])  # TOML has no null
                if "null" in (arguments := json.dumps(check.get("arguments", {}))):
                    check["arguments"] = arguments
            self._text = tomli_w.dumps(given)
        return self._text

    @property
    def written(self) -> str:
        """Its text without what the critic has learned."""
        return SECTION.sub("", self.text) if self.learned else self.text

    def with_learned(self, learned: Iterable[Learned]) -> Self:
        if (learned := tuple(learned)) == self.learned:
            return self
        copy, written = self.model_copy(update={"learned": learned}), self.written
        copy._text = (
            written + "\n" * bool(learned and not written.endswith("\n")) + section_of(learned)
        )
        return copy

    @property
    def wording(self) -> str:
        """What is learned about whole answers belongs to this."""
        return _wording(*((c.wording, c.expect) for c in self.criteria))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        if update:
            copy._text = ""
        return copy

    @property
    def parts(self) -> dict[Point, Check | Criterion]:
        checks = {Point.check(n): check for n, check in enumerate(self.checks)}
        return {**checks, **self.questions}

    @property
    def questions(self) -> dict[Point, Criterion]:
        return {Point.criterion(n): criterion for n, criterion in enumerate(self.criteria)}

    @property
    def is_blank(self) -> bool:
        """The user has given no rubric yet."""
        return self.text in (BLANK, NO_RUBRIC)

    @property
    def criterion_ids(self) -> dict[str, Point]:
        """Each criterion by the id that it has in JSON."""
        return {self.id_of(point): point for point in self.questions}

    def id_of(self, point: Point) -> str:
        """The name that a point has in JSON."""
        part = self.parts.get(point)
        return (part.id or f"{point.kind}-{point.position + 1}") if part else str(point)

    @property
    def columns(self) -> set[str]:
        """The columns of a case that its questions, judge prompts and checks may name."""
        texts = (
            text
            for c in self.criteria
            for text in (c.question, c.prompt, c.guidance)
            if "{" in text
        )
        return set().union(*map(names_in, texts), *(check.columns for check in self.checks))

    @property
    def reads_reference(self) -> bool:
        asked = (f"{c.question} {c.guidance}".lower() for c in self.criteria)
        return "reference" in self.columns or any("reference answer" in text for text in asked)

    def applies(self, format: str) -> bool:
        """Whether it has anything to check, once it is filled in for a case with this format."""
        return self.asks_critic or any(check.applies(format) for check in self.checks)

    def holds_example(self, draft: str) -> bool:
        """The critic has then been told the answer, so its agreement says nothing."""
        return any(e.draft.split() == draft.split() for c in self.criteria for e in c.examples)

    @property
    def asks_critic(self) -> bool:
        return bool(self.criteria or self.grounded or self.scale)

    @property
    def scale_alone(self) -> bool:
        return bool(self.scale) and not self.criteria and not self.grounded


def parse_rubric(text: str, source: str = "The rubric") -> Rubric:
    limits.RUBRIC.check(text, source)
    rubric = parse_form(Rubric, text, source)
    rubric._text = text
    return rubric


def find_rubric(name: str | Path) -> Path:
    """The file that a name means: a path, one in ./rubrics, or a starter."""
    starters, path = shipped("rubrics"), Path(os.path.expanduser(name))
    if os.path.exists(path) and not path.is_dir():
        return path
    if os.path.isfile(own := Path("rubrics") / f"{name}.toml"):
        return own
    if starter := (shipped("cases") | starters).get(str(name).lower().removesuffix(".toml")):
        return starter
    raise BadInput(
        f"'{one_line(str(name), 200)}' is neither a file nor a starter rubric. "
        + nearest(path.stem, starters)
    )


def load_rubric(name: str | Path) -> Rubric:
    """Reads a rubric from a TOML file, or a starter rubric by its name."""
    path = find_rubric(name)
    return parse_rubric(read_text(path, limits.RUBRIC), str(path))


def from_points(question: str, points: object) -> dict[str, Any]:
    """A criterion as HealthBench writes it, where negative points mark what must not happen."""
    if isinstance(points, int | float) and points < 0:
        return {"question": question, "expect": "no", "weight": -points}
    return {"question": question, "weight": points}


def keeping_learned(edited: Rubric, before: Rubric) -> Rubric:
    if edited.learned or edited.text == before.written:
        return edited if edited.learned else before
    wordings = {edited.wording, *(criterion.wording for criterion in edited.criteria)}
    return edited.with_learned(each for each in before.learned if each.wording in wordings)
