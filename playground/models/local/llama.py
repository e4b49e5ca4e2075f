"""Talks to a GGUF model, which llama.cpp serves from a child process."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncGenerator
from dataclasses import replace

from playground.models.faults import Server
from playground.models.local import process
from playground.models.model import OnStatus
from playground.models.protocol import Client, ModelError, Piece, Request

MAX_TOKENS = 700  # a small model that has not stopped by then is repeating itself
PATIENCE = 900  # seconds: a slow CPU is silent for minutes while it reads a long prompt


class LlamaClient:
    def __init__(self, name: str, status: OnStatus, small: bool) -> None:
        self._name, self._status, self._small = name, status, small
        self._child: asyncio.subprocess.Process | None = None
        self._client: Client | None = None
        self._turn = asyncio.Lock()  # one call at a time keeps the prefix cache warm

    async def ready(self) -> Client:
        if not self._client:
            await self.close()
            key = secrets.token_urlsafe(24)
            self._child, address = await process.start(self._name, key, self._status)
            self._client = await asyncio.to_thread(
                _connect_to, Server(self._name, f"{address}/v1", "", key)
            )
        return self._client

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        most = MAX_TOKENS if self._small else 4 * MAX_TOKENS
        request = replace(request, max_tokens=min(request.max_tokens or most, most))
        async with self._turn:
            client = await self.ready()
            try:
                async with contextlib.aclosing(client.stream(request)) as pieces:
                    async for piece in pieces:
                        yield piece
            except ModelError as error:
                if not error.retry or await self._lives():
                    raise
                await self.close()
                raise ModelError(
                    "The local model's process died, perhaps for lack of memory: the next call "
                    "restarts it.",
                    retry=True,
                ) from None

    async def _lives(self) -> bool:
        assert self._child
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._child.wait(), 0.5)
        return self._child.returncode is None

    async def names(self) -> list[str]:
        return []

    async def close(self) -> None:
        child, client, self._child, self._client = self._child, self._client, None, None
        if child:
            await process.end(child)
        if client:
            await client.close()


def _connect_to(server: Server) -> Client:
    from playground.models.compatible import Compatible

    return Compatible("local", server, PATIENCE, "local")
