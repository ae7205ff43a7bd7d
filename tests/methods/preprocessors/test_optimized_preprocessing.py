from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import InputError
from evenhand.methods import OptimizedPreprocessing, Unsupported
from evenhand.methods.preprocessors.optimized_preprocessing import optimal_map


def test_with_no_features_it_flips_just_enough_labels_each_way():
    # Rates of 0.2 and 0.6 in groups of one size must meet at 0.4 to keep the overall rate.
    chances = optimal_map(np.array([[[80, 20]], [[40, 60]]]), (1,), epsilon=0, distortion=1)
    expected = [[[3 / 4, 1 / 4], [0, 1]], [[1, 0], [1 / 3, 2 / 3]]]
    np.testing.assert_allclose(chances.squeeze(), expected, atol=1e-9)


def test_the_map_meets_both_bounds_for_three_groups(make_loans, fit):
    data = make_loans(shares=(0.5, 0.3, 0.2))
    model = fit(OptimizedPreprocessing(epsilon=0.1, distortion=0.4, levels=3), data)
    cells = model.coarsening_.cells(data.X)
    chances = model.map_[data.group_codes, cells, data.y]
    np.testing.assert_allclose(chances.sum(axis=(1, 2)), 1)

    rates = pd.DataFrame(chances.sum(axis=1)).groupby(data.groups).mean()
    assert (rates.max() / rates.min()).max() == pytest.approx(1.1)

    levels = np.array(list(np.ndindex(model.coarsening_.shape)))
    moves = np.abs(levels[cells, np.newaxis] - levels).sum(axis=2)
    flips = chances.sum(axis=1)[np.arange(len(data)), 1 - data.y]
    assert ((moves * chances.sum(axis=2)).sum(axis=1) + flips).max() == pytest.approx(0.4)


def test_training_rows_and_new_rows_are_drawn_from_one_map(make_loans, fit, gap):
    data = make_loans(20_000)
    model = fit(OptimizedPreprocessing(features=["income", "district"], random_state=0), data)
    assert gap(model.repaired_.y, data.groups) < 0.04 < 0.2 < gap(data.y, data.groups)
    trained, new = (
        X.value_counts(normalize=True) for X in (model.repaired_.X, model.transform_rows(data.X, data.groups))
    )
    assert (trained - new).abs().max() < 0.006


def test_it_keeps_the_features_that_make_the_label(make_loans, fit):
    data = make_loans()
    data = replace(data, X=data.X.assign(name=pd.Categorical(range(len(data)))))
    assert set(fit(OptimizedPreprocessing(features=2), data).coarsening_.columns) == {"income", "skill"}


def test_the_repaired_features_do_not_hold_the_group(make_loans, fit):
    repaired = fit(OptimizedPreprocessing(features=["income", "skill"]), make_loans()).repaired_
    assert list(repaired.X) == ["income level", "skill level"]


def test_its_decisions_keep_little_of_the_gap(adult_split, fit, gap):
    train, test = adult_split
    decisions = fit(OptimizedPreprocessing(random_state=0), train).predict(test.X, sensitive_features=test.groups)
    assert gap(decisions, test.groups) < gap(test.y, test.groups) / 4


def test_infeasible_bounds_are_reported(make_loans, fit):
    with pytest.raises(Unsupported, match=r"No map meets epsilon=0.05 with a distortion of 0.01"):
        fit(OptimizedPreprocessing(distortion=0.01), make_loans())


def test_an_unknown_feature_is_named(make_loans, fit):
    with pytest.raises(InputError, match="incme"):
        fit(OptimizedPreprocessing(features=["incme"]), make_loans())
