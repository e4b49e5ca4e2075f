"""The local provider: starts the child process that serves a model, and talks to it."""

import asyncio
import contextlib
import json
import secrets
import subprocess
import sys
from collections.abc import AsyncGenerator, Callable
from dataclasses import replace

from playground.models.faults import Server
from playground.models.local.weights import DEFAULT_REPO, SMOLLM2, Weights
from playground.models.model import Model, OnStatus
from playground.models.protocol import Client, ModelError, Piece, Request, Usage

MAX_TOKENS = 700  # a small model that has not stopped by then is repeating itself
PATIENCE = 900  # seconds: a slow CPU is silent for minutes while it reads a long prompt


class Local(Model):
    SUGGESTED = tuple("local" if repo == DEFAULT_REPO else f"local:{repo}" for repo in SMOLLM2)
    gives_odds = bounds_lists = one_at_a_time = True
    caveat = (
        "The local critic is a small model and a weak judge. For a better one, set "
        "ANTHROPIC_API_KEY or start Ollama, then choose it with ctrl+t."
    )

    @property
    def weights(self) -> Weights:
        return Weights.named(f"local:{self.id}")

    @property
    def name(self) -> str:
        return "local" if self.weights == Weights(DEFAULT_REPO, "") else super().name

    @property
    def takes_prefill(self) -> bool:
        return True

    @property
    def download(self) -> str:
        return self.weights.terms if self.weights.needs_download else ""

    @property
    def needs_consent(self) -> bool:
        return self.name != "local" and (self.weights.needs_download or not self.weights.repo)

    @property
    def note(self) -> str:
        return "small, free, to download" if self.download else "small, free"

    def list_price(self, usage: Usage) -> float | None:
        return 0

    def connect(self, status: OnStatus) -> Client:
        return _Client(self.name, status)


class _Client:
    def __init__(self, name: str, status: Callable[[str], None]) -> None:
        self._name, self._status = name, status
        self._child: asyncio.subprocess.Process | None = None
        self._client: Client | None = None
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

    async def _start(self) -> Client:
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
            self._client = await asyncio.to_thread(_connect_to, server)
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


def _connect_to(server: Server) -> Client:
    from playground.models.compatible import Compatible

    return Compatible("local", server, PATIENCE, "local")
