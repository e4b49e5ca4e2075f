"""The pass rate that the user would give, from their ratings of a random sample (PPI++)."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from playground.calibration.holdout import tuned_on
from playground.rubric.points import PASS
from playground.session.records import Answer, Label
from playground.session.session import Session
from playground.statistics import Figure, Interval, Z, grouped_share, independent

FEWEST = 10  # ratings. With fewer, the interval says next to nothing


@dataclass(frozen=True)
class TrueRate:
    figure: Figure  # its n counts the ratings
    to_halve: int | None  # more ratings that would halve the interval, if the set has enough
    undrawn: int = 0  # answers that have another kind of rating, so that the app passed over them


def true_rate(
    session: Session, answers: Iterable[Answer], version: int, critic: str
) -> TrueRate | None:
    """Of those answers that the critic has judged. None without enough random ratings of them."""
    answers = list(answers)
    drawn = {a.id: value for a in answers if (value := _drawn_rating(session, a)) is not None}
    if len(drawn) < FEWEST:
        return None
    # The critic looks too good on ratings that shaped its rubric. They are left out or, if that
    # would lose most of the sample, the verdicts are.
    tuned = tuned_on(session, version, drawn)
    fresh = {id: value for id, value in drawn.items() if id not in tuned}
    alone = len(fresh) < max(FEWEST, len(drawn) / 2)
    rows, undrawn, sample = [], 0, drawn if alone else fresh
    for answer in answers:
        verdict = session.verdict(answer, version, critic, unseen=True)
        if verdict and verdict.passed is not None:
            rows.append((session.group_of(answer), verdict.passed, sample.get(answer.id)))
            undrawn += answer.id not in drawn and _has_rating(session, answer)
    found = estimate(rows, alone=alone)
    return found and replace(found, undrawn=undrawn)


def _has_rating(session: Session, answer: Answer) -> bool:
    whole = (x for x in session.of(Label, answer.id) if x.about == PASS and not x.implied)
    latest = {(x.rater, x.imported, x.blind): x.value for x in whole}
    return any(value is not None for value in latest.values())


def _drawn_rating(session: Session, answer: Answer) -> bool | None:
    """The user's latest blind pass or fail, if they first came to the answer at random.

    A change made with the verdict in view is left out: it would lean towards the critic.
    """
    first = last = None
    for label in session.of(Label, answer.id):
        own = not (label.imported or label.rater or label.implied)
        if own and label.blind and label.about == PASS:
            first, last = (None, None) if label.value is None else (first or label, label)
    return last.value == 1 if first and last and first.chosen == "random" else None


def estimate(
    rows: Sequence[tuple[str, bool, bool | None]], *, alone: bool = False
) -> TrueRate | None:
    """Each row is an answer's (group, verdict, rating). Only a random sample has ratings.

    The ratings' own rate is moved by how far the critic's rate on the sample is from its rate on
    all the rows. The better it predicts the ratings, the more that weighs. With `alone`, it
    weighs nothing.
    """
    rated = [(group, said, rating) for group, said, rating in rows if rating is not None]
    if (n := len(rated)) < FEWEST:
        return None
    own = independent(grouped_share([(group, rating) for group, _, rating in rated]))
    every = independent(grouped_share([(group, said) for group, said, _ in rows]))
    pairs = [(said, rating) for _, said, rating in rated]
    weight, explained = (0, 0) if alone else _fit(pairs)
    shift = (every.value or 0) - fmean(said for said, _ in pairs)
    value = min(1, max(0, (own.value or 0) + weight * shift))

    def interval(ratings: int) -> Interval:
        sample = own.n * ratings / n
        worth = 1 / ((1 - explained) / sample + explained / max(every.n, sample))
        return _agresti_coull(value, worth)

    def width(ratings: int) -> float:
        low, high = interval(ratings)
        return high - low

    more = bisect_left(range(n, len(rows) + 1), True, key=lambda m: width(m) <= width(n) / 2)
    return TrueRate(Figure(value, n, interval(n)), more if n + more <= len(rows) else None)


def _fit(pairs: list[tuple[bool, bool]]) -> tuple[float, float]:
    """The weight of the verdicts, and the share of the ratings' variance that they explain.

    Half an imagined row is added to each cell, so that a few that agree do not prove a critic.
    """
    both, said_only, rated_only, neither = (
        pairs.count((said, rating)) + 0.5 for said in (True, False) for rating in (True, False)
    )
    together = max(0, both * neither - said_only * rated_only)
    weight = together / ((both + said_only) * (rated_only + neither))
    squared = weight * together / ((both + rated_only) * (said_only + neither))
    return weight, max(0, 1 - (1 - squared) * (len(pairs) - 1) / (len(pairs) - 2))


def _agresti_coull(value: float, n: float) -> Interval:
    """Unlike the plain normal interval, it holds near 0 and 1."""
    middle = (value * n + Z * Z / 2) / (n + Z * Z)
    half = Z * math.sqrt(middle * (1 - middle) / (n + Z * Z))
    return max(0, middle - half), min(1, middle + half)
