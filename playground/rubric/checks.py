"""The checks that run in code: free, and the same each time. Each type is one class."""

import difflib
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self
from unicodedata import normalize

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from playground import limits
from playground.errors import BadInput, nearest
from playground.files.toml import AnyCase, Form, Part
from playground.rubric import child_process
from playground.rubric.parsers import LANGUAGES
from playground.text import count, one_line, word_count

FORMATS = ("python", "json", "regex", "toml")
TOO_SLOW = f"takes over the limit of {limits.MATCH_SECONDS} s"
TYPES: dict[str, type["Check"]] = {}


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckResult(Part):
    met: bool | None = None  # absent where it was skipped or could not run
    message: str = ""
    cause: Literal["", "wrapped", "syntax", "unchecked"] = ""


def _result(met: bool, if_missed: str, if_met: str = "") -> CheckResult:
    return CheckResult(met=met, message=if_met if met else if_missed)


class Check(Form):
    """A subclass's fields are its options, and `named` is its `type` in a rubric."""

    id: str = ""
    type: AnyCase[str]
    veto: bool = True

    def __init_subclass__(cls, named: str = "") -> None:
        super().__init_subclass__()
        if named:
            TYPES[named] = cls

    @field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TYPES:
            raise ValueError(f"unknown value '{one_line(name, 60)}'. {nearest(name, TYPES)}")
        return name

    @classmethod
    def options(cls) -> list[str]:
        own = (item for item in cls.model_fields.items() if item[0] not in Check.model_fields)
        return [field.alias or name for name, field in own]

    @property
    def title(self) -> str:
        raise NotImplementedError

    def test(self, draft: str, format: str) -> CheckResult:
        raise NotImplementedError

    def run(self, draft: str, format: str = "") -> CheckResult:
        """Tests a draft. `format` is the one that its case names."""
        try:
            return self.test(draft, format)
        except child_process.TooSlow:
            # Nothing is known about the draft, so this is neither a pass nor a fail.
            return CheckResult(message=f"The check “{self.title}” {TOO_SLOW}.", cause="unchecked")


def read_check(given: object) -> object:
    """Reads a rubric's table as the class that its `type` names."""
    if not isinstance(given, dict):
        return given
    name = str(given.get("type")).strip().lower()
    if name not in TYPES:
        return {
            key: value for key, value in given.items() if difflib.get_close_matches(key, ["type"])
        }
    options = TYPES[name].options()
    any_option = {option for kind in TYPES.values() for option in kind.options()}
    for key in given:
        if key not in options and difflib.get_close_matches(key, any_option, cutoff=0.75):
            raise ValueError(f"a {name} check takes {', '.join(options)}, not '{key}'")
    return TYPES[name].model_validate(given)


AnyCheck = Annotated[SerializeAsAny[Check], BeforeValidator(read_check)]


class TextCheck(Check):
    value: Any = None

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not (isinstance(self.value, str) and self.value):
            raise ValueError(f'{self.type} needs some text, as in value = "refund"')
        return self


class Contains(TextCheck, named="contains"):
    case_sensitive: bool = False

    @property
    def title(self) -> str:
        return f"contains “{one_line(self.value, 60)}”"

    def found_in(self, draft: str) -> bool:
        fold = str if self.case_sensitive else str.casefold
        return normalize("NFC", fold(self.value)) in normalize("NFC", fold(draft))

    def test(self, draft: str, format: str) -> CheckResult:
        return _result(self.found_in(draft), f"The draft lacks “{self.value}”. Include it.")


class NotContains(Contains, named="not_contains"):
    @property
    def title(self) -> str:
        return f"does not contain “{one_line(self.value, 60)}”"

    def test(self, draft: str, format: str) -> CheckResult:
        return _result(
            not self.found_in(draft), f"The draft contains “{self.value}”. Leave it out."
        )


def _find(pattern: str, text: str, *, whole: bool = False) -> str | None:
    found: str | None = child_process.ask("match", limits.MATCH_SECONDS, pattern, text, whole)[
        "found"
    ]
    return found


class Matches(TextCheck, named="matches"):
    @model_validator(mode="after")
    def _is_a_pattern(self) -> Self:
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(self.value)
        except (re.error, OverflowError, RecursionError, ValueError) as error:
            raise ValueError(f"value is not a valid pattern: {error}") from None
        return self

    @property
    def title(self) -> str:
        return f"matches {one_line(self.value, 60)}"

    def test(self, draft: str, format: str) -> CheckResult:
        found = _find(self.value, draft)
        return _result(found is not None, f"The draft must match the pattern {self.value}")


