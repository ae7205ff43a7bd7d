from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.metrics import METRICS, Rows, metric
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.predictions import Predictions

MEASURED = [one for one in METRICS.declared if one.function and one.suits("yes-or-no")]


def made_up(people_by_group, rows_each, seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(people_by_group)), np.multiply(people_by_group, rows_each))
    labels, decisions = rng.integers(2, size=(2, len(groups)))
    return Predictions(
        labels,
        decisions,
        groups,
        tuple("abcd"[: len(people_by_group)]),
        scores=rng.random(len(groups)),
        people=np.arange(len(groups)) // rows_each,
        neighbors=rng.integers(len(groups), size=(len(groups), 3)),
    )


@settings(deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([0, 1, 4, 5, 30]), min_size=2, max_size=4).filter(any), st.sampled_from([1, 6]))
def test_people_of_a_small_group_are_in_no_value(people, rows_each):
    rows, others = made_up(people, rows_each, 0), made_up(people, rows_each, 1)
    is_few = np.less(people, 5)[rows.groups]
    fields = ("labels", "decisions", "scores")
    changed = replace(rows, **{name: np.where(is_few, getattr(others, name), getattr(rows, name)) for name in fields})
    shown, shown_changed = rows.without_small_groups(), changed.without_small_groups()
    assert shown.too_few == {name: number for name, number in zip("abcd", people, strict=False) if number < 5}
    assert len(shown) == (~is_few).sum()
    for one in MEASURED:
        np.testing.assert_array_equal(one.values(shown), one.values(shown_changed))
    assert np.isnan(METRICS["risk_difference"].values(shown)) == (sum(number >= 5 for number in people) < 2)


def test_a_row_of_weight_0_hides_nobody():
    rows = replace(made_up([9, 9, 5], 1, 0), weights=np.r_[np.ones(22), 0])
    assert rows.without_small_groups().too_few == {"c": 4}


def test_a_gap_gains_no_sign_when_only_two_groups_are_left():
    assert replace(made_up([9, 9, 1], 1, 0), privileged="a").without_small_groups().privileged is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("people", [[30, 2], [3, 2]])
def test_a_gap_among_fewer_than_two_groups_is_undefined_and_says_why(people, seeds):
    measured = Intervals([made_up(people, 1, 0).without_small_groups()] * seeds, draws=20).measure(MEASURED)
    gaps = [found.estimate for one in MEASURED if one.compares_groups for found in measured[one]]
    assert not any(gap.is_defined for gap in gaps)
    assert {gap.note[8:] for gap in gaps} == {"has fewer than 5 people in these rows"}


class Amounts(Predictions):
    """Another kind of outcome, which has no table of counts."""

    counts = None

    def offers(self, reads):
        return reads == "amounts"

    def rows(self, reads):
        return Rows(self.labels, self.decisions, self.groups, self.row_weights, self.group_names)


@pytest.mark.parametrize("seeds", [1, 4])
def test_another_kind_of_outcome_needs_only_its_predictions_and_its_metrics(seeds):
    @metric(better="lower", reads="amounts")
    def mean_error(rows):
        return np.average(rows.decisions - rows.labels, weights=rows.weights)

    errors, groups = np.random.default_rng(0).normal(3, 2, 402), np.arange(402) // 200
    shown = Amounts(np.zeros(402), errors, groups, ("a", "b", "c")).without_small_groups()
    intervals = Intervals([shown] * seeds)
    found = intervals.estimate(mean_error)
    assert found.value == pytest.approx(errors[:400].mean())
    assert found.high - found.value == pytest.approx(1.96 * 2 / 20, rel=0.25)
    assert not intervals.estimate(METRICS["accuracy"]).is_defined
