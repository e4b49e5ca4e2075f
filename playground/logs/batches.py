"""OpenAI's and Anthropic's batches: requests and results, which `custom_id` ties together."""

from collections.abc import Iterable, Iterator
from typing import Any

from playground.cases.spellings import first
from playground.errors import BadInput
from playground.logs.calls import call_row
from playground.logs.format import Format, Json, Reading, without
from playground.text import one_line

_REQUEST, _RESULT = ("body", "params"), ("response", "result", "error")


def _recognises(record: Json) -> bool:
    return "custom_id" in record and isinstance(first(record, *_REQUEST, *_RESULT), dict)


def _response(record: Json) -> Any:
    """None where the request failed, expired or was cancelled."""
    result = first(record, "response", "result")
    if not isinstance(result, dict) or result.get("status_code", 200) != 200:
        return None
    return first(result, "body", "message")


def _rows(records: Iterable[Json], reading: Reading) -> Iterator[Json]:
    requests: dict[str, Json] = {}
    results: list[tuple[str, Json]] = []
    for record in records:
        if not reading.wanted(id := str(record.get("custom_id"))):
            continue
        if first(record, *_REQUEST) and requests.setdefault(id, record) != record:
            raise BadInput(
                f"Two requests have the custom_id '{one_line(id, 40)}', so their results cannot "
                "be told apart. Read one batch at a time."
            )
        if set(_RESULT) & set(record):
            results.append((id, record))
    if not results:
        yield from (_row(id, request, None) for id, request in requests.items())
    elif missing := set(filter(reading.wanted, requests)) - {id for id, _ in results}:
        reading.left_out["had no result"] += len(missing)
    for id, result in results:
        if response := _response(result):
            yield _row(id, requests.get(id, {}) | result, response)
        else:
            reading.left_out["failed or expired"] += 1


def _row(id: str, record: Json, response: Any) -> Json:
    rest = without(record, "custom_id", "method", "url", *_REQUEST, *_RESULT)
    return rest | {"id": id} | call_row(first(record, *_REQUEST), response)


BATCHES = Format("batch request", _recognises, _rows, added=("model",))
