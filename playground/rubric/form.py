"""A rubric, and reading one from its file."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, StringConstraints, field_validator, model_validator

from playground import limits
from playground.errors import BadInput, nearest
from playground.files import read_text, shipped
from playground.forms import AnyCase, Form, parse_form
from playground.rubric import parsing
from playground.text import one_line

Severity = Literal["minor", "major", "critical"]
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
FORMATS = ("python", "json", "regex", "toml")
# A session always has a rubric. This one stands in where rated rows need none.
NO_RUBRIC = 'name = "No rubric"\ngrounded = true\n'

_OPTIONS = {
    "json": ("schema", "allow_fence"),
    "python": ("allow_fence",),
    "regex": ("should_match", "should_not_match", "allow_fence"),
    "toml": ("allow_fence",),
    "format": ("allow_fence",),
    "contains": ("value", "case_sensitive"),
    "not_contains": ("value", "case_sensitive"),
}


class Criterion(Form):
    id: str = ""
    question: Filled
    expect: AnyCase[Literal["yes", "no"]] = "yes"
    weight: float = Field(default=1, gt=0, strict=True)
    severity: AnyCase[Severity] = "major"
    fix: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_question(cls, given: object) -> object:
        return {"question": given} if isinstance(given, str) else given

    @field_validator("expect", mode="before")
    @classmethod
    def _from_boolean(cls, given: object) -> object:
        return ("yes" if given else "no") if isinstance(given, bool) else given

    @property
    def title(self) -> str:
        return self.question


class Check(Form):
    id: str = ""
    type: AnyCase[
        Literal[
            "json", "python", "regex", "toml", "format", "contains", "not_contains",
            "matches", "not_matches", "min_words", "max_words", "max_chars",
        ]
    ]  # fmt: skip
    value: Any = None
    veto: bool = True
    case_sensitive: bool = False
    allow_fence: bool = False
    json_schema: Any = Field(default=None, alias="schema")
    should_match: tuple[str, ...] = ()
    should_not_match: tuple[str, ...] = ()

    @field_validator("json_schema")
    @classmethod
    def _usable_schema(cls, given: object) -> object:
        try:
            schema = json.loads(given if isinstance(given, str) else json.dumps(given))
            outside = next((ref for ref in _references(schema) if not ref.startswith("#")), "")
        except (ValueError, TypeError, RecursionError):
            schema, outside = None, ""
        if not isinstance(schema, dict):
            raise ValueError("it should be a JSON schema, as a table or as JSON text")
        if outside:
            raise ValueError(f"the $ref '{outside}' is outside the schema, and nothing is fetched")
        try:
            error = parsing.ask("conform", limits.MATCH_SECONDS, schema, "{}").get("error")
        except parsing.TooSlow:
            error = f"the schema takes over the limit of {limits.MATCH_SECONDS} s"
        if error:
            raise ValueError(error)
        return schema

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        options = _OPTIONS.get(self.type, ("value",))
        given = {name.removeprefix("json_") for name in self.model_fields_set}
        if stray := sorted(given - {"id", "type", "veto", *options}):
            raise ValueError(f"a {self.type} check takes {', '.join(options)}, not '{stray[0]}'")
        if self.type.startswith(("min_", "max_")):
            if type(self.value) is not int or self.value < 0:
                raise ValueError(f"{self.type} needs a whole number, as in value = 60")
        elif "value" in options and not (isinstance(self.value, str) and self.value):
            raise ValueError(f'{self.type} needs some text, as in value = "refund"')
        if self.type.endswith("matches"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    re.compile(self.value)
            except (re.error, OverflowError, RecursionError, ValueError) as error:
                raise ValueError(f"value is not a valid pattern: {error}") from None
        return self

    @property
    def title(self) -> str:
        value = one_line(str(self.value), 60)
        return {
            "json": "valid JSON" if self.json_schema is None else "JSON that fits the schema",
            "python": "valid Python",
            "regex": "a working pattern" if self.should_match else "a valid pattern",
            "toml": "valid TOML",
            "format": "valid in the task's format",
            "contains": f"contains “{value}”",
            "not_contains": f"does not contain “{value}”",
            "matches": f"matches {value}",
            "not_matches": f"does not match {value}",
            "min_words": f"at least {value} words",
            "max_words": f"at most {value} words",
            "max_chars": f"at most {value} characters",
        }[self.type]


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (ref for key in ("$ref", "$dynamicRef") if isinstance(ref := node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)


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
    pass_score: float = Field(default=10, ge=0, le=10, strict=True)
    pass_grade: int | None = Field(default=None, strict=True)
    criteria: tuple[Criterion, ...] = ()
    checks: tuple[Check, ...] = ()
    weights: Weights = Field(default_factory=Weights)
    scale: dict[int, Filled] = Field(default_factory=dict)
    _text: str = PrivateAttr("")

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        for name, parts in (("criteria", self.criteria), ("checks", self.checks)):
            if len(parts) > limits.CRITERIA:
                raise ValueError(f"{len(parts)} {name} are over the limit of {limits.CRITERIA}")
        ids = [part.id for parts in (self.criteria, self.checks) for part in parts if part.id]
        if twice := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"the id '{twice[0]}' is used twice")
        if not (self.asks_critic or self.checks):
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
        """The TOML that this rubric was read from."""
        return self._text

    @property
    def parts(self) -> dict[str, Check | Criterion]:
        """The checks as k1, k2… and the criteria as c1, c2…"""
        checks = {f"k{n}": check for n, check in enumerate(self.checks, 1)}
        return checks | {f"c{n}": criterion for n, criterion in enumerate(self.criteria, 1)}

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
    if starter := starters.get(str(name).lower().removesuffix(".toml")):
        return starter
    raise BadInput(
        f"'{one_line(str(name), 200)}' is neither a file nor a starter rubric. "
        + nearest(path.stem, starters)
    )


def load_rubric(name: str | Path) -> Rubric:
    """Reads a rubric from a TOML file, or a starter rubric by its name."""
    path = find_rubric(name)
    return parse_rubric(read_text(path, limits.RUBRIC), str(path))


def format_named(name: str) -> str:
    """A task's format in its usual spelling, or nothing for none."""
    if (known := name.strip().lower()) and known not in FORMATS:
        raise BadInput(f"Unknown format '{one_line(name, 40)}'. {nearest(known, FORMATS)}")
    return known
