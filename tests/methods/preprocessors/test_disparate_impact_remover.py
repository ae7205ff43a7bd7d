from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import Dataset
from evenhand.methods import DisparateImpactRemover, Unsupported


@pytest.fixture
def exams():
    X = pd.DataFrame(
        {"score": [1, 2, 3, 40, 20, 30, 10, 100, 600, 300, 200, 4], "town": pd.Categorical(list("xy" * 6))}
    )
    return Dataset(X, pd.Series([0, 1] * 6), pd.Series(list("aaaabbbbcccc"), dtype="category"))


def test_full_repair_gives_every_group_the_median_of_each_rank(exams, fit):
    # By rank the groups hold (1, 10, 4), (2, 20, 200), (3, 30, 300) and (40, 100, 600).
    repaired = fit(DisparateImpactRemover(), exams).repaired_.X
    assert repaired["score"].tolist() == [4, 20, 30, 100, 20, 30, 4, 100, 100, 30, 20, 4]
    assert repaired["town"].equals(exams.X["town"])


def test_new_rows_move_part_of_the_way_along_the_training_quantiles(exams, fit):
    model = fit(DisparateImpactRemover(level=0.5, drop_categories=True), exams)
    new = pd.DataFrame({"score": [2.5, 1000, np.nan], "town": "x"})
    moved = model.transform_rows(new, pd.Series(["a", "c", "b"]))
    np.testing.assert_array_equal(moved, [[(2.5 + 25) / 2], [(1000 + 100) / 2], [np.nan]])


def test_ranks_within_a_group_are_kept_with_ties_and_unequal_groups(make_loans, fit):
    data = make_loans(shares=(0.8, 0.2))
    repaired = fit(DisparateImpactRemover(), data).repaired_.X["income"]
    assert repaired.groupby(data.groups).rank().equals(data.X["income"].groupby(data.groups).rank())
    quartiles = repaired.groupby(data.groups).quantile([0.25, 0.5, 0.75])
    assert np.abs(quartiles["a"] - quartiles["b"]).max() <= 1  # Incomes are whole numbers, and start 8 apart.


def test_a_table_without_numbers_is_declined(exams, fit):
    with pytest.raises(Unsupported, match="has none"):
        fit(DisparateImpactRemover(), replace(exams, X=exams.X[["town"]]))
