import io
import pickle
from copy import copy
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from evenhand.datasets.sharing import Memo
from evenhand.methods import Baseline, UnawareThreshold, Unsupported
from evenhand.methods.solvers.teacher import models


def test_a_group_of_one_row_and_a_nearly_empty_column_train(make_loans, fit):
    data = make_loans(300)
    X, groups = data.X.assign(rare=[1.5] + [np.nan] * 299), ["alone", *data.groups[1:]]
    assert len(UnawareThreshold(gap=1, random_state=0).fit(X, data.y, sensitive_features=groups).predict(X)) == 300


def test_equal_opportunity_needs_a_favorable_row_in_each_group(make_loans, fit):
    data = make_loans(300)
    data.y[data.groups == "b"] = 0
    with pytest.raises(Unsupported, match="Group 'b'"):
        fit(UnawareThreshold(constraint="equal-opportunity"), data)


def test_unaware_threshold_closes_adults_gap_without_being_told_the_group(adult_split, fit, gap):
    train, test = adult_split
    fair, plain = (fit(model, train).predict(test.X) for model in (UnawareThreshold(random_state=0), Baseline()))
    assert gap(plain, test.groups) > 0.15
    assert gap(fair, test.groups) < 0.03
    assert (fair == test.y).mean() > 0.835


def test_it_equalizes_adults_odds_where_no_single_threshold_does_well(adult_split, fit, gap):
    train, test = adult_split
    decisions = fit(UnawareThreshold(constraint="equalized-odds", random_state=0), train).predict(test.X)
    false_gap, true_gap = (gap(decisions[test.y == label], test.groups[test.y == label]) for label in (0, 1))
    assert false_gap < 0.02
    assert true_gap < 0.06  # Its standard error is 0.03.
    assert (decisions == test.y).mean() > 0.85


@pytest.mark.parametrize(("randomize", "rates"), [(True, [0.99, 0.9]), (False, [1, 1])])
def test_equal_rows_are_split_by_lot_only_if_it_may_randomize(randomize, rates):
    # The one feature is the group. All of the large group should be accepted, and as few of the other as may be.
    X = pd.DataFrame({"proxy": np.repeat([0, 1], [3000, 1000])})
    model = UnawareThreshold(gap=0.1, randomize=randomize, random_state=0)
    decisions = model.fit(X, 1 - X["proxy"], sensitive_features=X["proxy"]).predict(X)
    assert [decisions[:3000].mean(), decisions[3000:].mean()] == pytest.approx(rates, abs=0.025)


def test_it_draws_no_lots_where_one_threshold_will_do(make_loans, fit):
    model, new = fit(UnawareThreshold(random_state=0), make_loans(3000)), make_loans(20_000, seed=1)
    assert np.array_equal(model.predict(new.X), model.predict_proba(new.X)[:, 1] > 0.5)


def test_with_no_constraint_it_decides_as_its_classifier_does(make_loans, fit):
    train, new = make_loans(3000), make_loans(3000, seed=1)
    stump = "tree:max_depth=1"
    own, given = (fit(UnawareThreshold(gap=1, classifier=name, random_state=0), train) for name in (None, stump))
    expected = fit(Baseline(classifier=stump, random_state=0), train).predict(new.X)
    assert (own.predict(new.X) == expected).mean() < 0.9 < (given.predict(new.X) == expected).mean()


@pytest.mark.parametrize("classifier", ["logistic", "svm-linear", "tree"])
def test_the_gap_closes_with_any_classifier(make_loans, fit, gap, classifier):
    new = make_loans(20_000, seed=1)
    decisions = fit(UnawareThreshold(classifier=classifier, random_state=0), make_loans(6000)).predict(new.X)
    assert gap(decisions, new.groups) < 0.05
    assert (decisions == new.y).mean() > 0.7


def test_a_classifier_keeps_its_own_cut_off(make_loans, fit):
    train, new = make_loans(3000), make_loans(3000, seed=1)
    strict = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    models = UnawareThreshold(gap=1, classifier=strict, random_state=0), Baseline(classifier=strict, random_state=0)
    found, expected = (fit(model, train).predict(new.X) for model in models)
    assert (found == expected).mean() > 0.99


def test_it_declines_a_classifier_that_decides_by_group(make_loans, fit):
    with pytest.raises(Unsupported, match="its classifier would need it"):
        fit(UnawareThreshold(classifier="threshold-optimizer"), make_loans(300))


def test_settings_share_their_models_and_equal_those_fitted_alone(make_loans, fit, monkeypatch):
    data = make_loans(400)
    settings = [
        {"gap": 0.1},
        {"constraint": "equalized-odds"},
        {"classifier": LogisticRegression(C=1e-3)},
        {"classifier": LogisticRegression(), "gap": 0.1},
        {"classifier": LogisticRegression(), "gap": 0.2},
    ]
    batch = [UnawareThreshold(random_state=0, **setting) for setting in settings]
    alone = [fit(copy(model), data).predict_proba(data.X) for model in batch]
    calibrate = Mock(wraps=models._best_sharpness)  # Once for each model of the label.
    monkeypatch.setattr(models, "_best_sharpness", calibrate)
    with Memo().in_use():
        together = [fit(model, data).predict_proba(data.X) for model in batch]
    assert np.array_equal(together, alone)
    assert calibrate.call_count == 3


@pytest.mark.parametrize("classifier", [None, "logistic"])
def test_a_fitted_model_holds_no_training_row(make_loans, fit, classifier):
    data, lengths = make_loans(3001), set()

    class Measurer(pickle.Pickler):
        def reducer_override(self, part):
            if isinstance(part, np.ndarray | pd.Index | pd.Series | pd.DataFrame):
                lengths.update(part.shape)
            return NotImplemented

    Measurer(io.BytesIO()).dump(fit(UnawareThreshold(classifier=classifier, random_state=0), data))
    assert 0 < max(lengths) < 1000  # A fold has 1,000 rows.
