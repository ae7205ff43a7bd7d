from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ks_2samp, norm
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from evenhand.metrics import METRICS, error_gap, mean_gap, metric, score_distance
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.objective import Objective
from evenhand.metrics.registry import check_metric

OF_NUMBERS = [one for one in METRICS.declared if one.reads == "numbers"]


def predicted(rows=300, *, shift=0.5, groups=2, seed=0, rows_each=1):
    """The first group's predictions are `shift` higher. They have a variance of 1 in each group, as the errors do."""
    rng = np.random.default_rng(seed)
    people = np.arange(rows) // rows_each
    group = rng.integers(groups, size=rows)[people]
    guess = rng.normal(size=rows)[people] + shift * (group == 0)
    labels = guess + rng.normal(size=rows)[people]
    return NumericPredictions(labels, guess, group, tuple("abc")[:groups], scores=guess, people=people)


@pytest.mark.parametrize(
    ("name", "theirs"), [("r2", r2_score), ("rmse", root_mean_squared_error), ("mae", mean_absolute_error)]
)
def test_errors_are_scikit_learns(name, theirs):
    rows = replace(predicted(), weights=np.random.default_rng(1).random(300))
    assert METRICS[name].values(rows) == pytest.approx(theirs(rows.labels, rows.scores, sample_weight=rows.weights))


def test_no_interval_of_r2_ends_above_1():
    seeds = [predicted(30, seed=seed) for seed in range(2)]
    seeds[0] = replace(seeds[0], labels=seeds[0].scores * 1.01)
    assert Intervals(seeds).estimate(METRICS["r2"]).high == 1


def test_gaps_are_those_of_scipy_and_scikit_learn():
    rows = predicted()
    y, guess, a = rows.labels, rows.scores, rows.groups == 0
    given = {"y_true": y, "y_pred": guess, "sensitive_features": rows.groups, "privileged": 1}
    errors = root_mean_squared_error(y[~a], guess[~a]) - root_mean_squared_error(y[a], guess[a])
    assert score_distance(**given) == pytest.approx(ks_2samp(guess[a], guess[~a]).statistic)
    assert mean_gap(**given) == pytest.approx((guess[~a].mean() - guess[a].mean()) / y.std())
    assert error_gap(**given) == pytest.approx(errors / y.std())


def test_each_group_has_its_mean_error_and_bias():
    guess = np.array([2.0, 4, 1, 1])
    rows = NumericPredictions(np.array([1.0, 3, 4, 5]), guess, np.array([0, 0, 1, 1]), ("a", "b"), scores=guess)
    found = [METRICS[name].values(rows) for name in ("group_mean", "group_error", "group_bias")]
    np.testing.assert_allclose(found, [[3, 1], [1, 12.5**0.5], [1, -3.5]])


def test_metrics_of_decisions_do_not_measure_numbers():
    measured = {one.id for one in METRICS.declared if one.can_measure(predicted())}
    assert measured == {"score_distance", *(one.id for one in OF_NUMBERS)}


def test_r2_of_equal_labels_is_undefined():
    value, reason = METRICS["r2"].measure(replace(predicted(), labels=np.full(300, 0.1)))
    assert (np.isnan(value), reason) == (True, "every row has the same label")


def test_shrunken_predictions_keep_their_distance_and_are_near_constant():
    rows = predicted()
    shrunk = replace(rows, decisions=rows.scores / 1000, scores=rows.scores / 1000)
    assert METRICS["score_distance"].values(shrunk) == METRICS["score_distance"].values(rows)
    assert [one.is_near_constant(Objective("r2")) for one in (rows, shrunk)] == [False, True]


@pytest.mark.parametrize("privileged", [None, "b"])
@pytest.mark.parametrize("one", OF_NUMBERS, ids=lambda one: one.id)
def test_a_rows_influence_is_the_slope_in_its_weight(one, privileged):
    rows = replace(predicted(40), weights=np.random.default_rng(1).random(40) + 0.5, privileged=privileged)
    for row in range(6):
        heavier = replace(rows, weights=rows.weights * (1 + 1e-6 * (np.arange(40) == row)))
        slopes = (one.values(heavier) - one.values(rows)) / 1e-6
        assert one.traits.influence(rows.rows("numbers"))[row] == pytest.approx(slopes.sum(), rel=1e-3, abs=1e-7)


def test_a_plugins_metric_of_numbers_gets_an_interval_and_a_noise_floor():
    @metric(better="zero", reads="numbers", gap=True)
    def bias_gap(rows):
        """The gap in mean errors."""
        return rows.gap(rows.group_means(rows.errors))

    intervals = Intervals([predicted(seed=seed) for seed in range(2)])
    assert intervals.estimate(check_metric(bias_gap)).low == 0
    assert intervals.noise_floor(bias_gap) == pytest.approx(0.8 * (4 / 300) ** 0.5, rel=0.25)


def coverage(tables, *, shift, groups, seeds, rows_each=1):
    """Return how often the intervals of R² and of the parity gap hold the truth. Seeds test overlapping people."""
    truths = {"r2": 1 - 1 / (2 + shift**2 * (groups - 1) / groups**2), "score_distance": 2 * norm.cdf(shift / 2) - 1}
    held = []
    for table in range(tables):
        rows = predicted(1500, shift=shift, groups=groups, seed=table, rows_each=rows_each)
        tested = np.random.default_rng([table, 1]).random((seeds, 1500))[:, rows.people] < 0.3
        intervals = Intervals(list(map(rows.take, tested)), draws=200)
        found = {name: intervals.estimate(METRICS[name]) for name in truths}
        held.append([found[name].low <= truth <= found[name].high for name, truth in truths.items()])
    return np.mean(held, axis=0)


@pytest.mark.parametrize(("shift", "groups", "seeds", "rows_each"), [(0.5, 2, 1, 3), (0, 3, 3, 1)])
def test_intervals_hold_the_truth(shift, groups, seeds, rows_each):
    # 95% of 100 tables is under 89 once in 200 times.
    assert coverage(100, shift=shift, groups=groups, seeds=seeds, rows_each=rows_each).min() >= 0.89
