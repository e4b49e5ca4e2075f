"""promptfoo's assertions as our criteria and checks."""

import re
from dataclasses import dataclass, field
from typing import Any

from playground.templates import Places
from playground.text import encodable


@dataclass
class OwnRubric:
    criteria: list[dict[str, Any]] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)
    scoring: dict[str, Any] = field(default_factory=dict)  # `pass_score` and `weights`
    columns: set[str] = field(default_factory=set)  # those that it was read from
    left_out: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        import tomli_w

        parts = {"checks": self.checks, "criteria": self.criteria}
        if not any(parts.values()):
            return ""
        return encodable(tomli_w.dumps(self.scoring | {key: x for key, x in parts.items() if x}))


def parse_expected(cell: str) -> dict[str, Any]:
    """The assertion in a cell of promptfoo's `__expected` column."""
    kind, colon, value = cell.partition(":")
    if colon and re.fullmatch(r"(not-)?i?(contains|equals|regex)|llm-rubric", kind):
        return {"type": kind, "value": value.strip()}
    return {"type": "equals", "value": cell}


def add_assertions(own: OwnRubric, assertions: list[dict[str, Any]], places: Places) -> None:
    for each in assertions:
        kind, value = each["type"], each.get("value")
        if kind in ("contains", "icontains", "equals"):
            own.checks.append(
                {
                    "type": kind.removeprefix("i"),
                    "value": value,
                    "case_sensitive": kind != "icontains",
                }
            )
        elif kind == "llm-rubric":
            own.criteria.append({"question": value})
        else:
            own.left_out.append(f"the assertion {kind}")
