"""promptfoo's variables as columns, under names that our reader gives no other meaning."""

import re
from collections.abc import Sequence
from typing import Any

from playground.cases.columns import TEST_SET, USUAL_NAMES
from playground.exchange.promptfoo.reading_prompts import Prompt
from playground.exchange.promptfoo.reading_tests import Test
from playground.templates import names_in
from playground.text import column_name

_RESERVED = {
    *TEST_SET, "system", "assert", "scoring", "choices", "annotations",
    *(name for column in ("context", "criteria", "messages") for name in USUAL_NAMES[column]),
}  # fmt: skip
# Our reader looks inside an object under one of these names, for a task or a context.
_SEARCHED = ("vars", "inputs", "input", "outputs", "output", "data", "request", "feedback")
_CODE = re.compile(r"(?s)(\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\})|\{\{.*?\}\}|\{%.*?%\}")
_NAME = re.compile(r"""(?:"[^"]*"|'[^']*'|[.|]\s*\w+)|([^\W\d]\w*)""")


def is_plain(value: object) -> bool:
    """Whether our reader takes this cell as it stands: it trims, and reads JSON as a chat."""
    return isinstance(value, str) and value == value.strip() and not value.startswith(("[", "{"))


def column_names(tests: Sequence[Test], prompts: Sequence[Prompt]) -> dict[str, str]:
    """The column of each variable. One that would clash becomes `var_NAME`."""
    values: dict[str, list[Any]] = {}
    for test in tests:
        for name, value in test.variables.items():
            values.setdefault(name, []).append(value)
    fitting = {"reference", "source"}
    if not any(prompt.earlier for prompt in prompts):
        fitting.add("task")
    if all("context" in names_in(prompt.template + prompt.system) for prompt in prompts):
        fitting.add("context")  # otherwise it would be put before the prompt
    columns: dict[str, str] = {}
    for name, cells in values.items():
        column, plain = column_name(name), all(map(is_plain, cells))
        if (
            (column in _RESERVED and not (plain and column in fitting))
            or (column in USUAL_NAMES["task"] and not plain)
            or (column in _SEARCHED and any(isinstance(cell, dict) for cell in cells))
            or column.startswith("__")
        ):
            column = f"var_{column}"
        while column in columns.values():
            column = f"var_{column}"
        columns[name] = column
    return columns


def renamed(value: Any, columns: dict[str, str]) -> Any:
    """A template, or a list of assertions, that names each variable by its column."""
    if isinstance(value, list):
        return [renamed(item, columns) for item in value]
    if isinstance(value, dict):
        return value | {k: renamed(value[k], columns) for k in ("value", "assert") if k in value}
    if not isinstance(value, str):
        return value

    def in_code(code: re.Match[str]) -> str:
        return code[1] or _NAME.sub(lambda name: columns.get(name[1], name[0]), code[0])

    return _CODE.sub(in_code, value)
