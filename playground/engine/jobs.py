"""A job says what it would cost, and then runs: for the app, a command or the API alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from playground.engine.engine import Engine
from playground.engine.opening import prepare_calls, require_able
from playground.engine.provider_batches import PRICE
from playground.models.model import Model
from playground.models.protocol import Usage
from playground.session.batches import awaited_models
from playground.session.records import Call, Collection
from playground.session.session import Session
from playground.session.spending import dollars
from playground.text import count, digest

MANY_CALLS, MANY_DOLLARS = 50, 0.25  # a job that reaches either is large


@dataclass(frozen=True)
class Price:
    """An estimate."""

    calls: int = 0
    dollars: float = 0  # without the calls whose price is unknown
    unknown: bool = False

    @classmethod
    def of(cls, model: Model, calls: int, usage: Usage) -> "Price":
        """`usage` is that of all the calls together."""
        cost = model.cost(usage) if calls else 0
        return cls(calls, cost or 0, cost is None)

    def __add__(self, other: "Price") -> "Price":
        unknown = self.unknown or other.unknown
        return Price(self.calls + other.calls, self.dollars + other.dollars, unknown)

    def __str__(self) -> str:
        cost = f"about {dollars(self.dollars)}" if self.dollars else "free"
        return f"{count(self.calls, 'call')}, {'at an unknown price' if self.unknown else cost}"


class Job(Protocol):
    """Making one refuses bad input. What the session already holds is never asked for again."""

    engine: Engine

    @property
    def models(self) -> Mapping[str, list[str]]:
        """Those that it calls, by role."""

    async def plan(self) -> Price: ...

    async def run(self) -> None: ...


@dataclass(frozen=True)
class Identity:
    """A run resumes the last one with the same work, rubric and critic, unless it starts anew."""

    sets: Sequence[int]
    work: object  # all else that tells it from another job on those sets
    anew: bool = False


class Resumable(Job, Protocol):
    @property
    def identity(self) -> Identity: ...


def approve(
    job: Resumable, budget: float | None = None, batch: bool = False, **named: str | None
) -> None:
    """For a job that runs with nobody to ask. `named` are the models that the user named."""
    engine, models = job.engine, [name for names in job.models.values() for name in names]
    prepare_calls(engine, None, **{role: named.get(role) for role in job.models})
    for role, names in job.models.items():
        for name in names:
            require_able(engine, role, name)
    engine.set_budget(budget, *models)
    if batch and models:
        engine.use_batches(*models)
    engine.job = _mark_of(engine.session, job.identity)
    if engine.budget:
        for call in engine.session.all(Call):
            if call.job == engine.job:
                engine.budget.spend(call)
        if spent := engine.budget.spent:
            engine.notice(f"This job has spent {dollars(spent)} so far, which the budget counts.")
    for other in sorted(awaited_models(engine.session) - {m.name for m in _called(job)}):
        engine.notice(f"A batch of {other} is still waiting. To collect it, name that model.")


def _mark_of(session: Session, identity: Identity) -> str:
    """A digest of the job, and the place in the session at which it last started anew."""
    sets = [session.get(Collection, id).digest for id in identity.sets]
    name = digest([sets, identity.work, session.rubric.text, session.setup.critic])[:12]
    earlier = (call.job for call in reversed(session.all(Call)) if call.job.startswith(name))
    new = f"{name}-{len(session.records)}"
    return new if identity.anew else next(earlier, new)


def _called(job: Job) -> list[Model]:
    model, names = job.engine.model, (name for names in job.models.values() for name in names)
    return [model(member) for name in names for member in model(name).members or [name]]


async def estimate_if_large(job: Job) -> str:
    """What to say before the first call of a large paid job. Else nothing."""
    engine, paid = job.engine, [m for m in _called(job) if m.cost(Usage(1000, 1000)) != 0]
    if not paid:
        return ""
    price = await job.plan()
    if engine.batches.wanted and all(model.takes_batches for model in paid):
        price = replace(price, dollars=price.dollars * PRICE)
    if price.calls < MANY_CALLS and price.dollars < MANY_DOLLARS:
        return ""
    sent = ", including what was already sent in a batch" if awaited_models(engine.session) else ""
    return f"Estimate: {price}{sent}."
