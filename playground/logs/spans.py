"""The one way from spans to rows: they are gathered by trace, and each trace becomes one row."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from playground.cases.messages import in_openai_shape
from playground.errors import BadInput
from playground.logs.feedback import Feedback, chosen_names, feedback_columns
from playground.logs.fields import present
from playground.logs.format import Format, Json, Reading, Wanted
from playground.logs.history import NoCase, conversation_of
from playground.logs.retrieved import retrieved
from playground.logs.span import Span, Trace

# It may skip the traces that are not wanted, which saves most of the time of a sample.
Reader = Callable[[Json, Wanted], Iterable[Span | Feedback]]
ADDED = ("model", "seconds", "cost", "error")
_FEWEST_TO_PRUNE = 64


def trace_format(noun: str, recognises: Callable[[Json], bool], read: Reader) -> Format:
    """A format whose records each hold spans, feedback, or both."""
    return Format(noun, recognises, partial(rows_of_traces, read), added=ADDED)


@dataclass
class _Held:
    spans: dict[str, Span] = field(default_factory=dict)
    feedback: list[Feedback] = field(default_factory=list)


def rows_of_traces(read: Reader, records: Iterable[Json], reading: Reading) -> Iterator[Json]:
    traces = _gathered(
        (item for record in records for item in read(record, reading.wanted)), reading
    )
    chosen = chosen_names(each for held in traces.values() for each in held.feedback)
    for id in list(traces):
        held = traces.pop(id)
        try:
            yield {"id": id} | feedback_columns(held.feedback, chosen) | _row(Trace(held.spans))
        except NoCase as why:
            reading.left_out[str(why)] += 1
        except BadInput:
            reading.left_out["had messages in an unknown shape"] += 1


def _gathered(items: Iterable[Span | Feedback], reading: Reading) -> dict[str, _Held]:
    """The wanted traces. None is whole before the end, since spans come in any order."""
    traces: dict[str, _Held] = {}
    by_span: dict[str, list[Feedback]] = {}
    prune_at = _FEWEST_TO_PRUNE
    for item in items:
        if isinstance(item, Feedback) and not item.trace:
            by_span.setdefault(item.span, []).append(item)
        elif reading.wanted(item.trace):
            held = traces.setdefault(item.trace, _Held())
            if isinstance(item, Feedback):
                held.feedback.append(item)
            else:
                id = item.id or f"#{len(held.spans)}"
                held.spans[id] = held.spans[id].joined(item) if id in held.spans else item
        if len(traces) >= prune_at:
            traces = {id: held for id, held in traces.items() if reading.wanted(id)}
            prune_at = max(_FEWEST_TO_PRUNE, len(traces) * 3 // 2)
    for held in traces.values():
        held.feedback += [each for id in held.spans for each in by_span.get(id, ())]
    return {id: held for id, held in traces.items() if reading.wanted(id)}


def _row(trace: Trace) -> Json:
    conversation, call = conversation_of(trace)
    spans = trace.spans
    starts, ends = [s.start for s in spans if s.start], [s.end for s in spans if s.end]
    row: Json = {
        "messages": [in_openai_shape(turn) for turn in conversation.messages],
        "system": conversation.system,
        "context": retrieved(trace),
        "group": next((s.session for s in spans if s.session), ""),
        "model": call.model or next((s.model for s in reversed(spans) if s.model), ""),
        "seconds": round(max(ends) - min(starts), 3) if starts and ends else None,
        "cost": trace.cost,
        "error": next((s.error for s in spans if s.error), ""),
    }
    if conversation.left_out:
        row["left_out"] = [f"content of the type {kind}" for kind in sorted(conversation.left_out)]
    for span in reversed(spans):
        row |= span.columns
    return {name: value for name, value in row.items() if present(value)}
