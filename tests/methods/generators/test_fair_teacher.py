from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from evenhand.methods import FairTeacher
from evenhand.methods.networks.made import MADE, train_made


def test_the_network_is_a_distribution_and_samples_follow_it():
    sizes, rng = [2, 3, 1, 4], torch.Generator().manual_seed(0)
    rows = torch.tensor(list(product(*map(range, sizes))))
    network = MADE(rows, sizes, rng).requires_grad_(False)
    network.outer.weight.normal_(0, 0.7, generator=rng)
    chances = np.exp([-network.loss(row[None]).item() for row in rows])
    assert chances.sum() == pytest.approx(1, abs=1e-5)  # Only if no column sees itself or a later one.
    drawn = network.sample(np.zeros(50_000, dtype=np.int64), seed=0)
    shares = np.bincount(np.ravel_multi_index(drawn.T, sizes), minlength=12) / 50_000
    assert shares == pytest.approx(chances[:12] / chances[:12].sum(), abs=0.01)


def test_it_learns_a_dependence_that_no_pair_of_columns_shows():
    a, b = np.random.default_rng(0).integers(2, size=(2, 3000))
    drawn = train_made(np.column_stack([a, b, a ^ b]), [2, 2, 2], seed=0)[0].sample(a, seed=0)
    assert (drawn[:, 0] ^ drawn[:, 1] == drawn[:, 2]).mean() > 0.97


def test_a_small_table_of_noise_is_not_memorized():
    codes = np.random.default_rng(0).integers(4, size=(200, 12))
    network, _ = train_made(codes, [4] * 12, seed=0)
    assert network.loss(torch.as_tensor(codes)).item() > 0.97 * 12 * np.log(4)


def test_boosting_trained_on_it_is_fair_and_accurate_on_real_adults(adult_split, fit, gap):
    train, test = adult_split
    decisions = fit(FairTeacher(classifier="boosting", random_state=0), train).predict(test.X)
    assert gap(decisions, test.groups) < 0.03
    assert (decisions == test.y).mean() > 0.835


def test_small_groups_and_missing_values_keep_their_shares(make_loans, fit):
    data = make_loans(1000, shares=(0.6, 0.39, 0.01))
    data.X.loc[data.X["income"] < 40, "skill"] = np.nan
    data.X.loc[::20, "district"] = np.nan
    sample = fit(FairTeacher(random_state=0), data).sample(20_000)
    pd.testing.assert_series_equal(sample.X.isna().mean(), data.X.isna().mean(), atol=0.01)
    assert np.array_equal(np.bincount(sample.group_codes), 20 * np.bincount(data.group_codes))
    assert sample.X["skill"][sample.X["income"] < 40].isna().mean() > 0.6


def test_settings_fitted_together_equal_those_fitted_alone(make_loans, fit):
    data = make_loans(300)
    settings = [{"gap": 0.1}, {"gap": 0.3}, {"gap": 0.3, "bins": 4}]
    batch = [FairTeacher(random_state=0, **setting) for setting in settings]
    for model in batch:
        model.begin(data)
    FairTeacher.prepare_many(batch, data)
    alone = [fit(FairTeacher(random_state=0, **setting), data).sample(500).digest() for setting in settings]
    assert [model.sample(500).digest() for model in batch] == alone
    assert len(set(alone)) == 3


def test_keep_share_gives_the_table_the_real_share_of_a_rare_label(make_loans, fit):
    data = make_loans(3000)
    data.y[np.random.default_rng(1).random(3000) < 0.6] = 0
    kept, free = (fit(FairTeacher(keep_share=keep, random_state=0), data).sample(10_000) for keep in (True, False))
    assert kept.y.mean() == pytest.approx(data.y.mean(), abs=0.025)
    assert free.y.mean() < data.y.mean() / 2
