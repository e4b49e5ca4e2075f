"""The calls that another tool's test case expects, as our column `expected_tools`."""

from typing import Any

from playground.cases.spellings import decoded, first
from playground.logs.format import Json


def calls_in(value: Any) -> list[Json]:
    """Each with its `name` and `arguments`, and its `output` if it has one."""
    listed = decoded(value) or []
    listed = listed if isinstance(listed, list) else [listed]
    calls = [call if isinstance(call, dict) else {"name": call} for call in listed]
    keys = ("input_parameters", "inputParameters", "args", "arguments")
    return [call | {"arguments": decoded(first(call, *keys)) or {}} for call in calls]


def expected_tools(value: Any) -> Json:
    calls = [{"name": c.get("name"), "arguments": c["arguments"]} for c in calls_in(value)]
    return {"expected_tools": calls} if calls else {}
