"""The points of a rubric: what a finding, an opinion or a label is about."""

import functools
import re
from typing import Any, Self

from pydantic_core import core_schema

_NUMBERED = {"c": "criterion", "k": "check"}


class Point(str):
    """A check (k1, k2…) or a criterion (c1, c2…) by its position, or one of the points below."""

    __slots__ = ()

    def __new__(cls, name: str) -> Self:
        if not re.fullmatch(r"[ck]\d{1,4}|pass|grade|claims|question|pick|learned", name):
            raise ValueError(f"'{name[:20]}' is no point of a rubric")
        return super().__new__(cls, name)

    @classmethod
    @functools.cache
    def criterion(cls, position: int) -> Self:
        return cls(f"c{position + 1}")

    @classmethod
    def check(cls, position: int) -> Self:
        return cls(f"k{position + 1}")

    @property
    def kind(self) -> str:
        """`criterion`, `check`, or the name of any other point."""
        return _NUMBERED[self[0]] if self[1].isdigit() else str(self)

    @property
    def is_criterion(self) -> bool:
        return self.kind == "criterion"

    @property
    def is_check(self) -> bool:
        return self.kind == "check"

    @property
    def position(self) -> int:
        """Among the criteria or among the checks, from 0."""
        return int(self[1:]) - 1

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


PASS = Point("pass")  # the verdict as a whole
GRADE = Point("grade")
CLAIMS = Point("claims")  # whether the sources support every claim
QUESTION = Point("question")  # the case's own question, asked alone
PICK = Point("pick")  # which answer of a pair is better
LEARNED = Point("learned")  # whether it is like the answers that people passed
NOT_EMPTY = Point("k0")  # the check that every rubric has
UNNUMBERED = PASS, GRADE, CLAIMS, QUESTION, PICK, LEARNED, NOT_EMPTY  # the same in every rubric
