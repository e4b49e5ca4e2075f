"""The checks on the tools that the assistant called."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from playground.rubric.checks.base import CheckResult, Turn, outcome_of
from playground.rubric.checks.values import ValueCheck
from playground.text import count, one_line

ARGUMENT_KEYS = ("arguments", "args", "input_parameters")  # ours, Ragas' and DeepEval's


@dataclass(frozen=True)
class _Made:
    """A call that the assistant made."""

    name: str
    arguments: object
    turn: int


@dataclass(frozen=True)
class Wanted:
    """A call that a check looks for."""

    name: str  # or a glob
    arguments: dict[str, Any]

    def fits(self, call: _Made) -> bool:
        named = call.name == self.name or fnmatchcase(call.name, self.name)
        return named and (not self.arguments or _includes(call.arguments, self.arguments))

    def __str__(self) -> str:
        return one_line(self.name, 60) + _with(self.arguments)


def wanted_in(value: object) -> list[Wanted]:
    """Reads a name, or a list of names or of {name, arguments}. Raises ValueError."""
    found = []
    for item in value if isinstance(value, list) and value else [value]:
        given = item if isinstance(item, dict) else {"name": item}
        if not (isinstance(name := given.get("name"), str) and name.strip()):
            raise ValueError('a tool needs a name, as in "refund" or ["find_customer", "refund"]')
        arguments = next(filter(None, map(given.get, ARGUMENT_KEYS)), {})
        found.append(Wanted(name.strip(), _table(arguments)))
    return found


def _parsed(text: str) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _table(arguments: object) -> dict[str, Any]:
    """TOML has no null, so arguments may also be given as JSON text."""
    if not isinstance(
        table := _parsed(arguments) if isinstance(arguments, str) else arguments, dict
    ):
        raise ValueError('arguments should be a table, as in { currency = "EUR" }')
    plain: dict[str, Any] = json.loads(json.dumps(table, default=str))  # a date becomes its text
    return plain


def _with(arguments: dict[str, Any]) -> str:
    return f" with {one_line(json.dumps(arguments, ensure_ascii=False), 120)}" if arguments else ""


def _includes(got: object, wanted: object) -> bool:
    """An object may have more keys, at any depth. A list must be as long, and true is not 1."""
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            key in got and _includes(got[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        same_length = isinstance(got, list) and len(got) == len(wanted)
        return isinstance(got, list) and same_length and all(map(_includes, got, wanted))
    return got == wanted and isinstance(got, bool) == isinstance(wanted, bool)


def _without_a_call(wanted: list[Wanted], calls: list[_Made]) -> Wanted | None:
    """The first that is left over when each gets a call of its own, however they are shared out."""
    fitting = [[n for n, call in enumerate(calls) if each.fits(call)] for each in wanted]
    owners: dict[int, int] = {}

    def place(which: int, tried: set[int]) -> bool:
        for call in sorted(fitting[which], key=owners.__contains__):
            if call not in tried:
                tried.add(call)
                if call not in owners or place(owners[call], tried):
                    owners[call] = which
                    return True
        return False

    return next((each for n, each in enumerate(wanted) if not place(n, set())), None)


class ToolCheck(ValueCheck):
    @model_validator(mode="after")
    def _reads_no_text(self) -> Self:
        if self.path or self.allow_fence:
            raise ValueError(f"{self.type} reads calls, so it takes no path or allow_fence")
        return self

    def require(self, value: object) -> None:
        wanted_in(value)
        for item in value if isinstance(value, list) else [value]:
            known = (
                self.column or not isinstance(item, dict) or set(item) <= {"name", *ARGUMENT_KEYS}
            )
            if not known:
                raise ValueError("a call in value takes only name and arguments")

    def from_cell(self, cell: str) -> object:
        if cell[0] in "[{":
            listed = _parsed(cell)
            return [] if isinstance(listed, str) else listed or None  # `require` refuses []
        return [name for name in re.split(r"[\n|;,]", cell) if name.strip()]

    @property
    def wanted(self) -> list[Wanted]:
        return wanted_in(self.value)

    def listed(self, joint: str) -> str:
        return (
            self.shown
            if self.column
            else one_line(joint.join(map(str, wanted_in(self.value))), 200)
        )

    def where(self, call: _Made) -> str:
        return f" in turn {call.turn}" if self.scope == "conversation" else ""

    def run_on(self, turns: Sequence[Turn], draft: str, format: str = "") -> CheckResult:
        if self.value is None:
            return self.run(draft, format)  # which says why it is skipped
        return self.test_calls(
            [
                _Made(name, _parsed(arguments), turn.number)
                for turn in (turns if self.scope == "conversation" else turns[-1:])
                for name, arguments in turn.calls
            ]
        )

    def test(self, draft: str, format: str) -> CheckResult:
        return self.test_calls([])

    def test_calls(self, calls: list[_Made]) -> CheckResult:
        raise NotImplementedError


class ArgumentCheck(ToolCheck):
    arguments: dict[str, Any] = Field(default_factory=dict)

    @field_validator("arguments", mode="before")
    @classmethod
    def _is_a_table(cls, given: object) -> object:
        return _table(given)

    @property
    def wanted(self) -> list[Wanted]:
        return [Wanted(each.name, self.arguments | each.arguments) for each in super().wanted]


class ToolUsed(ArgumentCheck, named="tool_used"):
    min: int = Field(default=1, ge=0, strict=True)
    max: int | None = Field(default=None, ge=0, strict=True)
    after: str = ""

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError(f"max is below min, which is {self.min}. Set min too")
        if not (self.min or self.after) and self.max is None:
            raise ValueError("with min = 0 it needs max or after, or it could never fail")
        return self

    @property
    def claim(self) -> str:
        called = self.listed(" and " if self.min else " or ") + _with(self.arguments)
        terms = []
        if self.min > 1 or (self.min and self.max):
            terms.append(f"at least {count(self.min, 'time')}")
        if self.max is not None:
            terms.append(f"at most {count(self.max, 'time')}")
        if self.after:
            terms.append(f"only after {self.after}")
        return f"calls {called} {' and '.join(terms)}".rstrip()

    def test_calls(self, calls: list[_Made]) -> CheckResult:
        wanted, before = self.wanted, Wanted(self.after, {})
        first = next((n for n, call in enumerate(calls) if before.fits(call)), len(calls))
        for each in wanted:
            found = [n for n, call in enumerate(calls) if each.fits(call)]
            made = (
                f"There {'is' if len(found) == 1 else 'are'} {count(len(found), 'call')} of {each}."
            )
            if len(found) < (least := self.min * wanted.count(each)):
                return outcome_of(False, f"{made} Make at least {least}.")
            if self.max is not None and len(found) > self.max:
                return outcome_of(False, f"{made} Make at most {self.max}.")
            if self.after and found and found[0] <= first:
                early = (
                    f"{one_line((call := calls[found[0]]).name, 60)} is called{self.where(call)}"
                )
                return outcome_of(
                    False, f"{early} with no {self.after} before it. Call that first."
                )
        left = _without_a_call(wanted * self.min, calls) if wanted[1:] else None
        return outcome_of(left is None, f"There is no separate call of {left}. Make one.")


class ToolNotUsed(ArgumentCheck, named="tool_not_used"):
    after: str = ""  # only calls that follow one of this tool are forbidden

    @property
    def claim(self) -> str:
        after = f" after {self.after}" if self.after else ""
        return f"does not call {self.listed(' or ')}{_with(self.arguments)}{after}"

    def test_calls(self, calls: list[_Made]) -> CheckResult:
        wanted, before = self.wanted, Wanted(self.after, {})
        if self.after:
            calls = calls[
                next((n + 1 for n, c in enumerate(calls) if before.fits(c)), len(calls)) :
            ]
        if not (call := next((c for c in calls if any(w.fits(c) for w in wanted)), None)):
            return CheckResult(met=True)
        after = f", after {self.after}" if self.after else ""
        called = f"{one_line(call.name, 60)} is called{self.where(call)}{after}."
        return outcome_of(False, f"{called} Leave that call out.")


class ToolOrder(ToolCheck, named="tool_order"):
    def require(self, value: object) -> None:
        if not isinstance(value, list):
            raise ValueError('tool_order needs a list, as in value = ["find_customer", "refund"]')
        super().require(value)

    @property
    def claim(self) -> str:
        return f"calls {self.listed(', then ')}{' in order' if self.column else ''}"

    def test_calls(self, calls: list[_Made]) -> CheckResult:
        rest, after = iter(calls), ""
        for each in self.wanted:
            if not any(map(each.fits, rest)):
                return outcome_of(False, f"There is no call of {each}{after}. Make one.")
            after = f" after {each}"
        return CheckResult(met=True)
