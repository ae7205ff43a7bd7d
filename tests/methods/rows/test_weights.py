from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand import methods
from evenhand.methods import Unsupported, get_method


@pytest.fixture(scope="module")
def survey(make_loans):
    """Loans in which favorable rows of group b, and skilled people, count for more."""
    data = make_loans(3000)
    return replace(data, weights=1.0 + 2 * ((data.groups == "b") & (data.y == 1)) + 3 * (data.X["skill"] > 0.5))


def weighted_gap(values, rows):
    return np.ptp([np.average(values[rows.groups == g], weights=rows.weights[rows.groups == g]) for g in "ab"])


@pytest.mark.parametrize(
    ("method_id", "tolerance"),
    [
        ("baseline", 0.003),
        ("aware", 0.003),
        ("constant", 1e-12),
        ("shuffled-group", 0.003),
        ("reweighing", 0.003),
        ("massaging", 0.005),
        ("resampling", 0.005),
        ("disparate-impact-remover", 0.005),
        ("correlation-remover", 0.003),
        ("prejudice-remover", 0.005),
        ("fairness-constraints", 0.003),
        ("gerryfair", 0.003),
        ("grid-search", 0.003),
        ("exponentiated-gradient", 0.01),
    ],
)
def test_a_weight_counts_like_so_many_copies_of_its_row(method_id, tolerance, survey):
    copies = replace(survey, weights=None).take(np.arange(len(survey)).repeat(survey.weights.astype(int)))
    weighted, repeated, plain = (
        get_method(method_id)().fit_dataset(rows).predict_proba(survey.X, sensitive_features=survey.groups)
        for rows in (survey, copies, replace(survey, weights=None))
    )
    assert np.abs(weighted - repeated).mean() < tolerance < np.abs(plain - repeated).mean()


@pytest.mark.parametrize("model", [methods.ThresholdOptimizer(gap=0.01), methods.RejectOption(gap=0.01)])
def test_a_post_processor_meets_its_constraint_in_weighted_rates(model, survey, fit_and_see_scores):
    scores = fit_and_see_scores(model.set_params(random_state=0), survey)
    many = survey.take(np.tile(np.arange(len(survey)), 30))  # Repeats average the random decisions.
    decisions = model.decide(np.tile(scores, 30), many.groups, np.random.default_rng(0))
    assert weighted_gap(decisions, many) < 0.015
    assert weighted_gap(decisions, replace(many, weights=many.weights**0)) > 0.05


def test_calibrated_odds_equalizes_the_weighted_cost(survey, fit_and_see_scores):
    model = methods.CalibratedOdds(random_state=0)
    scores = fit_and_see_scores(model, survey)[survey.y == 1]
    rows = survey.take(np.flatnonzero(survey.y))
    share, base_rate = model.shares_[rows.group_codes], model.base_rates_[rows.group_codes]
    assert weighted_gap((1 - share) * scores + share * base_rate, rows) == pytest.approx(0, abs=1e-9)


def test_the_fair_tree_bounds_the_weighted_gap(survey):
    assert weighted_gap(methods.FairTree(random_state=0).fit_dataset(survey).predict(survey.X), survey) <= 0.01


def test_the_adversary_closes_the_weighted_gap(survey):
    survey = replace(survey, weights=1.0 + 5 * ((survey.groups == "a") & (survey.y == 1)))
    model = methods.AdversarialDebiasing(alpha=3, steps=400, random_state=0)
    weighted, plain = (model.fit_dataset(rows).predict(survey.X) for rows in (survey, replace(survey, weights=None)))
    assert weighted_gap(weighted, survey) < weighted_gap(plain, survey) / 2


def test_equal_weights_are_none_and_a_weight_of_zero_is_no_row(make_loans, fit):
    data = make_loans(400)
    weights = np.repeat([350, 0], 200)
    model = methods.CausalMData(random_state=0).fit(
        data.X, data.y, sensitive_features=data.groups, sample_weight=weights
    )
    expected = fit(methods.CausalMData(random_state=0), data.take(np.arange(200)))
    assert np.array_equal(model.predict_proba(data.X), expected.predict_proba(data.X))


def test_a_method_that_cannot_honor_weights_declines(survey):
    with pytest.raises(Unsupported, match="cannot honor row weights"):
        methods.CausalMData().fit(survey.X, survey.y, sensitive_features=survey.groups, sample_weight=survey.weights)


def test_score_is_the_weighted_accuracy():
    X, y = pd.DataFrame({"x": range(4)}), [1, 1, 1, 0]
    assert methods.Constant().fit(X, y, sensitive_features=list("abab")).score(X, y, sample_weight=[1, 1, 1, 7]) == 0.3
