"""The checks that parse the draft."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field, field_validator

from playground import limits
from playground.rubric import child_process
from playground.rubric.checks.base import (
    TOO_SLOW,
    Check,
    CheckResult,
    find_pattern,
    outcome_of,
    seconds_for,
)
from playground.rubric.parsers import LANGUAGES


class SyntaxCheck(Check, named="python toml"):
    """The draft must parse, in the language that `type` names."""

    @property
    def claim(self) -> str:
        return f"valid {LANGUAGES[self.type]}"

    def test(self, draft: str, format: str) -> CheckResult:
        return self.parse(self.type, draft)

    def parse(self, language: str, draft: str) -> CheckResult:
        parsed = child_process.ask("syntax", seconds_for(draft), language, draft, self.allow_fence)
        if fault := parsed["fault"]:
            return replace(
                outcome_of(False, fault), cause="wrapped" if parsed.get("wrapped") else "syntax"
            )
        return self.test_code(parsed["code"])

    def test_code(self, code: str) -> CheckResult:
        """A further test of code that parses."""
        return CheckResult(met=True)


class Format(SyntaxCheck, named="format"):
    @property
    def claim(self) -> str:
        return "valid in the task's format"

    def applies(self, format: str) -> bool:
        return bool(format)

    def test(self, draft: str, format: str) -> CheckResult:
        if not format:
            return CheckResult(message="Skipped: the task names no format.")
        return self.parse(format, draft)


class Regex(SyntaxCheck, named="regex"):
    should_match: tuple[str, ...] = ()
    should_not_match: tuple[str, ...] = ()

    @property
    def claim(self) -> str:
        return "a working pattern" if self.should_match else "a valid pattern"

    def test_code(self, code: str) -> CheckResult:
        for samples, wanted in ((self.should_match, True), (self.should_not_match, False)):
            for sample in samples:
                try:
                    if (find_pattern(code, sample, whole=True) is not None) != wanted:
                        must = "must match the whole of" if wanted else "must not match"
                        return outcome_of(False, f"The pattern {must} “{sample}”.")
                except child_process.TooSlow:  # the pattern is the draft, so the draft fails
                    return outcome_of(False, f"The pattern {TOO_SLOW} on “{sample}”.")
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
            child_process.ask("conform", limits.MATCH_SECONDS, schema, "{}")
        except child_process.TooSlow:
            raise ValueError(f"the schema {TOO_SLOW}") from None
        except child_process.Failed as error:
            raise ValueError(str(error)) from None
        return schema

    @property
    def claim(self) -> str:
        return "valid JSON" if self.json_schema is None else "JSON that fits the schema"

    def test_code(self, code: str) -> CheckResult:
        if self.json_schema is None:
            return CheckResult(met=True)
        found = child_process.ask("conform", seconds_for(code), self.json_schema, code)
        return outcome_of(
            not found["fault"], f"The JSON does not fit the schema: {found['fault']}."
        )


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (ref for key in ("$ref", "$dynamicRef") if isinstance(ref := node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)
