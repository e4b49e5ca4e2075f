"""Conversations: reading them as other programs log them, and as people type them."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from playground.cases.messages import SPEAKER, Message, Role, ToolCall
from playground.errors import BadInput
from playground.templates import cell_text
from playground.text import one_line

Turn = tuple[str, Message]  # who speaks, which may be the system, and what they say
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "bot", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TURN = re.compile(rf"^({SPEAKER})[ \t]?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    system: str = ""
    left_out: frozenset[str] = frozenset()  # kinds of content that no part holds, such as `audio`


def is_conversation(value: object) -> bool:
    turns = value.get("messages") if isinstance(value, dict) else value
    if not (isinstance(turns, list) and turns):
        return False
    return all(isinstance(turn, dict) and _speaker(turn) for turn in turns)


def _speaker(turn: dict[str, Any]) -> str:
    called = {"function_call": "assistant", "function_call_output": "tool"}.get(
        str(turn.get("type"))
    )
    if not {"content", "value", "text", "parts", "tool_calls", "function_call"} & set(turn):
        return called or ""
    return str(turn.get("role") or turn.get("from") or "").strip().lower()


def read_conversation(value: Any) -> Conversation:
    """Reads messages in OpenAI's or Anthropic's shape, alone or under the key `messages`."""
    if not is_conversation(value):
        raise BadInput("it should be a list of messages, each with a role and its content.")
    left_out: set[str] = set()
    turns: list[Turn] = []
    if isinstance(value, dict):
        turns += _parts("system", value.get("system"), left_out)
    for turn in value["messages"] if isinstance(value, dict) else value:
        if not (role := _ROLES.get(speaker := _speaker(turn))):
            raise BadInput(
                f"'{one_line(speaker, 30)}' is not a role: use system, user, assistant or tool."
            )
        content = next(filter(None, map(turn.get, ("content", "value", "text", "parts"))), None)
        if str(turn.get("type")).startswith("function_call"):
            content = [turn]
        calls = [*(turn.get("tool_calls") or ()), *filter(None, [turn.get("function_call")])]
        parts = [*_parts(role, content or turn.get("refusal"), left_out), *map(_call, calls)]
        if role == "tool":
            parts = [_result(turn, parts)]
        for said, same in itertools.groupby(parts, key=lambda part: part[0]):
            run = [part for _, part in same]
            turns += [(said, part) for part in (run if said == "tool" else [_joined(run)])]
    return _conversation(turns, frozenset(left_out))


def _joined(listed: list[Message]) -> Message:
    return replace(
        listed[0],
        text="\n".join(part.text for part in listed if part.text),
        images=tuple(image for part in listed for image in part.images),
        tool_calls=tuple(call for part in listed for call in part.tool_calls),
    )


def _text(role: str, text: object) -> Turn:
    return role, Message(role="user", text=cell_text(text))


def _parts(role: str, content: object, left_out: set[str]) -> Iterator[Turn]:
    """Each part of a turn's content as a message of its own, with who says it."""
    for block in content if isinstance(content, list) else [content]:
        kind = str(block.get("type", "")) if isinstance(block, dict) else ""
        if not isinstance(block, dict) or not (kind or "text" in block):
            yield _text(role, block)
        elif kind.endswith(("tool_use", "function_call")):
            yield _call(block)
        elif kind.endswith(("tool_result", "function_call_output")):
            inner = _parts("tool", block.get("content", block.get("output")), left_out)
            yield _result(block, list(inner))
        elif "text" in block or kind == "refusal":
            yield _text(role, block.get("text", block.get("refusal")))
        elif "image" in kind:
            yield role, Message(role="user", text="", images=(_image(block),))
        elif not ("thinking" in kind or "reasoning" in kind):
            left_out.add(kind := one_line(kind, 30))
            yield _text(role, f"[{kind}]")


def _image(block: dict[str, Any]) -> str:
    source = block.get("image_url") or block.get("source") or ""
    if isinstance(source, dict) and "data" in source:
        return cell_text(f"data:{source.get('media_type')};base64,{source['data']}")
    return cell_text(source.get("url", "") if isinstance(source, dict) else source)


def _call(call: Any) -> Turn:
    call = call if isinstance(call, dict) else {"name": call}
    called = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = next((called[key] for key in ("arguments", "input", "args") if key in called), "")
    made = ToolCall(
        id=cell_text(call.get("call_id") or call.get("id")),
        name=cell_text(called.get("name") or call.get("function")),
        arguments=cell_text(arguments),
    )
    return "assistant", Message(role="assistant", text="", tool_calls=(made,))


def _result(given: dict[str, Any], parts: list[Turn]) -> Turn:
    whole = _joined([part for _, part in parts] or [Message(role="tool", text="")])
    id = next(filter(None, map(given.get, ("tool_call_id", "tool_use_id", "call_id", "name"))), "")
    failed = bool(whole.failed or given.get("is_error"))
    return "tool", replace(whole, call_id=whole.call_id or cell_text(id), failed=failed)


def _conversation(turns: list[Turn], left_out: frozenset[str] = frozenset()) -> Conversation:
    messages = [
        replace(turn, role=cast("Role", role), text=turn.text.strip())
        for role, turn in turns
        if role != "system"
    ]
    # An empty turn says nothing, and providers refuse it. A closing one is an empty reply.
    kept = [
        turn
        for turn in messages
        if turn != Message(role=turn.role, text="")
        or (turn is messages[-1] and turn.role == "assistant")
    ]
    systems = (turn.text.strip() for role, turn in turns if role == "system")
    return Conversation(tuple(kept), "\n\n".join(filter(None, systems)), left_out)


def read_transcript(text: str) -> Conversation | None:
    """Reads two or more turns that each start a line with User:, Assistant:, System: or Tool:."""
    before, *parts = _TURN.split(text.strip())
    if before or len(parts) < 4:
        return None
    texts = (re.sub(rf"(?i)\n ( *{SPEAKER})", r"\n\1", part) for part in parts[1::2])
    return _conversation(
        [_text(role[:-1].lower(), said) for role, said in zip(parts[::2], texts, strict=True)]
    )


def with_our_roles(text: str) -> str:
    """Turns as a help desk logs them: Customer becomes User, and Agent becomes Assistant."""
    speakers = re.compile(rf"^({'|'.join(_ROLES)}):", re.IGNORECASE | re.MULTILINE)
    return speakers.sub(lambda found: f"{_ROLES.get(found[1].lower(), found[1])}:", text)
