"""Makes every call to a model: with the budget, pacing, retries, and a record of each attempt."""

import asyncio
import contextlib
import json
import math
from dataclasses import replace
from typing import Literal

from playground.engine.attempt import OnReply, attempt, attempt_in_batch
from playground.engine.budget import OverBudget, most_of
from playground.engine.engine import Engine
from playground.engine.events import Status
from playground.engine.pacing import Pace
from playground.engine.provider_batches import PRICE
from playground.models.protocol import (
    LONGEST_REPLY,
    ModelError,
    Request,
)
from playground.session.records import Call, Ending, Settings

PAUSES = (1.0, 3.0)  # seconds before the second and the third attempt
LONGEST_WAIT = 120  # a longer retry-after is not obeyed
FREE_RETRIES = 5  # after a refusal for rate, while our other calls were running too

NO_CALLS_LEFT = "The limit on calls is reached."
Role = Literal["author", "critic"]


async def call_model(
    engine: Engine,
    role: Role,
    model: str,
    purpose: str,
    request: Request,
    on_reply: OnReply | None = None,
) -> Call:
    """The last attempt, whose `ending` says how it went. One that was never sent has id 0."""
    await engine.pool.look_up(model)
    target, chosen = engine.model(model), engine.settings(role, model, request.settings)
    exact = role == "critic" and chosen.temperature is None and "temperature" in target.takes
    exact = exact and not target.thinks_with(chosen)  # at 0, thinking can repeat without end
    request = replace(
        request,
        settings=replace(chosen, temperature=0) if exact else chosen,
        max_tokens=request.max_tokens or chosen.max_tokens,
    )
    blank = Call(
        role=role,
        purpose=purpose,
        model=model,
        system=request.system,
        messages=request.messages,
        schema=json.dumps(request.schema, ensure_ascii=False) if request.schema else "",
        prefill=request.prefill,
        stop_at=request.stop_at,
        settings=None if chosen == Settings() else chosen,
        job=engine.job,
    )
    if role == "author" and target.decides:
        return replace(blank, ending="error", error=f"{model} only judges: choose another author.")
    if reason := target.cannot_see(request.images):
        return replace(blank, ending="error", error=reason)
    if warning := target.warning(request):
        engine.notice(warning)
    if engine.batches.wanted and not target.takes_batches:
        async with engine.seats:
            return await _with_retries(engine, blank, request, on_reply)
    return engine.batches.collected(blank) or await _with_retries(engine, blank, request, on_reply)


async def _try_once(
    engine: Engine, blank: Call, request: Request, on_reply: OnReply | None
) -> tuple[Call, ModelError | None]:
    model = engine.model(blank.model)
    batched, budget = engine.batches.wanted and model.takes_batches, engine.budget
    if place := engine.batches.submitted(blank):  # it is paid for, whatever is wanted now
        owed = most_of(model, request) * PRICE
        async with budget.set_aside(owed) if budget else contextlib.nullcontext():
            return await attempt_in_batch(engine, blank, request, False, place)
    hold = (
        budget.hold(blank.role, model, request, batched)
        if budget
        else contextlib.nullcontext(request)
    )
    async with hold as sent:
        capped = (sent.max_tokens or LONGEST_REPLY) < (request.max_tokens or LONGEST_REPLY)
        if batched:
            return await attempt_in_batch(engine, blank, sent, capped, None)
        return await attempt(engine, blank, sent, capped, on_reply)


async def _with_retries(
    engine: Engine, blank: Call, request: Request, on_reply: OnReply | None
) -> Call:
    model, role = blank.model, blank.role
    pace = Pace() if engine.paces is None else engine.paces.setdefault(model, Pace())
    pauses, free_retries, failure = list(PAUSES), 0, ""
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
            request = replace(request, streamed=pace.slow or not unwatched)
            call, fault = await _try_once(engine, blank, request, on_reply)
        except OverBudget:
            assert engine.budget
            return _not_sent(engine, blank, "budget", f"{failure} {engine.budget.refusal}".strip())
        finally:
            pace.running -= 1
        if fault is None:
            pace.succeeded()
            return call
        pace.slow, failure = pace.slow or fault.stalled, call.error
        if not (fault.retry and pauses):
            pace.failed(fault, call.error)
            engine.halt = engine.halt or (call if pace.given_up else None)
            return call
        if call.batch_item:  # the next batch takes it
            pauses.pop(0)
            continue
        if fault.wait is not None and crowded and free_retries < FREE_RETRIES:
            pause, free_retries = pauses[0], free_retries + 1
        else:
            pause = pauses.pop(0)
        if fault.wait is not None:
            pause = max(pause, fault.wait) if fault.wait <= LONGEST_WAIT else pause
            pace.slow_down(pause)
        await _count_down(engine, call.error, pause, max(1, len(PAUSES) - len(pauses)) + 1)


def _not_sent(engine: Engine, blank: Call, ending: Ending, cause: str) -> Call:
    call = replace(blank, ending=ending, error=cause)
    engine.halt = engine.halt or call
    return call


async def _count_down(engine: Engine, cause: str, seconds: float, attempt: int) -> None:
    cause = cause.rpartition(": ")[0] or cause
    try:
        for left in range(math.ceil(seconds), 0, -1):
            engine.emit(Status(f"Attempt {attempt} of {len(PAUSES) + 1} in {left} s. {cause}."))
            await asyncio.sleep(min(1, seconds - left + 1))
    finally:
        engine.emit(Status(""))
