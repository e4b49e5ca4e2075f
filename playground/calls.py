"""The one road to a model: budget, pacing, retries, and a record of every attempt."""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from playground import limits
from playground.bench import Bench, Pace
from playground.budget import OverBudget
from playground.events import Status
from playground.models import names
from playground.models.faults import Server
from playground.models.prices import cost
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
from playground.records import Call, Ending
from playground.text import encodable

PAUSES = (1.0, 3.0)  # seconds before the second and the third attempt
LONGEST_WAIT = 30  # a longer retry-after is not obeyed
CROWDINGS = 5  # so many refusals for rate use up no attempt, if our other calls were in the way
SHUT_OUT = 3  # a batch gives up after so many calls in a row were refused for rate to the end
OLLAMA_CONTEXT = 4096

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
    bench: Bench,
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
    if bench.file and bench.file.full:
        full = "The session is nearly at its limit of 200 MB: start a new one."
        return replace(blank, ending="error", error=full)
    if names.split(model)[0] == "ollama" and request.estimated_tokens > OLLAMA_CONTEXT:
        bench.notice(
            f"A prompt for {model} may exceed Ollama's default context of {OLLAMA_CONTEXT:,} "
            "tokens, and Ollama cuts in silence: raise OLLAMA_CONTEXT_LENGTH on its server."
        )
    pace = bench.paces.setdefault(model, Pace()) if bench.batches else Pace()
    pauses, crowdings = list(PAUSES), 0
    while True:
        await _wait_for_turn(pace)
        if pace.given_up:
            return replace(blank, ending="error", error=pace.given_up)
        pace.running += 1
        crowded = pace.running > 1
        try:
            budget = bench.budget
            hold = budget.hold(role, model, request) if budget else contextlib.nullcontext(request)
            async with hold as sent:
                call, fault = await _attempt(bench, blank, sent, sent is not request, on_reply)
        except OverBudget:
            assert bench.budget
            return replace(blank, ending="budget", error=bench.budget.refusal)
        finally:
            pace.running -= 1
        if fault is None:
            pace.allowed, pace.shut_out = pace.allowed + 1 / pace.allowed, 0
            return call
        if not (fault.retry and pauses):
            pace.shut_out += fault.wait is not None
            if fault.fatal or pace.shut_out >= SHUT_OUT:
                pace.given_up = call.error
            return call
        if fault.wait is not None and crowded and crowdings < CROWDINGS:
            pause, crowdings = pauses[0], crowdings + 1
        else:
            pause = pauses.pop(0)
        if fault.wait is not None:
            pause = max(pause, fault.wait) if fault.wait <= LONGEST_WAIT else pause
            if time.monotonic() >= pace.not_before:  # refusals of the same moment count once
                pace.allowed = max(1, min(pace.allowed, pace.running + 1) / 2)
            pace.not_before = time.monotonic() + pause
        await _count_down(bench, call.error, pause, max(1, len(PAUSES) - len(pauses)) + 1)


async def _wait_for_turn(pace: Pace) -> None:
    while pace.running + 1 > pace.allowed or time.monotonic() < pace.not_before:
        await asyncio.sleep(0.02)


async def _count_down(bench: Bench, cause: str, seconds: float, attempt: int) -> None:
    cause = cause.rpartition(": ")[0] or cause
    try:
        for left in range(math.ceil(seconds), 0, -1):
            bench.emit(Status(f"Attempt {attempt} of {len(PAUSES) + 1} in {left} s. {cause}."))
            await asyncio.sleep(min(1, seconds - left + 1))
    finally:
        bench.emit(Status(""))


async def _attempt(
    bench: Bench, blank: Call, request: Request, capped: bool, on_reply: OnReply | None
) -> tuple[Call, ModelError | None]:
    try:
        model = await bench.pool.get(blank.model)
    except ModelError as fault:
        return replace(blank, ending="error", error=str(fault)), fault
    reply = _Reply()

    def record(ending: Ending, error: str) -> Call:
        call = bench.add(
            _finished(bench, replace(blank, ending=ending, error=error), request, reply)
        )
        if bench.budget:
            bench.budget.spend(call)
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
    if ending == "cut off" and capped and bench.budget:
        return record("budget", f"{who} ran out of the budget of ${bench.budget.dollars:g}."), None
    how = {"cut off": "'s reply was cut off", "refused": " refused"}.get(ending, " gave up")
    return record(ending, f"{who}{how} ({reply.end.detail})."), None


def _finished(bench: Bench, call: Call, request: Request, reply: _Reply) -> Call:
    def clean(text: str) -> str:
        for secret in bench.pool.secrets():
            text = text.replace(secret, "[key]")
        return encodable(text)

    usage = reply.usage
    estimated = usage is None or usage.output is None
    if usage is None and reply.first_token is None and call.ending == "error":
        usage, estimated = Usage(0, 0, cost=0), False  # refused at the door
    elif estimated:
        written = estimate_tokens(reply.text + reply.thinking)
        usage = replace(usage or Usage(request.estimated_tokens, None), output=written)
    assert usage
    return replace(
        call,
        error=clean(call.error),
        reply=clean(reply.text),
        thinking=clean(reply.thinking),
        odds={encodable(token): odds for token, odds in list(reply.odds.items())[:20]},
        input_tokens=usage.input,
        cached_tokens=usage.cache_read,
        output_tokens=usage.output or 0,
        estimated=estimated,
        cost=cost(call.model, usage, bench.config),
        first_token=reply.first_token,
        seconds=round(time.monotonic() - reply.started, 3),
    )
