from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from evenhand.metrics import METRICS
from evenhand.metrics.intervals.over_seeds import OverSeeds
from evenhand.metrics.intervals.spread import Spread, holm
from evenhand.metrics.predictions import Predictions

ROWS = np.arange(4000)
ACCURACY = METRICS["accuracy"]
ONE_SEED = 1.96 * np.sqrt(0.8 * 0.2 / 4000)


def right_four_times_in_five(**fields):
    return Predictions(ROWS % 2, (ROWS + (ROWS % 5 == 0)) % 2, ROWS // 2 % 2, ("a", "b"), **fields)


@pytest.mark.parametrize(
    ("seeds", "share"),
    [
        ([{"positions": ROWS}] * 4, 1),
        ([{"positions": ROWS + 4000 * seed} for seed in range(4)], 1 / 2),
        ([{"positions": ROWS}, {"positions": ROWS + 2000}], np.sqrt(3 / 4)),
        ([{}] * 4, 1),
        ([{"positions": ROWS, "people": ROWS % 1000}], 2),
    ],
    ids=["the same rows", "new rows", "half the rows shared", "rows unknown", "four equal rows a person"],
)
def test_the_margin_follows_the_number_of_different_people(seeds, share):
    mean, _, high = OverSeeds([right_four_times_in_five(**fields) for fields in seeds]).estimate(ACCURACY)
    assert (mean, high - mean) == pytest.approx((0.8, share * ONE_SEED), rel=0.01)


def test_where_seeds_alone_vary_the_interval_is_students():
    by_seed = np.array([0.8, 0.81, 0.85, 0.83, 0.84])
    (found,) = Spread(by_seed[:, np.newaxis], np.zeros((1, 1))).means().estimates()
    assert found[1:] == pytest.approx(tuple(stats.ttest_1samp(by_seed, 0).confidence_interval()))


def test_resampling_people_agrees_with_their_influence():
    rng = np.random.default_rng(0)
    scores = ROWS % 2 + rng.normal(size=4000)
    seeds = OverSeeds([right_four_times_in_five(scores=scores, people=ROWS % 2000)] * 2)
    exact, resampled = (seeds.errors(auc).parts for auc in (METRICS["auc"], replace(METRICS["auc"], influence=None)))
    assert np.linalg.norm(resampled) == pytest.approx(np.linalg.norm(exact), rel=0.15)


@pytest.mark.parametrize("name", ["equalized_odds", "npi", "risk_difference", "score_distance"])
def test_an_unsigned_gap_that_is_all_noise_reaches_0(name):
    rng = np.random.default_rng(1)
    labels, decisions, groups = rng.integers([[2], [2], [5]], size=(3, 4000))
    rows = Predictions(labels, decisions, groups, tuple("abcde"), scores=rng.random(4000), positions=ROWS)
    mean, low, _ = OverSeeds([rows] * 3).estimate(METRICS[name])
    assert low == 0 < mean


def test_none_of_five_is_no_certainty():
    rows = Predictions(np.zeros(10, int), np.zeros(10, int), np.arange(10) % 2, ("a", "b"), "a")
    _, low, high = OverSeeds([rows]).estimate(METRICS["risk_difference"])
    assert low < -0.3 < 0.3 < high


@pytest.mark.parametrize(("behind", "stays"), [(3.5, True), (4.5, False)])
def test_among_ten_the_bar_is_tukeys(behind, stays):
    assert 3.5 < stats.studentized_range.ppf(0.95, 10, np.inf) < 4.5
    means = np.array([[0.0] * 9 + [-behind * 1.02]])
    assert Spread(means, np.eye(10)).could_be_highest().tolist() == [True] * 9 + [stays]


def test_hopeless_methods_do_not_raise_the_bar():
    means = np.array([[0, -3.0] + [-50.0] * 20])
    assert Spread(means, np.eye(22)).could_be_highest().sum() == 1


def test_holms_correction():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
