"""Gathers calls into a provider's batches. After a stop at any moment, none is paid for twice.

A batch is saved, with a digest of each request, before it is submitted. A call whose digest is in a
saved batch waits for that batch, and the call's record then names the item that it used.
"""

import asyncio
import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, TypeVar

from playground.engine.events import Status
from playground.engine.open_session import OpenSession
from playground.models.pool import Pool
from playground.models.protocol import BatchService, ModelError, Request, Result
from playground.session.batches import batches_of, has_expired, uncollected
from playground.session.records import Answer, Call, Critique, PointCritique, ProviderBatch
from playground.text import one_line

PRICE = 0.5
GATHER = 1.0  # seconds without a new request, after which those waiting are submitted
FIRST_POLL, LAST_POLL = 1.0, 60.0  # seconds
MOST_FAILURES = 5  # in a row, of a step that costs nothing to repeat
RESULT_SIZE = 2000  # bytes that one usually adds to the session

T = TypeVar("T")


def digest_of(call: Call) -> str:
    sent = call.model, call.system, call.messages, call.schema, call.prefill, call.settings
    return hashlib.sha256(repr(sent).encode(errors="replace")).hexdigest()[:20]


class _Lost(Exception):
    """The batch may be paid for, and its results cannot be had."""


@dataclass
class _Waiting:
    digest: str
    request: Request
    place: asyncio.Future[tuple[str, int]]  # its batch's nonce, and its position there


