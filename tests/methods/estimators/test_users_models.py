from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from evenhand import methods
from evenhand.datasets import InputError
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import Baseline, Reweighing, Unsupported, get_method
from evenhand.methods.classifiers import Classifier, make_estimator


def by_name(last=None):
    columns = make_column_transformer((StandardScaler(), ["income", "skill"]), (OneHotEncoder(), ["district"]))
    return make_pipeline(columns, last or LogisticRegression())


@pytest.fixture(scope="module")
def data(make_loans):
    return make_loans(1500)


@pytest.mark.parametrize("routing", [False, True])
def test_a_pipeline_gets_named_columns_and_its_last_step_the_weights(routing, data, fit):
    with config_context(enable_metadata_routing=routing):
        model = fit(Reweighing(classifier=by_name()), data)
    expected = by_name().fit(data.X, data.y, logisticregression__sample_weight=model.repaired_.weights)
    np.testing.assert_allclose(model.predict_proba(data.X), expected.predict_proba(data.X))


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_weights_pass_through_a_search_around_a_pipeline(scoring, data, fit):
    search = GridSearchCV(by_name(), {"logisticregression__C": [1.0]}, cv=2, scoring=scoring)
    found, expected = (fit(Reweighing(classifier=inner), data).predict_proba(data.X) for inner in (search, by_name()))
    np.testing.assert_allclose(found, expected)


def test_a_last_step_that_takes_no_weights_is_named(data, fit):
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        fit(Reweighing(classifier=by_name(KNeighborsClassifier())), data)


def weekday(table):
    return table.apply(lambda dates: dates.dt.day_of_week)


def test_a_pipeline_gets_text_and_dates_as_they_were_given(data):
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * np.arange(len(data)) + data.y, unit="D")
    X = data.X.astype({"district": "str"}).assign(date=dates)
    text = OneHotEncoder(), make_column_selector(dtype_include="str")
    pipeline = make_pipeline(
        make_column_transformer(text, (FunctionTransformer(weekday), ["date"])), LogisticRegression()
    )
    found = Baseline(classifier=pipeline).fit(X, data.y, sensitive_features=data.groups).predict_proba(X)
    np.testing.assert_allclose(found, pipeline.fit(X, data.y).predict_proba(X))


@pytest.mark.parametrize("first", [StandardScaler(), FunctionTransformer(np.tanh)])
def test_a_pipeline_that_takes_numbers_only_gets_the_encoded_matrix(first, data, fit):
    pipeline, matrix = make_pipeline(first, LogisticRegression()), OneHotEncoding(data.X).dense(data.X)
    found = fit(Baseline(classifier=pipeline), data).predict_proba(data.X)
    np.testing.assert_allclose(found, pipeline.fit(matrix, data.y).predict_proba(matrix))


def test_a_pipeline_that_takes_numbers_only_still_scores_a_row_with_a_gap(data, fit):
    data = replace(data, X=data.X[["income", "skill"]])
    model = fit(Baseline(classifier=make_pipeline(StandardScaler(), LogisticRegression())), data)
    gap, mean = (model.predict_proba(data.X.assign(skill=skill)) for skill in (np.nan, data.X["skill"].mean()))
    np.testing.assert_allclose(gap, mean)


def test_a_pipeline_that_names_an_absent_column_says_which(data, fit):
    with pytest.raises(InputError, match="Pipeline cannot work on these features"):
        fit(Baseline(classifier=by_name()), replace(data, X=data.X.drop(columns="skill")))


@pytest.mark.parametrize("method", [methods.Aware, methods.CorrelationRemover])
def test_a_method_whose_columns_a_pipeline_would_not_read_declines(method, data, fit):
    with pytest.raises(Unsupported, match="columns"):
        fit(method(classifier=by_name()), data)


def test_aware_works_with_a_pipeline_that_reads_the_group(data, fit):
    columns = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include="category")))
    model = fit(methods.Aware(classifier=make_pipeline(columns, LogisticRegression())), data)
    first, second = (model.predict_proba(data.X, sensitive_features=[group] * len(data)) for group in "ab")
    assert (first[:, 1] > second[:, 1]).all()


def test_lightgbm_gets_categories_and_its_monotone_constraints(data, fit):
    lightgbm = pytest.importorskip("lightgbm")
    name = "lightgbm.LGBMClassifier:verbose=-1,n_estimators=10,n_jobs=1,monotone_constraints=[1,1,0]"
    expected = lightgbm.LGBMClassifier(verbose=-1, n_estimators=10, n_jobs=1, monotone_constraints=[1, 1, 0])
    as_text = replace(data, X=data.X.astype({"district": "str"}))
    found = fit(Baseline(classifier=name), as_text).predict_proba(as_text.X)
    np.testing.assert_allclose(found, expected.fit(data.X, data.y).predict_proba(data.X))


