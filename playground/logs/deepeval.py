"""DeepEval's test cases with tool calls, or with several turns."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from playground.cases.conversation import is_conversation
from playground.cases.spellings import decoded
from playground.logs.expected_calls import calls_in, expected_tools
from playground.logs.format import Format, Json, Reading, without
from playground.templates import cell_text

_CAMEL = ("actualOutput", "expectedOutput", "retrievalContext", "toolsCalled", "expectedTools")
_SNAKE = {key: re.sub("[A-Z]", r"_\g<0>", key).lower() for key in _CAMEL}


def _recognises(record: Json) -> bool:
    own = {"tools_called", "expected_tools", *_CAMEL} & set(record)
    return bool(own and "input" in record) or is_conversation(decoded(record.get("turns")))


def _steps(called: Any) -> Iterator[Json]:
    for call in calls_in(called):
        made = {"name": call.get("name"), "arguments": call["arguments"]}
        yield {"role": "assistant", "tool_calls": [made]}
        if call.get("output") is not None:
            yield {"role": "tool", "content": cell_text(call["output"])}


def _row(given: Json) -> Json:
    record = {_SNAKE.get(key, key): value for key, value in given.items()}
    row = without(record, "tools_called", "expected_tools", "turns")
    row |= expected_tools(record.get("expected_tools"))
    if not is_conversation(turns := decoded(record.get("turns"))):
        turns = [{"role": "user", "content": record.get("input")}]
        if (answer := record.get("actual_output")) is not None:
            called = record.get("tools_called")
            turns.append(
                {"role": "assistant", "content": cell_text(answer), "tools_called": called}
            )
        row = without(row, "input", "actual_output")
    messages = [
        message
        for turn in turns
        for message in (*_steps(turn.get("tools_called") or turn.get("toolsCalled")), turn)
    ]
    return row | {"messages": messages}


def _rows(records: Iterable[Json], _: Reading) -> Iterator[Json]:
    return map(_row, records)


DEEPEVAL = Format("DeepEval case", _recognises, _rows)