class NotMatches(Matches, named="not_matches"):
    @property
    def title(self) -> str:
        return f"does not match {one_line(self.value, 60)}"

    def test(self, draft: str, format: str) -> CheckResult:
        found = _find(self.value, draft)
        advice = f"Leave out “{one_line(found or '', 80)}”, which matches the pattern {self.value}"
        return _result(found is None, advice)


class MaxWords(Check, named="max_words"):
    UNIT: ClassVar[str] = "word"
    value: Any = None

    @model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if type(self.value) is not int or self.value < 0:
            raise ValueError(f"{self.type} needs a whole number, as in value = 60")
        return self

    @property
    def title(self) -> str:
        return f"at most {self.value} {self.UNIT}s"

    def length(self, draft: str) -> int:
        return word_count(draft)

    def test(self, draft: str, format: str) -> CheckResult:
        has = f"The draft has {count(length := self.length(draft), self.UNIT)}."
        return _result(length <= self.value, f"{has} Shorten it to at most {self.value}.", has)


class MinWords(MaxWords, named="min_words"):
    @property
    def title(self) -> str:
        return f"at least {self.value} words"

    def test(self, draft: str, format: str) -> CheckResult:
        has = f"The draft has {count(length := self.length(draft), self.UNIT)}."
        return _result(length >= self.value, f"{has} Write at least {self.value}.", has)


class MaxChars(MaxWords, named="max_chars"):
    UNIT = "character"

    def length(self, draft: str) -> int:
        return len(draft.strip())


class SyntaxCheck(Check):
    """The draft must parse, in the language that `type` names."""

    allow_fence: bool = False

    @property
    def title(self) -> str:
        return f"valid {LANGUAGES[self.type]}"

    def test(self, draft: str, format: str) -> CheckResult:
        return self.parse(self.type, draft)

    def parse(self, language: str, draft: str) -> CheckResult:
        parsed = child_process.ask("syntax", _seconds_for(draft), language, draft, self.allow_fence)
        if error := parsed.get("error"):
            return self.could_not_run(error)
        if fault := parsed["fault"]:
            return replace(
                _result(False, fault), cause="wrapped" if parsed.get("wrapped") else "syntax"
            )
        return self.test_code(parsed["code"])

    def test_code(self, code: str) -> CheckResult:
        """A further test of code that parses."""
        return CheckResult(met=True)

    def could_not_run(self, error: str) -> CheckResult:
        return CheckResult(message=f"“{self.title}” failed to run: {error}.", cause="unchecked")


def _seconds_for(text: str) -> float:
    return limits.MATCH_SECONDS + 5 * len(text) / limits.MB  # long text is slow, not runaway


TYPES.update(python=SyntaxCheck, toml=SyntaxCheck)


class Format(SyntaxCheck, named="format"):
    @property
    def title(self) -> str:
        return "valid in the task's format"

    def test(self, draft: str, format: str) -> CheckResult:
        if not format:
            return CheckResult(message="Skipped: the task names no format.")
        return self.parse(format, draft)


class Regex(SyntaxCheck, named="regex"):
    should_match: tuple[str, ...] = ()
    should_not_match: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return "a working pattern" if self.should_match else "a valid pattern"

    def test_code(self, code: str) -> CheckResult:
        for samples, wanted in ((self.should_match, True), (self.should_not_match, False)):
            for sample in samples:
                try:
                    if (_find(code, sample, whole=True) is not None) != wanted:
                        must = "must match the whole of" if wanted else "must not match"
                        return _result(False, f"The pattern {must} “{sample}”.")
                except child_process.TooSlow:  # the pattern is the draft, so the draft fails
                    return _result(False, f"The pattern {TOO_SLOW} on “{sample}”.")
        return CheckResult(met=True)


class Json(SyntaxCheck, named="json"):
    json_schema: Any = Field(default=None, alias="schema")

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
            error = child_process.ask("conform", limits.MATCH_SECONDS, schema, "{}").get("error")
        except child_process.TooSlow:
            error = f"the schema {TOO_SLOW}"
        if error:
            raise ValueError(error)
        return schema

    @property
    def title(self) -> str:
        return "valid JSON" if self.json_schema is None else "JSON that fits the schema"

    def test_code(self, code: str) -> CheckResult:
        if self.json_schema is None:
            return CheckResult(met=True)
        found = child_process.ask("conform", _seconds_for(code), self.json_schema, code)
        if error := found.get("error"):
            return self.could_not_run(error)
        return _result(not found["fault"], f"The JSON does not fit the schema: {found['fault']}.")


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (ref for key in ("$ref", "$dynamicRef") if isinstance(ref := node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)


def format_named(name: str) -> str:
    """A task's format in its usual spelling, or nothing for none."""
    if (known := name.strip().lower()) and known not in FORMATS:
        raise BadInput(f"Unknown format '{one_line(name, 40)}'. {nearest(known, FORMATS)}")
    return known
