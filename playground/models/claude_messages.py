"""A request's turns in the form of Anthropic's API."""

import itertools
import json
from typing import Any

from playground.cases.messages import Message
from playground.models.images import image_data
from playground.models.protocol import Request

Block = dict[str, Any]


def messages_of(request: Request) -> list[Block]:
    """Tools' results open the user's next turn."""
    messages: list[Block] = []
    by_side = itertools.groupby(request.messages, key=lambda turn: turn.role == "assistant")
    for is_assistant, turns in by_side:
        blocks = [block for turn in turns for block in _blocks(turn)]
        if request.shared and not messages:
            text = blocks.pop()["text"]
            cached = _text(text[: request.shared]) | {"cache_control": {"type": "ephemeral"}}
            blocks = [cached, *blocks, _text(text[request.shared :])]
        is_plain = [block["type"] for block in blocks] == ["text"]
        content = blocks[0]["text"] if is_plain else blocks
        messages.append({"role": "assistant" if is_assistant else "user", "content": content})
    return messages


def tools_of(request: Request) -> Block:
    """Declares the tools that earlier turns called, and allows no new call."""
    names = dict.fromkeys(call.name for turn in request.messages for call in turn.tool_calls)
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in names]
    return {"tools": tools, "tool_choice": {"type": "none"}} if tools else {}


def _blocks(turn: Message) -> list[Block]:
    if turn.role == "tool":
        said = {"content": turn.text if turn.text.strip() else "", "is_error": turn.failed}
        result = {"type": "tool_result", "tool_use_id": turn.call_id}
        return [result | {key: value for key, value in said.items() if value}]
    calls = [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in turn.tool_calls
    ]
    needs_text = turn.text.strip() or not (calls or turn.images)
    return [*map(_image, turn.images), *([_text(turn.text)] if needs_text else []), *calls]


def _text(text: str) -> Block:
    return {"type": "text", "text": text}


def _image(image: str) -> Block:
    if data := image_data(image):
        source = {"type": "base64", "media_type": data[0], "data": data[1]}
        return {"type": "image", "source": source}
    return {"type": "image", "source": {"type": "url", "url": image}}
