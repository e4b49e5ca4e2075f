"""The calls that other tools expect, as our tool checks. Raises ValueError where none fits."""

import glob
import json
from typing import Any

from playground.rubric.checks.tools import wanted_in
from playground.templates import Variables, render

Check = dict[str, Any]  # as a rubric's TOML has it
TRAJECTORIES = (
    "trajectory:tool-used",
    "trajectory:tool-sequence",
    "trajectory:tool-args-match",
    "trajectory:step-count",
)


def expected_tools(listed: object) -> Check:
    """DeepEval's and Ragas' expected calls. They are those of the whole conversation."""
    calls = [
        {"name": glob.escape(each.name)}
        | ({"arguments": _json(each.arguments)} if each.arguments else {})
        for each in wanted_in(listed)
    ]
    return {"type": "tool_used", "value": calls, "scope": "conversation"}


def trajectory(kind: str, value: Any, variables: Variables, negated: bool) -> Check:
    """One of promptfoo's TRAJECTORIES."""
    value = _filled(value, variables)
    options = value if isinstance(value, dict) else {}
    if kind.endswith("tool-sequence"):
        steps = options.get("steps", value)
        if negated or options.get("mode", "in_order") != "in_order" or not isinstance(steps, list):
            raise ValueError("only a list of steps in order, with gaps allowed, has a check")
        return {"type": "tool_order", "value": [_name(step) for step in steps]}
    used = "tool_not_used" if negated else "tool_used"
    if kind.endswith("tool-args-match"):
        arguments = options.get("args", options.get("arguments"))
        loose = options.get("defaults") or options.get("ignore")
        if loose or options.get("mode", "partial") != "partial" or not isinstance(arguments, dict):
            raise ValueError("only a partial match of named arguments has a check")
        return {"type": used, "value": _name(value), "arguments": _json(arguments)}
    if isinstance(value, list) and kind.endswith("tool-used"):
        return {"type": used, "value": list(dict.fromkeys(map(_name, value)))}
    bounds = {end: options[end] for end in ("min", "max") if options.get(end) is not None}
    if kind.endswith("step-count"):
        if options.get("type") != "tool" or not bounds:
            raise ValueError("only steps of the type tool can be counted, with min or max")
        value, bounds = (
            {"pattern": "*"} | options if "name" not in options else options,
            {"min": 0} | bounds,
        )
    if negated and bounds not in ({}, {"min": 1}):
        raise ValueError("no check tells that a count is outside its bounds")
    return {"type": used, "value": _name(value)} | ({} if negated else bounds)


def _json(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False, default=str)  # TOML has no null


def _name(step: object) -> str:
    given = step if isinstance(step, dict) else {"name": step}
    name = given.get("pattern") or given.get("name")
    if not isinstance(name, str) or given.get("type", "tool") != "tool":
        raise ValueError("its value should name a tool")
    return name.replace("[", "[[]") if given.get("pattern") else glob.escape(name)


def _filled(value: Any, variables: Variables) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, variables) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, variables) for each in value]
    return render(value, variables) if isinstance(value, str) else value
