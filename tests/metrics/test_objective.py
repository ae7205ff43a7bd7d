import numpy as np
import pytest

from evenhand.metrics import Counts
from evenhand.metrics.objective import Objective


def loans(bad_refused, good_refused):
    """A thousand applicants, of whom 45 would default."""
    return Counts(np.array([[[bad_refused, 45 - bad_refused], [good_refused, 955 - good_refused]]]), ("all",))


def test_each_objectives_value():
    objectives = [Objective(), Objective("balanced-accuracy"), Objective("profit", gain=1, loss=4)]
    assert [one.value(loans(9, 191)) for one in objectives] == pytest.approx([0.773, 0.5, (764 - 4 * 36) / 1000])


def test_the_best_constant_accepts_while_the_good_outweigh_the_bad():
    assert [Objective("profit", gain=1, loss=loss).constant_decision(loans(0, 0)) for loss in (21, 22)] == [1, 0]


def test_near_constant_goes_by_what_is_at_stake():
    # Refusing 50 good applicants is more than there are defaults, but only a fortieth of all that is at stake.
    assert not Objective().near_constant(loans(0, 50))
    assert Objective("balanced-accuracy").near_constant(loans(0, 50))
    assert not Objective("balanced-accuracy").near_constant(loans(15, 0))
