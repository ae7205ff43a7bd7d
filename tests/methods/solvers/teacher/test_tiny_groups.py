from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.methods import FairTeacher, UnawareThreshold
from evenhand.methods.solvers.teacher.problem import leeways_for


def with_third_group(data, rows):
    return replace(data, groups=data.groups.astype(str).mask(data.groups.index < rows, "x").astype("category"))


@pytest.mark.parametrize("constraint", ["demographic-parity", "equalized-odds"])
@pytest.mark.parametrize("people", [1, 3, 10])
def test_a_tiny_group_costs_the_others_neither_accuracy_nor_fairness(constraint, people, make_loans, violation):
    train, test = make_loans(1500), make_loans(5000, seed=1)
    model = UnawareThreshold(constraint=constraint, random_state=0)
    without = model.fit_dataset(train).predict(test.X)
    found = model.fit_dataset(with_third_group(train, people)).predict(test.X)
    assert (found == test.y).mean() > (without == test.y).mean() - 0.025
    assert violation(found, test, constraint) < violation(without, test, constraint) + 0.04


def test_two_people_with_many_rows_are_a_tiny_group(make_loans):
    train = with_third_group(make_loans(1500), 60)
    train = replace(train, people=pd.Series(np.append(np.arange(60) % 2, np.arange(2, 1442))))
    assert UnawareThreshold(random_state=0).fit_dataset(train).rule_.candidates.leeways.tolist() == [[0, 0, 1]]


def test_a_tiny_group_leaves_a_generator_a_useful_rule(make_loans):
    assert not FairTeacher(random_state=0).fit_dataset(with_third_group(make_loans(1500), 1)).is_useless


@given(st.lists(st.integers(1, 200), min_size=2, max_size=6))
def test_only_small_groups_beside_two_larger_ones_get_leeway_and_the_smaller_get_more(sizes):
    people = np.array(sorted(sizes))
    (leeways,) = leeways_for(people[np.newaxis])
    assert not leeways[-2:].any()
    assert not leeways[people >= 50].any()
    assert (np.diff(leeways) <= 0).all()
