"""The checks that compare the draft with a value: the rubric's own, or one from each case."""

import contextlib
import json
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any, ClassVar, Self
from unicodedata import normalize

from pydantic import PrivateAttr, model_validator

from playground.errors import nearest
from playground.rubric.checks.base import (
    Check,
    CheckResult,
    find_pattern,
    outcome_of,
    require_pattern,
)
from playground.templates import Variables, cell_text
from playground.text import column_name, count, one_line, plain_marks, uncounted, word_count


class ValueCheck(Check):
    value: Any = None
    column: str = ""
    FORBIDS: ClassVar[bool] = False  # it holds where its value is not found
    _several: list[Check] = PrivateAttr([])  # one for each of several right answers
    _problem: str = PrivateAttr("")
    _is_reference: bool = PrivateAttr(False)  # under whatever name the table has it

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if self.column and self.value is not None:
            raise ValueError("give a value or a column, not both")
        if not self.column:
            self.require(self.value)
        return self

    def require(self, value: object) -> None:
        """Raises ValueError for a value that this check cannot use."""
        if not (isinstance(value, str) and value):
            raise ValueError(f'{self.type} needs some text, as in value = "refund", or a column')

    def from_cell(self, cell: str) -> object:
        return cell

    @property
    def shown(self) -> str:
        """The value in a title, which is the same for every case."""
        return f"the case's {self.column}" if self.column else f"“{one_line(str(self.value), 60)}”"

    @property
    def columns(self) -> set[str]:
        return {column_name(self.column)} if self.column else set()

    @property
    def problem(self) -> str:
        return self._problem

    def for_case(self, variables: Variables) -> Check:
        if not self.column:
            return self
        cell = variables.text(name := column_name(self.column))
        copy = self.model_copy(
            update={"value": self.from_cell(cell.strip()) if cell and cell.strip() else None}
        )
        copy._is_reference = (cell or "").strip() == (variables.text("reference") or "").strip()
        listed = variables.values.get("reference") if copy._is_reference else None
        if (
            isinstance(listed, list)
            and isinstance(copy.value, str)
            and copy.value == "\n".join(map(str, listed)).strip()
        ):
            copy._several = [
                self.for_case(Variables({name: each, "reference": each}))
                for each in listed
                if each.strip()
            ]
        try:
            if cell is None:
                raise ValueError(
                    f"there is no such column. {nearest(name, variables.texts)}".rstrip(".")
                )
            if copy.value is not None:
                self.require(copy.value)
        except ValueError as error:
            copy._problem = f"The check {self.type} reads the column {self.column}, but {error}"
        return copy

    def applies(self, format: str) -> bool:
        return self.value is not None

    def run(self, draft: str, format: str = "") -> CheckResult:
        if self.value is None:
            return CheckResult(message=f"Skipped: the case has no {self.column}.")
        if self._several:
            results = [each.run(draft, format) for each in self._several]
            deciding = next((r for r in results if r.met == (not self.FORBIDS)), results[0])
            return (
                deciding
                if deciding.met
                else replace(deciding, expected=" or ".join(self.value.splitlines()))
            )
        result = super().run(draft, format)
        # The author must not be told a case's expected answer, and `expected` marks it as one.
        hide = self._is_reference and result.expected is None
        return replace(result, expected=str(self.value)) if hide else result


class TextCheck(ValueCheck):
    case_sensitive: bool = False

    def cased(self, text: str) -> str:
        return normalize("NFC", text if self.case_sensitive else text.casefold())

    def folded(self, text: str, value: str, invisible: str = "") -> str:
        """The text without the differences of typography that `value` is not about."""
        if not any(map(str.isalnum, value)):  # such as "—"
            return self.cased(text)
        text = self.cased(plain_marks(text, invisible))
        return text if re.search(r"[\n\t]|  ", value) else re.sub(r"\s+", " ", text)

    def is_in(self, draft: str, invisible: str = "") -> bool:
        return self.folded(self.value, self.value) in self.folded(draft, self.value, invisible)


