import numpy as np
import pandas as pd
import pytest

from evenhand.methods.generators.trees.model import ColumnTrees
from evenhand.metrics.privacy import is_copy


def resampled(table, people=None, times=3):
    given = pd.DataFrame({"all": pd.Categorical(["all"] * len(table))})
    trees = ColumnTrees(given, table, people=people)
    return trees.sample(pd.concat([given] * times), np.random.default_rng(0))


def test_hundreds_of_categories_keep_the_columns_that_they_determine():
    rng = np.random.default_rng(0)
    town = rng.integers(300, size=9000)
    region, tax = rng.integers(6, size=300), rng.integers(4, size=300)
    table = pd.DataFrame({"region": pd.Categorical(region[town]), "tax": tax[town], "town": pd.Categorical(town)})
    made = resampled(table)
    towns = made["town"].to_numpy()
    assert (made["region"] == region[towns]).mean() > 0.98
    assert (made["tax"] == tax[towns]).mean() > 0.98


def test_numbers_keep_moving_together():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 6)), columns=list("abcdef"))
    table["near a"] = table["a"] + rng.normal(0, 0.1, 3000)
    table["all"] = table[list("abcdef")].sum(axis="columns") + rng.normal(0, 0.5, 3000)
    assert np.abs(resampled(table).corr() - table.corr()).max(axis=None) < 0.05


def test_a_small_table_of_noise_is_not_memorized():
    table = pd.DataFrame(np.random.default_rng(0).integers(4, size=(200, 12))).astype("category")
    assert is_copy(resampled(table, times=20), table).mean() < 0.005


def test_people_with_many_rows_are_not_memorized():
    rng, people = np.random.default_rng(0), np.arange(100).repeat(30)
    table = pd.DataFrame(rng.integers(4, size=(100, 12))[people]).astype("category")
    assert is_copy(resampled(table), table).mean() > 0.5
    assert is_copy(resampled(table, people), table).mean() < 0.005


def test_amounts_keep_their_step_and_their_zeros_and_no_rare_one_is_handed_out():
    rng = np.random.default_rng(0)
    amounts = np.where(rng.random(1000) < 0.3, 0, 50 * rng.integers(100, 1_000_000, 1000))
    made = resampled(pd.DataFrame({"amount": amounts}), times=10)["amount"]
    assert (made % 50 == 0).all()
    assert (made == 0).mean() == pytest.approx((amounts == 0).mean(), abs=0.015)
    assert made[made > 0].isin(amounts).mean() < 0.01


def test_empty_and_constant_columns_come_back_as_they_are():
    table = pd.DataFrame({"empty": np.nan, "one": 7, "none": pd.Categorical([None] * 30, ["a"]), "n": range(30)})
    pd.testing.assert_frame_equal(resampled(table, times=1).drop(columns="n"), table.drop(columns="n"))
