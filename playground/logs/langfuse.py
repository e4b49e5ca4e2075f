"""Langfuse's traces: one that was downloaded, or rows of traces, observations and scores."""

from collections.abc import Iterator

from playground.logs import fields
from playground.logs.feedback import Feedback, Source, label_or_score
from playground.logs.fields import decoded, first, moment, number, object_in, objects_in, text
from playground.logs.format import Json, Wanted
from playground.logs.span import Span, kind_named
from playground.logs.spans import trace_format

_SOURCES: dict[str, Source] = {"ANNOTATION": "human", "EVAL": "judge", "API": "unknown"}
_TRACE_MARKS = {"htmlpath", "bookmarked", "projectid", "observations", "release"}
_TRACE_FIELDS = _TRACE_MARKS | {
    "id", "timestamp", "name", "input", "output", "sessionid", "userid", "latency", "totalcost",
    "scores", "public", "createdat", "updatedat", "externalid",
}  # fmt: skip


def _key(name: str) -> str:
    """The exports write a name as `traceId` or as `trace_id`."""
    return name.lower().replace("_", "")


def _plain(record: Json) -> Json:
    return {_key(name): value for name, value in record.items()}


def _is_observation(row: Json) -> bool:
    return {"traceid", "type", "starttime"} <= set(row)


def _is_score(row: Json) -> bool:
    return {"traceid", "name"} <= set(row) and text(row, "source") in _SOURCES


def _is_trace(row: Json) -> bool:
    encoded = text(row, "input").startswith(('"[', '"{', '"\\"'))
    marked = encoded or _TRACE_MARKS & set(row) or {"sessionid", "userid", "tags"} <= set(row)
    filled = {"input", "output"} <= set(row) or "observations" in row
    return bool({"id", "timestamp"} <= set(row) and marked and filled)


def _recognises(record: Json) -> bool:
    row = _plain(next(iter(objects_in(record.get("data"))), record))
    downloaded = "observations" in row and bool(first(row, "trace.id"))
    return downloaded or _is_observation(row) or _is_score(row) or _is_trace(row)


def _read(record: Json, wanted: Wanted) -> Iterator[Span | Feedback]:
    row = _plain(record)
    if _is_observation(row):
        if wanted(text(row, "traceid")):
            yield _observation(row, fields.added_columns(record))
    elif _is_score(row):
        yield _score(row, "")
    elif whole := object_in(row.get("trace")):
        yield from _read(whole | fields.added_columns(record), wanted)
    elif "id" in row:
        if not wanted(text(row, "id")):
            return
        yield _trace(record)
    for each in objects_in(row.get("scores")):
        yield _score(_plain(each), text(row, "traceid", "trace.id", "id"))
    for each in (*objects_in(row.get("observations")), *objects_in(row.get("data"))):
        yield from _read(
            each if "data" in row else {"traceid": first(row, "trace.id", "id")} | each, wanted
        )


def _trace(record: Json) -> Span:
    row, columns = _plain(record), {}
    for name, cell in record.items():
        if _key(name) not in _TRACE_FIELDS:  # a table has a column for each score, as in `[1]`
            value = decoded(cell)
            single = isinstance(value, list) and len(value) == 1 and not objects_in(value)
            columns[name] = value[0] if single else value
    start, took = moment(row.get("timestamp")), number(row.get("latency"))
    return Span(
        trace=text(row, "id"),
        id=_root_id(text(row, "id")),
        start=start,
        end=start + took if took else 0,
        input=row.get("input"),
        output=row.get("output"),
        cost=number(row.get("totalcost")),
        session=text(row, "sessionid"),
        columns=columns,
    )


def _root_id(trace: str) -> str:
    return f"trace {trace}"


def _observation(row: Json, columns: Json) -> Span:
    start, took = moment(row.get("starttime")), number(row.get("latency"))
    failed, kind = text(row, "level") == "ERROR", kind_named(row.get("type"))
    return Span(
        trace=text(row, "traceid"),
        id=text(row, "id"),
        parent=text(row, "parentobservationid") or _root_id(text(row, "traceid")),
        name=text(row, "name"),
        kind=kind,
        start=start,
        end=moment(row.get("endtime")) or (start + took if took else 0),
        input=row.get("input"),
        output=row.get("output"),
        model=text(row, "model", "providedmodelname"),
        cost=number(first(row, "totalcost", "calculatedtotalcost", "costdetails.total")),
        error=(text(row, "statusmessage") or "error") if failed else "",
        session=text(row, "sessionid"),
        columns=columns,
    )


def _score(row: Json, trace: str) -> Feedback:
    label, value = first(row, "stringvalue"), first(row, "value")
    # A category's number is only its position in a list.
    category = text(row, "datatype") == "CATEGORICAL" and label
    return Feedback(
        trace=text(row, "traceid") or trace,
        name=text(row, "name"),
        value=category or label_or_score(label, value),
        source=_SOURCES.get(text(row, "source"), "unknown"),
        note=text(row, "comment"),
        rater=text(row, "authoruserid"),
    )


LANGFUSE = trace_format("Langfuse trace", _recognises, _read)
