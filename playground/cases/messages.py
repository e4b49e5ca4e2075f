"""A message and its parts. The parts stay apart until a prompt or a screen needs them as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from playground.files.toml import Part

Role = Literal["user", "assistant", "tool"]
SPEAKER = r"(?:user|assistant|tool|system):"


@dataclass(frozen=True, kw_only=True, slots=True)
class ToolCall(Part):
    id: str = ""
    name: str
    arguments: str = ""  # as JSON, where the log had JSON


@dataclass(frozen=True, kw_only=True, slots=True)
class Message(Part):
    """One turn. A tool's turn is the result of the call that `call_id` names."""

    role: Role
    text: str
    images: tuple[str, ...] = ()  # each a `data:` URL, or an address, which is never fetched
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    failed: bool = False

    def __repr__(self) -> str:
        """Sessions know a request in a pending batch by a digest of this, so it must not change."""
        more = self.images, self.tool_calls, self.call_id, self.failed
        return f"Message(role={self.role!r}, text={self.text!r}{f', {more}' if any(more) else ''})"


@dataclass(frozen=True)
class Reply:
    """What the assistant did after a turn of the user's."""

    text: str  # its closing text
    steps: tuple[Message, ...] = ()  # its calls and their results, before that text
    later: tuple[Message, ...] = ()  # the user's turns with which the log ends


def last_reply(messages: Sequence[Message]) -> tuple[tuple[Message, ...], Reply | None]:
    """Splits a conversation before the assistant's last stretch of turns."""
    if not (spoke := [n for n, turn in enumerate(messages) if turn.role == "assistant"]):
        return tuple(messages), None
    users = [n for n, turn in enumerate(messages) if turn.role == "user"]
    start = max((n + 1 for n in users if n < spoke[-1]), default=0)
    end = min((n for n in users if n > spoke[-1]), default=len(messages))
    steps = list(messages[start:end])
    closing = max(
        (n - start for n in spoke if n >= start and messages[n].text), default=spoke[-1] - start
    )
    text, steps[closing] = steps[closing].text, replace(steps[closing], text="")
    kept = (turn for turn in steps if turn != Message(role="assistant", text=""))
    return tuple(messages[:start]), Reply(text, tuple(kept), tuple(messages[end:]))


def calls_answered(messages: Sequence[Message]) -> dict[int, tuple[int, ToolCall]]:
    """By the position of each result: the number of its call, from 1, and that call.

    A result is tied to its call by their id. Without one, it answers the oldest open call.
    """
    waiting: list[tuple[int, ToolCall]] = []
    found, calls = {}, 0
    for n, turn in enumerate(messages):
        if turn.tool_calls and (not n or messages[n - 1].role != "assistant"):
            waiting = [each for each in waiting if each[1].id]
        waiting += enumerate(turn.tool_calls, calls + 1)
        calls += len(turn.tool_calls)
        if turn.role == "tool":
            same = [each for each in waiting if turn.call_id in (each[1].id, each[1].name)]
            same = same or [each for each in waiting if not (turn.call_id and each[1].id)]
            if same:
                waiting.remove(same[0])
                found[n] = same[0]
    return found


def as_text_turns(messages: Sequence[Message]) -> list[Message]:
    """The same turns in text alone. Calls are numbered, and each result names its call."""
    answered, calls, turns = calls_answered(messages), 0, []
    for n, turn in enumerate(messages):
        lines = [turn.text, *("[Image]" for _ in turn.images)]
        for call in turn.tool_calls:
            lines.append(f"[Tool call {(calls := calls + 1)}: {call.name}({call.arguments})]")
        if n in answered or turn.failed:
            call_named = f"call {answered[n][0]}" if n in answered else "the call"
            lead = f"[Failure of {call_named}]" if turn.failed else f"[Result of {call_named}]"
            lines[0] = f"{lead} {turn.text}".strip()
        turns.append(Message(role=turn.role, text="\n".join(filter(None, lines))))
    return turns


def transcript(messages: Iterable[Message], system: str = "") -> str:
    """The turns as people type them. A line that would read as a new turn gets a leading space."""
    turns = [("system", system)] if system else []
    turns += [(turn.role, turn.text) for turn in as_text_turns(list(messages))]
    guard = partial(re.sub, rf"(?i)\n( *{SPEAKER})", r"\n \1")
    return "\n\n".join(f"{role.title()}: {guard(text)}" for role, text in turns)


def in_openai_shape(turn: Message) -> dict[str, object]:
    images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in turn.tool_calls
    ]
    content = [{"type": "text", "text": turn.text}, *images] if images else turn.text
    more = {"tool_calls": calls, "tool_call_id": turn.call_id, "is_error": turn.failed}
    return {"role": turn.role, "content": content} | {k: v for k, v in more.items() if v}
