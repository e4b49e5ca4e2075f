"""What a span's attributes and events say, by OpenTelemetry's GenAI conventions, old and new."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from playground.logs.feedback import Feedback, label_or_score
from playground.logs.fields import decoded, first, number, numbered, object_in, text
from playground.logs.format import Json
from playground.logs.span import Span, kind_named

_ADK = "gcp.vertex.agent"


def with_genai(span: Span, attributes: Json) -> Span:
    def get(*names: str) -> Any:
        return first(attributes, *names)

    asked = get("gen_ai.input.messages", f"{_ADK}.llm_request", "gen_ai.prompt")
    asked = decoded(asked) or _old_messages(attributes, "gen_ai.prompt", "user")
    said = get("gen_ai.output.messages", f"{_ADK}.llm_response", "gen_ai.completion")
    said = decoded(said) or _old_messages(attributes, "gen_ai.completion", "assistant")[:1]
    operation = get("gen_ai.operation.name", "traceloop.span.kind")
    kind = kind_named(operation) if operation else span.kind or ("model" if asked else "")
    if get("llm.request.type") == "embedding" or operation == "embeddings":
        return span
    name = span.name
    if kind == "tool":
        name = text(attributes, "gen_ai.tool.name", "traceloop.entity.name") or name
        name = name.removeprefix("execute_tool ")
        asked = get("gen_ai.tool.call.arguments", f"{_ADK}.tool_call_args")
        said = get("gen_ai.tool.call.result", f"{_ADK}.tool_response")
    if kind == "retriever":
        said = get("gen_ai.retrieval.documents")
    return replace(
        span,
        name=name,
        kind="" if name.startswith("(merged") else kind,  # ADK's summary of parallel calls
        input=asked or get("traceloop.entity.input") or span.input,
        output=get("traceloop.entity.output") or span.output if said in (None, []) else said,
        system=get("gen_ai.system_instructions") or span.system,
        call_id=text(attributes, "gen_ai.tool.call.id") or span.call_id,
        model=text(attributes, "gen_ai.response.model", "gen_ai.request.model") or span.model,
        cost=number(get("gen_ai.usage.cost", "operation.cost")) or span.cost,
        session=text(attributes, "gen_ai.conversation.id", "session.id", f"{_ADK}.session_id")
        or span.session,
    )


def _old_messages(attributes: Json, prefix: str, role: str) -> list[Json]:
    return [
        {
            "role": each.get("role") or role,
            "content": _content(each.get("content")),
            "tool_call_id": each.get("tool_call_id"),
            "tool_calls": numbered(each, "tool_calls"),
        }
        for each in numbered(attributes, prefix)
    ]


def _content(logged: Any) -> Any:
    """A list of parts is logged as JSON. Other JSON is what was said, and stays text."""
    parts = decoded(logged)
    listed = isinstance(parts, list) and all(
        isinstance(part, dict) and {"type", "text", "toolUse", "toolResult"} & set(part)
        for part in parts
    )
    return parts if listed and parts else logged


def from_event(span: Span, name: str, attributes: Json, body: Any) -> Iterator[Span | Feedback]:
    """What an event adds to its span. It may be in the span, or in a log record of its own."""
    bare = Span(trace=span.trace, id=span.id, start=span.start)
    said = object_in(body) or object_in(attributes.get("gen_ai.event.content")) or attributes
    role = name.removeprefix("gen_ai.").removesuffix(".message")
    if name.endswith("evaluation.result"):
        label, score = (attributes.get(f"gen_ai.evaluation.score.{k}") for k in ("label", "value"))
        yield Feedback(
            trace=span.trace,
            name=text(attributes, "gen_ai.evaluation.name"),
            value=label_or_score(label, score),
            source="judge",
        )
    elif role in ("system", "user", "assistant", "tool") and span.kind != "tool":
        if first(said, "content", "tool_calls") is not None:
            kind = span.kind if span.name else "model"
            yield replace(bare, kind=kind, events=(_message(said, role),))
    elif role == "choice" and not number(said.get("index")):
        message = object_in(said.get("message")) or {"content": said.get("message")}
        calls = first(said, "tool_calls", "message.tool_calls")
        yield replace(bare, output=[_message(message | {"tool_calls": calls}, "assistant")])
    elif name.startswith("gen_ai.") and span.kind != "tool":
        yield with_genai(replace(bare, kind=span.kind), attributes | object_in(body))


def _message(said: Json, role: str) -> Json:
    if "parts" in (inner := object_in(said.get("content"))):  # ADK logs Gemini's own message
        return inner
    return {
        "role": role,
        "content": _content(said.get("content")),
        "tool_calls": decoded(said.get("tool_calls")),
        "tool_call_id": said.get("id"),
    }
