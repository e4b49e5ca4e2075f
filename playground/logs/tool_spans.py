"""Joins a trace's tool spans to the calls in its messages, so that each call appears once."""

from collections.abc import Sequence
from dataclasses import replace

from playground.cases.messages import Message, ToolCall, calls_answered
from playground.logs.fields import decoded, first, object_in, present, text
from playground.logs.span import Span
from playground.templates import cell_text


def with_tool_spans(messages: Sequence[Message], spans: Sequence[Span]) -> tuple[Message, ...]:
    """Adds the results, failures and whole calls that only the spans have."""
    results = {number: n for n, (number, _) in calls_answered(messages).items()}
    calls = [(n, call) for n, turn in enumerate(messages) for call in turn.tool_calls]
    turns, left = [[turn] for turn in messages], list(spans)
    # From the end, since the history may start with calls that were made in an earlier trace.
    for number, (at, call) in reversed(list(enumerate(calls, 1))):
        result = messages[results[number]] if number in results else None
        if not (span := _span_of(call, result, left)):
            continue
        left.remove(span)
        if result is None:
            turns[at].insert(1, _result(span, call.id or call.name))
        elif span.error:
            turns[results[number]] = [replace(result, text=result.text or span.error, failed=True)]
    joined = [turn for each in turns for turn in each]
    end = len(joined) - (joined[-1].role == "assistant" and not joined[-1].tool_calls)
    joined[end:end] = [turn for n, span in enumerate(left, 1) for turn in _call(span, f"span_{n}")]
    return tuple(joined)


def _span_of(call: ToolCall, result: Message | None, spans: list[Span]) -> Span | None:
    by_id = [span for span in spans if call.id and _call_id(span) == call.id]
    free = [span for span in spans if not (call.id and _call_id(span))]
    named = [span for span in free if call.name in (span.name, *span.name.split("."))]
    same = [span for span in named if decoded(span.input) == decoded(call.arguments)]
    by_result = [span for span in spans if result and _result(span, "").text == result.text]
    return next(reversed(by_id or same or named or by_result), None)


def _call_id(span: Span) -> str:
    paths = ("tool_call_id", "output.tool_call_id", "output.kwargs.tool_call_id")
    return span.call_id or text(object_in(span.output), *paths)


def _call(span: Span, spare_id: str) -> tuple[Message, Message]:
    id = _call_id(span) or spare_id
    call = ToolCall(id=id, name=span.name, arguments=cell_text(decoded(span.input)))
    return Message(role="assistant", text="", tool_calls=(call,)), _result(span, id)


def _result(span: Span, call_id: str) -> Message:
    value = decoded(span.output)
    if isinstance(value, dict) and set(value) == {"output"}:
        value = value["output"]
    if isinstance(value, dict) and first(value, "tool_call_id", "kwargs.tool_call_id"):
        value = first(value, "content", "kwargs.content")
    said = cell_text(value) if present(value) else span.error or cell_text(value)
    return Message(role="tool", text=said, call_id=call_id, failed=bool(span.error))
