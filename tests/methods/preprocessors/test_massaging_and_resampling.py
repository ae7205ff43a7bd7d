from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import Dataset
from evenhand.methods import Massaging, Resampling, Unsupported


@pytest.fixture
def applicants():
    """Four of five men are hired and two of five women, so parity is three of five. Merit ranks them."""
    X = pd.DataFrame({"merit": [10, 9, 8, 7, 3, 6.5, 6, 5, 2, 1]})
    return Dataset(X, pd.Series([1, 1, 1, 1, 0, 1, 1, 0, 0, 0]), pd.Series(list("mmmmmfffff"), dtype="category"))


def test_massaging_swaps_the_weakest_hired_man_and_the_best_rejected_woman(applicants, fit):
    assert fit(Massaging(), applicants).repaired_.y.tolist() == [1, 1, 1, 0, 0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
def test_massaging_reaches_parity_within_a_row_and_keeps_the_favorable_count(shares, make_loans, fit):
    data = make_loans(997, shares)
    y = fit(Massaging(), data).repaired_.y
    assert y.sum() == data.y.sum()
    assert (y - data.y.mean()).groupby(data.groups).sum().abs().max() < 1
    assert (y != data.y).sum() == (y - data.y).groupby(data.groups).sum().abs().sum()  # No flip undoes another.


def test_preferential_sampling_drops_and_repeats_the_borderline_rows(applicants, fit):
    assert fit(Resampling(), applicants).repaired_.X["merit"].tolist() == [10, 9, 8, 3, 3, 6.5, 6, 6, 2, 1]


@pytest.mark.parametrize("sampling", ["preferential", "uniform"])
def test_sampling_gives_the_cell_sizes_of_independence(sampling, make_loans, fit):
    data = make_loans(997, (0.5, 0.3, 0.2))
    expected = np.outer(data.groups.value_counts(sort=False), [1 - data.y.mean(), data.y.mean()])
    sample = fit(Resampling(sampling=sampling), data).repaired_
    assert len(sample) == len(data)
    assert np.abs(pd.crosstab(sample.groups, sample.y).to_numpy() - expected).max() < 1


def test_uniform_sampling_can_drop_any_row_of_a_cell(applicants, fit):
    samples = [fit(Resampling(sampling="uniform", random_state=seed), applicants).repaired_ for seed in range(20)]
    assert {merit for sample in samples for merit in {10, 9, 8, 7} - set(sample.X["merit"])} == {10, 9, 8, 7}


def test_sampling_declines_an_empty_cell(applicants, fit):
    with pytest.raises(Unsupported, match="Group 'f' has no favorable"):
        fit(Resampling(), replace(applicants, y=applicants.y * (applicants.groups == "m")))
