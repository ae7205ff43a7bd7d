import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import beta, binom, fisher_exact

from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.intervals.rates import Fraction
from evenhand.metrics.predictions import Predictions

MANY = [200] * 3 + [12] * 17


@pytest.mark.parametrize(
    ("metric", "sizes", "truth"),
    [
        ("risk_difference", [2000, 8], 0),
        ("disparate_impact", [2000, 8], 1),
        ("risk_difference", MANY, 0),
        ("balanced_accuracy", MANY, 0.95),
    ],
)
def test_intervals_keep_their_level_with_small_and_many_groups(rows_of, metric, sizes, truth):
    chances = np.array([0.75 * 0.95, 0.75 * 0.05, 0.25 * 0.05, 0.25 * 0.95])
    tables = np.random.default_rng(0).multinomial(sizes, chances, size=(200, len(sizes))).reshape(200, -1, 2, 2)
    found = [Intervals(rows_of(table), draws=200).estimate(METRICS[metric]) for table in tables]
    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) < 1


def test_a_rates_ends_leave_a_mid_p_of_two_and_a_half_percent_on_each_side(rows_of):
    found = Intervals(rows_of([[[17, 3], [0, 0]]])).by_group(METRICS["selection_rate"])["a"]
    low, high = found.low, found.high
    assert binom.sf(3, 20, low) + binom.pmf(3, 20, low) / 2 == pytest.approx(0.025)
    assert binom.cdf(2, 20, high) + binom.pmf(3, 20, high) / 2 == pytest.approx(0.025)


@given(st.floats(0.5, 1e8), st.floats(1e-4, 1), st.sampled_from([0.95, 0.9999, 1 - 1e-8]), st.booleans())
def test_so_do_those_of_any_share_of_any_rows(rows, share, level, is_whole):
    hits, rows = np.ceil([share * rows, rows]) if is_whole else (share * rows, rows)
    (low,), _ = Fraction(np.array([hits]), np.array([rows])).ends(level)

    def excess(rate):
        more = beta.cdf(rate, hits + 1, rows - hits) if hits < rows else 0
        return (beta.cdf(rate, hits, rows - hits + 1) + more) / 2 - (1 - level) / 2

    assert low == pytest.approx(brentq(excess, 0, 1, xtol=1e-15), rel=1e-7, abs=1e-9)


def test_on_many_rows_a_ratios_interval_is_katzs(rows_of):
    rows = rows_of([[[5000, 5000], [0, 0]], [[7000, 3000], [0, 0]]])
    katz = 0.6 * np.exp(np.array([-1.96, 1.96]) * np.sqrt(0.5 / 5000 + 0.7 / 3000))
    intervals = Intervals(rows)
    for found in (
        intervals.estimate(METRICS["disparate_impact"]),
        intervals.contrast("selection_rate", "b", "a").ratio,
    ):
        assert (found.low, found.high) == pytest.approx(katz, abs=2e-4)


def test_two_small_groups_are_compared_by_fishers_test_and_newcombes_interval(rows_of):
    rows = rows_of([[[1, 9], [0, 0]], [[7, 3], [0, 0]]])
    difference, _, p_value = Intervals(rows).contrast("selection_rate", "a", "b")
    assert p_value == pytest.approx(fisher_exact([[9, 1], [3, 7]]).pvalue)
    # Newcombe (1998), table II, gives 0.17 to 0.81 from Wilson's intervals, which are a little narrower.
    assert (difference.value, difference.low, difference.high) == pytest.approx((0.6, 0.17, 0.81), abs=0.04)


@pytest.mark.filterwarnings("error")
def test_a_group_without_rows_has_no_interval_and_raises_no_warning():
    labels, scores = np.tile([0, 1], 20), np.linspace(0.1, 0.9, 40)
    rows = Predictions(labels, labels, np.zeros(40, dtype=int), ("a", "empty"), scores=scores)
    full, empty = Intervals(rows, draws=20).by_group(METRICS["group_calibration_error"]).values()
    assert full.low <= full.value < full.high
    assert (np.isnan([empty.low, empty.high]).all(), empty.note) == (True, "group empty has no rows")
