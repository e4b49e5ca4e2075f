"""A promptfoo test's assertions, with their weights and threshold, as a case's own rubric."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any

from playground.cases.assertion_types import GRADED, Part, parts_of
from playground.errors import BadInput
from playground.rubric.rubric import parse_rubric
from playground.templates import Variables
from playground.text import encodable, one_line

_READ = ("type", "value", "weight", "transform", "threshold", "assert")


@dataclass
class OwnRubric:
    criteria: list[Part] = field(default_factory=list)
    checks: list[Part] = field(default_factory=list)
    scoring: dict[str, Any] = field(default_factory=dict)  # `pass_score` and `weights`
    columns: set[str] = field(default_factory=set)  # those that it was read from
    left_out: list[str] = field(default_factory=list)  # all that was not carried over
    lost: list[str] = field(default_factory=list)  # of that, what could have failed an answer

    @property
    def text(self) -> str:
        import tomli_w

        parts = {"checks": self.checks, "criteria": self.criteria}
        given: dict[str, Any] = {key: listed for key, listed in parts.items() if listed}
        if not (given or self.scoring or self.lost):
            return ""
        lost = {"left_out": self.lost} if self.lost else {}
        return encodable(tomli_w.dumps(self.scoring | lost | (given or {"per_case": True})))

    def lose(self, what: str, why: str = "") -> None:
        self.lost.append(what)
        self.left_out.append(f"{what}: {why}" if why else what)

    def add(self, part: Part) -> None:
        (self.criteria if "question" in part else self.checks).append(part)


def whole_numbers(weights: list[Fraction]) -> list[int]:
    """Weights in the same proportions that no rounding can move across a threshold."""
    scale = math.lcm(*(weight.denominator for weight in weights))
    return [int(weight * scale) for weight in weights]


def add_assertions(
    own: OwnRubric, assertions: list[Any], variables: Variables, threshold: object = None
) -> None:
    """Without a threshold, every assertion must hold. With one, their weighted share must reach it.

    A rubric has one score, so it can also take one assert-set that has a threshold of its own.
    """
    reader = _Reader(own, variables)
    if (needed := reader.share(threshold)) is not None:
        _add_scored(own, reader.scored(assertions), needed)
        return
    sets, rest = [], []
    for each in reader.usable(assertions):
        share = reader.share(each.get("threshold")) if each["type"] == "assert-set" else None
        if share is None or share == 1:
            rest.append(each)
        else:
            sets.append((each, share))
    required = list(reader.required(rest))
    asks = any("question" in part for part in required)
    for each, share in sets:
        scored = reader.scored(each.get("assert"))
        if own.scoring or (asks and any("question" in part for part, _ in scored)):
            own.left_out.append("the threshold of an assert-set, so all of that set must hold")
            required += [part for part, _ in scored]
        else:
            _add_scored(own, scored, share)
    if own.scoring and any("question" in part for part in required):
        own.scoring.setdefault("weights", {"model": 0, "code": 1})
    for part in required:
        own.add(part | {"severity": "critical"} if own.scoring and "question" in part else part)


def _add_scored(own: OwnRubric, scored: list[tuple[Part, Fraction]], needed: Fraction) -> None:
    totals = {"model": 0, "code": 0}
    for (part, _), weight in zip(scored, whole_numbers([w for _, w in scored]), strict=True):
        totals["model" if "question" in part else "code"] += weight
        part = part if "question" in part else part | {"veto": False}
        own.add(part if weight == 1 else part | {"weight": weight})
    if scored:
        own.scoring["pass_score"] = float(10 * needed)
    if all(totals.values()):
        own.scoring["weights"] = totals


def _number(value: object) -> Fraction | None:
    try:
        return Fraction(str(round(float(str(value)), 6)))
    except ValueError:
        return None


def _weight(assertion: dict[str, Any]) -> Fraction:
    weight = _number(assertion.get("weight"))
    return Fraction(1) if weight is None else weight


@lru_cache(1024)
def _fault(rubric: str) -> str:
    try:
        parse_rubric(rubric)
    except BadInput as error:
        return str(error).partition(": ")[2].rstrip(".")
    return ""


@dataclass
class _Reader:
    """Turns assertions into parts, and names whatever it cannot use."""

    own: OwnRubric
    variables: Variables

    def share(self, threshold: object) -> Fraction | None:
        if threshold in (None, ""):
            return None
        if (share := _number(threshold)) is None or not 0 <= share <= 1:
            self.own.left_out.append("a threshold that is not from 0 to 1")
            return None
        return share

    def usable(self, assertions: object) -> Iterator[dict[str, Any]]:
        for each in assertions if isinstance(assertions, list) else [assertions]:
            if not (isinstance(each, dict) and isinstance(each.get("type"), str)):
                said = each.get("left_out") if isinstance(each, dict) else None
                self.own.lose(one_line(str(said or "an assertion that has no type")))
                continue
            name = f"the assertion {one_line(each['type'], 60)}"
            if _weight(each) <= 0:
                self.own.left_out.append(f"{name} with no weight, which cannot fail a test")
                continue
            unread = [key for key in each if key not in _READ and each[key] is not None]
            if "threshold" in each and each["type"].removeprefix("not-") in GRADED:
                unread.append("threshold")  # our critic answers yes or no
            self.own.left_out += [f"`{one_line(key, 60)}` of {name}" for key in unread]
            yield each

    def parts(self, assertion: dict[str, Any], *, single: bool) -> list[Part]:
        try:
            parts = parts_of(assertion, self.variables, single=single)
            for part in parts:
                if "type" in part and (fault := _fault(OwnRubric(checks=[part]).text)):
                    raise ValueError(fault)
                if '"format": "' in part.get("schema", ""):
                    self.own.lose("`format` in a JSON schema", "it is not checked")
        except ValueError as error:
            kind = one_line(assertion["type"], 60)
            self.own.lose(f"the assertion {kind}", str(error).rstrip("."))
            return []
        return parts

    def required(self, assertions: list[dict[str, Any]]) -> Iterator[Part]:
        for each in assertions:
            if each["type"] == "assert-set":
                yield from self.required(list(self.usable(each.get("assert"))))
            else:
                weight = {} if _weight(each) == 1 else {"weight": float(_weight(each))}
                for part in self.parts(each, single=False):
                    yield part | weight

    def scored(self, assertions: object) -> list[tuple[Part, Fraction]]:
        """Each part with its weight. The members of a set share the set's weight."""
        found = []
        for each in self.usable(assertions):
            if each["type"] == "assert-set":
                members = self.scored(each.get("assert"))
            else:
                members = [(part, Fraction(1)) for part in self.parts(each, single=True)]
            total = sum(weight for _, weight in members)
            found += [(part, weight * _weight(each) / total) for part, weight in members]
        return found
