"""Runs an app for one case, under a `keeper` that ends whatever it starts."""

import asyncio
import contextlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from playground import limits
from playground.models.apps.replies import AppClient, printed_value, too_slow
from playground.models.protocol import ModelError

KEEPER = str(Path(__file__).with_name("keeper.py"))
LAST_WORDS = 600  # bytes of stderr that an error shows
GRACE = 5  # seconds for the keeper to end the app


class _Output(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.out, self.err = bytearray(), b""
        self.over, self.closed = asyncio.Event(), asyncio.Event()

    @property
    def too_long(self) -> bool:
        return len(self.out) > limits.TEXT.size

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.err = (self.err + data)[-LAST_WORDS:]
        elif self.too_long:
            self.over.set()
        else:
            self.out += data

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def failure(self, lead: str) -> ModelError:
        said = " ".join((self.err or self.out[-LAST_WORDS:]).decode(errors="replace").split())
        return ModelError(f"{lead} It said: {said}" if said else lead)


@dataclass
class InChildProcess(AppClient):
    arguments: list[str]
    timeout: float
    prints_answer: bool  # a command does, and `caller` prints a report in JSON

    async def answer(self, case: str) -> object:
        try:
            status, output = await self._run(case)
        except OSError as error:
            raise ModelError(f"Your app could not be started: {error}") from None
        if output.too_long:
            raise ModelError(str(limits.TEXT.refusal("Your app's answer")))
        if status is None:
            raise output.failure(too_slow(self.timeout))
        printed = output.out.decode("utf-8-sig", errors="replace")
        if self.prints_answer and not status:
            return printed_value(printed)
        if not self.prints_answer:
            with contextlib.suppress(ValueError, KeyError, RecursionError):
                if "error" in (report := json.loads(printed)):
                    raise ModelError(f"Your app failed: {report['error']}")
                return report["value"]
        raise output.failure(f"Your app ended with status {status}, and gave no answer.")

    async def _run(self, case: str) -> tuple[int | None, _Output]:
        """The status is None if the app had to be ended."""
        keeper, output = await asyncio.get_running_loop().subprocess_exec(
            _Output,
            *(sys.executable, "-I", "-S", KEEPER, *self.arguments),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,  # it has no terminal, and ctrl+c is for us to handle
        )
        stdin: asyncio.WriteTransport = keeper.get_pipe_transport(0)  # type: ignore[assignment]
        try:
            stdin.write(case.encode() + b"\n")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(output.over.wait(), self.timeout)
            return keeper.get_returncode(), output
        finally:
            stdin.close()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(output.closed.wait(), GRACE)
            keeper.close()
