import pytest
from scipy import stats

from playground.comparison import Comparison, Paired
from playground.statistics import chance_of_fall


def moved(won, lost, same=0, **more):
    sides = [(0, 1)] * won + [(1, 0)] * lost + [(1, 1)] * same
    return [Paired(n, *pair, **more) for n, pair in enumerate(sides)]


def test_equal_moves_get_the_exact_sign_test():
    assert Comparison(moved(9, 2, 30)).chance == pytest.approx(stats.binomtest(9, 11).pvalue)


def test_a_group_is_one_piece_of_evidence():
    assert Comparison(moved(12, 0, group="a") + moved(0, 0, 20)).chance == 1


def test_many_small_wins_do_not_outweigh_a_few_large_losses():
    both = Comparison(moved(14, 0, 76, side="pass") + moved(0, 1, 9, side="fail"))
    assert both.after > both.before and both.chance > 0.05 and not both.improved


def test_an_interval_holds_zero_unless_chance_is_ruled_out():
    assert (
        Comparison(moved(5, 0)).gain.interval[0] <= 0 < Comparison(moved(9, 0, 9)).gain.interval[0]
    )


@pytest.mark.parametrize(
    ("before", "now"), [((36, 40), (20, 40)), ((5, 9), (70, 100)), ((3, 3), (0, 2))]
)
def test_a_fall_gets_fishers_test(before, now):
    cells = [[hits, size - hits] for hits, size in (before, now)]
    assert chance_of_fall(before, now) == pytest.approx(stats.fisher_exact(cells, "greater").pvalue)
