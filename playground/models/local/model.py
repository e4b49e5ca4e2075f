"""Starts the child process that serves a local model, and talks to it."""

import asyncio
import contextlib
import json
import secrets
import subprocess
import sys
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace

from playground.models.compatible import Compatible
from playground.models.faults import Server
from playground.models.protocol import ModelError, Piece, Request

MAX_TOKENS = 700  # a small model that has not stopped by then is repeating itself
PATIENCE = 900  # seconds: a slow CPU is silent for minutes while it reads a long prompt


class Local:
    def __init__(self, name: str, status: Callable[[str], None]) -> None:
        self._name, self._status = name, status
        self._child: asyncio.subprocess.Process | None = None
        self._client: Compatible | None = None
        self._turn = asyncio.Lock()  # one call at a time keeps the prefix cache warm

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        request = replace(request, max_tokens=min(request.max_tokens or MAX_TOKENS, MAX_TOKENS))
        async with self._turn:
            client = self._client or await self._start()
            try:
                async with contextlib.aclosing(client.stream(request)) as pieces:
                    async for piece in pieces:
                        yield piece
            except ModelError as error:
                if not error.retry or await self._lives():
                    raise
                await self.close()
                raise ModelError(
                    "The local model's process died, perhaps for lack of memory: "
                    "the next call restarts it.",
                    retry=True,
                ) from None

    async def _lives(self) -> bool:
        assert self._child
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._child.wait(), 0.5)
        return self._child.returncode is None

    async def _start(self) -> Compatible:
        key = secrets.token_urlsafe(24)
        try:
            self._child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "playground.models.local.child"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # ctrl+c is for the parent to handle
            )
            address = await self._address(self._child, key)
            server = Server(self._name, f"{address}/v1", "", key)
            self._client = await asyncio.to_thread(Compatible, "local", server, PATIENCE, "local")
        except BaseException:
            await self.close()
            raise
        finally:
            self._status("")
        return self._client

    async def _address(self, child: asyncio.subprocess.Process, key: str) -> str:
        assert child.stdin and child.stdout
        child.stdin.write(json.dumps({"name": self._name, "key": key}).encode() + b"\n")
        async for line in child.stdout:
            message = json.loads(line) if line.startswith(b'{"') else {}
            if "address" in message:
                return str(message["address"])
            if "error" in message:
                raise ModelError(message["error"], fatal=True)
            if "status" in message:
                self._status(message["status"])
        raise ModelError(
            "The local model's process ended while loading: free some memory, "
            "or choose a hosted model.",
            fatal=True,
        )

    async def names(self) -> list[str]:
        return []

    async def close(self) -> None:
        child, client, self._child, self._client = self._child, self._client, None, None
        if child and child.stdin:
            child.stdin.close()
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            await child.wait()
        if client:
            await client.close()
