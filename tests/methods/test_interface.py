from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from evenhand.datasets import InputError
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import (
    Aware,
    Baseline,
    ExponentiatedGradient,
    FairTree,
    OptimizedPreprocessing,
    PrejudiceRemover,
    RejectOption,
    Reweighing,
    ThresholdOptimizer,
)


def test_a_method_works_in_grid_search(make_loans):
    data = make_loans()
    search = GridSearchCV(Reweighing(), {"classifier": ["logistic", "tree:max_depth=1"]}, cv=2)
    assert search.fit(data.X, data.y, sensitive_features=data.groups).best_params_ == {"classifier": "logistic"}


def test_rows_pair_up_by_position_whatever_the_index(make_loans, fit):
    data = make_loans()
    expected = fit(Aware(), data).predict(data.X, sensitive_features=data.groups)
    X, y = data.X.set_axis([7] * len(data)), data.y.set_axis(data.y.index[::-1])
    groups = data.groups.astype(str).set_axis(np.arange(len(data)) % 5)
    model = Aware().fit(X, y, sensitive_features=groups)
    assert np.array_equal(model.predict(X[X.columns[::-1]], sensitive_features=list(groups)), expected)


def test_plain_arrays_work():
    X = np.array([[0.0], [1], [2], [3]] * 5)
    model = Baseline().fit(X, [0, 0, 1, 1] * 5, sensitive_features=[0, 1] * 10)
    assert model.predict([[0.0], [3.0]]).tolist() == [0, 1]
    assert model.predict(sparse.csr_matrix([[0.0], [3.0]])).tolist() == [0, 1]
    with pytest.raises(InputError, match="X has 2 columns, and the method was fitted on 1"):
        model.predict([[3.0, 0.0]])


def test_score_takes_labels_as_fit_does():
    X = np.array([[0.0], [1], [2], [3]] * 5)
    model = Baseline().fit(X, [0, 0, 1, 1] * 5, sensitive_features=[0, 1] * 10)
    assert model.score(X[:4], pd.DataFrame({"y": [0, 1, 1, 1]})) == 0.75
    with pytest.raises(InputError, match="must hold 1 for the favorable"):
        model.score(X[:2], ["no", "yes"])


@pytest.mark.parametrize("threshold", [0.1, 0.9])
def test_a_classifiers_own_threshold_decides_and_its_ranking_stays(threshold, make_loans, fit):
    data, estimator = make_loans(), FixedThresholdClassifier(LogisticRegression(), threshold=threshold)
    decisions, scores = fit(Baseline(classifier=estimator), data).predict_with_scores(data.X)
    matrix = OneHotEncoding(data.X).dense(data.X)
    assert np.array_equal(decisions, estimator.fit(matrix, data.y).predict(matrix))
    assert (np.diff(scores[np.argsort(estimator.predict_proba(matrix)[:, 1])]) >= 0).all()


def test_a_post_processor_adjusts_on_rows_that_its_classifier_never_saw(make_loans, fit):
    class Spy(ThresholdOptimizer):
        def adjust(self, scores, held_out):
            self.recalled_ = np.mean(scores == held_out.y)

    assert fit(Spy(classifier="tree:max_depth=none", random_state=0), make_loans()).recalled_ < 0.9


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([1, 2, 1, 2], list("abab"), "must hold 1 for the favorable outcome.*'1', '2'"),
        (["no", "yes"] * 2, list("abab"), "'no', 'yes'"),
        ([1, 1, 1, 1], list("abab"), "holds '1'"),
        ([0, 1, 0], list("abab"), "X has 4 rows and y has 3"),
        ([0, 1, 0, 1], list("aaaa"), "one group"),
        ([0, 1, 0, 1], ["a", "b", None, "a"], "missing in 1 rows"),
    ],
)
def test_fit_refuses_bad_input(y, groups, message):
    with pytest.raises(InputError, match=message):
        Baseline().fit(pd.DataFrame({"x": range(4)}), y, sensitive_features=groups)


def test_a_group_first_seen_at_prediction_is_an_error(make_loans, fit):
    data = make_loans()
    model = fit(PrejudiceRemover(), data)
    with pytest.raises(InputError, match="no group 'z'"):
        model.predict(data.X.head(2), sensitive_features=["a", "z"])
    with pytest.raises(InputError, match="Pass sensitive_features"):
        model.predict(data.X)


def test_a_column_that_changed_type_is_an_error(make_loans, fit):
    data = make_loans()
    with pytest.raises(InputError, match="'district' held categories in training"):
        fit(Baseline(), data).predict(data.X.astype({"district": int}))
    coded = replace(data, X=data.X.astype({"district": int}).astype({"district": "category"}))
    with pytest.raises(InputError, match=r"held \[0, 1\] in training and holds \['0', '1'\] now"):
        fit(Baseline(), coded).predict(data.X)


def test_true_and_false_match_1_and_0(make_loans, fit):
    data = make_loans()
    data = replace(data, X=data.X.assign(hint=data.y == 1))
    assert fit(Baseline(), data).score(data.X.astype({"hint": int}), data.y) == 1


@pytest.mark.parametrize("method", [Reweighing, ExponentiatedGradient])
def test_a_classifier_that_ignores_weights_is_refused(method, make_loans, fit):
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        fit(method(classifier=KNeighborsClassifier()), make_loans())


@pytest.mark.parametrize(("eta", "message"), [("high", "eta cannot be 'high'"), (-1, "eta cannot be -1")])
def test_a_bad_parameter_is_named(eta, message, make_loans, fit):
    with pytest.raises(InputError, match=message):
        fit(PrejudiceRemover(eta=eta), make_loans())


def test_random_decisions_repeat_and_keep_their_rate_one_row_at_a_time(make_loans, fit):
    class Lottery(Baseline):
        def scores(self, X, groups):
            return np.full(len(X), 0.5)

        def decide(self, scores, groups, rng):
            return rng.random(len(scores)) < scores

    data = make_loans()
    model = fit(Lottery(), data)
    assert np.array_equal(model.predict(data.X), model.predict(data.X))
    assert 0.3 < np.mean([model.predict(data.X.iloc[[row]]) for row in range(100)]) < 0.7


@pytest.mark.parametrize(
    "model",
    [Baseline(classifier="tree", random_state=0), FairTree(random_state=0), OptimizedPreprocessing(random_state=0)],
)
def test_a_huge_outlier_or_offset_does_not_blur_a_trees_column(model, make_loans, fit):
    data = make_loans()
    income = data.X["income"] + 1_700_000_000
    changed = replace(data, X=data.X.assign(income=income.mask(income.index == income.idxmax(), 10**13)))
    usual, found = (fit(model, rows).score(rows.X, rows.y, sensitive_features=rows.groups) for rows in (data, changed))
    assert found == pytest.approx(usual, abs=0.02)


def test_reject_option_helps_the_group_that_the_scores_disfavor_whatever_its_labels(gap):
    rng = np.random.default_rng(0)
    favored = rng.random(6000) < 0.5
    y = (rng.random(6000) < np.where(favored, 0.47, 0.53)).astype(int)
    X = pd.DataFrame({"x": 2 * y + rng.normal(size=6000) + favored})
    decisions = (
        RejectOption(random_state=0).fit(X, y, sensitive_features=favored).predict(X, sensitive_features=favored)
    )
    assert (np.mean(decisions == y) > 0.8, gap(decisions, favored) < 0.1) == (True, True)
