"""The corrected pass rate in a seeded simulation: `python -m tests.benchmarks.rate`."""

import itertools
import math
import random
from statistics import fmean

from playground.statistics import corrected_share, share
from playground.test_sets.true_rate import estimate

CRITICS = {"good": (0.9, 0.2), "useless": (0.7, 0.7)}  # passes of true passes, and of true fails
SETTINGS = list(itertools.product(CRITICS, (0.5, 0.9), (30, 100)))


def simulate(critic, truth, ratings, runs=2000, answers=500):
    """The share of intervals that hold the truth, and each method's errors."""
    chance, covered = random.Random(0), 0
    errors = {"sample": [], "calibration": [], "alone": []}
    for _ in range(runs):
        true = [chance.random() < truth for _ in range(answers)]
        said = [chance.random() < CRITICS[critic][not each] for each in true]
        rows = [("", said[n], true[n] if n < ratings else None) for n in range(answers)]
        found = estimate(rows).figure
        covered += found.interval[0] <= truth <= found.interval[1]
        right = ([s == t for _, s, t in rows[:ratings] if t == side] for side in (True, False))
        other = corrected_share(share(sum(said), answers), *(share(sum(x), len(x)) for x in right))
        for name, value in zip(
            errors, (found.value, other.value, fmean(true[:ratings])), strict=True
        ):
            errors[name] += [] if value is None else [value - truth]
    return covered / runs, errors


def points(errors):
    """The root mean square."""
    return 100 * math.sqrt(fmean(error**2 for error in errors))


def main(runs=2000):
    print("| Critic | True rate | Ratings | Covered | PPI++ | Ratings alone | Rogan-Gladen |")
    print("|---|---|---|---|---|---|---|")
    for critic, truth, ratings in SETTINGS:
        covered, errors = simulate(critic, truth, ratings, runs)
        other = errors["calibration"]
        given = f"{points(other):.1f}, in {len(other) / runs:.0%} of runs" if other else "none"
        print(
            f"| {critic} | {truth:.0%} | {ratings} | {covered:.1%} | {points(errors['sample']):.1f}"
            f" | {points(errors['alone']):.1f} | {given} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
