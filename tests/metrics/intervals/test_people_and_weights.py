from dataclasses import replace

import numpy as np
import pytest

from evenhand.metrics import METRICS
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.predictions import Predictions


def fair_rows(rng, people=120, rows_each=1, groups=2, privileged=None, weighted=False):
    """Calibrated scores that are alike in every group, with all of a person's rows equal."""
    scores = rng.random(people)
    person = np.repeat(np.arange(people), rows_each)
    return Predictions(
        labels=(rng.random(people) < scores).astype(int)[person],
        decisions=(scores > 0.5).astype(int)[person],
        groups=person % groups,
        group_names=tuple("abcde"[:groups]),
        privileged=privileged,
        scores=scores[person],
        weights=rng.lognormal(3, 0.8, people)[person] if weighted else None,
        people=person,
    )


def ends(intervals, name):
    found = intervals.estimate(METRICS[name])
    return found.low, found.high


def coverage(name, truth, repeats=150, draws=200, **design):
    rng = np.random.default_rng(0)
    found = [Intervals(fair_rows(rng, **design), draws=draws).estimate(METRICS[name]) for _ in range(repeats)]
    return np.mean([one.low <= truth <= one.high for one in found])


@pytest.mark.parametrize("design", [{"rows_each": 12}, {"people": 300, "weighted": True}], ids=["people", "weights"])
@pytest.mark.parametrize(
    ("name", "truth", "groups"),
    [
        ("risk_difference", 0, {"privileged": "a"}),
        ("risk_difference", 0, {"groups": 3}),
        ("disparate_impact", 1, {"privileged": "a"}),
        ("npi", 0, {"groups": 3}),
        ("balanced_accuracy", 0.75, {}),
    ],
)
def test_intervals_hold_the_truth_about_95_times_in_100(name, truth, groups, design):
    assert 0.91 <= coverage(name, truth, **groups, **design) < 1


@pytest.mark.parametrize(("name", "truth"), [("auc", 5 / 6), ("score_distance", 0), ("calibration_error", 0)])
def test_so_do_those_of_scores(name, truth):
    assert coverage(name, truth, repeats=60, draws=100, rows_each=3) >= 0.9


def test_twelve_equal_rows_say_what_one_says():
    one, twelve = (Intervals(fair_rows(np.random.default_rng(0), rows_each=rows, groups=3)) for rows in (1, 12))
    np.testing.assert_allclose(twelve.worth("tpr"), one.worth("tpr"))
    for name in ("accuracy", "equalized_odds", "worst_group_accuracy"):
        assert ends(twelve, name) == pytest.approx(ends(one, name))
    for gap in (metric for metric in METRICS.values() if metric.gap and metric.ranks_by_counts):
        assert twelve.noise_floor(gap) == pytest.approx(one.noise_floor(gap))


def test_the_unit_of_the_weights_changes_nothing():
    rows = fair_rows(np.random.default_rng(0), weighted=True, privileged="a")
    scaled = replace(rows, weights=rows.weights * 1e-6)
    for name in ("risk_difference", "npi", "f1", "accuracy", "auc_gap"):
        assert ends(Intervals(scaled), name) == pytest.approx(ends(Intervals(rows), name))


def test_the_noise_floor_equals_shuffling_the_weighted_people_themselves():
    rng = np.random.default_rng(0)
    rows = fair_rows(rng, people=600, rows_each=4, weighted=True)
    shuffles = [replace(rows, groups=rng.permutation(600)[rows.people] % 2) for _ in range(1000)]
    expected = np.mean([METRICS["risk_difference"].values(shuffled) for shuffled in shuffles])
    assert Intervals(rows).noise_floor(METRICS["risk_difference"]) == pytest.approx(expected, rel=0.1)


def test_many_people_in_blocks_give_the_textbook_width():
    low, high = ends(Intervals(fair_rows(np.random.default_rng(0), 20_000, 2, privileged="a")), "risk_difference")
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(2 * 0.25 / 10_000), rel=0.1)
