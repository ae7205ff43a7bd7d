import numpy as np
import pytest
from sklearn import config_context
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from evenhand.methods import Aware, Baseline, Reweighing, ThresholdOptimizer


@pytest.mark.parametrize("method", [Reweighing, ThresholdOptimizer])
def test_routing_brings_groups_and_weights_unasked(method, make_loans):
    data, model = make_loans(600), method(random_state=0)
    columns = {"sensitive_features": data.groups, "sample_weight": 1 + data.X["income"] % 3}
    train, test = next(StratifiedKFold(2).split(data.X, data.y))
    model.fit(data.X.iloc[train], data.y[train], **{name: column[train] for name, column in columns.items()})
    expected = model.score(data.X.iloc[test], data.y[test], **{name: column[test] for name, column in columns.items()})
    with config_context(enable_metadata_routing=True):
        assert cross_validate(model, data.X, data.y, cv=2, params=columns)["test_score"][0] == expected
        search = GridSearchCV(model, {"classifier": ["logistic"]}, cv=2).fit(data.X, data.y, **columns)
        assert search.cv_results_["split0_test_score"][0] == expected
        pipeline = make_pipeline(FunctionTransformer(), model).fit(data.X, data.y, **columns)
        assert pipeline.score(data.X, data.y, **columns) == model.score(data.X, data.y, **columns)


def test_without_routing_a_search_over_a_method_that_needs_the_group_fails(make_loans):
    data = make_loans(200)
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        GridSearchCV(Aware(), {"classifier": ["tree", "logistic"]}).fit(data.X, data.y, sensitive_features=data.groups)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("scoring", ["accuracy", ["f1", "recall"], make_scorer(accuracy_score)])
def test_a_scorer_that_cannot_pass_the_groups_fails_too(scoring, n_jobs, make_loans):
    data = make_loans(200)
    groups = {"sensitive_features": data.groups}
    with config_context(enable_metadata_routing=True), pytest.raises(ValueError, match="Leave scoring unset"):
        cross_validate(Aware(), data.X, data.y, scoring=scoring, params=groups, n_jobs=n_jobs)


def test_a_fitted_method_names_its_features(make_loans, fit):
    model = fit(Aware(), make_loans(200))
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (3, ["income", "skill", "district"])


class WithGroups(Baseline):
    """scikit-learn's checks pass no groups, so this makes some up. Many of them use the labels 1 and 2."""

    def fit(self, X, y, sample_weight=None):
        groups = np.arange(X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))) % 2
        y = np.asarray(y) - 1 if y is not None and set(np.ravel(np.asarray(y))) == {1, 2} else y
        return super().fit(X, y, sensitive_features=groups, sample_weight=sample_weight)


CANNOT_APPLY = {
    "check_classifiers_classes": "Labels must say which outcome is favorable, so they are 0 and 1.",
    "check_sample_weight_equivalence_on_dense_data": "Weights count by their ratios, so copies weaken a penalty more.",
    "check_sample_weight_equivalence_on_sparse_data": "Likewise.",
    "check_fit1d": "One column is a table of one feature.",
    "check_supervised_y_2d": "A table of one column is taken as labels, with no warning.",
    "check_fit2d_predict1d": "It is refused in other words.",
    "check_n_features_in_after_fitting": "It is refused in other words.",
    "check_estimators_empty_data_messages": "It is refused in other words.",
    "check_classifiers_regression_target": "It is refused in other words.",
}


@parametrize_with_checks([WithGroups()], expected_failed_checks=lambda estimator: CANNOT_APPLY, xfail_strict=True)
def test_scikit_learns_own_checks_pass(estimator, check):
    check(estimator)
