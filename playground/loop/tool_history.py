"""A conversation's tool calls and results, in the strict order that providers ask for."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from playground.cases.messages import Message, ToolCall, calls_answered
from playground.loop import prompts
from playground.models.model import Model

_NAME, _ID = re.compile(r"[A-Za-z0-9_-]{1,64}"), re.compile(r"[A-Za-z0-9_-]{1,40}")


def with_real_calls(turns: Sequence[Message], author: Model) -> list[Message] | None:
    """The turns with their calls kept as calls, or None if they have to go as text."""
    calls = [call for turn in turns for call in turn.tool_calls]
    if not (calls and author.takes_tool_history and all(map(_is_valid, calls))):
        return None
    if any(turn.images and turn.role != "user" for turn in turns):
        return None
    ids = [call.id for call in calls]
    if len(set(ids)) < len(ids) or not all(map(_ID.fullmatch, ids)):
        ids = [f"call_{n}" for n in range(1, len(calls) + 1)]
    answered, unused = calls_answered(turns), iter(ids)
    sent: list[Message] = []
    waiting: set[str] = set()
    for n, turn in enumerate(turns):
        if turn.role == "tool":
            if n not in answered:
                return None
            waiting.discard(id := ids[answered[n][0] - 1])
            sent.append(replace(turn, call_id=id))
        elif turn.text.strip() or turn.images or turn.tool_calls:
            goes_on = bool(sent) and sent[-1].role == turn.role
            if waiting and not goes_on:  # each call's result must come before the next turn
                return None
            made = tuple(
                replace(call, id=next(unused), arguments=call.arguments or "{}")
                for call in turn.tool_calls
            )
            waiting |= {call.id for call in made}
            new = Message(role=turn.role, text=turn.text, images=turn.images, tool_calls=made)
            sent.append(joined(sent.pop(), new) if goes_on else new)
    if waiting:
        return None
    if sent[0].role == "assistant" and not author.lets_assistant_open:
        sent.insert(0, Message(role="user", text=prompts.BEGIN))
    if sent[-1].role == "assistant":
        sent.append(Message(role="user", text=prompts.GO_ON))
    return sent


def with_instruction(turns: Sequence[Message], instruction: str) -> list[Message]:
    """Ends the user's last turn with it. After a tool's result, it is a turn of its own."""
    *before, last = turns
    if last.role == "tool":
        return [*turns, Message(role="user", text=instruction)]
    return [*before, replace(last, text=f"{last.text}\n\n{instruction}")]


def joined(first: Message, second: Message) -> Message:
    return Message(
        role=first.role,
        text="\n\n".join(filter(None, (first.text, second.text))),
        images=first.images + second.images,
        tool_calls=first.tool_calls + second.tool_calls,
    )


def _is_valid(call: ToolCall) -> bool:
    try:
        arguments = json.loads(call.arguments or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return False
    return isinstance(arguments, dict) and bool(_NAME.fullmatch(call.name))
