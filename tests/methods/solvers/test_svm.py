import joblib
import numpy as np
import pytest
from sklearn.svm import SVC

from evenhand.datasets import load
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import Baseline
from evenhand.methods.solvers.svm import LinearSVM, RbfSVM


@pytest.fixture(scope="module")
def rows():
    data = load("adult-thesis").take(np.arange(16_000))
    matrix = OneHotEncoding(data.X).sparse(data.X)
    return matrix[:13_000], data.y[:13_000].to_numpy(), matrix[13_000:]


@pytest.mark.parametrize(
    ("ours", "plain", "size"),
    [
        (LinearSVM(), SVC(kernel="linear"), 13_000),
        (LinearSVM(C=0.1), SVC(kernel="linear", C=0.1), 500),
        (RbfSVM(), SVC(), 3000),
        (RbfSVM(C=10, gamma=0.01), SVC(C=10, gamma=0.01), 3000),
    ],
)
def test_predictions_agree_with_svc(ours, plain, size, rows):
    X, y, new = rows[0][:size], rows[1][:size], rows[2]
    weights = 1 + 0.5 * y
    expected = plain.fit(X.toarray(), y, sample_weight=weights).predict(new.toarray())
    assert np.mean(ours.fit(X, y, sample_weight=weights).predict(new) == expected) >= 0.998


@pytest.mark.parametrize("classifier", ["svm-linear", "svm-rbf"])
def test_fitting_leaves_numpys_global_generator_alone(classifier, make_loans):
    before = joblib.hash(np.random.get_state())  # noqa: NPY002
    Baseline(classifier=classifier).fit_dataset(make_loans(100))
    assert joblib.hash(np.random.get_state()) == before  # noqa: NPY002
