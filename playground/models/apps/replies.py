"""Reads what an app gave back: text, or a list of messages."""

import json
import re
from collections.abc import AsyncGenerator

from playground.cases.conversation import is_conversation, read_conversation
from playground.cases.messages import Reply, last_reply
from playground.errors import BadInput
from playground.models.protocol import End, ModelError, Piece, Request, Steps, Text, Usage
from playground.text import one_line


class AppClient:
    async def answer(self, case: str) -> object:
        """What the app gives for this case, which is in JSON. Raises ModelError."""
        raise NotImplementedError

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        if not request.for_app:
            raise ModelError("Your app only answers cases: choose a model for this.")
        reply = reply_in(await self.answer(request.for_app))
        for piece in (Steps(reply.steps), Text(reply.text), Usage(0, 0), End("complete")):
            yield piece

    async def names(self) -> list[str]:
        return []

    async def close(self) -> None:
        pass


def too_slow(seconds: float) -> str:
    return f"Your app gave no answer in {seconds:g} s. The config file's `timeout` sets that limit."


def reply_in(value: object) -> Reply:
    if isinstance(value, str):
        return Reply(value)
    if not is_conversation(value):
        shown = one_line(repr(value), 120)
        raise ModelError(f"Your app should return text or a list of messages, not {shown}")
    try:
        reply = last_reply(read_conversation(value).messages)[1]
    except (BadInput, TypeError, RecursionError) as error:
        raise ModelError(f"Your app's messages cannot be read: {error}") from None
    if not reply or reply.later:
        raise ModelError("Your app's messages have none from the assistant after the user's last.")
    return reply


def printed_value(printed: str) -> object:
    """A command's `{"messages": […]}`, or else its text, which may well be other JSON."""
    for start in re.finditer(r'\{\s*"messages"\s*:|\A\s*\{', printed):
        rest = printed[start.start() :].strip()
        try:
            value, end = json.JSONDecoder().raw_decode(rest)
        except (ValueError, RecursionError):
            continue
        if not (stray := (printed[: start.start()] + rest[end:]).strip()):
            return value if isinstance(value.get("messages"), list) else rest
        if is_conversation(value) and "```" not in stray:
            raise ModelError(
                f"Your app printed “{one_line(stray, 120)}” beside its messages: log to stderr."
            )
    return printed.rstrip("\r\n")
