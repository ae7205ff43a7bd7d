from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from evenhand.methods import Baseline, Multicalibration


def scores(model, rows):
    return pd.Series(model.predict_proba(rows.X, sensitive_features=rows.groups)[:, 1])


def worst_error(model, rows, by):
    """The largest calibration error of a set of rows: the mean, over ten bins, of |mean label − mean score|."""
    found = scores(model, rows)
    sums = (rows.y - found).groupby([by, (10 * found).astype(int)]).sum().abs()
    return (sums.groupby(level=0).sum() / by.value_counts()).max()


def test_the_worst_groups_calibration_error_falls(make_loans):
    train, test = (make_loans(20_000, (0.5, 0.3, 0.2), seed) for seed in (0, 1))
    train, test = (replace(rows, X=rows.X[["skill"]]) for rows in (train, test))
    before, after = (model.fit_dataset(train) for model in (Baseline(), Multicalibration(random_state=0)))
    assert worst_error(after, test, test.groups) < 0.05 < 0.15 < worst_error(before, test, test.groups)


def test_a_constant_score_becomes_each_groups_weighted_favorable_share(make_loans):
    rows = make_loans(4000)
    rows = replace(rows, weights=1.0 + rows.y)
    model = Multicalibration(classifier=DummyClassifier(), random_state=0).fit_dataset(rows)
    shares = rows.y.groupby(rows.groups).transform("mean")
    assert scores(model, rows).to_numpy() == pytest.approx((2 * shares / (1 + shares)).to_numpy(), abs=0.005)


def test_with_features_it_also_calibrates_the_rows_with_one_value_of_a_feature(make_loans):
    train, test = make_loans(20_000), make_loans(20_000, seed=1)
    models = (Multicalibration(classifier=DummyClassifier(), with_features=on, random_state=0) for on in (False, True))
    before, after = (worst_error(model.fit_dataset(train), test, np.sign(test.X["skill"] - 0.005)) for model in models)
    assert after < before / 3
