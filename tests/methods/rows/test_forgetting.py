import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from evenhand.methods import Baseline, Massaging, UnawareThreshold
from evenhand.methods.rows.forgetting import what_remains, without_rows
from evenhand.metrics.outcome import Outcome


@pytest.fixture
def loans(make_loans):
    data = make_loans(300)
    return replace(data, X=data.X.assign(skill=data.X["skill"] + np.random.default_rng(0).normal(size=300) / 1000))


def test_a_method_inside_the_teacher_forgets_its_rows_too(loans):
    fitted = UnawareThreshold(classifier="reweighing", random_state=0).fit_dataset(loans)
    saved = pickle.dumps(without_rows(fitted))
    assert not any(value.tobytes() in saved for value in loans.X["skill"].to_numpy())
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(loans.X), fitted.predict_proba(loans.X))
    assert b"evenhand.datasets.dataset" in pickle.dumps(fitted)  # The original is as it was.


def test_support_vectors_inside_the_teacher_are_named(loans):
    assert "RbfSVM" in what_remains(UnawareThreshold(classifier="svm-rbf", random_state=0).fit_dataset(loans))


@pytest.mark.parametrize(
    "path",
    [
        "neighbors.KNeighborsRegressor",
        "svm.SVR",
        "kernel_ridge.KernelRidge",
        "gaussian_process.GaussianProcessRegressor",
    ],
)
def test_a_regressor_that_consists_of_rows_is_named(path, loans):
    amounts = replace(loans, y=loans.X["skill"] + loans.y, outcome=Outcome("number"))
    assert path.partition(".")[2] in what_remains(Baseline(classifier=f"sklearn.{path}").fit_dataset(amounts))


def test_a_frozen_model_that_consists_of_rows_is_named(loans):
    frozen = FrozenEstimator(KNeighborsClassifier().fit(loans.X[["skill"]], loans.y))
    assert "KNeighborsClassifier" in what_remains(Baseline(classifier=frozen).fit_dataset(loans))


def test_a_model_that_is_not_kept_is_not_named(loans):
    assert not what_remains(Massaging(ranker=SVC(), random_state=0).fit_dataset(loans))
