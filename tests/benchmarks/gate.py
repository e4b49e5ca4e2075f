"""How often the gate is red, and what it costs: `python -m tests.benchmarks.gate`.

Each run draws a new baseline, and decides by the functions that `eval` calls. No model is used.
"""

import asyncio
import random
from dataclasses import dataclass
from functools import partial

from playground.statistics import chance_of_fall
from playground.test_sets import luck

RUNS, CASES = 1000, 50
SPREAD = [0.3 + 0.7 * n / (CASES - 1) for n in range(CASES)]
NOISY = [0.85] * CASES
# Each case's chance to pass, before and now, then the repeats before and now.
AUTHORS = {
    "unchanged": (NOISY, NOISY),
    "unchanged, spread": (SPREAD, SPREAD),
    "falls to 60%": (NOISY, [0.6] * CASES),
    "one case breaks": ([1, *NOISY[1:]], [0, *NOISY[1:]]),
    "never flips": ([1] * CASES, [1] * CASES),
    "unchanged, 3 repeats": (NOISY, NOISY, 3, 3),
    "unchanged, 3 repeats against 1": (NOISY, NOISY, 1, 3),
    "3 cases, unchanged at 85%": ([0.85] * 3, [0.85] * 3),
    "3 cases, unchanged at 50%": ([0.5] * 3, [0.5] * 3),
    "3 cases, from 100% to 15%": ([1] * 3, [0.15] * 3),
    "one case falls from 100% to 10%": ([1, *NOISY[1:]], [0.1, *NOISY[1:]]),
}


@dataclass
class Figures:
    red: float
    named: float  # the first case, as a regression
    cost: float  # drafts, over those of a run with no gate


async def simulate(before, now, repeats_before=1, repeats=1):
    dice, red, named, extra = random.Random(0), 0, 0, 0

    def draw(chance, times):
        return [dice.random() < chance for _ in range(times)]

    async def draft_again(chance, attempt):
        nonlocal extra
        extra += 1
        return dice.random() < chance

    for _ in range(RUNS):
        cases = [
            luck.History(draw(a, repeats_before), draw(b, repeats))
            for a, b in zip(before, now, strict=True)
        ]
        found = luck.Confirmations()
        for n, case in enumerate(cases):
            if case.flipped:
                await found.settle(n, case, partial(draft_again, now[n]))
        fell = luck.with_one_allowance([luck.chance_of_fall_in(dict(enumerate(cases)), found)])
        red += bool(found.regressed or fell)
        named += 0 in found.regressed
    return Figures(red / RUNS, named / RUNS, 1 + extra / (RUNS * len(now) * repeats))


def by_rates(before, now, size=200):
    """The share of red runs of `score` on other cases, from each criterion's chance to be met."""
    dice = random.Random(0)

    def rates(chances):
        rows = [[dice.random() < chance for chance in chances] for _ in range(size)]
        return [(sum(met), size) for met in (map(all, rows), *zip(*rows, strict=True))]

    runs = (list(map(chance_of_fall, rates(before), rates(now))) for _ in range(RUNS))
    return sum(bool(luck.with_one_allowance(chances)) for chances in runs) / RUNS


if __name__ == "__main__":
    for name, author in AUTHORS.items():
        found = asyncio.run(simulate(*author))
        print(f"{name}: red {found.red:.1%}, named {found.named:.1%}, cost {found.cost:.2f}")
    print(f"said to be caught from 85%: {luck.smallest_fall_seen(0.85, CASES):.0%}")
    for last in (0.95, 0.8):
        print(f"score, a criterion at {last:.0%}: {by_rates([0.95] * 5, [0.95] * 4 + [last]):.1%}")
