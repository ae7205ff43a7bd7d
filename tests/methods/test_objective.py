import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from evenhand.methods import Baseline, Unsupported, get_method, method_ids
from evenhand.methods.rows.forgetting import what_remains, without_rows
from evenhand.metrics.objective import Objective

PROFIT = Objective("profit", gain=1, loss=9)


def quick(method_id, **parameters):
    method = get_method(method_id)
    seed = {"random_state": 0} if "random_state" in method.parameter_names() else {}
    return method(**method.quick_params, **seed, **parameters)


@pytest.fixture(scope="module")
def loans(make_loans):
    return make_loans(1200)


@pytest.mark.parametrize("objective", [PROFIT, Objective("balanced-accuracy")])
def test_the_baseline_accepts_above_the_break_even_chance(objective, loans, fit):
    model = fit(clone(Baseline().set_objective(objective)), loans)
    chances = fit(Baseline(), loans).predict_proba(loans.X)[:, 1]
    assert model.predict(loans.X).tolist() == (chances > (0.9 if objective == PROFIT else loans.y.mean())).tolist()


def test_a_classifiers_own_cutoff_stays(loans, fit):
    own = FixedThresholdClassifier(LogisticRegression(), threshold=0.3)
    expected = fit(Baseline(classifier=own), loans).predict(loans.X)
    assert fit(Baseline(classifier=own).set_objective(PROFIT), loans).predict(loans.X).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("method_id", "parameters"),
    [
        *((name, {}) for name in ("exponentiated-gradient", "grid-search", "fair-tree", "fair-teacher", "gerryfair")),
        *((name, {}) for name in ("unaware-threshold", "threshold-optimizer", "linear-post")),
        *((name, {}) for name in ("calibrated-odds", "multicalibration", "prejudice-remover", "massaging")),
        ("reject-option", {"gap": 1}),
        ("baseline", {"classifier": "svm-linear"}),
        ("reweighing", {"classifier": "prejudice-remover"}),
        ("threshold-optimizer", {"classifier": "reweighing"}),
    ],
)
def test_a_method_that_follows_the_objective_earns_more(method_id, parameters, loans, fit):
    def profit(model):
        accepted = fit(model, loans).predict(loans.X, sensitive_features=loans.groups) == 1
        return np.where(loans.y, 1, -9)[accepted].sum() / len(loans)

    # Refusing everyone earns 0.
    unaimed = profit(quick(method_id, **parameters))
    assert profit(quick(method_id, **parameters).set_objective(PROFIT)) > max(unaimed, 0)


@pytest.mark.parametrize("method_id", method_ids("yes-or-no"))
def test_a_saved_method_decides_the_same_without_its_training_rows(method_id, make_loans, fit):
    data = make_loans(300)
    secrets = np.random.default_rng(0).normal(size=len(data))
    data = replace(data, X=data.X.assign(skill=data.X["skill"] + secrets / 1000))
    try:
        model = fit(quick(method_id), data)
    except Unsupported as reason:
        pytest.skip(str(reason))
    saved = pickle.dumps(without_rows(model))
    values = data.X["skill"].to_numpy()
    found = max(np.mean([value.tobytes() in saved for value in values.astype(kind)]) for kind in ("f8", "f4"))
    expected = model.predict_with_scores(data.X, sensitive_features=data.groups)
    np.testing.assert_array_equal(
        pickle.loads(saved).predict_with_scores(data.X, sensitive_features=data.groups), expected
    )
    assert b"evenhand.datasets.dataset" not in saved
    assert (found > 0.1) == bool(what_remains(model)) == (method_id == "disparate-impact-remover")


@pytest.mark.parametrize("classifier", ["svm-rbf", "sklearn.neighbors.KNeighborsClassifier"])
def test_a_classifier_that_consists_of_rows_is_named(classifier, loans, fit):
    assert "training rows" in what_remains(fit(Baseline(classifier=classifier), loans))
