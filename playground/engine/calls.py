"""Makes every call to a model: with the budget, pacing, retries, and a record of each attempt."""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from playground import limits
from playground.engine.budget import OverBudget
from playground.engine.engine import Engine
from playground.engine.events import Status
from playground.engine.pacing import Pace
from playground.models.faults import Server
from playground.models.protocol import (
    End,
    ModelError,
    Odds,
    Piece,
    Request,
    Text,
    Thought,
    Usage,
    estimate_tokens,
)
from playground.session.records import Call, Ending
from playground.text import encodable

PAUSES = (1.0, 3.0)  # seconds before the second and the third attempt
LONGEST_WAIT = 30  # a longer retry-after is not obeyed
FREE_RETRIES = 5  # after a refusal for rate, while our other calls were running too

NO_CALLS_LEFT = "The limit on calls is reached."
Role = Literal["author", "critic"]
OnReply = Callable[[str, bool], None]  # the text so far, and whether the model is thinking


@dataclass
class _Reply:
    started: float = field(default_factory=time.monotonic)
    first_token: float | None = None
    text: str = ""
    thinking: str = ""
    odds: dict[str, float] = field(default_factory=dict)
    usage: Usage | None = None
    end: End | None = None

    def take(self, piece: Piece) -> None:
        if isinstance(piece, Text | Thought) and self.first_token is None:
            self.first_token = round(time.monotonic() - self.started, 3)
        match piece:
            case Text(str(text)):
                self.text += text
            case Thought(str(text)):
                self.thinking += text
            case Odds(tokens):
                self.odds = self.odds or tokens
            case Usage(int(), int() | None):
                self.usage = piece
            case End():
                self.end = self.end or piece
        if len(self.text) + len(self.thinking) > limits.TEXT.size:
            raise ModelError(str(limits.TEXT.refusal("The reply")))


def without_thinking(reply: str) -> str:
    """Some servers leave a model's thinking in the reply, between <think> tags."""
    return reply.partition("</think>")[2] if reply.lstrip().startswith("<think>") else reply


async def call_model(
    engine: Engine,
    role: Role,
    model: str,
    purpose: str,
    request: Request,
    on_reply: OnReply | None = None,
) -> Call:
    """The last attempt, whose `ending` says how it went. One that was never sent has id 0."""
    blank = Call(
        role=role,
        purpose=purpose,
        model=model,
        system=request.system,
        messages=request.messages,
        schema=json.dumps(request.schema, ensure_ascii=False) if request.schema else "",
        prefill=request.prefill,
        stop_at=request.stop_at,
    )
    if warning := engine.model(model).warning(request):
        engine.notice(warning)
    pace = Pace() if engine.paces is None else engine.paces.setdefault(model, Pace())
    pauses, free_retries = list(PAUSES), 0
    unwatched = role == "critic" and engine.paces is not None and not engine.watched
    while True:
        await pace.wait_for_turn()
        pace.running += 1
        crowded = pace.running > 1
        try:
            if cause := await engine.secure() or pace.given_up:
                return _not_sent(engine, blank, "error", cause)
            if engine.calls_left is not None:
                if engine.calls_left <= 0:
                    return _not_sent(engine, blank, "budget", NO_CALLS_LEFT)
                engine.calls_left -= 1
            budget, request = engine.budget, replace(request, streamed=pace.slow or not unwatched)
            hold = (
                budget.hold(role, engine.model(model), request)
                if budget
                else contextlib.nullcontext(request)
            )
            async with hold as sent:
                call, fault = await _attempt(engine, blank, sent, sent is not request, on_reply)
        except OverBudget:
            assert engine.budget
            return _not_sent(engine, blank, "budget", engine.budget.refusal)
        finally:
            pace.running -= 1
        if fault is None:
            pace.succeeded()
            return call
        pace.slow = pace.slow or fault.stalled
        if not (fault.retry and pauses):
            pace.failed(fault, call.error)
            engine.cut_short = engine.cut_short or pace.given_up
            return call
        if fault.wait is not None and crowded and free_retries < FREE_RETRIES:
            pause, free_retries = pauses[0], free_retries + 1
        else:
            pause = pauses.pop(0)
        if fault.wait is not None:
            pause = max(pause, fault.wait) if fault.wait <= LONGEST_WAIT else pause
            pace.slow_down(pause)
        await _count_down(engine, call.error, pause, max(1, len(PAUSES) - len(pauses)) + 1)


