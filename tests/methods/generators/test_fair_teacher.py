import numpy as np
import pandas as pd
import pytest

from evenhand.datasets.sharing import Memo
from evenhand.methods import FairTeacher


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
    settings = [{"gap": 0.1}, {"gap": 0.3}, {"gap": 0.3, "bins": 4, "keep_share": True}]
    with Memo().in_use():
        batch = [fit(FairTeacher(random_state=0, **setting), data) for setting in settings]
    alone = [fit(FairTeacher(random_state=0, **setting), data).sample(500).digest() for setting in settings]
    assert [model.sample(500).digest() for model in batch] == alone
    assert len(set(alone)) == 3


def test_keep_share_gives_the_table_the_real_share_of_a_rare_label(make_loans, fit):
    data = make_loans(3000)
    data.y[np.random.default_rng(1).random(3000) < 0.6] = 0
    kept, free = (fit(FairTeacher(keep_share=keep, random_state=0), data).sample(10_000) for keep in (True, False))
    assert kept.y.mean() == pytest.approx(data.y.mean(), abs=0.025)
    assert free.y.mean() < data.y.mean() / 2


def test_a_memo_changes_no_row(make_loans, fit):
    data = make_loans(600)

    def digests():
        return [fit(FairTeacher(gap=gap, random_state=0), data).sample(500).digest() for gap in (0, 0.1)]

    with Memo().in_use():
        remembered = digests()
    assert remembered == digests()
    assert len(set(remembered)) == 2