class Contains(TextCheck, named="contains"):
    ANY_TURN = True

    @property
    def claim(self) -> str:
        return f"contains {self.shown}"

    def test(self, draft: str, format: str) -> CheckResult:
        return outcome_of(self.is_in(draft), f"The draft lacks “{self.value}”. Include it.")


class NotContains(Contains, named="not_contains"):
    ANY_TURN = False
    FORBIDS = True

    @property
    def claim(self) -> str:
        return f"does not contain {self.shown}"

    def test(self, draft: str, format: str) -> CheckResult:
        unmarked = re.sub(r"(?<!\w)[*_]+|[*_]+(?!\w)", "", draft)  # as Markdown shows it
        found = self.is_in(draft) or self.is_in(draft, invisible=" ") or self.is_in(unmarked)
        return outcome_of(not found, f"The draft contains “{self.value}”. Leave it out.")


def _same_json(first: object, second: object) -> bool:
    """Python takes true for 1 and false for 0, and JSON does not."""
    pairs = [(first, second)]
    while pairs:
        one, other = pairs.pop()
        if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
            pairs += [(one[key], other[key]) for key in one]
        elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            pairs += zip(one, other, strict=True)
        elif isinstance(one, bool) != isinstance(other, bool) or one != other:
            return False
    return True


class Equals(TextCheck, named="equals"):
    def require(self, value: object) -> None:
        if not isinstance(value, str | int | float):
            raise ValueError('equals needs a value, as in value = "refund", or a column')

    @property
    def claim(self) -> str:
        return f"equals {self.shown}"

    @property
    def allowed(self) -> list[str]:
        return [cell_text(self.value).strip()]

    def same(self, got: str, expected: str) -> bool:
        wanted = self.as_data(expected)
        if isinstance(wanted, dict | list):
            return _same_json(wanted, self.as_data(got))
        if self.path and isinstance(wanted, Decimal) and _same_json(wanted, self.as_data(got)):
            return True
        return self.folded(got, expected).strip() == self.folded(expected, expected).strip()

    def as_data(self, text: str) -> object:
        """JSON in a form in which 3.0 equals 3 and true does not equal 1, or else None."""

        def comparable(node: object) -> object:
            if isinstance(node, tuple):
                fields = {self.cased(key): comparable(value) for key, value in node}
                if len(fields) < len(node):
                    raise ValueError("a key is given twice")
                return fields
            if isinstance(node, list):
                return list(map(comparable, node))
            if isinstance(node, str):
                return self.cased(plain_marks(node) if any(map(str.isalnum, node)) else node)
            return node if isinstance(node, Decimal) else (repr(node),)

        try:
            return comparable(
                json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=tuple)
            )
        except (ValueError, RecursionError, ArithmeticError):
            return None

    def test(self, draft: str, format: str) -> CheckResult:
        got, expected = draft.strip(), " or ".join(self.allowed)
        match = next((each for each in self.allowed if self.same(got, each)), None)
        message = (
            ""
            if match is not None
            else f"Got “{one_line(got, 80)}”, expected “{one_line(expected, 200)}”."
        )
        return CheckResult(
            met=match is not None,
            message=message,
            got=one_line(match or got),
            expected=one_line(expected),
        )

    def unreadable(self, failure: CheckResult) -> CheckResult:
        expected = one_line(" or ".join(self.allowed))
        return replace(
            failure,
            message=f"{failure.message} Expected “{expected}”.",
            got="(unreadable)",
            expected=expected,
        )


