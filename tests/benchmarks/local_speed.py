"""Times the default task on the local model, beside its runtime called directly.

    python -m tests.benchmarks.local_speed

Each turn runs the loop from a cold start, then gives the very same prompts to a new runtime in a
process of its own, with no server, SDK or session between. Loading is left out of both.
"""

import asyncio
import contextlib
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from playground import load_rubric
from playground.cases.case import Case
from playground.engine.opening import open_session
from playground.loop.from_user import set_case
from playground.loop.rounds import run_loop
from playground.models.local.child import serve
from playground.session.records import Call, Critique


async def ours():
    rubric = load_rubric("support-reply")
    engine = open_session(None, rubric, save=False, author="local", critic="local")
    try:
        await (await engine.pool.get("local"))._start()
        started = time.monotonic()
        stop = await run_loop(
            engine, set_case(engine, Case(task=rubric.task, context=rubric.context))
        )
        assert not stop.error, stop.error
        return time.monotonic() - started, engine.session
    finally:
        await engine.close()


def direct(calls):
    with contextlib.redirect_stdout(None):
        runtime = serve("local", "unused")
    started, timings = time.monotonic(), []
    for call in calls:
        messages = [{"role": "system", "content": call.system}]
        messages += [{"role": turn.role, "content": turn.text} for turn in call.messages]
        request = {"messages": messages, "max_tokens": call.output_tokens, "ignore_eos": True}
        timings.append(runtime.handle_chat_completions(request | {"temperature": 0})["timings"])
    drafts = [t for t, call in zip(timings, calls, strict=True) if call.role == "author"]
    return time.monotonic() - started, median(t["predicted_per_second"] for t in drafts)


def turn():
    seconds, session = asyncio.run(ours())
    calls, rounds = session.all(Call), len(session.all(Critique))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        bare_seconds, bare_speed = elsewhere.submit(direct, calls).result()
    drafts = [call for call in calls if call.role == "author"]
    return {
        "seconds a round": seconds / rounds,
        "  directly": bare_seconds / rounds,
        "  ratio": seconds / bare_seconds,
        "tokens written a second": median(
            (call.output_tokens - 1) / (call.seconds - call.first_token) for call in drafts
        ),
        "   directly": bare_speed,
        "prompt tokens from the cache": sum(call.cached_tokens for call in calls)
        / sum(call.input_tokens for call in calls),
    }


if __name__ == "__main__":
    turns = [turn() for _ in range(3)]
    for name in turns[0]:
        print(f"{name:<30}{median(each[name] for each in turns):.2f}")
