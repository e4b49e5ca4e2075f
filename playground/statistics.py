"""Agreement between two raters, and how sure it is. None means undefined."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

Cells = Mapping[tuple[float, float], int]  # how often each (person's, judge's) rating came up
Interval = tuple[float, float]
K = TypeVar("K")
Z = 1.959963984540054


@dataclass(frozen=True)
class Figure:
    value: float | None
    n: int
    interval: Interval | None = None  # 95%


def share(hits: float, n: int) -> Figure:
    """A proportion, with Wilson's interval."""
    if not n:
        return Figure(None, 0)
    middle = (hits + Z * Z / 2) / (n + Z * Z)
    half = Z * math.sqrt(hits * (n - hits) / n + Z * Z / 4) / (n + Z * Z)
    return Figure(hits / n, n, (max(0, middle - half), min(1, middle + half)))


def mean(values: Sequence[float], within: Interval = (-math.inf, math.inf)) -> Figure:
    """A mean with Student's interval, limited to `within`. Equal values have no interval."""
    if not (n := len(values)):
        return Figure(None, 0)
    centre = math.fsum(values) / n
    if len(set(values)) == 1:
        return Figure(centre, n)
    half = _student(n - 1) * math.sqrt(math.fsum((v - centre) ** 2 for v in values) / (n - 1) / n)
    return Figure(centre, n, (max(within[0], centre - half), min(within[1], centre + half)))


def _student(freedom: int) -> float:
    """The 97.5th percentile of t: from a table, then by the Cornish-Fisher expansion."""
    if freedom <= 5:
        return (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)[freedom - 1]
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    )
    return Z + sum(term / float(freedom) ** power for power, term in enumerate(terms, 1))


def sign_test(one_way: int, other_way: int) -> float:
    """The chance of a split at least this uneven, if each way were as likely (two-sided)."""
    n = one_way + other_way
    whole = math.lgamma(n + 1) - n * math.log(2)
    tail = range(min(one_way, other_way) + 1)
    return min(
        1, 2 * sum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(n - k + 1)) for k in tail)
    )


def _margins(cells: Cells) -> tuple[Counter[float], Counter[float]]:
    human: Counter[float] = Counter()
    judge: Counter[float] = Counter()
    for (h, j), times in cells.items():
        human[h] += times
        judge[j] += times
    return +human, +judge


def kappa(cells: Cells) -> float | None:
    (human, judge), n = _margins(cells), sum(cells.values())
    by_chance = sum(times * judge[rating] for rating, times in human.items())
    agreed = sum(times for (h, j), times in cells.items() if h == j)
    return None if by_chance == n * n else (agreed * n - by_chance) / (n * n - by_chance)


def quadratic_kappa(cells: Cells) -> float | None:
    """Distances are between the grades themselves, so a grade that nobody gave still counts."""
    (human, judge), n = _margins(cells), sum(cells.values())
    if len(human | judge) < 2:
        return None
    sums = [sum(rating * times for rating, times in side.items()) for side in (human, judge)]
    squares = sum(rating**2 * times for side in (human, judge) for rating, times in side.items())
    observed = sum((h - j) ** 2 * times for (h, j), times in cells.items())
    expected = n * squares - 2 * sums[0] * sums[1]
    return 1 - n * observed / expected if expected else None


def spearman(cells: Cells) -> float | None:
    (human, judge), n = _margins(cells), sum(cells.values())
    if len(human) < 2 or len(judge) < 2:
        return None

    def centred_ranks(side: Counter[float]) -> tuple[dict[float, float], float]:
        ranks, below = {}, 0
        for rating in sorted(side):
            ranks[rating] = below + (side[rating] - n) / 2
            below += side[rating]
        return ranks, sum(ranks[rating] ** 2 * times for rating, times in side.items())

    (of_human, human_spread), (of_judge, judge_spread) = map(centred_ranks, (human, judge))
    together = sum(of_human[h] * of_judge[j] * times for (h, j), times in cells.items() if times)
    return together / math.sqrt(human_spread * judge_spread)


def balanced_accuracy(cells: Cells) -> float | None:
    human, _ = _margins(cells)
    recalls = [cells.get((rating, rating), 0) / times for rating, times in human.items()]
    return sum(recalls) / len(recalls) if len(recalls) > 1 else None


