"""The warning signs that a judge's errors can raise. Thresholds are compared as exact fractions."""

from collections import Counter
from fractions import Fraction

from playground.calibration.items import Item
from playground.session.verdict import exact

SIGNALS = {
    "weak-agreement": "To stand in for people, it should agree on over 90% (grades, pairs: 70%).",
    "position-bias": "It often picks a slot, not an answer. Judge pairs in both orders.",
    "length-bias": "Next to people, it favours long answers over short ones.",
    "lenient": "It is kinder than people are.",
    "harsh": "It is harder than people are.",
}
# Where both `lenient` and `harsh` are raised.
BOTH_WAYS = "It errs both ways: it passes much that people fail, and fails much that they pass."
HALF, BIASED = Fraction(1, 2), Fraction(3, 10)


def cells_of(items: list[Item]) -> Counter[tuple[float, float]]:
    """How often each pair of a person's rating and the judge's came up."""
    return Counter((item.human or 0, item.judge or 0) for item in items)


def _mean_gap(items: list[Item]) -> Fraction:
    gaps = (times * (exact(j) - exact(h)) for (h, j), times in cells_of(items).items())
    return sum(gaps, Fraction(0)) / max(1, len(items))


def is_weak_on_pairs(right: int, picks: int) -> bool:
    """People too differ on pairs, so the bar is that of grades. A few pairs show only the worst."""
    return right < picks * (Fraction(7, 10) if picks >= 20 else HALF)


def signals_in(
    items: list[Item], by_length: tuple[list[Item], list[Item]], graded: bool
) -> set[str]:
    """Those of single answers: all but `position-bias`."""
    cells, (long, short) = cells_of(items), by_length
    agreed = sum(item.gap == 0 for item in items)
    spread = _mean_gap(long) - _mean_gap(short) if long and short else 0
    if graded:
        gap = _mean_gap(items)
        weak, lenient, harsh = agreed * 10 < len(items) * 7, gap > HALF, gap < -HALF
    else:
        weak = bool(items) and agreed * 10 <= len(items) * 9
        lenient = cells[0, 1] > BIASED * (cells[0, 1] + cells[0, 0])
        harsh = cells[1, 0] > BIASED * (cells[1, 0] + cells[1, 1])
    raised = {
        "weak-agreement": weak,
        "length-bias": spread > (HALF if graded else Fraction(1, 5)),
        "lenient": lenient,
        "harsh": harsh,
    }
    return {name for name, holds in raised.items() if holds}
