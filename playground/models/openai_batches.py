"""OpenAI's batch service."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from openai.types.chat import ChatCompletion

from playground.models.batch_results import CANCELLED, results_in
from playground.models.faults import Server
from playground.models.protocol import ModelError, Piece, Request, Result

ENDPOINT = "/v1/chat/completions"
LATEST = 100  # so many batches are looked at whatever their time, since clocks differ


@dataclass
class OpenAIBatches:
    client: Any
    server: Server
    parameters: Callable[[Request], dict[str, Any]]
    pieces: Callable[[Any], Iterable[Piece]]
    MOST_REQUESTS: int = 50_000
    MOST_BYTES: int = 190_000_000

    def line(self, id: str, request: Request) -> dict[str, Any]:
        return {
            "custom_id": id,
            "method": "POST",
            "url": ENDPOINT,
            "body": self.parameters(request),
        }

    async def submit(self, nonce: str, lines: list[dict[str, Any]]) -> str:
        data = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        try:
            with self.server.explaining():
                upload = f"{nonce}.jsonl", data
                file = await self.client.files.create(file=upload, purpose="batch")
        except ModelError as fault:
            fault.unsent = True
            raise
        with self.server.explaining():
            batch = await self.client.batches.create(
                input_file_id=file.id,
                endpoint=ENDPOINT,
                completion_window="24h",
                metadata={"nonce": nonce},
            )
        return str(batch.id)

    async def find(self, nonce: str, size: int, since: datetime) -> list[str]:
        seen = 0
        with self.server.explaining():
            async for batch in self.client.batches.list(limit=LATEST):
                if (batch.metadata or {}).get("nonce") == nonce:
                    return [batch.id]
                if (seen := seen + 1) > LATEST and batch.created_at < since.timestamp():
                    break
        return []

    async def progress(self, id: str) -> int | None:
        with self.server.explaining():
            batch = await self.client.batches.retrieve(id)
        if batch.status in ("completed", "failed", "expired", "cancelled"):
            return None
        counts = batch.request_counts
        return int(counts.completed + counts.failed) if counts else 0

    async def results(self, id: str) -> dict[str, Result]:
        """A batch that failed as a whole has its error under the empty id."""
        found: dict[str, Result] = {}
        with self.server.explaining():
            batch = await self.client.batches.retrieve(id)
            if batch.status == "failed":
                errors = [error.to_dict() for error in (batch.errors and batch.errors.data) or ()]
                found[""] = self.server.refusal(400, errors or "The batch failed")
            elif batch.status == "cancelled":
                found[""] = ModelError(CANCELLED)
            for file in filter(None, (batch.output_file_id, batch.error_file_id)):
                found |= results_in((await self.client.files.content(file)).content, self._result)
        return found

    def _result(self, item: dict[str, Any]) -> Result:
        if not (response := item.get("response")):  # it expired, or was cancelled
            cancelled = "cancel" in str(item.get("error"))
            return ModelError(CANCELLED) if cancelled else self.server.refusal(500, item["error"])
        if response["status_code"] != 200:
            return self.server.refusal(response["status_code"], response["body"])
        return list(self.pieces(ChatCompletion.construct(**response["body"])))
