"""MLflow's traces, with their assessments."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playground.logs.feedback import Feedback, Source
from playground.logs.fields import added_columns, first, moment, number, object_in, objects_in, text
from playground.logs.format import Json, Wanted
from playground.logs.span import Span, kind_named
from playground.logs.spans import trace_format

_SOURCES: dict[str, Source] = {"HUMAN": "human", "LLM_JUDGE": "judge", "CODE": "judge"}
_REFERENCES = ("expected_response", "expected_output", "expected_answer")


def _parts(record: Json) -> tuple[Json, list[Json]]:
    """A trace's `info` and its spans. A row of `search_traces` has them side by side."""
    whole = object_in(record.get("trace")) or record
    return object_in(whole.get("info")) or whole, objects_in(first(whole, "data.spans", "spans"))


def _recognises(record: Json) -> bool:
    info, _ = _parts(record)
    marks = {"trace_location", "trace_metadata", "request_metadata", "request_preview"}
    return bool(first(info, "trace_id", "request_id") and marks & set(info))


def with_mlflow(span: Span, attributes: Json) -> Span:
    def get(name: str) -> Any:
        """Every attribute is JSON, even a plain word."""
        with contextlib.suppress(TypeError, ValueError, RecursionError):
            return json.loads(attributes.get(name, "null"))
        return attributes[name]

    return replace(
        span,
        kind=kind_named(get("mlflow.spanType")),
        input=get("mlflow.spanInputs"),
        output=get("mlflow.spanOutputs"),
        call_id=str(get("tool_call_id") or ""),
        model=str(get("mlflow.llm.model") or text(object_in(get("mlflow.spanInputs")), "model")),
    )


def _read(record: Json, wanted: Wanted) -> Iterator[Span | Feedback]:
    info, spans = _parts(record)
    trace, columns = text(info, "trace_id", "request_id"), added_columns(record)
    if not wanted(trace):
        return
    for each in objects_in(info.get("assessments")):
        name = text(each, "assessment_name", "name")
        if each.get("valid") is False:  # someone has overridden it
            continue
        if (expected := first(each, "expectation.value")) is not None:
            columns.setdefault("reference" if name in _REFERENCES else name, expected)
            continue
        yield Feedback(
            trace=trace,
            name=name,
            value=first(each, "feedback.value"),
            source=_SOURCES.get(text(each, "source.source_type"), "unknown"),
            note=text(each, "rationale"),
            rater=text(each, "source.source_id"),
        )
    for each in spans:
        failed = "ERROR" in text(each, "status.code", "status_code")
        span = Span(
            trace=trace,
            id=text(each, "span_id", "context.span_id"),
            parent=text(each, "parent_span_id", "parent_id"),
            name=text(each, "name"),
            start=moment(first(each, "start_time_unix_nano", "start_time")),
            end=moment(first(each, "end_time_unix_nano", "end_time")),
            error=(text(each, "status.message", "status_message") or "error") if failed else "",
        )
        yield with_mlflow(span, object_in(each.get("attributes")))
    metadata = object_in(first(info, "trace_metadata", "request_metadata"))
    if took := number(first(info, "execution_duration_ms", "execution_time_ms")):
        columns["seconds"] = took / 1000
    yield Span(
        trace=trace,
        start=max((moment(each.get("start_time_unix_nano")) for each in spans), default=0),
        session=text(metadata, "mlflow.trace.session"),
        cost=number(object_in(metadata.get("mlflow.trace.cost")).get("total_cost")),
        error="error" if text(info, "state", "status") == "ERROR" else "",
        columns=columns,
    )


MLFLOW = trace_format("MLflow trace", _recognises, _read)
