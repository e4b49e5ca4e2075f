"""Anthropic's batch service."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from playground.models.batch_results import CANCELLED, results_in
from playground.models.faults import Server
from playground.models.protocol import ModelError, Piece, Request, Result

LATEST = 100  # so many batches are looked at whatever their time, since clocks differ


@dataclass
class ClaudeBatches:
    client: Any
    server: Server
    parameters: Callable[[Request], dict[str, Any]]
    pieces: Callable[[Any], Iterable[Piece]]
    MOST_REQUESTS: int = 100_000
    MOST_BYTES: int = 240_000_000

    def line(self, id: str, request: Request) -> dict[str, Any]:
        return {"custom_id": id, "params": self.parameters(request)}

    async def submit(self, nonce: str, lines: list[dict[str, Any]]) -> str:
        with self.server.explaining():
            return str((await self.client.messages.batches.create(requests=lines)).id)

    async def find(self, nonce: str, size: int, since: datetime) -> list[str]:
        """A batch has no field of ours, so only its results tell for sure."""
        found, seen = [], 0
        with self.server.explaining():
            async for batch in self.client.messages.batches.list(limit=LATEST):
                if (seen := seen + 1) > LATEST and batch.created_at < since:
                    break
                expired = batch.processing_status == "ended" and not batch.results_url
                if sum(batch.request_counts.to_dict().values()) in (size, 0) and not (
                    expired or batch.archived_at
                ):
                    found.append(batch.id)
        return found

    async def progress(self, id: str) -> int | None:
        with self.server.explaining():
            batch = await self.client.messages.batches.retrieve(id)
        return None if batch.processing_status == "ended" else 0  # it counts only at the end

    async def results(self, id: str) -> dict[str, Result]:
        with self.server.explaining():
            items = await self.client.messages.batches.results(id)
            return results_in(await items.http_response.aread(), self._result)

    def _result(self, item: dict[str, Any]) -> Result:
        result = item["result"]
        if result["type"] == "canceled":
            return ModelError(CANCELLED)
        if result["type"] == "succeeded":
            return list(self.pieces(result["message"]))
        if result["type"] == "errored":
            return self.server.refusal(200, result["error"])
        return ModelError(f"The batch's request was {result['type']}: try again.", retry=True)