def test_monotone_constraints_follow_their_columns_or_stop_the_fit(data, fit):
    pytest.importorskip("lightgbm")
    name = "lightgbm.LGBMClassifier:verbose=-1,n_estimators=10,n_jobs=1,monotone_constraints="
    model = fit(methods.Aware(classifier=name + "[-1,0,0]"), data)
    poorer, richer = (model.predict_proba(data.X.assign(income=x), sensitive_features=data.groups) for x in (30, 60))
    assert (richer[:, 1] <= poorer[:, 1]).all()
    with pytest.raises(Unsupported, match="would apply to the wrong ones"):
        fit(methods.CorrelationRemover(classifier=name + "[1,1,0]"), data)
    with pytest.raises(InputError, match="has 2 entries, and there are 3 columns"):
        fit(Baseline(classifier=name + "[1,1]"), data)
    with pytest.raises(InputError, match="must be 0 for the categories 'district'"):
        fit(Baseline(classifier=name + "[1,1,1]"), data)


@pytest.mark.parametrize(
    "model",
    [
        methods.Reweighing(),
        methods.Massaging(),
        methods.ShuffledGroup(),
        methods.ExponentiatedGradient(bound=0.05),
        methods.GridSearch(constraint_weight=0.1),
        methods.ThresholdOptimizer(gap=0.1),
        methods.RejectOption(gap=0.1),
        methods.CalibratedOdds(),
    ],
    ids=lambda model: model.id,
)
@pytest.mark.parametrize("threshold", [0.1, 0.9])
def test_a_fixed_threshold_keeps_its_cut_off_under_a_method(model, threshold, data, fit):
    incumbent = FixedThresholdClassifier(by_name(), threshold=threshold)
    own_rate = clone(incumbent).fit(data.X, data.y).predict(data.X).mean()
    decisions = fit(clone(model).set_params(classifier=incumbent, random_state=0), data).predict(
        data.X, sensitive_features=data.groups
    )
    assert abs(decisions.mean() - own_rate) < abs(data.y.mean() - own_rate) / 2


def test_a_frozen_model_is_the_baseline_whatever_the_order_of_its_columns(data, make_loans, fit):
    old = make_loans(300, seed=5)
    incumbent = make_pipeline(StandardScaler(), LogisticRegression()).fit(old.X[["skill", "income"]], old.y)
    found = fit(Baseline(classifier=FrozenEstimator(incumbent)), data).predict_proba(data.X)
    np.testing.assert_allclose(found, incumbent.predict_proba(data.X[["skill", "income"]]))


def test_all_training_rows_adjust_a_frozen_model(data, make_loans, fit, gap):
    old = make_loans(300, seed=5)
    model = fit(methods.RejectOption(gap=0.005, classifier=FrozenEstimator(by_name().fit(old.X, old.y))), data)
    assert gap(model.predict(data.X, sensitive_features=data.groups), data.groups) <= 0.005


@pytest.mark.parametrize("method_id", ["aware", "reweighing", "massaging", "fairgan", "exponentiated-gradient"])
def test_a_method_that_retrains_declines_a_frozen_model(method_id, data, fit):
    frozen = FixedThresholdClassifier(FrozenEstimator(by_name().fit(data.X, data.y)), threshold=0.3)
    with pytest.raises(Unsupported, match="a frozen one cannot be trained"):
        fit(get_method(method_id)(classifier=frozen), data)


def test_a_frozen_model_with_other_classes_is_refused(data, fit):
    with pytest.raises(InputError, match="classes are '1', '2'"):
        fit(Baseline(classifier=FrozenEstimator(by_name().fit(data.X, data.y + 1))), data)


@pytest.mark.parametrize("name", ["logistic:C=-1", "boosting:max_iter=many", "svm-rbf:gamma=wide", "svm-linear:C=0"])
def test_a_bad_setting_is_refused_before_any_training(name):
    with pytest.raises(InputError, match=r"parameter of|cannot be"):
        make_estimator(name)


@pytest.mark.parametrize(
    "wrap", [lambda boosting: boosting, lambda boosting: make_pipeline(StandardScaler(), boosting)]
)
def test_boosting_stops_on_people_that_it_does_not_train_on(wrap, make_loans):
    # Labels are noise, so only a person's own other rows can make training look useful.
    people = make_loans(1100)
    people = replace(
        people, y=people.y.sample(frac=1, random_state=0, ignore_index=True), people=pd.Series(range(1100))
    )
    rows = people.take(np.arange(1100).repeat(10))
    fitted = [
        Classifier(wrap(HistGradientBoostingClassifier(max_iter=30)), 0).fit(train).estimator
        for train in (rows, replace(rows, people=None))
    ]
    by_person, by_row = (estimator[-1] if hasattr(estimator, "steps") else estimator for estimator in fitted)
    seeming_gains = [boosting.validation_score_[-1] - boosting.validation_score_[0] for boosting in (by_person, by_row)]
    assert seeming_gains[0] < 0.03 < 0.1 < seeming_gains[1]
