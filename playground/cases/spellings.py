"""The many spellings of a message, each turned into the one that `conversation.py` reads."""

import json
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]
ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "bot", "agent", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "function_response", "ipython"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
CONTENT = ("content", "value", "text", "parts", "contents")
_SAYS = {*CONTENT, "tool_calls", "toolCalls", "function_call", "refusal"}
_CALLS = ("tool_use", "_call", "tool-call")
_RESULTS = ("tool_result", "_call_output", "tool_call_response", "tool-result")
# Bedrock and Gemini name a part by its only key.
_KEYS = {
    **dict.fromkeys(("toolUse", "functionCall", "function_call"), "tool_use"),
    **dict.fromkeys(("toolResult", "functionResponse", "function_response"), "tool_result"),
    **dict.fromkeys(("inlineData", "inline_data", "fileData", "file_data"), "blob"),
    **dict.fromkeys(("reasoningContent", "cachePoint"), "reasoning"),
    **{kind: kind for kind in ("image", "document", "video", "audio")},
}


def first(given: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    return next((given[key] for key in keys if given.get(key) not in (None, "", [])), None)


def decoded(value: Any) -> Any:
    """The list or object in a text of JSON, even if encoded twice. Anything else stays as it is."""
    inner = value
    while isinstance(inner, str) and inner.lstrip()[:1] in ("[", "{", '"'):
        try:
            inner = json.loads(inner)
        except (ValueError, RecursionError):
            break
    return inner if isinstance(inner, list | dict) else value


def as_message(given: object) -> Json | None:
    """The message with its speaker under `role`, or None if it is no message."""
    if not isinstance(given, dict):
        return None
    kind = str(given.get("type") or "")
    if isinstance(given.get("kwargs"), dict) and isinstance(path := given.get("id"), list) and path:
        given, kind = given["kwargs"], str(path[-1])
    elif isinstance(given.get("data"), dict) and "content" in given["data"]:
        given = given["data"]
    named = kind.lower().removesuffix("chunk").removesuffix("message")
    role = str(given.get("role") or given.get("from") or "").strip().lower()
    if not role and kind.endswith((*_CALLS, *_RESULTS, "reasoning", "item_reference")):
        return {"role": "assistant", "content": [given]}  # an item of OpenAI's Responses
    if role in ("function_call", "tool_call"):  # ShareGPT's
        calls = decoded(first(given, *CONTENT))
        return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
    role = role or (named if named in ROLES else "") or ("assistant" * (kind == "message"))
    if not role and "parts" in given:
        role = "user"  # Gemini's default
    if not (role and _SAYS & set(given)):
        return None
    more = given.get("additional_kwargs")
    calls = first(given, "tool_calls", "toolCalls") or (
        more.get("tool_calls") if isinstance(more, dict) else None
    )
    calls = decoded(calls) or []
    return given | {"role": role, "tool_calls": calls if isinstance(calls, list) else [calls]}


def as_part(given: object) -> Json:
    """A part of a message's content, whose `type` is ours where we know the kind."""
    if not isinstance(given, dict):
        return {"type": "text", "text": given}
    kind = str(given.get("type") or "")
    if not kind and (key := next((key for key in _KEYS if given.get(key)), None)):
        given, kind = given[key] if isinstance(given[key], dict) else given, _KEYS[key]
    if "thinking" in kind or "reasoning" in kind or kind == "item_reference":
        return {"type": "reasoning"}
    if given.get("thought") is True:
        return {"type": "reasoning"}
    if kind.endswith(_CALLS):
        name = first(given, "name", "toolName") or (
            None if "function" in given else kind.removesuffix("_call")
        )
        return given | {"type": "call", "name": name}
    if kind.endswith(_RESULTS):
        content = first(given, "content", "output", "response", "result")
        return given | {"type": "result", "content": content}
    media = str(first(given, "mime_type", "mimeType", "mediaType", "modality") or "")
    if "image" in kind or (kind in ("blob", "uri", "file") and media.startswith("image")):
        return {"type": "image", "url": _image(given, media)}
    if kind in ("text", "refusal") or given.get("text") is not None:
        return {"type": "text", "text": first(given, "text", "content", "refusal", "value")}
    if not kind:
        return {"type": "text", "text": given["json"] if set(given) == {"json"} else given}
    return given | {"type": media.partition("/")[0] or kind}


def _image(given: Json, media: str) -> Any:
    source = first(given, "image_url", "source", "image") or given
    if not isinstance(source, dict):
        return source
    if data := first(source, "data", "bytes", "base64", "content"):
        media = source.get("media_type") or media or f"image/{given.get('format', 'png')}"
        return f"data:{media};base64,{data}"
    return first(source, "url", "uri", "fileUri", "file_uri") or ""


SYSTEM = (
    "system", "instructions", "system_instruction", "systemInstruction", "system_instructions",
    "system_prompt",
)  # fmt: skip
_HOLD_TURNS = ("messages", "contents", "choices", "candidates", "generations", "conversations")
_HOLD_INPUT = ("input", "inputs", "prompt", "question", "query", "user_input", "new_message")
_HOLD_OUTPUT = ("output", "outputs", "output_text", "answer", "response", "completion", "result")
_HOLD_EITHER = ("message", "content", "text", "body", "request", "kwargs", "args")


def messages_in(value: Any, role: str, depth: int = 12) -> list[Json] | None:
    """The messages in a request, a response or a list. None if it holds none, as plain text."""
    value = decoded(value)
    if message := as_message(value):
        return [message]
    if not depth:
        return None
    if isinstance(value, list):
        found = [_listed(item, role, depth - 1) for item in value]
        return [m for each in found for m in each or ()] if value and all(found) else None
    if not isinstance(value, dict):
        return None
    if not (turns := _held(value, role, depth - 1)):
        return None
    config = value.get("config")
    system = first((config if isinstance(config, dict) else {}) | value, *SYSTEM)
    if not system or role != "user":  # a response repeats its request's instructions
        return turns
    system = decoded(system)
    system = first(system, *CONTENT) or system if isinstance(system, dict) else system
    return [{"role": "system", "content": system}, *turns]


def _listed(item: Any, role: str, depth: int) -> list[Json] | None:
    if isinstance(item, list) and len(item) == 2 and str(item[0]) in ROLES:
        return [{"role": item[0], "content": item[1]}]  # LangChain's pair
    if isinstance(item, dict) and not as_message(item):
        if str(item.get("type", "")).endswith(("text", "image", "image_url", "thinking")):
            return [{"role": role, "content": [item]}]
        if not {*_HOLD_TURNS, "message"} & set(item):
            return None  # a list of the app's own objects
    return messages_in(item, role, depth)


def _held(given: Json, role: str, depth: int) -> list[Json] | None:
    """What an object holds under the keys that are usual for a request or a response."""
    keys = (*_HOLD_TURNS, *(_HOLD_INPUT if role == "user" else _HOLD_OUTPUT), *_HOLD_EITHER)
    held = {key: decoded(given[key]) for key in keys if given.get(key) not in (None, "", [])}
    for key in ("choices", "candidates", "generations"):  # alternatives, of which the first counts
        if key in held and role == "user":
            del held[key]
        while isinstance(held.get(key), list) and held[key]:
            held[key] = held[key][0]
    for inner in held.values():
        if found := messages_in(inner, role, depth):
            return found
    for key, inner in held.items():
        if isinstance(inner, list) and len(inner) == 1:
            inner = inner[0]
        if isinstance(inner, str) and key != "choices":
            return [{"role": role, "content": inner}]
    return None
