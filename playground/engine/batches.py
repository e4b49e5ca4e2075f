"""Works through many items, several at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from playground.engine.engine import Engine
from playground.engine.events import Progress
from playground.errors import BadInput

T = TypeVar("T")


async def run_batch(
    engine: Engine, items: Iterable[T], work: Callable[[T], Awaitable[object]], *models: str
) -> None:
    """`models` are those that the work calls. Without any, it calls the current critic."""
    listed, done = list(items), 0
    queue = iter(listed)
    used = [engine.model(name) for name in models or [engine.session.setup.critic]]
    # A local model that writes takes every core, so items begun together would all finish late.
    serial = all(m.on_this_machine for m in used) and any(m.writes for m in used)

    async def worker() -> None:
        nonlocal done
        for item in queue:
            await work(item)
            if engine.cut_short and engine.file and engine.file.trouble:
                return  # to note the failure of each other item would only fill the file
            engine.emit(Progress(done := done + 1, len(listed)))
            await asyncio.sleep(0)  # reused answers never wait, and the screen must not starve

    engine.paces, engine.halt, engine.seats = {}, None, asyncio.Semaphore(engine.jobs)
    engine.emit(Progress(0, len(listed)))
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(len(listed) if engine.batches.wanted else 1 if serial else engine.jobs):
                group.create_task(worker())
    except* BadInput as errors:
        raise errors.exceptions[0] from None
    finally:
        engine.paces = None
