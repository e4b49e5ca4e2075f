import math
import warnings
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from playground import statistics

GRADES = st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=2, max_size=30)


def same(ours, theirs):
    return ours is None if math.isnan(theirs) else ours == pytest.approx(theirs, abs=1e-9)


@given(GRADES)
def test_agreement_matches_scikit_learn_and_scipy(pairs):
    cells, (human, judge) = Counter(pairs), zip(*pairs, strict=True)
    with warnings.catch_warnings(action="ignore"):
        weighted = metrics.cohen_kappa_score(human, judge, labels=range(1, 6), weights="quadratic")
        assert same(statistics.kappa(cells), metrics.cohen_kappa_score(human, judge))
        assert same(statistics.quadratic_kappa(cells), weighted)
        assert same(statistics.spearman(cells), stats.spearmanr(human, judge).statistic)
        if len(set(human)) > 1:
            balanced = metrics.balanced_accuracy_score(human, judge)
            assert same(statistics.balanced_accuracy(cells), balanced)


@given(st.integers(0, 300), st.integers(1, 300))
def test_shares_and_the_sign_test_match_scipy(hits, misses):
    theirs = stats.binomtest(hits, hits + misses)
    interval = statistics.share(hits, hits + misses).interval
    assert interval == pytest.approx(tuple(theirs.proportion_ci(method="wilson")), abs=1e-9)
    assert statistics.sign_test(hits, misses) == pytest.approx(theirs.pvalue)


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=40).filter(lambda v: len(set(v)) > 1))
def test_the_interval_of_a_mean_matches_scipy(values):
    theirs = stats.ttest_1samp(values, 0).confidence_interval()
    assert statistics.mean(values).interval == pytest.approx(tuple(theirs), abs=0.002)


def test_ten_rows_that_agree_do_not_claim_certainty():
    figure = statistics.bootstrap(statistics.kappa, {(0, 0): 5, (1, 1): 5})
    assert figure.value == 1
    assert figure.interval[0] < 0.7
