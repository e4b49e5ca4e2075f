"""Stops before a call that could take the spending past a limit."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from playground.errors import BadInput
from playground.models.model import Model
from playground.models.protocol import LONGEST_REPLY, Request, Usage
from playground.session.records import Call

SHORTEST_REPLY = 300  # tokens: with less room than this, a call is not worth starting


class OverBudget(Exception):
    pass


def require_price(model: Model) -> None:
    if model.cost(Usage(1, 1)) is None:
        raise BadInput(
            f"The price of {model.name} is unknown, so a budget cannot be kept: "
            f'add [prices."{model.name}"] to the config file.'
        )


class Budget:
    """A reply's length is unknown beforehand, so it is capped at what the money left can buy."""

    def __init__(self, dollars: float) -> None:
        self.dollars = dollars
        self.spent = 0.0
        self.reserved = 0.0  # kept back for later work
        self._held: list[float] = []
        self._last: dict[tuple[str, str], float] = {}
        self._freed = asyncio.Condition()

    @property
    def refusal(self) -> str:
        return f"The next call could pass the budget of ${self.dollars:g}."

    def _cost(self, model: Model, request: Request, reply: int) -> float:
        tokens = request.estimated_tokens
        usage = Usage(tokens, reply, cache_write=tokens if request.shared else 0)
        return model.cost(usage) or 0

    @contextlib.asynccontextmanager
    async def hold(self, role: str, model: Model, request: Request) -> AsyncIterator[Request]:
        """Sets aside the most that the call can cost, and gives the request as it may be sent."""
        require_price(model)
        longest = request.max_tokens or LONGEST_REPLY
        prompt, most = self._cost(model, request, 0), self._cost(model, request, longest)
        async with self._freed:
            await self._freed.wait_for(lambda: not self._held or most <= self._left)
            least = self._cost(model, request, min(SHORTEST_REPLY, longest))
            # A call is also expected to cost as much as the last one like it.
            if most and max(least, self._last.get((role, model.name), 0)) > self._left:
                raise OverBudget
            if most > max(self._left, prompt):
                affordable = int(longest * (self._left - prompt) / (most - prompt))
                request, most = replace(request, max_tokens=affordable), self._left
            self._held.append(most)
        try:
            yield request
        finally:
            self._held.remove(most)
            async with self._freed:
                self._freed.notify_all()

    @property
    def _left(self) -> float:
        return self.dollars - self.spent - self.reserved - sum(self._held)

    def spend(self, call: Call) -> None:
        self.spent += call.cost or 0
        self._last[call.role, call.model] = call.cost or 0
