"""Calls logged as a request and its response, or as a graph's state before and after."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from playground.cases.conversation import turns_in
from playground.cases.spellings import ROLES, SYSTEM, decoded, first, messages_in
from playground.logs.format import Format, Json, Reading, without
from playground.templates import cell_text

_ASKED = (
    "request", "request_body", "input", "inputs", "messages", "contents", "kwargs", "task",
    "prompt", "question", "query",
)  # fmt: skip
_ANSWERED = (
    "response", "response_body", "output", "outputs", "response_obj", "completion", "answer",
    "result", "reply",
)  # fmt: skip


def _holds_messages(value: Any) -> bool:
    value = decoded(value)
    if isinstance(value, dict) and (value.get("generations") or {"model", "choices"} <= set(value)):
        return bool(messages_in(value, "assistant"))
    return any(turn["role"] in ROLES for turn in messages_in(value, "") or ())


def said(value: Any, role: str) -> list[Json]:
    """The messages in a logged value. An answer that is the app's own JSON stays whole."""
    if (role == "user" or _holds_messages(value)) and (found := messages_in(value, role)):
        return found
    if value and isinstance(decoded(value), dict | list):
        return [{"role": role, "content": cell_text(value)}]
    return [{"role": role, "content": turn.text} for turn in turns_in(value, role).messages]


def call_row(request: Any, response: Any) -> Json:
    """The whole conversation, and the model that answered."""
    asked, answered = said(request, "user"), said(response, "assistant")
    before, after = turns_in(asked, "user"), turns_in(answered, "assistant")
    if before.messages and before.messages[-1] in after.messages:  # a state repeats its input
        asked = (
            [] if after.system else [turn for turn in asked if ROLES.get(turn["role"]) == "system"]
        )
    objects = (each for each in map(decoded, (response, request)) if isinstance(each, dict))
    model = next(filter(None, (first(each, "model", "modelVersion") for each in objects)), None)
    return {"messages": asked + answered} | ({"model": model} if model else {})


def _sides(record: Json) -> tuple[str, str]:
    """The keys of the request and of the response."""
    asked = next((key for key in _ASKED if record.get(key)), "")
    keys = [key for key in _ANSWERED if key in record]
    keys += [key for key in ("choices", "candidates") if _holds_messages(record.get(key))]
    if record.get("type") == "message" and record.get("role") == "assistant" and "usage" in record:
        keys.append("content")
    return asked, next((key for key in keys if record[key]), keys[0] if keys else "")


def _recognises(record: Json) -> bool:
    asked, answered = _sides(record)
    if not answered:
        return False
    request = record.get(asked)
    # A list of messages beside a text is a plain table. A request has more, or is encoded twice.
    wrapped = isinstance(decoded(request), dict) or str(request)[:1] == '"'
    return (
        answered == "content"
        or _holds_messages(record[answered])
        or (
            (asked.startswith("request") or isinstance(request, str))
            and wrapped
            and _holds_messages(request)
        )
    )


def _rows(records: Iterable[Json], reading: Reading) -> Iterator[Json]:
    for record in records:
        asked, answered = _sides(record)
        request, response = decoded(record.get(asked)), record.get(answered)
        if answered == "content":
            response = {"role": "assistant", "content": response}
        elif answered in ("choices", "candidates"):
            response = {answered: response}
        failed = isinstance(inner := decoded(response), dict) and inner.get("error")
        if (failed and not _holds_messages(response)) or (
            answered and response in (None, "", [], {})
        ):
            reading.left_out["failed" if failed or record.get("error") else "had no answer"] += 1
            continue
        row = call_row(request, response)
        if system := first(record, *SYSTEM):
            row["messages"].insert(0, {"role": "system", "content": system})
        rest = without(record, asked, answered, *SYSTEM)
        if isinstance(request, dict) and not _holds_messages(request) and "model" not in request:
            texts = [turn.get("content") for turn in row["messages"]]
            rest = {key: value for key, value in request.items() if value not in texts} | rest
        yield {key: _score(value) for key, value in rest.items()} | row


def _score(cell: Any) -> Any:
    """Langfuse's CSV writes a lone score as a list, such as `[1]`."""
    found = isinstance(cell, str) and re.fullmatch(r'\["?([\w.-]+)"?\]', cell)
    return found[1] if found else cell


CALLS = Format("logged call", _recognises, _rows, added=("model",))