def resampled(
    statistic: Callable[[Cells], float | None],
    rows: Sequence[tuple[str, tuple[float, float]]],
    within: Interval = (-1, 1),
) -> Figure:
    """A statistic of rows that are each (group, cell), with its interval."""
    return by_group(
        bootstrap(statistic, Counter(cell for _, cell in rows)), statistic, rows, within
    )


def bootstrap(statistic: Callable[[Cells], float | None], cells: Cells) -> Figure:
    """A statistic of the cells, with a seeded bootstrap interval.

    Two imagined rows are spread over all the cells first. Without them, ten rows that happen to
    agree would give an interval of no width.
    """
    import numpy as np

    n = sum(cells.values())
    if (value := statistic(cells)) is None:
        return Figure(None, n)
    ratings = sorted({rating for cell in cells for rating in cell})
    keys = [(h, j) for h in ratings for j in ratings] if len(ratings) <= 12 else sorted(cells)
    weights = np.array([cells.get(key, 0) + 2 / len(keys) for key in keys])
    rounds = max(40, min(1000, 30_000 // len(keys)))
    draws = np.random.default_rng(0).multinomial(n, weights / weights.sum(), rounds).tolist()
    values = [
        v for draw in draws if (v := statistic(dict(zip(keys, draw, strict=True)))) is not None
    ]
    low, high = np.percentile(values or [value], [2.5, 97.5])
    return Figure(value, n, (min(float(low), value), max(float(high), value)))


def jackknife(
    statistic: Callable[[Counter[K]], float | None], groups: Iterable[Counter[K]]
) -> Interval | None:
    """A 95% interval from leaving out each group in turn. Rows of a group may be all alike."""
    alike = Counter(frozenset(group.items()) for group in groups)
    whole: Counter[K] = Counter()
    for group, times in alike.items():
        whole.update({cell: n * times for cell, n in group})
    without = [(statistic(whole - Counter(dict(group))), times) for group, times in alike.items()]
    values = [(value, times) for value, times in without if value is not None]
    n, centre = sum(times for _, times in values), statistic(whole)
    if n < 2 or centre is None:
        return None
    variance = (n - 1) / n * sum((value - centre) ** 2 * times for value, times in values)
    half = _student(n - 1) * math.sqrt(variance)
    return centre - half, centre + half


def by_group(
    figure: Figure,
    statistic: Callable[[Counter[K]], float | None],
    rows: Iterable[tuple[str, K]],
    within: Interval = (0, 1),
) -> Figure:
    """Widens a figure's interval where its rows share sources. Each row is (group, cell)."""
    groups: dict[object, Counter[K]] = defaultdict(Counter)
    for n, (group, cell) in enumerate(listed := list(rows)):
        groups[group or n][cell] += 1
    if len(groups) == len(listed) or not (wider := jackknife(statistic, groups.values())):
        return figure
    ends = [*wider, *(figure.interval or ())]
    return replace(figure, interval=(max(within[0], min(ends)), min(within[1], max(ends))))


def mean_of(counts: Counter[float]) -> float | None:
    return sum(value * n for value, n in counts.items()) / counts.total() if counts else None


def grouped_share(rows: Sequence[tuple[str, float]]) -> Figure:
    hits = [(group, float(hit)) for group, hit in rows]
    figure = share(sum(hit for _, hit in rows), len(rows))
    groups: dict[object, list[float]] = defaultdict(list)
    for n, (group, hit) in enumerate(hits):
        groups[group or n].append(hit)
    # Groups that are each all alike say no more than a row each, whatever a jackknife finds.
    if len(groups) < len(rows) and all(len(set(each)) == 1 for each in groups.values()):
        n = round(len(rows) ** 2 / sum(len(each) ** 2 for each in groups.values()))
        figure = replace(figure, interval=share((figure.value or 0) * n, n).interval)
    return by_group(figure, mean_of, hits)


def independent(figure: Figure) -> Figure:
    """With n cut to the independent rows that would give its interval, which groups widen."""
    plain = share((figure.value or 0) * figure.n, figure.n)
    if not (plain.interval and figure.interval):
        return figure
    narrow, wide = (high - low for low, high in (plain.interval, figure.interval))
    return replace(figure, n=max(1, round(figure.n * (narrow / wide) ** 2)))


def grouped_mean(
    rows: Sequence[tuple[str, float]], within: Interval = (-math.inf, math.inf)
) -> Figure:
    return by_group(mean([value for _, value in rows], within), mean_of, rows, within)


def log_odds(probability: float) -> float:
    """Finite at 0 and 1 too, since probabilities are stored to three places."""
    return math.log((probability + 0.0005) / (1.0005 - probability))


def balanced_mean(counts: Mapping[tuple[K, float], int]) -> float | None:
    """Of (side, value): the mean of each side's mean, so that a rare side counts in full."""
    sides: dict[K, Counter[float]] = defaultdict(Counter)
    for (side, value), times in counts.items():
        sides[side][value] += times
    means = [mean for side in sides.values() if (mean := mean_of(+side)) is not None]
    return sum(means) / len(means) if means else None


def paired_gain(rows: Sequence[tuple[str, K, float]]) -> Figure:
    """The balanced mean of each row's (group, side, gain), with an interval by group.

    One imagined gain and one imagined loss widen it. Without them, four rows that happen to gain
    would count as proof.
    """
    groups: dict[object, Counter[tuple[K, float]]] = defaultdict(Counter)
    for n, (group, side, gain) in enumerate(rows):
        groups[group or n][side, gain] += 1
    value = balanced_mean(Counter((side, gain) for _, side, gain in rows))
    if value is None or not (interval := jackknife(balanced_mean, groups.values())):
        return Figure(value, len(rows))
    sides = Counter(side for _, side, _ in rows)
    imagined = 2 * sum((n * len(sides)) ** -2 for n in sides.values()) / len(sides)
    half = math.hypot(interval[1] - value, _student(len(groups) - 1) * math.sqrt(imagined))
    return Figure(value, len(rows), (max(-1, value - half), min(1, value + half)))


def krippendorff_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Of each unit's ratings, at the interval level. For two values that equals the nominal."""

    def spread(values: Sequence[float]) -> float:
        """The squared differences of all pairs, for each other value that one is paired with."""
        n = len(values)
        return (n * math.fsum(v * v for v in values) - math.fsum(values) ** 2) / (n - 1)

    paired = [unit for unit in units if len(unit) > 1]
    every = [value for unit in paired for value in unit]
    return 1 - sum(map(spread, paired)) / spread(every) if len(set(every)) > 1 else None


def holm(chances: Sequence[float]) -> list[float]:
    """The p-values, each raised to allow for how many tests were made."""
    raised, least = list(chances), 0.0
    for rank, n in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        raised[n] = least = max(least, min(1, chances[n] * (len(chances) - rank)))
    return raised


def corrected_share(seen: Figure, sensitivity: Figure, specificity: Figure) -> Figure:
    """A share corrected for a judge's errors (Rogan-Gladen), with the Lang-Reiczigel interval.

    It is undefined unless the judge is surely better than chance.
    """
    if seen.value is None or sensitivity.value is None or specificity.value is None:
        return Figure(None, seen.n)

    def widened(figure: Figure, imagined: float) -> tuple[float, float]:
        """The share and its variance, with so many imagined hits and as many misses."""
        n = figure.n + 2 * imagined
        value = ((figure.value or 0) * figure.n + imagined) / n
        return value, value * (1 - value) / n

    (p, v), (se, v1), (sp, v0) = (
        widened(seen, Z * Z / 2), widened(sensitivity, 1), widened(specificity, 1)
    )  # fmt: skip
    if (skill := se + sp - 1) <= Z * math.sqrt(v1 + v0):
        return Figure(None, seen.n)
    t = (p + sp - 1) / skill
    middle = t + 2 * Z * Z * (t * v1 - (1 - t) * v0)
    half = Z * math.sqrt(v + t * t * v1 + (1 - t) ** 2 * v0) / skill
    value = (seen.value + specificity.value - 1) / (sensitivity.value + specificity.value - 1)
    value, low, high = (min(1, max(0, x)) for x in (value, middle - half, middle + half))
    return Figure(value, seen.n, (low, high))


def chance_of_fall(before: tuple[int, int], now: tuple[int, int]) -> float:
    """Fisher's exact test, one-sided, on two samples that are each (hits, size)."""

    def ways(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    hits, every = before[0] + now[0], ways(before[1] + now[1], before[0] + now[0])
    as_few = range(max(0, hits - before[1]), now[0] + 1)
    return min(
        1, sum(math.exp(ways(now[1], k) + ways(before[1], hits - k) - every) for k in as_few)
    )
