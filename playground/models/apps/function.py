"""Calls a function that was given to the API, in the caller's own process."""

import asyncio
import contextvars
import inspect
import json
import threading
from concurrent.futures import Future
from dataclasses import dataclass

from playground.models.apps.caller import as_json, in_words
from playground.models.apps.model import AppFunction
from playground.models.apps.replies import AppClient, too_slow
from playground.models.protocol import ModelError


@dataclass
class InThisProcess(AppClient):
    function: AppFunction
    timeout: float

    async def answer(self, case: str) -> object:
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                value = await asyncio.wrap_future(self._start(case))
                return json.loads(as_json(await value if inspect.isawaitable(value) else value))
        except ModelError:
            raise
        except (Exception, SystemExit) as error:
            if limit.expired():
                raise ModelError(too_slow(self.timeout)) from None
            raise _failure(error) from None

    def _start(self, case: str) -> Future[object]:
        """In a thread that nothing waits for, since one that hangs cannot be ended."""
        result: Future[object] = Future()
        result.set_running_or_notify_cancel()

        def work() -> None:
            try:
                result.set_result(self.function(json.loads(case)))
            except BaseException as error:
                result.set_exception(_failure(error))

        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        return result


def _failure(error: BaseException) -> ModelError:
    return ModelError(f"Your app failed: {in_words(error)}")