def _not_sent(engine: Engine, blank: Call, ending: Ending, cause: str) -> Call:
    engine.cut_short = engine.cut_short or cause
    return replace(blank, ending=ending, error=cause)


async def _count_down(engine: Engine, cause: str, seconds: float, attempt: int) -> None:
    cause = cause.rpartition(": ")[0] or cause
    try:
        for left in range(math.ceil(seconds), 0, -1):
            engine.emit(Status(f"Attempt {attempt} of {len(PAUSES) + 1} in {left} s. {cause}."))
            await asyncio.sleep(min(1, seconds - left + 1))
    finally:
        engine.emit(Status(""))


async def _attempt(
    engine: Engine, blank: Call, request: Request, capped: bool, on_reply: OnReply | None
) -> tuple[Call, ModelError | None]:
    try:
        model = await engine.pool.get(blank.model)
    except ModelError as fault:
        return replace(blank, ending="error", error=str(fault)), fault
    reply = _Reply()

    def record(ending: Ending, error: str) -> Call:
        call = engine.add(_finished(engine, blank, request, reply, ending, error))
        if engine.budget:
            engine.budget.spend(call)
        return call

    try:
        async with contextlib.aclosing(model.stream(request)) as pieces:
            async for piece in pieces:
                reply.take(piece)
                if on_reply and isinstance(piece, Text | Thought):
                    text = without_thinking(reply.text)
                    on_reply(text, not text.strip())
        if reply.end is None:
            raise Server(blank.model, "", "").garbled()
    except ModelError as fault:
        return record("error", str(fault)), fault
    except asyncio.CancelledError:
        record("cancelled", "Stopped.")
        raise
    ending, who = reply.end.ending, f"The {blank.role}"
    # A question that wants the odds asks for one token, so its reply always ends at the limit.
    if ending == "complete" or (ending == "cut off" and request.odds):
        return record("complete", ""), None
    if ending == "cut off" and capped and engine.budget:
        return record("budget", f"{who} ran out of the budget of ${engine.budget.dollars:g}."), None
    how = {"cut off": "'s reply was cut off", "refused": " refused"}.get(ending, " gave up")
    return record(ending, f"{who}{how} ({reply.end.detail})."), None


def _finished(
    engine: Engine, call: Call, request: Request, reply: _Reply, ending: Ending, error: str
) -> Call:
    secrets = engine.pool.secrets()

    def clean(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[key]")
        return encodable(text)

    usage = reply.usage
    estimated = usage is None or usage.output is None
    if usage is None and reply.first_token is None and ending == "error":
        usage, estimated = Usage(0, 0, cost=0), False  # refused before it began
    elif estimated:
        written = estimate_tokens(reply.text + reply.thinking)
        usage = replace(usage or Usage(request.estimated_tokens, None), output=written)
    assert usage
    return replace(
        call,
        ending=ending,
        error=clean(error),
        reply=clean(reply.text),
        thinking=clean(reply.thinking),
        odds={encodable(token): odds for token, odds in list(reply.odds.items())[:20]},
        input_tokens=usage.input,
        cached_tokens=usage.cache_read,
        output_tokens=usage.output or 0,
        estimated=estimated,
        cost=engine.model(call.model).cost(usage),
        first_token=reply.first_token,
        seconds=round(time.monotonic() - reply.started, 3),
    )
