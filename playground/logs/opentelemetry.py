"""Where OpenTelemetry's spans are: in OTLP, in Jaeger's JSON, or one in each record."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playground.logs import fields
from playground.logs.feedback import Feedback
from playground.logs.fields import first, moment, number, object_in, objects_in, text
from playground.logs.format import Json, Wanted
from playground.logs.genai import from_event, with_genai
from playground.logs.mlflow import with_mlflow
from playground.logs.openinference import annotation, is_annotation, with_openinference
from playground.logs.span import Span, kind_named
from playground.logs.spans import trace_format

# The lists that hold spans and log records, at any depth.
_LISTS = (
    "resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans",
    "instrumentationLibrarySpans", "resourceLogs", "resource_logs", "scopeLogs", "scope_logs",
    "logRecords", "log_records", "data", "spans",
)  # fmt: skip
_TRACE = ("traceId", "traceID", "trace_id", "context.trace_id", "spanContext.traceId")
_SPAN = ("spanId", "spanID", "span_id", "context.span_id", "spanContext.spanId")
_PARENT = ("parentSpanId", "parentSpanID", "parent_span_id", "parent_id")
_START = ("startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time")
_END = ("endTimeUnixNano", "end_time_unix_nano", "end_time")


def _inside(record: Json) -> Iterator[Json]:
    if first(record, *_SPAN):
        yield record
        return
    for name in _LISTS:
        for each in objects_in(record.get(name)):
            yield from _inside(each)


def _recognises(record: Json) -> bool:
    return any(
        first(each, *_TRACE)
        and (first(each, *_START) or "body" in each or "attributes" in each)
        and any(key.startswith(("attributes", "tags", "body", "kind")) for key in each)
        for each in _inside(record)
    ) or bool({"resourceSpans", "resourceLogs"} & set(record))


def _is_phoenix(record: Json) -> bool:
    kinds = ("span_kind", "attributes.openinference.span.kind")
    return is_annotation(record) or bool(first(record, *kinds) and _recognises(record))


def _read(record: Json, wanted: Wanted) -> Iterator[Span | Feedback]:
    if is_annotation(record):
        yield annotation(record)
        return
    for each in _inside(record):
        if not ((trace := _id(each, *_TRACE)) and wanted(trace)):
            continue
        attributes = _attributes(each)
        if first(each, *_START) or "name" in each:
            span, events = _span(trace, each, attributes), first(each, "events", "logs")
            yield replace(span, columns=fields.added_columns(record) | fields.added_columns(each))
        else:
            time = first(each, "timeUnixNano", "observedTimeUnixNano", "timestamp")
            span, events = Span(trace=trace, id=_id(each, *_SPAN), start=moment(time)), [each]
        for event in objects_in(events):
            own = _attributes(event)
            name = text(event, "name", "eventName", "event_name") or text(
                own, "event.name", "event"
            )
            yield from from_event(span, name, own, _value(event.get("body")))


def _id(record: Json, *names: str) -> str:
    """Without the `0x` that the Python SDK writes. An id of zeros means none."""
    id = text(record, *names).removeprefix("0x")
    return id if id.strip("0") else ""


def _span(trace: str, record: Json, attributes: Json) -> Span:
    start = moment(first(record, *_START))
    end = moment(first(record, *_END)) or start + (number(record.get("duration")) or 0) / 1e6
    parents = (_id(each, *_SPAN) for each in objects_in(record.get("references")))
    code = text(record, "status.code", "status.status_code", "status_code")
    failed = code == "2" or "ERROR" in code + text(attributes, "otel.status_code")
    why = text(record, "status.message", "status.description", "status_message")
    why = why or text(attributes, "otel.status_description", "error.type") or "error"
    span = Span(
        trace=trace,
        id=_id(record, *_SPAN),
        parent=_id(record, *_PARENT) or next(parents, ""),
        name=text(record, "name", "operationName"),
        kind=kind_named(record.get("span_kind")),
        start=start,
        end=end,
        error=why if failed or attributes.get("error") is True else "",
    )
    if "mlflow.spanType" in attributes:
        return with_mlflow(span, attributes)
    return with_genai(with_openinference(span, attributes), attributes)


def _attributes(record: Json) -> Json:
    given = first(record, "attributes", "tags", "fields")
    return (object_in(given) or _pairs(given)) | fields.under(record, "attributes")


def _pairs(listed: Any) -> Json:
    return {text(pair, "key"): _value(pair.get("value")) for pair in objects_in(listed)}


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not (isinstance(value, dict) and len(value) == 1):
        return value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "array_value"):
        return [_value(each) for each in objects_in(object_in(inner).get("values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(object_in(inner).get("values"))
    return inner if kind.endswith(("Value", "_value")) else value


OPENINFERENCE = trace_format("OpenInference trace", _is_phoenix, _read)
OPENTELEMETRY = trace_format("OpenTelemetry trace", _recognises, _read)
