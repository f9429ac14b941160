import numpy as np
import pytest
from scipy import stats

from kobench.evaluation.metrics.registry import get_aggregate
from kobench.stats import (
    SHARE,
    as_matrix,
    bootstrap_totals,
    difference,
    holm,
    interval,
    student_quantile,
    total_score,
)

ACCURACY, WER = get_aggregate("choice"), get_aggregate("wer")


def marks(scores):
    return np.column_stack([scores, np.ones(len(scores))])


@pytest.mark.parametrize("freedom", [1, 29.9, 30, 50, 99, 1000])
def test_students_quantile_is_scipys(freedom):
    assert student_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=2e-6)


@pytest.mark.parametrize(("right", "n"), [(0, 1), (1, 1), (0, 10), (10, 10), (1, 3), (70, 100), (999, 1000)])
def test_a_proportion_gets_wilsons_interval(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    found = interval(ACCURACY, marks(np.arange(n) < right))
    assert found == pytest.approx((100 * expected.low, 100 * expected.high))


def test_repeating_an_item_in_its_cluster_adds_no_certainty():
    for metric, rows in [
        (ACCURACY, marks(np.arange(40) < 30)),
        (WER, np.c_[np.arange(40) % 4, np.full(40, 9)]),
    ]:
        repeated = np.repeat(rows, 5, axis=0)
        assert interval(metric, repeated, np.repeat(np.arange(40), 5)) == pytest.approx(
            interval(metric, rows)
        )
        assert np.ptp(interval(metric, repeated)) < 0.6 * np.ptp(interval(metric, rows))


@pytest.mark.parametrize("name", ["wer", "f1", "judge:any"])
@pytest.mark.parametrize("rows", [[(0, 1)], [(0, 1)] * 9, [(0.5, 1)] * 3, [(1, 1)] * 2, [(0.5, 1), (0.6, 1)]])
def test_an_interval_has_width_and_holds_the_score(name, rows):
    metric = get_aggregate(name)
    low, high = interval(metric, rows)
    assert 0 <= low <= total_score(metric, rows) <= high <= 100
    assert high - low > 1


def test_intervals_are_seeded_and_ignore_order():
    rows = np.random.default_rng(0).integers(1, 30, (80, 2)).astype(float)
    assert interval(WER, rows) == interval(WER, rows[::-1]) != interval(WER, rows, seed=1)


@pytest.mark.parametrize("kinds", [3, 1000])
def test_both_ways_of_resampling_have_the_right_spread(kinds):
    rows = np.random.default_rng(0).integers(kinds, size=(400, 1)).astype(float)
    totals = bootstrap_totals(rows, 0, 4000)
    assert totals.mean() == pytest.approx(rows.sum(), rel=0.005)
    assert totals.std() == pytest.approx(rows.std() * 20, rel=0.05)


def test_coverage():
    random = np.random.default_rng(0)
    covered = np.zeros(3)
    for _ in range(300):
        lengths = random.integers(5, 30, 60)
        ease = np.repeat(random.beta(2, 1, 60), 3)
        found = [
            (10, interval(WER, np.c_[random.binomial(lengths, random.beta(1, 9, 60)), lengths])),
            (200 / 3, interval(ACCURACY, marks(random.random(180) < ease), np.repeat(np.arange(60), 3))),
            (200 / 3, interval(get_aggregate("f1"), marks(ease[::3]))),
        ]
        covered += [low <= truth <= high for truth, (low, high) in found]
    assert (covered / 300 > 0.91).all() and (covered / 300 < 0.98).all(), covered


def test_short_rows_are_padded():
    assert as_matrix([(1,), (2, 3)]).tolist() == [[1, 0], [2, 3]]


@pytest.mark.parametrize(("lost", "gained"), [(5, 0), (9, 3), (30, 15), (20, 20)])
def test_the_paired_test_agrees_with_mcnemars(lost, gained):
    first, second = [1] * lost + [0] * gained + [1] * 50, [0] * lost + [1] * gained + [1] * 50
    found = difference(SHARE.aggregate, marks(first), marks(second))
    assert found.p_value == pytest.approx(stats.binomtest(lost, lost + gained).pvalue, abs=0.006)


def test_the_unpaired_test_agrees_with_fishers():
    found = difference(SHARE.aggregate, marks([1] * 40 + [0] * 20), marks([1] * 29 + [0] * 31), paired=False)
    assert found.p_value == pytest.approx(stats.fisher_exact([[40, 20], [29, 31]]).pvalue, abs=0.01)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("n", [1, 2, 5, 500])
@pytest.mark.parametrize(("first", "second"), [(1, 1), (1, 0), (0, 1), (0.6, 0.4)])
def test_equal_questions_give_neither_a_point_interval_nor_a_zero_p(paired, n, first, second):
    found = difference(SHARE.aggregate, marks([first] * n), marks([second] * n), paired=paired)
    low, high = found.ci95
    assert -100 <= low <= found.value <= high <= 100
    assert high - low > 100 / n / 2
    assert 0 < found.p_value <= 1
    assert found.significant or n < 500 or first == second
    assert not found.significant or n > 2


def test_the_detectable_gap_is_found_about_four_times_in_five():
    random = np.random.default_rng(0)
    same = difference(SHARE.aggregate, marks([1] * 50 + [0] * 350), marks([0] * 50 + [1] * 50 + [0] * 300))
    shift = same.detectable / 200
    lost, gained, _ = random.multinomial(400, [0.125 + shift, 0.125 - shift, 0.75], 400).T
    power = np.mean([stats.binomtest(a, a + b).pvalue < 0.05 for a, b in zip(lost, gained, strict=True)])
    assert 0.7 < power < 0.88


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])
    assert holm([]) == []


@pytest.mark.parametrize("paired", [True, False])
def test_a_star_and_its_interval_never_disagree(paired):
    random, verdicts = np.random.default_rng(0), set()
    for trial in range(30):
        first = random.random(random.integers(3, 30))
        second = first * random.uniform(0.3, 1.1, len(first))
        sides = [marks(side.round(trial % 2 * 3)) for side in (first, second)]
        found = difference(SHARE.aggregate, *sides, paired=paired)
        assert found.significant == (not found.ci95[0] <= 0 <= found.ci95[1])
        verdicts.add(found.significant)
    assert verdicts == {True, False}
