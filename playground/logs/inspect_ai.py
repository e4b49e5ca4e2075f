"""Inspect's logs: one object with its samples, or a header and then one record for each sample."""

from collections.abc import Iterable, Iterator
from typing import Any

from playground.logs.feedback import Feedback
from playground.logs.fields import added_columns, first, number, object_in, objects_in, text
from playground.logs.format import Format, Json, Reading, Wanted
from playground.logs.span import Span
from playground.logs.spans import ADDED, rows_of_traces

_GRADES = {"C": "pass", "I": "fail", "P": "fail", "N": "fail"}  # P is partly right, N no answer


def _is_sample(record: Json) -> bool:
    return {"id", "epoch", "target"} <= set(record) and bool({"messages", "output"} & set(record))


def _recognises(record: Json) -> bool:
    header = first(record, "eval.task") and {"samples", "plan", "version"} & set(record)
    return bool(header) or _is_sample(record)


def _rows(records: Iterable[Json], reading: Reading) -> Iterator[Json]:
    return rows_of_traces(_read, _samples(records), reading)


def _samples(records: Iterable[Json]) -> Iterator[Json]:
    """Each with its log's number after the first log, since two logs use the same ids."""
    logs = 0
    for record in records:
        logs += "eval" in record
        for sample in [record] if _is_sample(record) else objects_in(record.get("samples")):
            yield sample | {"log": f", log {logs}" if logs > 1 else ""}


def _read(sample: Json, wanted: Wanted) -> Iterator[Span | Feedback]:
    id, epoch = text(sample, "id"), text(sample, "epoch")
    trace = (id if epoch in ("", "1") else f"{id}, epoch {epoch}") + sample["log"]
    if not wanted(trace):
        return
    attachments = object_in(sample.get("attachments"))
    messages = objects_in(_resolved(sample.get("messages"), attachments))
    asked = max((n + 1 for n, m in enumerate(messages) if m.get("role") == "user"), default=0)
    choices = objects_in(_resolved(first(sample, "output.choices"), attachments))
    costs = (object_in(use) for use in object_in(sample.get("model_usage")).values())
    columns = {
        "reference": sample.get("target"),
        "seconds": sample.get("total_time"),
        "metadata": sample.get("metadata"),
    }
    yield Span(
        trace=trace,
        kind="model",
        input=messages[:asked] or _resolved(sample.get("input"), attachments),
        output=messages[asked:] or [each.get("message") for each in choices[:1]],
        model=text(sample, "output.model"),
        cost=sum(number(use.get("total_cost")) or 0 for use in costs),
        error=text(sample, "error.message", "error"),
        session=id,  # the epochs of a sample are one piece of evidence
        columns=columns | added_columns(sample),
    )
    for name, score in object_in(sample.get("scores")).items():
        value = object_in(score).get("value")
        for part, each in value.items() if isinstance(value, dict) else [(name, value)]:
            grade = _GRADES.get(str(each), each)
            yield Feedback(trace=trace, name=part, value=grade, source="judge")


def _resolved(value: Any, attachments: Json) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


INSPECT = Format("Inspect sample", _recognises, _rows, added=ADDED)
