import numpy as np
import pandas as pd
import pytest

from evenhand.datasets.binning import Binning


def redrawn(values, times=50, people=None):
    X = pd.DataFrame({"x": values})
    binning = Binning(X, bins=8, people=people)
    return binning.decode(np.tile(binning.encode(X), (times, 1)), np.random.default_rng(0))["x"]


def test_shared_numbers_come_back_and_rare_ones_do_not():
    rare = [1234, 1234, 5678, 91_011, 500_001]
    drawn = redrawn([0] * 50 + [3000] * 10 + [100_000] * 10 + rare)
    assert {0, 3000, 100_000} <= set(drawn)
    assert set(drawn).isdisjoint(rare)


def test_an_outlier_counts_only_through_a_mean_of_ten():
    assert redrawn([*range(1, 100), 1_000_145]).max() == 100_100  # (91 + … + 99 + 1,000,145) / 10


def test_the_only_number_of_a_column_is_not_handed_out():
    assert redrawn([81_234.5] + [np.nan] * 30).isna().all()


def test_a_column_of_few_values_gains_none():
    values = [0] * 900 + list(range(1000, 100_000, 1000))
    assert 50 < redrawn(values).nunique() <= len(set(values))


def test_a_continuous_column_keeps_its_quantiles_and_decimals():
    values = np.random.default_rng(0).lognormal(size=2000).round(2)
    drawn = redrawn(values)
    assert np.quantile(drawn, [0.1, 0.5, 0.9]) == pytest.approx(np.quantile(values, [0.1, 0.5, 0.9]), rel=0.03)
    assert drawn.equals(drawn.round(2))


def test_many_categories_share_a_bin_and_keep_their_shares():
    column = pd.Series([f"c{n}" for n in range(300) for _ in range(1 + n % 3)] + [None] * 40, dtype="category")
    assert Binning(column.to_frame(), bins=8).sizes == [129]
    counts = [values.value_counts(dropna=False, sort=False).to_numpy() for values in (column, redrawn(column, 400))]
    assert counts[1] / 400 == pytest.approx(counts[0], rel=0.2)


def test_a_number_that_one_person_repeats_is_rare():
    incomes = np.random.default_rng(0).lognormal(10, size=60).round(2)
    people = np.arange(60).repeat(24)
    assert set(redrawn(incomes[people], times=2)) == set(incomes)
    assert set(redrawn(incomes[people], times=2, people=people)).isdisjoint(incomes)


def test_a_person_with_many_extreme_rows_counts_once_in_a_mean_of_ten():
    values, people = [*range(1, 100), *range(1_000_000, 1_000_291, 10)], [*range(99), *[99] * 30]
    assert redrawn(values, people=people).max() == 100_100  # (91 + … + 99 + 1,000,145) / 10
