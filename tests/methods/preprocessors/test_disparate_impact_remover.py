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


def _repair(first, second, fit):
    numbers = [*first, *second]
    groups = pd.Series(["a"] * len(first) + ["b"] * len(second), dtype="category")
    data = Dataset(pd.DataFrame({"x": numbers}), pd.Series(np.arange(len(numbers)) % 2), groups)
    return np.split(fit(DisparateImpactRemover(), data).repaired_.X["x"].to_numpy(), [len(first)])


@pytest.mark.parametrize("ones", [(70, 30), (5, 1), (90, 45)])
def test_a_column_of_0s_and_1s_stays_as_it_is(ones, fit):
    first, second = (np.arange(100) < count for count in ones)
    assert np.array_equal(_repair(1 * first, 1 * second, fit), [first, second])


def test_the_gap_in_a_column_of_few_values_shrinks_and_is_not_reversed(fit):
    # a's 1s have ranks 0.1 to 0.4, where b has 0s, so they become 0.5. Likewise b's 1s become 1.5. The rest overlap.
    first, second = _repair(np.repeat([0, 1, 2], [10, 30, 60]), np.repeat([0, 1, 2], [60, 30, 10]), fit)
    assert (first.mean(), second.mean()) == pytest.approx((1.35, 0.65))


def test_counts_that_lie_apart_meet_in_the_middle(fit):
    first, second = _repair([0] * 5 + [1] * 5, [4] * 5 + [5] * 5, fit)
    assert first.tolist() == second.tolist() == [2] * 5 + [3] * 5


def test_a_table_without_numbers_is_declined(exams, fit):
    with pytest.raises(Unsupported, match="has none"):
        fit(DisparateImpactRemover(), replace(exams, X=exams.X[["town"]]))