class ProviderBatches:
    def __init__(self, opened: OpenSession, pool: Pool) -> None:
        self._opened, self._pool = opened, pool
        self.wanted = False  # new calls go into batches
        self._waiting: dict[str, list[_Waiting]] = {}  # by model
        self._results: dict[str, asyncio.Task[dict[str, Result]]] = {}  # by nonce
        self._tasks: list[asyncio.Task[Any]] = []
        self.resend = False  # the user lets what an earlier run's lost batch held be asked again
        self._states = batches_of(opened.session)
        self._earlier = set(self._states)
        # By digest: places whose results are not collected, and replies that nothing has used.
        self._places: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._unused: dict[str, list[Call]] = defaultdict(list)
        if self._states:
            self._take_stock()

    def _take_stock(self) -> None:
        session = self._opened.session
        for batch, n in uncollected(session):
            self._places[batch.requests[n]].append((batch.nonce, n))
        used = {draft.call for draft in session.all(Answer)}
        for critique in (*session.all(Critique), *session.all(PointCritique)):
            if critique.ending not in ("cancelled", "out of reach"):
                used.update(critique.calls, (opinion.call for opinion in critique.opinions))
        for call in session.all(Call):
            if call.batch_item and call.ending == "complete" and call.id not in used:
                self._unused[digest_of(call)].append(call)

    def collected(self, blank: Call) -> Call | None:
        """A reply that was saved just before a stop, and that nothing has used."""
        unused = self._unused.get(digest_of(blank)) if self._unused else None
        return unused.pop(0) if unused else None

    def submitted(self, blank: Call) -> tuple[str, int] | None:
        """The call's place in an earlier batch."""
        places = self._places.get(digest_of(blank)) if self._places else None
        return places.pop(0) if places else None

    async def ask(
        self, blank: Call, request: Request, place: tuple[str, int] | None
    ) -> tuple[str, Result]:
        """The item's id and its result. Raises ModelError where the batch is out of reach."""
        service = await self._service(blank.model)
        if not place:
            waiting = _Waiting(
                digest_of(blank), request, asyncio.get_running_loop().create_future()
            )
            if blank.model not in self._waiting:
                self._waiting[blank.model] = []
                self._tasks.append(asyncio.create_task(self._gather(blank.model, service)))
            self._waiting[blank.model].append(waiting)
            place = await waiting.place
        nonce, item = place[0], f"{place[0]}-{place[1]}"
        if nonce not in self._results:
            self._results[nonce] = asyncio.create_task(self._collect(nonce, service))
        results = await asyncio.shield(self._results[nonce])
        missing = ModelError("The batch has no result for this request: try again.", retry=True)
        return item, results.get(item) or results.get("") or missing

    async def _service(self, model: str) -> BatchService:
        client: Any = await self._pool.get(model)
        service: BatchService = client.batch_service()
        return service

    async def _gather(self, model: str, service: BatchService) -> None:
        seen = -1
        while len(self._waiting[model]) != seen:
            seen = len(self._waiting[model])
            await asyncio.sleep(GATHER)
        parts: list[list[_Waiting]] = [[]]
        size = 0
        for waiting in (each for each in self._waiting.pop(model) if not each.place.done()):
            length = len(json.dumps(service.line(" " * 64, waiting.request))) + 2
            if parts[-1] and (
                len(parts[-1]) == service.MOST_REQUESTS or size + length > service.MOST_BYTES
            ):
                parts.append([])
                size = 0
            parts[-1].append(waiting)
            size += length
        for part in filter(None, parts):
            nonce = secrets.token_hex(8)
            digests = tuple(waiting.digest for waiting in part)
            batch = ProviderBatch(model=model, nonce=nonce, state="submitting", requests=digests)
            self._states[nonce] = self._opened.add(batch)
            lines = [service.line(f"{nonce}-{n}", w.request) for n, w in enumerate(part)]
            self._results[nonce] = asyncio.create_task(self._submit(nonce, lines, service))
            for n, waiting in enumerate(part):
                waiting.place.set_result((nonce, n))

    def _note(self, nonce: str, state: Literal["submitted", "abandoned"], id: str = "") -> None:
        self._states[nonce] = batch = replace(self._states[nonce], state=state, batch_id=id)
        self._opened.add(replace(batch, id=0, at=None, requests=()))

    async def _submit(
        self, nonce: str, lines: list[dict[str, Any]], service: BatchService
    ) -> dict[str, Result]:
        if trouble := await self._opened.secure(more=len(lines) * RESULT_SIZE):
            self._note(nonce, "abandoned")
            raise ModelError(trouble, fatal=True)
        try:
            self._note(nonce, "submitted", await service.submit(nonce, lines))
        except ModelError as fault:
            refused = fault.wait is not None or not (fault.retry or fault.lost)
            if refused or fault.unsent:  # after any other failure, it may have been taken
                self._note(nonce, "abandoned")
                raise
        return await self._collect(nonce, service)

    async def _collect(self, nonce: str, service: BatchService) -> dict[str, Result]:
        try:
            return await self._look_for(self._states[nonce], service)
        except _Lost as lost:
            if self.resend and nonce in self._earlier:
                self._note(nonce, "abandoned")
                raise ModelError(f"{lost} Its requests are sent again.", retry=True) from None
            said = f"{lost} To ask again, and perhaps pay twice, add --resend."
            raise ModelError(said, fatal=True, ending="out of reach") from None

    async def _look_for(self, batch: ProviderBatch, service: BatchService) -> dict[str, Result]:
        nonce = batch.nonce
        if has_expired(batch):
            raise _Lost("The batch is out of reach, as the provider keeps results for 29 days.")
        if batch.batch_id:
            return await self._wait_for(batch.batch_id, batch, service)
        ours = {each.batch_id for each in self._states.values()}
        find = partial(service.find, nonce, len(batch.requests), batch.at or datetime.now(UTC))
        for pause in (1, 4, 15, 40):  # a new batch may take a while to be listed
            self._opened.emit(Status("Looking for the batch, which the provider may have taken"))
            await asyncio.sleep(pause * FIRST_POLL)
            for id in (id for id in await _patiently(find) if id not in ours):
                ours.add(id)
                results = await self._wait_for(id, batch, service)
                if any(item.startswith(nonce) or not item for item in results):
                    self._note(nonce, "submitted", id)
                    return results
        raise _Lost(
            "The provider may have taken the batch, but does not list it yet. "
            "The same command looks again."
        )

    async def _wait_for(
        self, id: str, batch: ProviderBatch, service: BatchService
    ) -> dict[str, Result]:
        pause = FIRST_POLL
        try:
            while (done := await _patiently(partial(service.progress, id))) is not None:
                said = (
                    f"{done:,} of {len(batch.requests):,} done. You may stop now, and resume later."
                )
                self._opened.emit(Status(f"Waiting for the batch {one_line(id, 60)}: {said}"))
                await asyncio.sleep(pause)
                pause = min(LAST_POLL, pause * 1.5)
            return await _patiently(partial(service.results, id))
        finally:
            self._opened.emit(Status(""))

    async def close(self) -> None:
        """The batches go on at the provider."""
        for task in (tasks := [*self._tasks, *self._results.values()]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _patiently(step: Callable[[], Awaitable[T]]) -> T:
    """Its last failure is final, so that the requests are not sent again in a new batch."""
    failures = 0
    while True:
        failures += 1
        try:
            return await step()
        except ModelError as fault:
            if fault.not_found:
                raise _Lost(
                    "The batch is out of reach, as the provider does not have it. "
                    "Use the key that sent it."
                ) from None
            if not fault.retry or failures == MOST_FAILURES:
                said = f"The batch is out of reach, and the same command looks again. {fault}"
                raise ModelError(said, fatal=True, ending="out of reach") from None
            await asyncio.sleep(FIRST_POLL * failures)
