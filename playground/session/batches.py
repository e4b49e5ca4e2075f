"""What a session says of its batches at a provider."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from playground.session.records import Call, ProviderBatch
from playground.session.session import Session

KEPT = timedelta(days=29)  # for so long the providers keep results


def batches_of(session: Session) -> dict[str, ProviderBatch]:
    """By nonce, each batch in its latest state."""
    states: dict[str, ProviderBatch] = {}
    for record in session.all(ProviderBatch):
        first = states.get(record.nonce, record)
        states[record.nonce] = replace(first, state=record.state, batch_id=record.batch_id)
    return states


def uncollected(session: Session) -> list[tuple[ProviderBatch, int]]:
    """The requests that may be paid for, and have no result yet: each one's batch and position."""
    batches = [batch for batch in batches_of(session).values() if batch.state != "abandoned"]
    collected = {call.batch_item for call in session.all(Call)} if batches else ()
    return [
        (batch, n)
        for batch in batches
        for n in range(len(batch.requests))
        if f"{batch.nonce}-{n}" not in collected
    ]


def has_expired(batch: ProviderBatch) -> bool:
    return not batch.at or datetime.now(UTC) - batch.at >= KEPT


def awaited_models(session: Session) -> set[str]:
    """The models whose batches can still be collected."""
    return {batch.model for batch, _ in uncollected(session) if not has_expired(batch)}
