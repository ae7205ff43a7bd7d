"""An adapter decides as its library does when that is called as its manual says."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn import reductions
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import Baseline, Unsupported, get_method
from evenhand.methods.checks.subject import make_loans
from evenhand.methods.libraries.aif360 import _dataset

TRAIN, NEW = make_loans(600), make_loans(4000, seed=1)


def decide(name, rows=NEW, train=TRAIN, **params):
    model = get_method(name)(**params)
    model.random_state = 0
    return model.fit_dataset(train).predict(rows.X, sensitive_features=rows.groups)


@pytest.mark.parametrize(
    ("name", "params", "share"),
    [
        ("aif360-reweighing", {}, 1),
        ("fairlearn-correlation-remover", {"alpha": 0.5}, 1),
        ("fairlearn-grid-search", {"constraint": "equalized-odds"}, 0.99),
        ("fairlearn-threshold-optimizer", {"gap": 0.1}, 0.97),
    ],
)
def test_it_decides_as_our_own_version(name, params, share):
    assert np.mean(decide(name, **params) == decide(name.partition("-")[2], **params)) >= share


def test_exponentiated_gradient_has_the_librarys_chances():
    encoding = OneHotEncoding(TRAIN.X)
    theirs = reductions.ExponentiatedGradient(
        LogisticRegression(solver="newton-cholesky"), reductions.EqualizedOdds(difference_bound=0.02), max_iter=6
    ).fit(encoding.dense(TRAIN.X), TRAIN.y, sensitive_features=TRAIN.groups)
    model = get_method("fairlearn-exponentiated-gradient")(constraint="equalized-odds", bound=0.02, rounds=6)
    expected = theirs._pmf_predict(encoding.dense(NEW.X))
    assert model.fit_dataset(TRAIN).predict_proba(NEW.X) == pytest.approx(expected, abs=1e-6)


def test_equalized_odds_accepts_each_kind_of_row_as_often_as_the_library(fit_and_see_scores):
    from aif360.algorithms.postprocessing import EqOddsPostprocessing

    train = replace(TRAIN, y=TRAIN.y.mask((TRAIN.groups == "b") & (TRAIN.X["skill"] < 0), 0))
    model = get_method("aif360-equalized-odds")(random_state=0)
    scores = fit_and_see_scores(model, train)
    theirs = EqOddsPostprocessing([{"group": 0}], [{"group": 1}])
    theirs.fit(_dataset(train.y, train.groups), _dataset(scores > 0.5, train.groups))
    plain = np.mean([scorer(NEW.X, None) for scorer in model.scorers_], axis=0) > 0.5
    expected = theirs.predict(_dataset(plain, NEW.groups)).labels.ravel()
    chances = model.predict_proba(NEW.X, sensitive_features=NEW.groups)[:, 1]
    means = pd.DataFrame({"ours": chances, "theirs": expected}).groupby([NEW.groups, plain]).mean()
    assert means["ours"].between(0.02, 0.98).any()
    assert means["ours"].tolist() == pytest.approx(means["theirs"].tolist(), abs=0.005)


@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"]])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("aif360-prejudice-remover", {"eta": 100}),
        ("aif360-reject-option", {"thresholds": 5, "margins": 20}),
        ("fairlearn-adversarial-debiasing", {"alpha": 0.3, "learning_rate": 0.01}),
    ],
)
def test_it_narrows_the_gap_whichever_group_comes_first(name, params, names, violation):
    train, new = (replace(rows, groups=rows.groups.cat.reorder_categories(names)) for rows in (TRAIN, NEW))
    decisions = decide(name, new, train, **params)
    before = violation(Baseline().fit_dataset(train).predict(new.X), new, "demographic-parity")
    assert violation(decisions, new, "demographic-parity") < 0.7 * before
    assert np.mean(decisions == new.y) > 0.6


def test_a_classifier_that_fairlearn_cannot_weight_is_declined():
    with pytest.raises(Unsupported, match="takes no sample_weight"):
        decide("fairlearn-grid-search", classifier=make_pipeline(LogisticRegression()))
