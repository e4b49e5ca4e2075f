"""Makes a plain function of an async one."""

import asyncio
import contextlib
import contextvars
import functools
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def blocking(function: Callable[P, Awaitable[T]]) -> Callable[P, T]:
    """The work has its own thread and loop, since a notebook or a test may be inside a loop."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        started: Future[asyncio.Task[Any] | None] = Future()

        async def work() -> T:
            started.set_result(asyncio.current_task())
            return await function(*args, **kwargs)

        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(contextvars.copy_context().run, lambda: asyncio.run(work()))
            try:
                while not result.done():
                    wait([result], 0.2)  # on Windows, ctrl+c does not end a wait with no limit
            finally:  # after ctrl+c, make no more calls, and wait for the session to be saved
                if not result.done() and (task := started.result()):
                    with contextlib.suppress(RuntimeError):  # its loop has just closed
                        task.get_loop().call_soon_threadsafe(task.cancel)
            return result.result()

    call.__name__ = call.__qualname__ = f"{function.__name__}_sync"
    return call
