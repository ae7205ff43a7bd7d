import numpy as np
import pytest

from evenhand.bench.analysis.task import Point
from evenhand.bench.analysis.values.regret import Frontiers
from evenhand.bench.store.record import Record
from evenhand.metrics import Counts
from evenhand.metrics.objective import Objective
from evenhand.reports.run_info import DatasetInfo, GroupInfo


def counts(first, second, wrong=0):
    """Two groups of 100, of whom so many are selected. All but ``wrong`` of the first group's decisions are right."""
    return Counts(
        np.array([[[100 - first, wrong], [0, first - wrong]], [[100 - second, 0], [0, second]]]), ("a", "b"), 0
    )


def test_regret_is_read_off_the_frontier_with_the_same_access():
    aware = np.stack([counts(40, 40, wrong=10).table, counts(60, 40).table])  # 0.95 at a gap of 0, and 1 at 0.2.
    unaware = np.stack([counts(40, 40, wrong=30).table, counts(60, 40).table])
    arrays = {"frontier/demographic-parity/aware": aware, "frontier/demographic-parity/unaware": unaware}
    groups = dict.fromkeys("ab", GroupInfo(rows=10, people=10, base_rate=0.5))
    dataset = DatasetInfo(
        name="", id="", protected="", title="", groups=groups, privileged="a", card={}, notes=[], sha256=""
    )
    frontiers = Frontiers(Record(arrays), dataset, Objective())
    gaps = {"demographic-parity": -0.1, "equal-opportunity": 0.0, "equalized-odds": 0.0}
    method = Point(objective=0.9, gaps=gaps, near_constant=False)
    (with_group, *_), (without, _, odds) = (frontiers.regrets(method, uses_group) for uses_group in (True, False))
    assert (with_group.value, without.value) == pytest.approx((0.075, 0.025))
    assert odds.note == "there is no frontier for equalized odds that does not use the group"


def test_a_stored_frontier_is_measured_without_the_groups_that_are_withheld():
    tables = np.concatenate([counts(60, 40).table, [[[0, 1], [0, 0]]]])[np.newaxis]
    groups = dict.fromkeys("abc", GroupInfo(rows=10, people=10, base_rate=0.5))
    dataset = DatasetInfo(
        name="", id="", protected="", title="", groups=groups, privileged=None, card={}, notes=[], sha256=""
    )
    record = Record({"frontier/gaps": np.zeros(1), "frontier/demographic-parity/aware": tables})
    values = [found.value for _, found in Frontiers(record, dataset, Objective(), withheld=["c"]).points()]
    assert values == pytest.approx([1, 0.2])
