import numpy as np
import pandas as pd
import pytest

from evenhand.metrics import METRICS
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.watching import TOO_FEW, Watched, watched_gaps

PARITY = METRICS.criterion("demographic-parity")
GROUPS = np.arange(1000) % 2
HALVES = Watched("half", pd.Series(np.array(["a", "b"])[GROUPS]), privileged="a")


def deciding(accepted):
    zeros = np.zeros(1000, dtype=np.int8)
    return [Predictions(zeros, accepted.astype(np.int8), zeros, ("all",), positions=np.arange(1000))]


def at_rates(first, second):
    return deciding(np.arange(1000) < 1000 * np.array([first, second])[GROUPS])


def test_pairing_finds_a_change_that_both_gaps_intervals_hide():
    (found,) = watched_gaps(at_rates(0.53, 0.4), at_rates(0.5, 0.4), PARITY, [HALVES])
    assert found.gap.low < found.before.value < found.gap.value < found.before.high
    assert found.finding == "wider"
    variance = 0.03 * 0.97 / 500 + 4 / 500**2  # Those who change, and the imagined people of each rule and group.
    assert found.widening.high - found.widening.value == pytest.approx(1.96 * np.sqrt(variance), rel=0.01)


@pytest.mark.parametrize(("rates", "finding"), [((0.2, 0.6), "wider"), ((0.4, 0.5), "undecided")])
def test_a_gap_that_changes_sign_counts_by_its_size(rates, finding):
    (found,) = watched_gaps(at_rates(*rates), at_rates(0.5, 0.4), PARITY, [HALVES])
    assert found.widening.value == pytest.approx(rates[1] - rates[0] - 0.1)
    assert found.finding == finding


def test_more_attributes_need_more_evidence_but_undefined_ones_do_not_count():
    rare = Watched("rare", pd.Series(["a"] * 996 + ["b"] * 4))
    rules = at_rates(0.51, 0.4), at_rates(0.5, 0.4)
    (alone,) = watched_gaps(*rules, PARITY, [HALVES])
    first, _, hidden = watched_gaps(*rules, PARITY, [HALVES, HALVES, rare])
    assert first.p_value == pytest.approx(2 * alone.p_value)
    assert (hidden.finding, hidden.gap.note) == ("undefined", TOO_FEW)
