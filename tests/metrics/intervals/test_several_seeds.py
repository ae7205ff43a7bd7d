from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from evenhand.metrics import METRICS
from evenhand.metrics.declaration import Traits
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.intervals.spread import Means, Spread, holm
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
        ([{"positions": ROWS}, {"positions": ROWS + 2000}] * 2, np.sqrt(3 / 4)),
        ([{}] * 4, 1),
        ([{"positions": ROWS, "people": ROWS % 1000}] * 4, 2),
    ],
    ids=["the same rows", "new rows", "half the rows shared", "rows unknown", "four equal rows a person"],
)
def test_the_margin_follows_the_number_of_different_people(seeds, share):
    found = Intervals([right_four_times_in_five(**fields) for fields in seeds]).estimate(ACCURACY)
    assert (found.value, found.high - found.value) == pytest.approx((0.8, share * ONE_SEED), rel=0.01)


def test_where_seeds_alone_vary_the_interval_is_students():
    by_seed = np.array([0.8, 0.81, 0.85, 0.83, 0.84])
    (found,) = Spread(by_seed[:, np.newaxis], np.zeros((1, 1)), np.zeros((5, 1, 1))).means().estimates()
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(by_seed, 0).confidence_interval()))


@given(st.lists(st.floats(3.5, 200), min_size=2, max_size=3), st.sampled_from([-1, 1]))
@example([9, 12], 1)
def test_what_each_seed_shows_clearly_by_itself_is_significant(scores, sign):
    seeds = len(scores)
    means = Spread(sign * np.c_[scores], np.array([[0.65]]), np.ones((seeds, 1, 1))).means()
    (found,) = means.estimates()
    assert means.p_values()[0] < 0.05
    assert found.size.low > 0


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=5))
def test_an_interval_leaves_out_0_exactly_when_the_test_finds_something(scores):
    means = Spread(np.c_[scores], np.array([[0.65]]), np.ones((len(scores), 1, 1))).means()
    (found,) = means.estimates()
    assert found.low <= found.value <= found.high
    assert (found.size.low > 0) == (means.p_values()[0] < 0.05)


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("luck", [0, 1, 2, 3])
def test_no_difference_is_found_93_times_in_100_however_lucky_training_is(seeds, luck):
    """Each seed's rows have an error of 1, and any two seeds share three tenths of them."""
    rng, studies = np.random.default_rng(0), 20_000
    by_seed = rng.normal(0, np.sqrt(0.3), studies) + rng.normal(0, np.sqrt(0.7 + luck**2), (seeds, studies))
    low, high = Means.of(by_seed, np.full(studies, 0.3 + 0.7 / seeds), np.ones_like(by_seed)).ends()
    assert np.mean((low <= 0) & (high >= 0)) >= 0.93


def test_seeds_that_clearly_disagree_show_nothing():
    assert Spread(np.c_[[30.0, -9]], np.array([[0.65]]), np.ones((2, 1, 1))).means().p_values()[0] > 0.5


def test_a_ratio_that_rises_clearly_in_each_of_two_seeds_has_risen():
    def ratio_errors(shares):
        groups, lots = ROWS % 2, ROWS // 2 % 100 / 100
        decisions = [(lots < np.where(groups, 0.5 * share, 0.5)).astype(int) for share in shares]
        seeds = [
            Predictions(groups, own, groups, ("a", "b"), positions=ROWS + 3000 * seed)
            for seed, own in enumerate(decisions)
        ]
        return Intervals(seeds).errors(METRICS["disparate_impact"])

    rise = Spread.of([ratio_errors([0.76, 0.94]), ratio_errors([0.44, 0.38])]).differences([0], [1])
    assert rise.p_values()[0] < 0.001
    assert 0 < rise.estimates()[0].low < 0.32


def test_each_seeds_own_variance_is_that_of_its_people():
    seeds = [right_four_times_in_five(people=ROWS % 1000 + 500 * seed) for seed in range(2)]
    spread = Spread.of([Intervals(seeds).errors(ACCURACY)])
    assert spread.in_each_seed.ravel() == pytest.approx([0.8 * 0.2 / 1000] * 2, rel=0.05)


def test_resampling_people_agrees_with_their_influence():
    rng = np.random.default_rng(0)
    scores = ROWS % 2 + rng.normal(size=4000)
    seeds = Intervals([right_four_times_in_five(scores=scores, people=ROWS % 2000)] * 2)
    exact, resampled = (seeds.errors(auc).parts for auc in (METRICS["auc"], replace(METRICS["auc"], traits=Traits())))
    assert np.linalg.norm(resampled) == pytest.approx(np.linalg.norm(exact), rel=0.15)


@pytest.mark.parametrize("name", ["equalized_odds", "npi", "risk_difference", "score_distance"])
def test_an_unsigned_gap_that_is_all_noise_reaches_0(name):
    rng = np.random.default_rng(1)
    labels, decisions, groups = rng.integers([[2], [2], [5]], size=(3, 4000))
    rows = Predictions(labels, decisions, groups, tuple("abcde"), scores=rng.random(4000), positions=ROWS)
    found = Intervals([rows] * 3).estimate(METRICS[name])
    assert found.low == 0 < found.value


def test_none_of_five_is_no_certainty():
    rows = Predictions(np.zeros(10, int), np.zeros(10, int), np.arange(10) % 2, ("a", "b"), "a")
    found = Intervals([rows] * 5).estimate(METRICS["risk_difference"])
    assert found.low < -0.3 < 0.3 < found.high


@pytest.mark.parametrize(("behind", "stays"), [(3.5, True), (4.5, False)])
def test_among_ten_the_bar_is_tukeys(behind, stays):
    assert 3.5 < stats.studentized_range.ppf(0.95, 10, np.inf) < 4.5
    means = np.array([[0.0] * 9 + [-behind * 1.02]])
    assert Spread(means, np.eye(10), np.eye(10)[np.newaxis]).could_be_highest().tolist() == [True] * 9 + [stays]


def test_hopeless_methods_do_not_raise_the_bar():
    means = np.array([[0, -3.0] + [-50.0] * 20])
    assert Spread(means, np.eye(22), np.eye(22)[np.newaxis]).could_be_highest().sum() == 1


def test_holms_correction():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
