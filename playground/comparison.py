"""Compares two results on the same cases, with one test of whether the difference is chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from playground.statistics import Figure, balanced_mean, paired_gain, sign_test

T = TypeVar("T")
CHANCE = 0.05
SHUFFLES = 20_000


@dataclass(frozen=True)
class Paired(Generic[T]):
    """One case under both, each from 0 for wrong or failed to 1."""

    item: T
    before: float
    after: float
    group: str = ""  # the cases of a group count as one piece of evidence
    side: Hashable = ""  # each side weighs the same, however many cases it has


@dataclass(frozen=True)
class Comparison(Generic[T]):
    pairs: list[Paired[T]]

    @property
    def before(self) -> float:
        return balanced_mean(Counter((each.side, each.before) for each in self.pairs)) or 0

    @property
    def after(self) -> float:
        return balanced_mean(Counter((each.side, each.after) for each in self.pairs)) or 0

    @property
    def better(self) -> list[T]:
        return [each.item for each in self.pairs if each.after > each.before]

    @property
    def worse(self) -> list[T]:
        return [each.item for each in self.pairs if each.after < each.before]

    @property
    def unchanged(self) -> list[T]:
        return [each.item for each in self.pairs if each.after == each.before]

    @cached_property
    def leads(self) -> list[float]:
        """What each group that changed adds to the gain."""
        sides = Counter(each.side for each in self.pairs)
        leads: dict[object, float] = defaultdict(float)
        for n, each in enumerate(self.pairs):
            leads[each.group or n] += (each.after - each.before) / sides[each.side] / len(sides)
        return [lead for lead in leads.values() if abs(lead) > 1e-12]

    @cached_property
    def chance(self) -> float:
        """Of a difference this large either way, if each group were as likely to move either way.

        Where all groups move by as much, that is the exact sign test.
        """
        sizes = Counter(round(abs(lead), 12) for lead in self.leads)
        if len(sizes) < 2:
            won = sum(lead > 0 for lead in self.leads)
            return sign_test(won, len(self.leads) - won)
        import numpy as np

        dice, totals = np.random.default_rng(0), np.zeros(SHUFFLES)
        for size, times in sorted(sizes.items()):
            totals += size * (2 * dice.binomial(times, 0.5, SHUFFLES) - times)
        as_large = int((abs(totals) >= abs(math.fsum(self.leads)) - 1e-9).sum())
        return (as_large + 1) / (SHUFFLES + 1)

    @cached_property
    def gain(self) -> Figure:
        """Its interval holds zero unless the test rules chance out."""
        gain = paired_gain([(p.group, p.side, p.after - p.before) for p in self.pairs])
        if gain.interval and self.chance >= CHANCE:
            return replace(gain, interval=(min(0, gain.interval[0]), max(0, gain.interval[1])))
        return gain

    @property
    def improved(self) -> bool:
        return bool(self.gain.interval and self.gain.interval[0] > 0)
