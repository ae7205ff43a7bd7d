"""Single fits on Adult's training rows, on one thread. Each peer's test also compares the answers."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn import reductions
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from evenhand.datasets import load
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import ExponentiatedGradient, PrejudiceRemover
from evenhand.methods.solvers.svm import LinearSVM, RbfSVM

SVMS = {"linear": (LinearSVM(), SVC(kernel="linear")), "rbf": (RbfSVM(gamma=0.001), SVC(gamma=0.001))}


@pytest.fixture(scope="module")
def decide(adult_split, fit):
    train, test = adult_split
    return lambda model: fit(model, train).predict(test.X, sensitive_features=test.groups)


@pytest.fixture(scope="module")
def halves():
    data = load("adult-thesis")
    matrix = OneHotEncoding(data.X).sparse(data.X)
    known, new, y, _ = train_test_split(matrix, data.y.to_numpy(), test_size=0.5, random_state=0)
    return known, y, new


@pytest.mark.benchmark(group="prejudice remover")
def test_prejudice_remover(benchmark, decide, adult_split):
    assert np.mean(benchmark(decide, PrejudiceRemover()) == adult_split[1].y) > 0.825


@pytest.mark.benchmark(group="prejudice remover")
def test_aif360s_is_less_accurate(benchmark, decide, adult_split, monkeypatch):
    from aif360.algorithms import inprocessing
    from aif360.datasets import BinaryLabelDataset

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # It starts a bare `python`.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    encoding = OneHotEncoding(adult_split[0].X)
    tables = (pd.DataFrame(encoding.dense(rows.X)).assign(s=rows.group_codes, y=rows.y) for rows in adult_split)
    train, test = (BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["s"]) for table in tables)
    model = inprocessing.PrejudiceRemover(eta=30, sensitive_attr="s")
    theirs = benchmark.pedantic(lambda: model.fit(train).predict(test).labels.ravel(), rounds=1)
    assert np.mean(theirs == adult_split[1].y) < np.mean(decide(PrejudiceRemover()) == adult_split[1].y)


@pytest.mark.benchmark(group="exponentiated gradient")
def test_exponentiated_gradient(benchmark, decide, adult_split, gap):
    decisions = benchmark.pedantic(decide, args=[ExponentiatedGradient(random_state=0)], rounds=3)
    assert gap(decisions, adult_split[1].groups) < 0.04


@pytest.mark.benchmark(group="exponentiated gradient")
def test_fairlearns_agrees(benchmark, decide, adult_split, gap):
    train, test = adult_split
    known, new = map(OneHotEncoding(train.X).dense, (train.X, test.X))
    model = reductions.ExponentiatedGradient(LogisticRegression(max_iter=1000), reductions.DemographicParity())
    theirs = benchmark.pedantic(
        lambda: model.fit(known, train.y, sensitive_features=train.group_codes).predict(new, random_state=0), rounds=1
    )
    ours = decide(ExponentiatedGradient(random_state=0))
    assert np.mean(ours == test.y) == pytest.approx(np.mean(theirs == test.y), abs=0.005)
    assert gap(ours, test.groups) == pytest.approx(gap(theirs, test.groups), abs=0.005)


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
