import numpy as np
import pytest
from scipy import sparse

from evenhand.metrics import METRICS, Counts
from evenhand.metrics.attacker import attacker_ber
from evenhand.metrics.intervals import Intervals


def drawn_table(rng, sizes, tprs):
    """Rows with a base rate of 0.7 and an FPR of 0.5 in every group."""
    chances = [[0.15, 0.15, 0.7 * (1 - tpr), 0.7 * tpr] for tpr in tprs]
    return rng.multinomial(sizes, chances).reshape(-1, 2, 2)


@pytest.mark.parametrize(
    ("metric", "sizes", "tprs", "privileged", "truth"),
    [
        ("equalized_odds", [207, 93], [0.87, 0.87], "a", 0),
        ("equalized_odds", [207, 93], [0.87, 0.67], "a", 0.2),
        ("npi", [207, 93], [0.87, 0.87], "a", 0),
        ("npi", [200, 100, 60, 40], [0.87] * 4, None, 0),
        ("risk_difference", [200, 100, 60, 20], [0.87] * 4, None, 0),
        ("risk_difference", [207, 93], [0.87, 0.67], "a", 0.14),
        ("disparate_impact", [200, 100, 60], [0.87] * 3, None, 1),
    ],
)
def test_intervals_cover_the_truth_at_their_stated_rate(rows_of, metric, sizes, tprs, privileged, truth):
    rng = np.random.default_rng(0)
    tables = [drawn_table(rng, sizes, tprs) for _ in range(400)]
    found = [Intervals(rows_of(table, privileged), draws=400).estimate(METRICS[metric]) for table in tables]
    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.995


@pytest.mark.parametrize("metric", ["equalized_odds", "npi"])
def test_a_real_gap_is_told_from_zero(rows_of, metric):
    table = drawn_table(np.random.default_rng(0), [2000, 1000], [0.9, 0.7])
    assert Intervals(rows_of(table)).estimate(METRICS[metric]).low > 0


def test_five_rejections_in_a_row_are_not_certainty(rows_of):
    rows = rows_of([[[3, 0], [2, 0]], [[3, 0], [2, 0]]], privileged="a")
    found = Intervals(rows).estimate(METRICS["risk_difference"])
    assert found.low < -0.2 < 0.2 < found.high


def test_the_noise_floor_equals_permuting_the_rows_themselves(rows_of):
    rng = np.random.default_rng(0)
    y, groups = rng.random(300) < 0.7, rng.random(300) < 0.3
    decided = rng.random(300) < np.where(y, 0.87, 0.5)
    permutations = [Counts.of(y, decided, rng.permutation(groups), ["a", "b"]) for _ in range(3000)]
    intervals = Intervals(rows_of(Counts.of(y, decided, groups, ["a", "b"]).table, privileged="a"), draws=3000)
    assert not METRICS["risk_difference"].is_unsigned(intervals.predictions[0])  # It has a sign, so noise averages out.
    for name in ("equalized_odds", "npi"):
        expected = np.mean([METRICS[name].measure(counts)[0] for counts in permutations])
        assert intervals.noise_floor(METRICS[name]) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(("shift", "expected"), [(0, 2 / 3), (10, 0)])
def test_the_attacker_fails_only_when_features_hide_the_group(shift, expected):
    rng = np.random.default_rng(0)
    groups = rng.choice(3, 6000, p=[0.7, 0.2, 0.1])
    X = sparse.csr_matrix(rng.normal(shift * groups[:, None], size=(6000, 2)))
    assert attacker_ber(X[:3000], groups[:3000], X[3000:], groups[3000:]) == pytest.approx(expected, abs=0.03)
