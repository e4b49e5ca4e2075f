"""Conversations: reading them as other programs log them, and as people type them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, cast

from playground.errors import BadInput
from playground.files.toml import Part
from playground.templates import cell_text
from playground.text import one_line

Role = Literal["user", "assistant", "tool"]
_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "bot", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_SPEAKER = r"(?:user|assistant|tool|system):"
_TURN = re.compile(rf"^({_SPEAKER})[ \t]?", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, kw_only=True, slots=True)
class Message(Part):
    role: Role
    text: str


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    system: str = ""
    left_out: frozenset[str] = frozenset()  # kinds of content that are not text, such as `image`

    def without_reply(self) -> tuple["Conversation", str | None]:
        """Takes off a closing assistant turn: the reply that was given."""
        if not self.messages or self.messages[-1].role != "assistant":
            return self, None
        return replace(self, messages=self.messages[:-1]), self.messages[-1].text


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
    turns: list[tuple[str, str]] = []
    if isinstance(value, dict):
        turns += _blocks("system", value.get("system"), left_out)
    for turn in value["messages"] if isinstance(value, dict) else value:
        if not (role := _ROLES.get(speaker := _speaker(turn))):
            raise BadInput(
                f"'{one_line(speaker, 30)}' is not a role: use system, user, assistant or tool."
            )
        content = next(filter(None, map(turn.get, ("content", "value", "text", "parts"))), None)
        if str(turn.get("type")).startswith("function_call"):
            content = [turn]
        calls = [*(turn.get("tool_calls") or ()), *filter(None, [turn.get("function_call")])]
        blocks = [
            *_blocks(role, content or turn.get("refusal"), left_out),
            *((role, _call(c)) for c in calls),
        ]
        for said, parts in itertools.groupby(blocks, key=lambda block: block[0]):
            turns.append((said, "\n".join(text for _, text in parts)))
    return _conversation(turns, frozenset(left_out))


def _conversation(
    turns: list[tuple[str, str]], left_out: frozenset[str] = frozenset()
) -> Conversation:
    cleaned = [(role, cell_text(text).strip()) for role, text in turns]
    messages = [
        Message(role=cast("Role", role), text=text) for role, text in cleaned if role != "system"
    ]
    # An empty turn says nothing, and providers refuse it. A closing one is an empty reply.
    kept = [
        turn
        for turn in messages
        if turn.text or (turn is messages[-1] and turn.role == "assistant")
    ]
    system = "\n\n".join(text for role, text in cleaned if role == "system" and text)
    return Conversation(tuple(kept), system, left_out)


def _blocks(role: str, content: object, left_out: set[str]) -> Iterator[tuple[str, str]]:
    """Each part of a turn's content as text, with who says it."""
    for block in content if isinstance(content, list) else [content]:
        kind = str(block.get("type", "")) if isinstance(block, dict) else ""
        if not isinstance(block, dict) or not (kind or "text" in block):
            yield role, cell_text(block)
        elif kind.endswith(("tool_use", "function_call")):
            yield role, _call(block)
        elif kind.endswith(("tool_result", "function_call_output")):
            inner = _blocks("tool", block.get("content", block.get("output")), left_out)
            yield "tool", "\n".join(text for _, text in inner) or "(nothing)"
        elif "text" in block or kind == "refusal":
            yield role, cell_text(block.get("text", block.get("refusal")))
        else:
            left_out.add(kind := one_line(kind, 30))
            if "thinking" not in kind:
                yield role, f"[{kind}]"


def _call(call: Any) -> str:
    called = call.get("function", call) if isinstance(call, dict) else call
    if not isinstance(called, dict):
        return f"[Tool call: {cell_text(called)}]"
    arguments = next((called[key] for key in ("arguments", "input", "args") if key in called), "")
    return f"[Tool call: {called.get('name', '')}({cell_text(arguments)})]"


def transcript(messages: Iterable[Message], system: str = "") -> str:
    """The turns as people type them. A line that would read as a new turn gets a leading space."""
    turns = [("system", system)] if system else []
    turns += [(message.role, message.text) for message in messages]
    guard = partial(re.sub, rf"(?i)\n( *{_SPEAKER})", r"\n \1")
    return "\n\n".join(f"{role.title()}: {guard(text)}" for role, text in turns)


def read_transcript(text: str) -> Conversation | None:
    """Reads two or more turns that each start a line with User:, Assistant:, System: or Tool:."""
    before, *parts = _TURN.split(text.strip())
    if before or len(parts) < 4:
        return None
    texts = (re.sub(rf"(?i)\n ( *{_SPEAKER})", r"\n\1", part) for part in parts[1::2])
    return _conversation(
        [(role[:-1].lower(), said) for role, said in zip(parts[::2], texts, strict=True)]
    )


def with_our_roles(text: str) -> str:
    """Turns as a help desk logs them: Customer becomes User, and Agent becomes Assistant."""
    speakers = re.compile(rf"^({'|'.join(_ROLES)}):", re.IGNORECASE | re.MULTILINE)
    return speakers.sub(lambda found: f"{_ROLES.get(found[1].lower(), found[1])}:", text)
