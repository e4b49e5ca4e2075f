"""Tells a regression from bad luck. The gate and its simulation both decide by these functions."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import TypeVar

from playground.comparison import CHANCE, Comparison, Paired
from playground.statistics import holm, sign_test

T = TypeVar("T")
FAILS = 15  # in a row, with the run's own, before a case has regressed
ENOUGH = 20  # regressions, after which no more calls are spent to name others
STAKE = 0.9  # below 1, so that one old failure does not undo the evidence of all other cases
POWER = 0.8  # a fall that is caught less often than this could have been missed


@dataclass(frozen=True)
class History:
    """Whether each draft of a case passed, in the baseline and in this run."""

    before: Sequence[bool]
    now: Sequence[bool]
    group: str = ""

    @property
    def flipped(self) -> bool:
        return all(self.before) and not all(self.now)


@dataclass
class Confirmations:
    """What became of the flipped cases, by their positions."""

    regressed: set[int] = field(default_factory=set)
    unstable: set[int] = field(default_factory=set)
    failed_retries: Counter[int] = field(default_factory=Counter)

    async def settle(
        self, n: int, case: History, again: Callable[[int], Awaitable[bool | None]]
    ) -> None:
        """`again(1)` says if a second draft passes, and so on. None leaves the case open."""
        if any(case.now):
            self.unstable.add(n)
        elif len(self.regressed) < ENOUGH:
            for attempt in range(1, FAILS - len(case.now) + 1):
                if (passed := await again(attempt)) is not False:
                    self.unstable.update([n] if passed else [])
                    return
                self.failed_retries[n] += 1
            self.regressed.add(n)

    def tries(self, n: int, case: History) -> int:
        """How many the case took to pass or, if it has not passed, the least that it will take."""
        return [*case.now, True].index(True) + self.failed_retries[n] + 1


def paired(cases: Sequence[History]) -> Comparison[History]:
    """On as many drafts before as now: with more on one side, luck alone would favour a side."""
    pairs = []
    for case in cases:
        n = min(len(case.before), len(case.now))
        pairs.append(Paired(case, sum(case.before[:n]) / n, sum(case.now[:n]) / n, case.group))
    return Comparison(pairs)


def chance_of_paired_fall(both: Comparison[T]) -> float:
    """The exact sign test, one-sided. The cases of a group count as one."""
    worse = sum(lead < 0 for lead in both.leads)
    better = len(both.leads) - worse
    return sign_test(worse, better) / 2 if worse > better else 1


def chance_of_so_many_tries(cases: Mapping[int, History], found: Confirmations) -> float:
    """For a few cases that each pass again, but only after many tries. The sign test needs five.

    An unchanged case that passes a share p of its drafts is in the baseline as a pass with chance
    p, and then takes 1/p tries on average. So its tries, or 0 for an old failure, average 1 for
    any p. The product of such terms reaches x at most once in x runs.
    """
    # Copies, and repeats of one text, can share one verdict of the critic's, so each counts once.
    apart = {case.group or n: (n, case) for n, case in cases.items() if len(case.now) == 1}
    terms = (found.tries(n, case) * case.before[0] for n, case in apart.values())
    return math.exp(-max(0, sum(math.log(1 - STAKE + STAKE * term) for term in terms)))


def chance_of_fall_in(cases: Mapping[int, History], found: Confirmations) -> float:
    """The sign test decides in a large set, and the tries in a small one."""
    by_sign = chance_of_paired_fall(both := paired(list(cases.values())))
    if found.regressed or both.after >= both.before:
        return by_sign
    return min(by_sign, chance_of_so_many_tries(cases, found))


def with_one_allowance(chances: Sequence[float], runs: int = 1) -> dict[int, float]:
    """The tests that rule chance out, by position, allowing for all the tests of all the runs."""
    return {n: p * runs for n, p in enumerate(holm(chances)) if p * runs < CHANCE}


def smallest_fall_seen(rate: float, cases: float, tests: int = 1) -> float | None:
    """About the least fall from this rate that the tests catch. None if the cases are too few.

    It takes each case to pass at that rate by luck, which is the hardest for the tests.
    """
    sure, often = map(NormalDist().inv_cdf, (1 - CHANCE / tests, POWER))
    for fall in (points / 100 for points in range(1, round(rate * 100) + 1)):
        moved = rate * (1 - rate + fall) + (1 - rate) * (rate - fall)
        noise = sure * math.sqrt(moved) + often * math.sqrt(max(0, moved - fall**2))
        if cases * fall - 1 >= noise * math.sqrt(cases):
            return fall
    return None
