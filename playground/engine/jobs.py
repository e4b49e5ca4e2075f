"""A job says what it would cost, and then runs: for the app, a command or the API alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from playground.engine.engine import Engine
from playground.engine.opening import prepare_calls, require_able
from playground.models.model import Model
from playground.models.protocol import Usage
from playground.session.spending import dollars
from playground.text import count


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


def approve(
    job: Job, budget: float | None = None, batch: bool = False, **named: str | None
) -> None:
    """For a job that runs with nobody to ask. `named` are the models that the user named."""
    models = [name for names in job.models.values() for name in names]
    prepare_calls(job.engine, None, **{role: named.get(role) for role in job.models})
    for role, names in job.models.items():
        for name in names:
            require_able(job.engine, role, name)
    job.engine.set_budget(budget, *models)
    if batch and models:
        job.engine.use_batches(*models)
