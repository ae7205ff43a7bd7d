from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn import reductions
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import ExponentiatedGradient, ThresholdOptimizer


@pytest.mark.parametrize(
    ("constraint", "moment"),
    [("demographic-parity", reductions.DemographicParity), ("equalized-odds", reductions.EqualizedOdds)],
)
def test_exponentiated_gradient_agrees_with_calling_fairlearn(constraint, moment, make_loans, fit, gap):
    data = make_loans(3000)
    matrix = OneHotEncoding(data.X).dense(data.X)
    direct = reductions.ExponentiatedGradient(LogisticRegression(), moment())
    expected = direct.fit(matrix, data.y, sensitive_features=data.group_codes)._pmf_predict(matrix)[:, 1]
    chances = fit(ExponentiatedGradient(constraint=constraint), data).predict_proba(data.X)[:, 1]
    assert np.abs(chances - data.y).mean() == pytest.approx(np.abs(expected - data.y).mean(), abs=0.005)
    assert gap(chances, data.groups) == pytest.approx(gap(expected, data.groups), abs=0.005)


@pytest.mark.parametrize(
    ("constraint", "labels"),
    [("demographic-parity", [[0, 1]]), ("equal-opportunity", [[1]]), ("equalized-odds", [[0], [1]])],
)
def test_thresholds_meet_the_constraint_on_the_rows_that_set_them(
    constraint, labels, make_loans, fit_and_see_scores, gap
):
    data = make_loans(4000, shares=(0.5, 0.3, 0.2))
    model = ThresholdOptimizer(constraint=constraint, random_state=1)
    scores = fit_and_see_scores(model, data)
    many = data.take(np.tile(np.arange(len(data)), 100))  # Repeats average the random decisions.
    decisions = model.decide(np.tile(scores, 100), many.groups, np.random.default_rng(0))
    for among in labels:
        rows = many.y.isin(among)
        assert gap(decisions[rows], many.groups[rows]) < 0.015


@pytest.mark.parametrize("constraint", ["demographic-parity", "equal-opportunity", "equalized-odds"])
def test_thresholds_do_not_jump_when_the_gap_or_the_weights_change_by_a_hair(constraint, make_loans):
    data = make_loans(2000)
    weighted = replace(data, weights=pd.Series(1 + 1e-12 * (data.X.index % 2)))
    plain, *others = (
        ThresholdOptimizer(constraint=constraint, gap=gap, random_state=0)
        .fit_dataset(rows)
        .predict(data.X, sensitive_features=data.groups)
        for gap, rows in [(0, data), (1e-12, data), (0, weighted)]
    )
    for decisions in others:
        np.testing.assert_array_equal(decisions, plain)
