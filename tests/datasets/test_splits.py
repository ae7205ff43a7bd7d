from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets.splits import assign_folds, sample_rows, three_way


def test_the_three_parts_share_no_row_and_lose_none(german):
    split = three_way(german, test=0.3, validation=0.25, seed=0)
    assert [len(split.train), len(split.validation), len(split.test)] == [525, 175, 300]
    assert sorted([*split.train, *split.validation, *split.test]) == list(range(1000))


def test_each_group_and_label_gives_its_share(make_loans):
    data = make_loans(shares=(0.7, 0.28, 0.02))
    test = data.take(three_way(data, test=0.3, validation=0.25, seed=3).test)
    assert np.abs(test.cell_sizes - 0.3 * data.cell_sizes).max() <= 1


def test_the_seed_alone_decides_the_split(german):
    first, again, other = (three_way(german, test=0.3, validation=0, seed=seed).test for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert len(set(first) & set(other)) < 150


@pytest.fixture
def customers(make_loans):
    """Two hundred people with one to five rows each."""
    people = np.repeat(np.arange(200), np.arange(200) % 5 + 1)
    return replace(make_loans(200).take(people), people=pd.Series(7 * people))


def test_no_person_is_on_two_sides_of_a_split(customers):
    split = three_way(customers, test=0.3, validation=0.25, seed=0)
    train, validation, test = (set(customers.people[rows]) for rows in (split.train, split.validation, split.test))
    assert (len(train), len(validation), len(test), len(train | validation | test)) == (105, 35, 60, 200)


def test_a_persons_rows_share_a_fold(customers):
    folds = pd.Series(assign_folds(customers, 4, seed=0)).groupby(customers.people)
    assert folds.nunique().max() == 1
    assert folds.first().value_counts().tolist() == [50] * 4


def test_a_sample_takes_whole_people(customers):
    drawn = customers.people[sample_rows(customers, 100, seed=0)].value_counts()
    assert 96 <= drawn.sum() <= 100
    assert drawn.to_dict() == customers.people.value_counts()[drawn.index].to_dict()
