"""What every model takes and gives."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from playground.cases.messages import Message
from playground.session.records import Ending, Settings

LONGEST_REPLY = 16_000  # tokens, thinking included
IMAGE_TOKENS = 5000  # a high estimate for one image


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[Message, ...]
    schema: dict[str, Any] | None = None
    prefill: str = ""
    stop_at: str = ""
    max_tokens: int | None = None
    shared: int = 0  # so many leading characters of the first message recur, and are worth caching
    odds: bool = False  # report the probabilities of the first token
    creative: bool = False  # sample, where the choice is ours; otherwise take the likeliest token
    settings: Settings | None = None  # absent for the current ones
    streamed: bool = True  # false allows a whole reply, which takes far less CPU time
    for_app: str = ""  # the case as the user's app gets it, in JSON

    @property
    def images(self) -> list[str]:
        return [image for turn in self.messages for image in turn.images]

    @property
    def estimated_tokens(self) -> int:
        """A high estimate: three bytes a token, where English has about four."""
        parts = [self.system, self.prefill, str(self.schema or "")]
        parts += [turn.text for turn in self.messages]
        parts += [repr(call) for turn in self.messages for call in turn.tool_calls]
        return estimate_tokens("".join(parts)) + IMAGE_TOKENS * len(self.images) + 50


def estimate_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // 3)


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Steps:
    """An app's tool calls and their results."""

    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Thought:
    text: str = ""  # often hidden


@dataclass(frozen=True)
class Odds:
    tokens: dict[str, float]
    features: bytes = b""  # a fixed part of the token's logits, as 16-bit floats


@dataclass(frozen=True)
class Usage:
    input: int  # cached tokens included
    output: int | None  # None until the server has the final count
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None  # where the server states it


@dataclass(frozen=True)
class End:
    ending: Ending
    detail: str = ""
    retry: bool = False  # the server gave up for a passing reason


Piece = Text | Steps | Thought | Odds | Usage | End


class ModelError(Exception):
    """A failed call, as one sentence that says what to do."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        wait: float | None = None,
        fatal: bool = False,
        stalled: bool = False,
        lost: bool = False,
        not_found: bool = False,
        ending: Ending = "error",
    ) -> None:
        super().__init__(message)
        self.retry = retry  # the same call may pass later
        self.wait = wait  # set where the server asked for fewer calls: the seconds, or 0
        self.stalled = stalled  # the server was silent for longer than the timeout
        self.lost = lost  # the server may have written a reply, and may charge for it
        self.not_found = not_found  # the server has no such model or batch
        self.unsent = False  # it failed before the step that the server charges for
        self.ending: Ending = ending
        self.fatal = fatal  # every other call to this model would fail too


class Client(Protocol):
    def stream(self, request: Request) -> AsyncGenerator[Piece]:
        """Yields the reply. One that lacks an `End` was broken off."""

    async def names(self) -> list[str]:
        """The models that this one's provider offers."""

    async def close(self) -> None: ...


Result = list[Piece] | ModelError


class BatchService(Protocol):
    """A provider's batches. Each method raises ModelError, and never tries again by itself."""

    MOST_REQUESTS: int
    MOST_BYTES: int

    def line(self, id: str, request: Request) -> dict[str, Any]: ...

    async def submit(self, nonce: str, lines: list[dict[str, Any]]) -> str:
        """The new batch's id."""

    async def find(self, nonce: str, size: int, since: datetime) -> list[str]:
        """The ids of the batches that could be the one submitted with this nonce."""

    async def progress(self, id: str) -> int | None:
        """How many requests are done, or None once the batch has ended."""

    async def results(self, id: str) -> dict[str, Result]: ...