class OneOf(Equals, named="one_of"):
    def require(self, value: object) -> None:
        if not (
            isinstance(value, list)
            and value
            and all(isinstance(x, str | int | float) for x in value)
        ):
            raise ValueError(
                'one_of needs a list, as in value = ["refund", "delivery"], or a column'
            )

    def from_cell(self, cell: str) -> object:
        """A JSON list, or values on lines of their own, or between | or ; or commas."""
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(listed := json.loads(cell), list):
                return listed
        separator = next((mark for mark in "\n|;" if mark in cell), None)
        parts = cell.split(separator) if separator else re.split(r"(?<!\d),|,(?!\d{3})", cell)
        return [part for part in parts if part.strip()]

    @property
    def claim(self) -> str:
        return f"is one of {self.shown if self.column else one_line(', '.join(self.allowed), 60)}"

    @property
    def allowed(self) -> list[str]:
        return [cell_text(each).strip() for each in self.value]

    def test(self, draft: str, format: str) -> CheckResult:
        return self._open(super().test(draft, format))

    def unreadable(self, failure: CheckResult) -> CheckResult:
        return self._open(super().unreadable(failure))

    def _open(self, result: CheckResult) -> CheckResult:
        """The rubric's own list is no case's answer, so the author may be told it."""
        return result if self.column else replace(result, got=None, expected=None)


class Matches(ValueCheck, named="matches"):
    ANY_TURN = True

    def require(self, value: Any) -> None:
        super().require(value)
        require_pattern(value, "value")

    @property
    def claim(self) -> str:
        return f"matches {self.shown if self.column else one_line(self.value, 60)}"

    def test(self, draft: str, format: str) -> CheckResult:
        found = find_pattern(self.value, draft)
        return outcome_of(found is not None, f"The draft must match the pattern {self.value}")


class NotMatches(Matches, named="not_matches"):
    ANY_TURN = False
    FORBIDS = True

    @property
    def claim(self) -> str:
        return super().claim.replace("matches", "does not match", 1)

    def test(self, draft: str, format: str) -> CheckResult:
        found = find_pattern(self.value, draft)
        if found is None and re.search(r"[^\W\d]{2}|\w['’]\w", re.sub(r"\\.", " ", self.value)):
            # A pattern that spells words finds them in any typography.
            pattern, plain = re.sub(r"(?<=\w)’(?=\w)", "'", self.value), plain_marks(draft)
            if re.search(r"\w \(?\w|\w\) \w", pattern):
                plain = re.sub(r"(?<=\w)\s+(?=\w)", " ", plain)
            if (pattern, plain) != (self.value, draft):
                found = find_pattern(pattern, plain)
        advice = f"Leave out “{one_line(found or '', 80)}”, which matches the pattern {self.value}"
        return outcome_of(found is None, advice)


class LengthCheck(ValueCheck):
    def require(self, value: object) -> None:
        if type(value) is not int or value < 0:
            raise ValueError(f"{self.type} needs a whole number, as in value = 60")

    def from_cell(self, cell: str) -> object:
        whole = re.fullmatch(r"(\d{1,9})([.,]0+)?", cell)
        return int(whole[1]) if whole else cell

    @property
    def shown(self) -> str:
        return super().shown if self.column else str(self.value)


class MaxChars(LengthCheck, named="max_chars"):
    @property
    def claim(self) -> str:
        return f"at most {self.shown} characters"

    def test(self, draft: str, format: str) -> CheckResult:
        has = f"The draft has {count(length := len(draft.strip()), 'character')}."
        return outcome_of(length <= self.value, f"{has} Shorten it to at most {self.value}.", has)


class MaxWords(LengthCheck, named="max_words"):
    @property
    def claim(self) -> str:
        return f"at most {self.shown} words"

    @property
    def advice(self) -> str:
        return f"Shorten it to at most {self.value}."

    def holds(self, words: int) -> bool:
        return bool(words <= self.value)

    def test(self, draft: str, format: str) -> CheckResult:
        words, (script, letters) = word_count(draft), uncounted(draft)
        if self.holds(words) != self.holds(words + letters):
            said = f"Words in {script} cannot be counted, as no spaces part them: use max_chars."
            return CheckResult(message=said, cause="not run")
        has = f"The draft has {count(words, 'word')}" + (
            f" or more, some in {script}." if script else "."
        )
        return outcome_of(self.holds(words), f"{has} {self.advice}", has)


class MinWords(MaxWords, named="min_words"):
    @property
    def claim(self) -> str:
        return f"at least {self.shown} words"

    @property
    def advice(self) -> str:
        return f"Write at least {self.value}."

    def holds(self, words: int) -> bool:
        return bool(words >= self.value)
