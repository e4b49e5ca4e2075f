"""LangSmith's runs, and its records of feedback."""

from collections.abc import Iterator

from playground.logs.feedback import Feedback, Source, label_or_score
from playground.logs.fields import added_columns, first, moment, number, object_in, objects_in, text
from playground.logs.format import Json, Wanted
from playground.logs.span import Span, kind_named
from playground.logs.spans import trace_format

_SOURCES: dict[str, Source] = {"app": "human", "model": "judge", "auto_eval": "judge"}


def _is_feedback(record: Json) -> bool:
    return {"run_id", "key"} <= set(record) and bool({"score", "value"} & set(record))


def _recognises(record: Json) -> bool:
    run = next(iter(objects_in(record.get("runs"))), record)
    return {"run_type", "inputs"} <= set(run) or _is_feedback(record)


def _read(record: Json, wanted: Wanted, trace: str = "") -> Iterator[Span | Feedback]:
    if _is_feedback(record):
        yield Feedback(
            trace=text(record, "trace_id"),
            span=text(record, "run_id"),
            name=text(record, "key"),
            value=label_or_score(first(record, "value"), first(record, "score")),
            source=_SOURCES.get(text(record, "feedback_source.type"), "unknown"),
            note=text(record, "comment"),
            rater=text(record, "feedback_source.user_name", "feedback_source.user_id"),
        )
        return
    if "run_type" in record:
        # `dotted_order` starts with the root's time and id.
        root = text(record, "dotted_order").partition(".")[0].partition("Z")[2]
        trace = text(record, "trace_id") or trace or root or text(record, "parent_run_id", "id")
        if not wanted(trace):
            return
        yield _span(record, trace)
        for name, stats in object_in(record.get("feedback_stats")).items():
            mean = first(object_in(stats), "avg")
            yield Feedback(trace=trace, name=name, value=mean, summary=True)
    for child in objects_in(first(record, "child_runs", "runs")):
        yield from _read(child, wanted, trace)


def _span(run: Json, trace: str) -> Span:
    metadata = object_in(first(run, "extra.metadata", "metadata"))
    order = text(run, "dotted_order").rpartition(".")[2]
    return Span(
        trace=trace,
        id=text(run, "id"),
        parent=text(run, "parent_run_id"),
        name=text(run, "name"),
        kind=kind_named(run["run_type"]),
        start=moment(order[:21] and f"{order[:15]}.{order[15:21]}")
        or moment(run.get("start_time")),
        end=moment(run.get("end_time")),
        input=run.get("inputs"),
        output=run.get("outputs"),
        model=text(metadata, "ls_model_name") or text(run, "extra.invocation_params.model"),
        cost=number(run.get("total_cost")),
        error=text(run, "error"),
        # The run's own `session_id` is its project.
        session=text(metadata, "thread_id", "session_id", "conversation_id"),
        columns=added_columns(run),
    )


LANGSMITH = trace_format("LangSmith trace", _recognises, _read)
