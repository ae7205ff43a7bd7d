from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import Memo
from evenhand.datasets.splits import assign_folds
from evenhand.methods import Postprocessor, RejectOption, ThresholdOptimizer, UnawareThreshold
from evenhand.methods.rows.forgetting import what_remains, without_rows
from evenhand.methods.solvers.blend import Blend


def test_all_training_rows_get_the_scores_of_cross_validation(make_loans, fit_and_see_scores):
    data = make_loans(300)
    data = replace(data, X=data.X[["skill"]])
    scores = fit_and_see_scores(ThresholdOptimizer(classifier="logistic:C=1e9", random_state=0), data)
    folds = PredefinedSplit(assign_folds(data, 3, seed=0))
    expected = cross_val_predict(LogisticRegression(C=1e9), data.X, data.y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(scores, expected[:, 1], atol=0.002)


def test_post_processors_use_the_very_fits_of_the_teacher(make_loans, monkeypatch):
    data, fits, fit = make_loans(300), [], Blend.fit
    monkeypatch.setattr(Blend, "fit", lambda *given: fits.append(1) or fit(*given))
    with Memo().in_use():
        UnawareThreshold(random_state=0).fit_dataset(data)
        assert len(fits) == 3 * 2  # In each fold, the label and the group.
        for method in (ThresholdOptimizer, RejectOption):
            method(classifier="blend", random_state=0).fit_dataset(data)
    assert len(fits) == 3 * 2


@pytest.mark.parametrize("classifier", ["logistic", "tree"])
def test_the_gap_carries_over_to_new_rows_which_get_the_mean_of_the_folds(classifier, make_loans, gap):
    train, test = make_loans(6000), make_loans(20_000, seed=1)
    model = ThresholdOptimizer(classifier=classifier, random_state=0).fit_dataset(train)
    assert gap(model.predict(test.X, sensitive_features=test.groups), test.groups) < 0.04


def test_a_post_processor_may_decide_by_a_rows_features_without_its_group(make_loans):
    class SkillFloor(Postprocessor):
        needs_group = False

        def adjust(self, scores, train):
            self.floor_ = train.X["skill"].median()

        def revise(self, scores, X, groups):
            return np.where(X["skill"] > self.floor_, scores, 0)

    data = make_loans(300)
    decisions = pd.Series(SkillFloor().fit_dataset(data).predict(data.X))
    assert decisions.groupby(data.X["skill"] > data.X["skill"].median()).any().tolist() == [False, True]


def test_every_folds_model_forgets_its_rows_or_owns_up_to_them(make_loans):
    data = make_loans(300)
    model = without_rows(ThresholdOptimizer(classifier="reweighing").fit_dataset(data))
    parts = [part for scorer in model.scorers_ for part in vars(scorer.classifier.estimator).values()]
    assert not any(isinstance(part, Dataset) for part in parts)
    assert "RbfSVM" in what_remains(ThresholdOptimizer(classifier="svm-rbf").fit_dataset(data))
