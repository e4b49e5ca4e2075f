"""What every check has. A type of check is one subclass, in a file beside this one."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from playground import limits
from playground.errors import BadInput, nearest
from playground.files.toml import AnyCase, Form, Part
from playground.rubric import child_process
from playground.templates import Variables
from playground.text import encodable, one_line

FORMATS = ("python", "json", "regex", "toml")
TOO_SLOW = f"takes over the limit of {limits.MATCH_SECONDS} s"
TYPES: dict[str, type["Check"]] = {}
Scope = Literal["answer", "conversation"]


@dataclass(frozen=True)
class Turn:
    """All that the assistant did between two turns of the user's."""

    number: int  # among the assistant's turns, from 1
    text: str
    calls: tuple[tuple[str, str], ...] = ()  # each tool's name, and its arguments as JSON


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckResult(Part):
    met: bool | None = None  # absent where it was skipped or could not run
    message: str = ""
    cause: Literal["", "wrapped", "syntax", "not run"] = ""
    got: str | None = None  # these two for a check that compares with an expected value
    expected: str | None = None


def outcome_of(met: bool, if_missed: str, if_met: str = "") -> CheckResult:
    return CheckResult(met=met, message=if_met if met else if_missed)


class Check(Form):
    """A subclass's fields are its options, and `named` is its `type` in a rubric."""

    id: str = ""
    type: AnyCase[str]
    veto: bool = True
    weight: float = Field(default=1, gt=0, strict=True)  # among the checks without a veto
    path: str = ""  # test this field of a JSON draft, such as `order.items[0].name`
    allow_fence: bool = False
    scope: AnyCase[Scope] = "answer"
    ANY_TURN: ClassVar[bool] = False  # in a conversation, one turn that passes is enough

    def __init_subclass__(cls, named: str = "") -> None:
        super().__init_subclass__()
        TYPES.update(dict.fromkeys(named.split(), cls))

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
    def claim(self) -> str:
        """What holds of a draft that passes, such as "at most 60 words"."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        title = f"{self.path}: {self.claim}" if self.path else self.claim
        return f"{title} (whole conversation)" if self.scope == "conversation" else title

    @property
    def columns(self) -> set[str]:
        """The columns of a case that it reads."""
        return set()

    def applies(self, format: str) -> bool:
        """False where its case gives it nothing to test by, so that it is skipped."""
        return True

    def for_case(self, variables: Variables) -> "Check":
        return self

    @property
    def problem(self) -> str:
        """Why it cannot test drafts of the case that it was made for, if it cannot."""
        return ""

    def field_of(self, draft: str) -> str | CheckResult:
        """The text at `path` in the draft, or the failure to find it."""
        parsed = child_process.ask("syntax", seconds_for(draft), "json", draft, self.allow_fence)
        if fault := parsed["fault"]:
            return CheckResult(
                met=False, message=fault, cause="wrapped" if parsed.get("wrapped") else "syntax"
            )
        try:
            value = json.loads(parsed["code"], object_pairs_hook=_given_once)
            for step in re.findall(r"[^.\[\]]+", self.path.removeprefix("$.")):
                value = value[int(step)] if isinstance(value, list) else value[step]
        except (LookupError, ValueError, TypeError, RecursionError):
            return CheckResult(met=False, message=f"The JSON has no field {self.path}. Add it.")
        return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    def unreadable(self, failure: CheckResult) -> CheckResult:
        """The result for a draft in which `path` leads nowhere."""
        return failure

    def test(self, draft: str, format: str) -> CheckResult:
        raise NotImplementedError

    def run(self, draft: str, format: str = "") -> CheckResult:
        """Tests a draft. `format` is the one that its case names."""
        try:
            text = self.field_of(draft) if self.path else draft
            return self.test(text, format) if isinstance(text, str) else self.unreadable(text)
        except child_process.TooSlow:
            # Nothing is known about the draft, so this is neither a pass nor a fail.
            return CheckResult(message=f"The check “{self.title}” {TOO_SLOW}.", cause="not run")
        except child_process.Failed as error:
            return CheckResult(message=f"“{self.title}” failed to run: {error}.", cause="not run")

    def run_on(self, turns: Sequence[Turn], draft: str, format: str = "") -> CheckResult:
        """Tests what its scope covers. The last turn is the answer, and `draft` closes it."""
        spoken = [turn for turn in turns if turn.text.strip()]
        if self.scope == "answer" or not spoken:
            return self.run(draft, format)
        results = []
        for turn in spoken:
            results.append(result := self.run(turn.text, format))
            if result.met is self.ANY_TURN:
                return replace(
                    result,
                    message=f"Turn {turn.number}: {result.message}" if result.message else "",
                )
        return next((result for result in results if result.met is None), results[-1])


def _given_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A key that is given twice has no one value, and so counts as absent."""
    times = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if times[key] == 1}


def find_pattern(pattern: str, text: str, *, whole: bool = False) -> str | None:
    found: str | None = child_process.ask("match", limits.MATCH_SECONDS, pattern, text, whole)[
        "found"
    ]
    return found


def format_named(name: str) -> str:
    """A task's format in its usual spelling, or nothing for none."""
    if (known := name.strip().lower()) in ("text", "plain", "plain text", "prose", "none"):
        return ""
    if known and known not in FORMATS:
        raise BadInput(f"Unknown format '{one_line(name, 40)}'. {nearest(known, FORMATS)}")
    return known


def seconds_for(text: str) -> float:
    return limits.MATCH_SECONDS + 5 * len(text) / limits.MB  # long text is slow, not runaway


def require_pattern(pattern: str, key: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise ValueError(f"{key} is not a valid pattern: {error}") from None
