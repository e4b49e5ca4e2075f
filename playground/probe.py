"""A linear probe: ridge regression from a critic's features to people's ratings.

It starts from the critic's own log odds, and moves away as far as the rarer rating has been seen.
Yeses and noes weigh the same, so its probabilities are those of a case that could be either.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.floating]
Rows = NDArray[np.intp]

# Chosen on seven questions together, on other rows than those that docs/figures.md reports.
PENALTY = 1.0
SCALES = np.array([0.1**0.5, 0.6])  # of the own log odds and of the log length, beside the features
BIAS = 0.3  # its variance
LOG_ODDS = 3.0  # for a score of 1
HALF_TRUST = 4  # ratings of the rarer kind
RIGHT_SHARE = 0.7  # of the yeses, and of the noes, that the own log odds should get right
FOLDS = 10


@dataclass(frozen=True)
class Probe:
    """Log odds = `plain` @ (own log odds, log length) + `weights` @ features + `bias`."""

    plain: Vector
    weights: Vector
    bias: float
    centre: Vector
    spread: float
    unseen: Vector  # for each row, the log odds by a fit without its group


def _own_cut(own: Vector, yes: NDArray[np.bool_]) -> float:
    """Where the own log odds should turn from no to yes.

    A critic that says yes to most of people's noes leans to yes, even if nobody has rated a yes.
    """

    def lean(wrong_by: Vector) -> float:
        if not (n := len(wrong_by)):
            return 0
        return max(0, float(np.quantile(wrong_by, RIGHT_SHARE))) * n / (n + HALF_TRUST)

    return lean(own[~yes]) - lean(-own[yes])


def _solve(products: Vector, plain: Vector, yes: NDArray[np.bool_]) -> tuple[Vector, Vector, float]:
    """How much of each row's features the weights hold, the plain weights, and the bias."""
    n, means = len(yes), products.mean(0)
    centred = products - means - means[:, None] + means.mean()
    spread = max(float(centred.trace()) / n, 1e-6)
    scaled = (plain - plain.mean(0)) * SCALES
    kernel = centred / spread + scaled @ scaled.T + BIAS
    targets, yeses = np.where(yes, 1.0, -1.0), int(yes.sum())
    share = (np.where(yes, yeses, n - yeses) + 1) / (n + 2)
    inverse = np.linalg.inv(kernel + np.diag(2 * share * PENALTY))
    duals, rarer, cut = inverse @ targets, min(yeses, n - yeses), 0.0
    if rarer:  # midway between the two kinds, each row scored without itself
        alone = targets - duals / inverse.diagonal()
        cut = float(alone[yes].mean() + alone[~yes].mean()) / 2
    trust = rarer**2 / (rarer**2 + HALF_TRUST**2)
    of_rows, of_plain = (duals - duals.mean()) / spread, duals @ scaled * SCALES
    bias = float(BIAS * duals.sum() - cut - of_rows @ means - of_plain @ plain.mean(0))
    gain, own_bias = trust * LOG_ODDS, (trust - 1) * _own_cut(plain[:, 0], yes)
    return gain * of_rows, gain * of_plain + np.array([1 - trust, 0]), gain * bias + own_bias


def folds_of(groups: Sequence[str]) -> list[Rows]:
    """Whole groups. No seed moves them, so there is no luckier division to look for."""
    order = sorted(set(groups), key=lambda group: (zlib.crc32(group.encode()), group))
    fold = {group: n % FOLDS for n, group in enumerate(order)}
    numbers = np.array([fold[group] for group in groups])
    return [np.flatnonzero(numbers == n) for n in range(min(FOLDS, len(order)))]


def fit(features: Vector, plain: Vector, yes: Sequence[bool], groups: Sequence[str]) -> Probe:
    """`plain` holds each row's own log odds and log length."""
    centre, rated = features.mean(0), np.array(yes, bool)
    shifted = features - centre  # small numbers keep their precision
    products, unseen = (shifted @ shifted.T).astype(float), plain[:, 0].copy()
    for held in folds_of(groups):
        if len(rest := np.setdiff1d(np.arange(len(rated)), held)):
            of_rows, of_plain, bias = _solve(products[np.ix_(rest, rest)], plain[rest], rated[rest])
            unseen[held] = products[np.ix_(held, rest)] @ of_rows + plain[held] @ of_plain + bias
    of_rows, of_plain, bias = _solve(products, plain, rated)
    weights, spread = of_rows @ shifted, float(products.trace()) / len(rated)
    return Probe(of_plain, weights, bias - float(weights @ centre), centre, spread, unseen)
