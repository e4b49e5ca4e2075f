"""What a span's attributes say, by OpenInference's conventions, and Phoenix's annotations."""

from dataclasses import replace

from playground.logs.feedback import Feedback, Source, label_or_score
from playground.logs.fields import first, flattened, number, numbered, objects_in, text
from playground.logs.format import Json
from playground.logs.span import Span, kind_named

_SOURCES: dict[str, Source] = {"HUMAN": "human", "LLM": "judge", "CODE": "judge"}


def with_openinference(span: Span, attributes: Json) -> Span:
    kind = kind_named(first(attributes, "openinference.span.kind")) or span.kind
    asked = _messages(attributes, "llm.input_messages")
    said = _messages(attributes, "llm.output_messages")
    found = numbered(attributes, "retrieval.documents")
    found = found or objects_in(first(attributes, "retrieval.documents"))
    return replace(
        span,
        kind=kind or ("model" if asked else ""),
        name=text(attributes, "tool.name") or span.name,
        input=asked or first(attributes, "input.value"),
        output=said or found or first(attributes, "output.value"),
        call_id=text(attributes, "tool.id", "tool_call.id"),
        model=text(attributes, "llm.model_name"),
        cost=number(first(attributes, "llm.cost.total")),
        session=text(attributes, "session.id"),
    )


def _messages(attributes: Json, prefix: str) -> list[Json]:
    listed = numbered(attributes, prefix) or numbered({prefix: first(attributes, prefix)}, prefix)
    return [
        {
            "role": each.get("message.role") or ("user" if "input" in prefix else "assistant"),
            "content": each.get("message.content")
            or [_part(part) for part in numbered(each, "message.contents")],
            "tool_call_id": first(each, "message.tool_call_id", "message.name"),
            "tool_calls": [
                {
                    "id": call.get("tool_call.id"),
                    "name": call.get("tool_call.function.name"),
                    "arguments": call.get("tool_call.function.arguments"),
                }
                for call in numbered(each, "message.tool_calls")
            ],
        }
        for each in map(flattened, listed)
    ]


def _part(part: Json) -> Json:
    if url := part.get("message_content.image.image.url"):
        return {"type": "image_url", "image_url": {"url": url}}
    kind = part.get("message_content.type") or "text"
    if kind in ("text", "tool_use"):  # the call itself is in `tool_calls`
        return {"type": "text", "text": part.get("message_content.text")}
    return {"type": kind}


def is_annotation(record: Json) -> bool:
    return "annotator_kind" in record and bool({"span_id", "trace_id"} & set(record))


def annotation(record: Json) -> Feedback:
    return Feedback(
        trace=text(record, "trace_id"),
        span=text(record, "span_id"),
        name=text(record, "name", "annotation_name"),
        value=label_or_score(
            first(record, "result.label", "label"), first(record, "result.score", "score")
        ),
        source=_SOURCES.get(text(record, "annotator_kind"), "unknown"),
        note=text(record, "result.explanation", "explanation"),
        rater=text(record, "user_id"),
    )
