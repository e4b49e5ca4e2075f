"""One attempt at a call, directly or in a provider's batch, and its record."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from playground import limits
from playground.cases.messages import Message
from playground.engine import provider_batches
from playground.engine.budget import most_of
from playground.engine.engine import Engine
from playground.engine.thinking import without_thinking
from playground.models.faults import Server
from playground.models.model import Model
from playground.models.protocol import (
    End,
    ModelError,
    Odds,
    Piece,
    Request,
    Steps,
    Text,
    Thought,
    Usage,
    estimate_tokens,
)
from playground.session.records import Call, Ending
from playground.text import encodable

OnReply = Callable[[str, bool], None]  # the text so far, and whether the model is thinking
THINKING = 5  # a model whose thinking is hidden may be silent for so many times the timeout


@dataclass
class _Reply:
    started: float = field(default_factory=time.monotonic)
    first_token: float | None = None
    text: str = ""
    steps: tuple[Message, ...] = ()
    thinking: str = ""
    odds: dict[str, float] = field(default_factory=dict)
    features: bytes = b""
    usage: Usage | None = None
    end: End | None = None
    lost: bool = False
    heard: float = field(default_factory=time.monotonic)

    def take(self, piece: Piece) -> None:
        if isinstance(piece, Text | Thought) and self.first_token is None:
            self.first_token = round(time.monotonic() - self.started, 3)
        match piece:
            case Text(str(text)):
                self.text += text
            case Steps(steps):
                self.steps = steps
            case Thought(str(text)):
                self.thinking += text
            case Odds(tokens, features):
                self.odds, self.features = self.odds or tokens, features
            case Usage(int(), int() | None):
                self.usage = piece
            case End():
                self.end = self.end or piece
        if len(self.text) + len(self.thinking) > limits.TEXT.size:
            raise ModelError(str(limits.TEXT.refusal("The reply")))


@contextlib.asynccontextmanager
async def _unless_silent(
    engine: Engine, model: Model, reply: _Reply, thinks: bool
) -> AsyncIterator[None]:
    """Ends a reply that brings nothing but pings. Waiting behind our other calls is no silence."""
    loop, patience = asyncio.get_running_loop(), engine.config.timeout

    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        queued = model.queues and reply.first_token is None
        since = max(reply.heard, engine.heard.get(model.provider, 0) if queued else 0)
        thinking = (thinks or reply.first_token is not None) and not reply.text
        if (left := since + patience * (THINKING if thinking else 1) - time.monotonic()) > 0:
            timer = loop.call_later(min(left, patience), look)
        elif not (model.on_this_machine or model.is_app):  # an app's client keeps the time
            limit.reschedule(loop.time())

    timer = loop.call_later(patience, look)
    try:
        async with asyncio.timeout(None) as limit:
            yield
    except TimeoutError:
        raise Server(model.name, "", "").stalled() from None
    finally:
        timer.cancel()


async def _stream(
    engine: Engine, name: str, request: Request, reply: _Reply, on_reply: OnReply | None
) -> None:
    model, client = engine.model(name), await engine.pool.get(name)
    async with (
        _unless_silent(engine, model, reply, model.thinks_with(request.settings)),
        contextlib.aclosing(client.stream(request)) as pieces,
    ):
        async for piece in pieces:
            reply.take(piece)
            reply.heard = engine.heard[model.provider] = time.monotonic()
            if on_reply and isinstance(piece, Text | Thought):
                text = without_thinking(reply.text)
                on_reply(text, not text.strip())


async def attempt(
    engine: Engine, blank: Call, request: Request, capped: bool, on_reply: OnReply | None
) -> tuple[Call, ModelError | None]:
    """`capped` says that the budget has shortened the reply's limit."""
    try:
        await engine.pool.get(blank.model)
    except ModelError as fault:
        return replace(blank, ending=fault.ending, error=str(fault)), fault
    reply = _Reply()
    try:
        await _stream(engine, blank.model, request, reply, on_reply)
    except ModelError as fault:
        reply.lost = fault.lost
        return _record(engine, blank, request, reply, fault.ending, str(fault)), fault
    except asyncio.CancelledError:
        _record(engine, blank, request, reply, "cancelled", "Stopped.")
        raise
    return _ended(engine, blank, request, reply, capped)


