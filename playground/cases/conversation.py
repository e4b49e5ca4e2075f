"""Conversations: reading them as other programs log them, and as people type them."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from playground.cases.messages import SPEAKER, Message, Role, ToolCall
from playground.cases.spellings import CONTENT, ROLES, as_message, as_part, first, messages_in
from playground.errors import BadInput
from playground.templates import cell_text
from playground.text import one_line

Turn = tuple[str, Message]  # who speaks, which may be the system, and what they say
_CALL_ID = ("tool_call_id", "tool_use_id", "call_id", "toolUseId", "toolCallId")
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
    return all(map(as_message, turns))


def read_conversation(value: Any) -> Conversation:
    """Reads a list of messages in any usual spelling, alone or under the key `messages`."""
    if not is_conversation(value):
        raise BadInput("it should be a list of messages, each with a role and its content.")
    return _read(messages_in(value, "user") or [])


def turns_in(value: object, role: str) -> Conversation:
    """Reads whatever was logged as an input (`user`) or an output (`assistant`).

    What holds no messages, such as plain text, is one turn of `role`. Nothing gives no turn.
    """
    if value in (None, "", [], {}):
        return Conversation(())
    if found := messages_in(value, role):
        return _read([m if m["role"] in ROLES else m | {"role": "assistant"} for m in found])
    if isinstance(value, str) and value.startswith('"'):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    return _conversation([_text(role, value)])


def _read(messages: list[dict[str, Any]]) -> Conversation:
    left_out: set[str] = set()
    turns: list[Turn] = []
    for turn in messages:
        if not (role := ROLES.get(turn["role"])):
            speaker = one_line(turn["role"], 30)
            raise BadInput(f"'{speaker}' is not a role: use system, user, assistant or tool.")
        parts = list(_parts(role, first(turn, *CONTENT, "refusal"), left_out))
        # LangChain repeats, in `tool_calls`, the calls that are in Anthropic's content.
        made = {call.id for _, part in parts for call in part.tool_calls if call.id}
        calls = [*(turn.get("tool_calls") or ()), *filter(None, [turn.get("function_call")])]
        for call in calls:
            if (called := _call(call))[1].tool_calls[0].id not in made:
                parts.append(called)
        if role == "tool" and not (parts[1:] and all(part.call_id for _, part in parts)):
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
    for given in content if isinstance(content, list) else [content]:
        kind = (part := as_part(given))["type"]
        if kind == "text":
            yield _text(role, part["text"])
        elif kind == "call":
            yield _call(part)
        elif kind == "result":
            yield _result(part, list(_parts("tool", part["content"], left_out)))
        elif kind == "image":
            yield role, Message(role="user", text="", images=(cell_text(part["url"]),))
        elif kind == "reasoning":
            continue
        elif role == "tool" and kind not in ("audio", "video", "document", "file"):
            yield _text(role, given)  # the tool's own data, which happens to have a `type`
        else:
            left_out.add(kind := one_line(kind, 30))
            yield _text(role, f"[{kind}]")


def _call(call: Any) -> Turn:
    call = call if isinstance(call, dict) else {"name": call}
    called = call["function"] if isinstance(call.get("function"), dict) else call
    made = ToolCall(
        id=cell_text(first(call, *_CALL_ID, "id")),
        name=cell_text(called.get("name") or call.get("function")),
        arguments=cell_text(first(called, "arguments", "input", "args", "parameters", "action")),
    )
    return "assistant", Message(role="assistant", text="", tool_calls=(made,))


def _result(given: dict[str, Any], parts: list[Turn]) -> Turn:
    whole = _joined([part for _, part in parts] or [Message(role="tool", text="")])
    # A part's `id` is that of its call. A message's `id` is its own.
    id = first(given, *_CALL_ID, *(["id"] if "role" not in given else []), "name")
    if error := given.get("error"):
        said = error.get("message", error) if isinstance(error, dict) else error
        whole = replace(whole, text=whole.text or cell_text(said))
    failed = whole.failed or error or first(given, "is_error", "isError")
    return "tool", replace(
        whole,
        call_id=whole.call_id or cell_text(id),
        failed=bool(failed or given.get("status") == "error"),
    )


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
    speakers = re.compile(rf"^({'|'.join(ROLES)}):", re.IGNORECASE | re.MULTILINE)
    return speakers.sub(lambda found: f"{ROLES.get(found[1].lower(), found[1])}:", text)
