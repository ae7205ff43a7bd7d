"""The SVMs beside scikit-learn's SVC on half of Adult, on one thread."""

import numpy as np
import pytest
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from evenhand.datasets import load
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.solvers.svm import LinearSVM, RbfSVM

SVMS = {"linear": (LinearSVM(), SVC(kernel="linear")), "rbf": (RbfSVM(gamma=0.001), SVC(gamma=0.001))}


@pytest.fixture(scope="module")
def halves():
    data = load("adult-thesis")
    matrix = OneHotEncoding(data.X).sparse(data.X)
    known, new, y, _ = train_test_split(matrix, data.y.to_numpy(), test_size=0.5, random_state=0)
    return known, y, new


@pytest.mark.parametrize("kernel", SVMS)
def test_svm(kernel, benchmark, halves):
    benchmark.group = f"SVM, {kernel}"
    known, y, new = halves
    assert 0.1 < benchmark(lambda: SVMS[kernel][0].fit(known, y).predict(new)).mean() < 0.3


@pytest.mark.parametrize("kernel", SVMS)
def test_svc_agrees(kernel, benchmark, halves):
    benchmark.group = f"SVM, {kernel}"
    (known, y, new), (ours, plain) = halves, SVMS[kernel]
    theirs = benchmark.pedantic(lambda: plain.fit(known.toarray(), y).predict(new.toarray()), rounds=1)
    benchmark.extra_info["agreement"] = np.mean(theirs == ours.fit(known, y).predict(new))
    assert benchmark.extra_info["agreement"] >= 0.999
