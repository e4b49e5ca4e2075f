"""Stops before a call that could take the spending past a limit."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator
from dataclasses import replace

from playground.engine.provider_batches import PRICE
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


def most_of(model: Model, request: Request, reply: int | None = None) -> float:
    """What a call can cost, with a reply of so many tokens or else the longest allowed."""
    tokens = request.estimated_tokens
    written = request.max_tokens or LONGEST_REPLY if reply is None else reply
    return model.cost(Usage(tokens, written, cache_write=tokens)) or 0


class Budget:
    """A reply's length is unknown beforehand, so it is capped at what the money left can buy."""

    def __init__(self, dollars: float) -> None:
        self.dollars = dollars
        self.spent = 0.0
        self.reserved = 0.0  # kept back for later work
        self._held: list[float] = []
        self._last: dict[tuple[str, str], float] = {}
        self._dearest: dict[tuple[str, str], float] = {}
        self._freed = asyncio.Condition()

    @property
    def refusal(self) -> str:
        return f"The next call could pass the budget of ${self.dollars:g}."

    @contextlib.asynccontextmanager
    async def hold(
        self, role: str, model: Model, request: Request, batched: bool = False
    ) -> AsyncIterator[Request]:
        """Sets aside the most that the call can cost, and gives the request as it may be sent."""
        require_price(model)

        def cost(reply: int) -> float:
            return most_of(model, request, reply) * (PRICE if batched else 1)

        longest, kind = request.max_tokens or LONGEST_REPLY, (role, model.name)
        prompt, most = cost(0), cost(longest)
        # A server may bill past the cap. Such a call goes alone, so only one can pass the budget.
        feared = most if model.keeps_cap or batched or not most else math.inf

        async with self._freed:
            await self._freed.wait_for(lambda: not self._held or feared <= self._left)
            # A call is also expected to cost as much as the last one like it.
            expected = (self._last if model.keeps_cap else self._dearest).get(kind, 0)
            if most and max(cost(min(SHORTEST_REPLY, longest)), expected) > self._left:
                raise OverBudget
            if most > max(self._left, prompt):
                longest = int(longest * (self._left - prompt) / (most - prompt))
            if most > prompt:
                request = replace(request, max_tokens=longest)
        async with self.set_aside(feared):
            yield request

    @contextlib.asynccontextmanager
    async def set_aside(self, dollars: float) -> AsyncIterator[None]:
        self._held.append(held := max(0, min(self._left, dollars)))
        try:
            yield
        finally:
            self._held.remove(held)
            async with self._freed:
                self._freed.notify_all()

    @property
    def _left(self) -> float:
        return self.dollars - self.spent - self.reserved - sum(self._held)

    def spend(self, call: Call, unseen: float = 0) -> None:
        """Counts a call's cost.

        For a lost reply, `unseen` is the most that it can have cost. That is counted only when
        there is no earlier call of its kind to go by.
        """
        kind, cost = (call.role, call.model), call.cost or 0
        if call.estimated and call.ending != "complete":  # it may have thought in hiding
            cost = max(cost, self._last.get(kind, 0))
        self.spent += cost if kind in self._last else max(cost, unseen)
        if cost and not unseen:
            self._last[kind], self._dearest[kind] = cost, max(cost, self._dearest.get(kind, 0))
