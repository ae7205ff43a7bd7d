"""LightGBM, XGBoost and CatBoost as classifiers and incumbents."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from evenhand import methods
from evenhand.bench import Study, run
from evenhand.bench.study.incumbent_entry import IncumbentEntry
from evenhand.methods import Baseline, Reweighing, Unsupported, get_method

CLASSES = {"lightgbm": "LGBMClassifier", "xgboost": "XGBClassifier", "catboost": "CatBoostClassifier"}
TOLD_OF_CATEGORIES = {
    "lightgbm": {"verbose": -1},
    "xgboost": {"enable_categorical": True},
    "catboost": {"cat_features": ["district"], "silent": True, "allow_writing_files": False},
}


@pytest.fixture(scope="module", params=CLASSES)
def library(request):
    pytest.importorskip(request.param)
    return request.param


def booster(library, **settings):
    threads = "thread_count" if library == "catboost" else "n_jobs"
    make = getattr(pytest.importorskip(library), CLASSES[library])
    return make(**{"n_estimators": 8, "max_depth": 3, "learning_rate": 0.5, threads: 1} | settings)


@pytest.fixture(scope="module")
def data(make_loans):
    """Loans on which the district tells, and is sometimes missing."""
    data = make_loans(800)
    district = data.X["district"].mask(data.X.index % 20 == 0)
    return replace(data, X=data.X.assign(district=district), y=data.y.mask(district == "2", 1))


def chances(model, X):
    return model.predict_proba(X)[:, 1]


@pytest.mark.parametrize(
    "method",
    [
        methods.Aware(),
        methods.Reweighing(),
        methods.CorrelationRemover(alpha=0.5),
        methods.FairTeacher(gap=0.3),
        methods.GridSearch(constraint_weight=0.1, grid_size=5),
        methods.ExponentiatedGradient(bound=0.2),
        methods.UnawareThreshold(gap=0.3),
        methods.ThresholdOptimizer(gap=0.3),
        methods.LinearPost(gap=0.3),
    ],
    ids=lambda method: method.id,
)
def test_a_booster_learns_under_every_kind_of_method(method, library, data, fit):
    data = replace(data, X=data.X.rename(columns={"income": 'income, "net" [<5k]'}))
    model = fit(method.set_params(classifier=booster(library, **TOLD_OF_CATEGORIES[library]), random_state=0), data)
    assert pickle.loads(pickle.dumps(model)).score(data.X, data.y, sensitive_features=data.groups) > 0.75


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        lambda model: FixedThresholdClassifier(model, threshold=0.5),
        lambda model: GridSearchCV(model, {"max_depth": [3]}, cv=2),
    ],
)
def test_weights_and_categories_reach_a_booster_within_a_wrapper(wrap, library, data, fit):
    inner = booster(library, **TOLD_OF_CATEGORIES[library])
    found, expected = (fit(Reweighing(classifier=model, random_state=0), data) for model in (wrap(inner), inner))
    np.testing.assert_allclose(chances(found, data.X), chances(expected, data.X), atol=1e-5)


def test_by_its_import_path_it_takes_settings_and_leaves_no_trace(library, data, fit, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = fit(Baseline(classifier=f"{library}.{CLASSES[library]}:n_estimators=5,learning_rate=0.5"), data)
    assert model.score(data.X, data.y) > 0.8
    assert not capfd.readouterr().out
    assert not list(tmp_path.iterdir())


@settings(max_examples=10, deadline=None)
@given(names=st.lists(st.text('a _,:"[]{}<é\n', min_size=1, max_size=3), min_size=3, max_size=3, unique=True))
def test_column_names_change_no_score(names, library, data, fit):
    renamed = replace(data, X=data.X.set_axis(names, axis="columns"))
    model = Baseline(classifier=booster(library, monotone_constraints=[1, 0, 0]))
    found, expected = (chances(fit(model.set_params(random_state=0), rows), rows.X) for rows in (renamed, data))
    np.testing.assert_array_equal(found, expected)


def test_an_unseen_category_is_a_missing_one(library, data, fit):
    listed_but_unseen = data.X.assign(district=data.X["district"].cat.add_categories("1a"))
    model = fit(Baseline(classifier=booster(library)), replace(data, X=listed_but_unseen))
    missing = chances(model, data.X.assign(district=None))
    for unseen in ("1a", "-", "zoo"):
        np.testing.assert_array_equal(chances(model, data.X.assign(district=unseen)), missing)
    assert chances(model, data.X.assign(district="2")).mean() > missing.mean() + 0.1


def test_a_fitted_booster_scores_as_it_does_alone_and_takes_new_categories(library, data, fit):
    rows = data.take(np.flatnonzero(data.X["district"].notna()))
    rows = replace(rows, X=rows.X.assign(owns=rows.X["skill"] > 0).rename(columns={"income": "net income"}))
    theirs = booster(library, **TOLD_OF_CATEGORIES[library]).fit(rows.X, rows.y)
    reordered = rows.X.assign(district=rows.X["district"].cat.reorder_categories(["2", "0", "1"])).iloc[:, ::-1]
    model = fit(Baseline(classifier=FrozenEstimator(theirs)), replace(rows, X=reordered))
    np.testing.assert_allclose(chances(model, reordered), chances(theirs, rows.X), atol=1e-5)
    unseen, missing = (chances(model, rows.X.assign(district=value)) for value in ("zoo", None))
    np.testing.assert_array_equal(unseen, missing)


@pytest.mark.parametrize("as_given", [pd.DataFrame, np.asarray])
def test_a_booster_that_was_fitted_on_numbers_and_saved_scores_as_it_does_alone(as_given, library, data, fit):
    rows = replace(data, X=data.X[["income", "skill"]])
    quiet = {"silent": True, "allow_writing_files": False} if library == "catboost" else {}
    theirs = pickle.loads(pickle.dumps(booster(library, **quiet).fit(as_given(rows.X), rows.y)))
    model = fit(Baseline(classifier=IncumbentEntry(model=theirs).estimator()), replace(rows, y=1 - rows.y))
    np.testing.assert_allclose(chances(model, rows.X), chances(theirs, as_given(rows.X)), atol=1e-5)


@pytest.mark.parametrize("is_fitted", [False, True])
def test_a_booster_is_a_studys_incumbent(is_fitted, library, make_loans, tmp_path, no_charts):
    model, old = booster(library, **TOLD_OF_CATEGORIES[library]), make_loans(500, seed=5)
    incumbent = {"model": model.fit(old.X, old.y) if is_fitted else model, "cutoff": 0.6}
    study = Study(
        name="s",
        datasets=[make_loans(600)],
        methods=["threshold-optimizer"],
        incumbent=incumbent,
        seeds=1,
        frontiers=False,
    )
    results = run(study, out=tmp_path, jobs=1)
    for method, least in [("baseline", 0.75), ("threshold-optimizer", 0.65)]:
        rows = results.predictions(method).query("classifier == 'incumbent'")
        assert (rows["decision"] == make_loans(600).y.to_numpy()[rows["row"]]).mean() > least


def test_a_booster_keeps_to_a_jobs_one_thread(library, data, fit):
    setting = "thread_count" if library == "catboost" else "n_jobs"
    given = booster(library, **{setting: 4})
    with threadpool_limits(1):
        limited = fit(Baseline(classifier=given), data).classifier_.estimator
    assert (limited.get_params()[setting], given.get_params()[setting]) == (1, 4)


def test_aware_leaves_the_group_free_of_monotone_constraints(library, data, fit):
    model = fit(methods.Aware(classifier=booster(library, monotone_constraints=[-1, 0, 0])), data)
    poorer, richer = (model.predict_proba(data.X.assign(income=x), sensitive_features=data.groups) for x in (30, 60))
    assert (richer[:, 1] <= poorer[:, 1]).all()


@pytest.mark.parametrize("method_id", ["reweighing", "exponentiated-gradient", "grid-search"])
def test_a_classifier_that_takes_no_weights_is_declined(method_id, data, fit):
    with pytest.raises(Unsupported, match="KNeighborsClassifier takes no sample_weight"):
        fit(get_method(method_id)(classifier=KNeighborsClassifier()), data)


@pytest.mark.parametrize("method", [Baseline, methods.GridSearch])
def test_boosting_takes_more_categories_than_it_has_bins(method, data, fit):
    data = replace(data, X=data.X.assign(job=pd.Categorical(data.X.index % 100)))
    assert fit(method(classifier="boosting:max_bins=64,max_iter=20"), data).score(data.X, data.y) > 0.6