async def attempt_in_batch(
    engine: Engine, blank: Call, request: Request, capped: bool, place: tuple[str, int] | None
) -> tuple[Call, ModelError | None]:
    try:
        item, result = await engine.batches.ask(blank, request, place)
    except ModelError as fault:
        return replace(blank, ending=fault.ending, error=str(fault)), fault
    blank, reply = replace(blank, batch_item=item), _Reply()
    try:
        if isinstance(result, ModelError):
            raise result
        for piece in result:
            reply.take(piece)
    except ModelError as fault:
        return _record(engine, blank, request, reply, fault.ending, str(fault)), fault
    return _ended(engine, blank, request, reply, capped)


def _ended(
    engine: Engine, blank: Call, request: Request, reply: _Reply, capped: bool
) -> tuple[Call, ModelError | None]:
    record, who = partial(_record, engine, blank, request, reply), f"The {blank.role}"
    if not (end := reply.end):
        fault = Server(blank.model, "", "").garbled()
        reply.lost = fault.lost
        return record("error", str(fault)), fault
    if reply.usage and (cut := engine.model(blank.model).cut_prompt(request, reply.usage)):
        return record("error", cut), None
    # A question that wants the odds asks for one token, so its reply always ends at the limit.
    if end.ending == "complete" or (end.ending == "cut off" and request.odds):
        return record("complete", ""), None
    if end.ending == "cut off" and capped and engine.budget:
        return record("budget", f"{who} ran out of the budget of ${engine.budget.dollars:g}."), None
    how = {"cut off": "'s reply was cut off", "refused": " refused"}.get(end.ending, " gave up")
    said = f"{who}{how} ({end.detail})."
    return record(end.ending, said), ModelError(said, retry=True) if end.retry else None


def _record(
    engine: Engine, call: Call, request: Request, reply: _Reply, ending: Ending, error: str
) -> Call:
    secrets = engine.pool.secrets()

    def clean(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[key]")
        return encodable(text)

    def clean_step(step: Message) -> Message:
        calls = tuple(replace(each, arguments=clean(each.arguments)) for each in step.tool_calls)
        return replace(step, text=clean(step.text), tool_calls=calls)

    usage = reply.usage
    estimated = usage is None or usage.output is None
    if (
        usage is None
        and reply.first_token is None
        and ending in ("error", "too complex")
        and not reply.lost
    ):
        usage, estimated = Usage(0, 0, cost=0), False  # refused before it began
    elif estimated:
        written = estimate_tokens(reply.text + reply.thinking)
        usage = replace(usage or Usage(request.estimated_tokens, None), output=written)
    assert usage
    cost = engine.model(call.model).cost(usage)
    call = replace(
        call,
        ending=ending,
        error=clean(error),
        reply=clean(reply.text),
        steps=tuple(map(clean_step, reply.steps)),
        thinking=clean(reply.thinking),
        odds={encodable(token): odds for token, odds in list(reply.odds.items())[:20]},
        input_tokens=usage.input,
        cached_tokens=usage.cache_read,
        output_tokens=usage.output or 0,
        estimated=estimated,
        cost=cost * provider_batches.PRICE if cost and call.batch_item else cost,
        first_token=reply.first_token,
        seconds=round(time.monotonic() - reply.started, 3),
    )
    if engine.budget:
        unseen = reply.lost and not reply.text
        engine.budget.spend(call, most_of(engine.model(call.model), request) if unseen else 0)
    call = engine.add(call)
    if reply.features:
        engine.features[call.id] = reply.features
    return call
