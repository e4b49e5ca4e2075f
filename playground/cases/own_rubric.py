"""A case's own criteria and checks, from the columns in which people and other tools keep them."""

import json
import re
from typing import Any

from playground.cases.assertion_types import parse_expected
from playground.cases.assertions import OwnRubric, add_assertions
from playground.cases.case import parse_own_rubric
from playground.cases.columns import structured
from playground.cases.tool_assertions import expected_tools
from playground.errors import BadInput
from playground.files.table import TableRow
from playground.rubric.rubric import from_points
from playground.templates import Variables, cell_text


def own_rubric(row: TableRow, named: set[str], *, as_question: bool) -> OwnRubric:
    """With `as_question`, the column `criterion` is what was rated, and is not read here."""
    own = OwnRubric()
    assertions: list[Any] = []
    for column in filter(row.text, row.cells):
        if column.startswith("__expected"):
            assertions.append(parse_expected(row.text(column)))
            own.columns.add(column)
        if column not in ("criteria", "criterion", "checks", "assert", "scoring", "left_out"):
            continue
        value, text = structured(row, column), row.text(column)
        items = value if isinstance(value, list) else [value] if isinstance(value, dict) else []
        typed = [isinstance(item, dict) and bool({"type", "$ref"} & set(item)) for item in items]
        prose = value is None and column not in named and any(map(str.isalpha, text))
        if column == "criterion" and prose and not as_question:
            own.criteria.append({"question": text})
        elif column == "criteria" and prose:
            own.criteria += [{"question": line} for line in text.splitlines() if line.strip()]
        elif column == "criteria" and items and all(map(_is_criterion, items)):
            own.criteria += filter(None, (_criterion(item, own) for item in items))
        elif column == "checks" and typed and all(typed):
            own.checks += [_check(item) for item in items]
        elif column == "assert" and any(typed):
            assertions += items
        elif column == "scoring" and _is_scoring(value):
            own.scoring |= value
        elif column == "left_out" and column not in named and value != []:
            own.lost += map(cell_text, items or [text])
        elif value != []:
            continue
        own.columns.add(column)
        _require_valid(own, column)
    if row.text("expected_tools") and "expected_tools" not in named:
        _add_expected_tools(own, row)
    if assertions:
        threshold = "__threshold" if row.text("__threshold") else "threshold"
        add_assertions(own, assertions, Variables(row.cells, row.values), row.text(threshold))
        own.columns.add(threshold)
        _require_valid(own, "assert" if "assert" in own.columns else "__expected")
    return own


def _add_expected_tools(own: OwnRubric, row: TableRow) -> None:
    own.columns.add(column := "expected_tools")
    if (listed := structured(row, column)) is None and row.text(column)[0] not in "[{":
        listed = [name for name in re.split(r"[\n|;,]", row.text(column)) if name.strip()]
    try:
        if listed != [] and (check := expected_tools(listed)) not in own.checks:
            own.checks.append(check)
    except ValueError as error:
        raise BadInput(f"column {column}: {error}.") from None
    _require_valid(own, column)


def _require_valid(own: OwnRubric, column: str) -> None:
    try:
        if own.text:
            parse_own_rubric(own.text)
    except (BadInput, TypeError) as error:
        problem = re.sub(r"^A case's own rubric(, line \d+)?[,:] ", "", str(error))
        raise BadInput(f"column {column}: {problem}") from None


def _is_scoring(value: object) -> bool:
    return isinstance(value, dict) and bool(value) and set(value) <= {"pass_score", "weights"}


def _is_criterion(item: object) -> bool:
    return isinstance(item, str) or (
        isinstance(item, dict) and bool({"question", "criterion", "prompt"} & set(item))
    )


def _criterion(item: Any, own: OwnRubric) -> dict[str, Any] | None:
    if isinstance(item, str):
        return {"question": item} if item.strip() else None
    if "criterion" not in item:
        return {key: value for key, value in item.items() if value is not None}
    if not (points := item.get("points", 1)):
        own.left_out.append("a criterion that is worth no points")
        return None
    return from_points(item["criterion"], points)


def _check(item: dict[str, Any]) -> dict[str, Any]:
    check = {key: value for key, value in item.items() if value is not None}
    if isinstance(check.get("schema"), dict):
        check["schema"] = json.dumps(check["schema"])  # TOML has no null
    if isinstance(check.get("arguments"), dict):
        check["arguments"] = json.dumps(check["arguments"], default=str)
    return check
