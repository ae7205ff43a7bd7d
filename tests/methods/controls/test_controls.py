import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from evenhand.methods import Aware, Baseline, Constant, ShuffledGroup


def test_baseline_equals_plain_scikit_learn(german, fit):
    categories = make_column_selector(dtype_include="category")
    encoder = make_column_transformer((OneHotEncoder(), categories), remainder=StandardScaler())
    plain = make_pipeline(encoder, LogisticRegression(tol=1e-8, max_iter=1000)).fit(german.X, german.y)
    np.testing.assert_allclose(
        fit(Baseline(), german).predict_proba(german.X), plain.predict_proba(german.X), atol=2e-3
    )


def test_aware_can_decide_by_group_alone(german):
    y = (german.groups == "male").astype(int)
    model = Aware().fit(german.X, y, sensitive_features=german.groups)
    assert model.score(german.X, y, sensitive_features=german.groups) == 1


def test_constant_gives_everyone_the_majority_label(german, adult, fit):
    assert fit(Constant(), german).predict(german.X).all()
    assert not fit(Constant(), adult).predict(adult.X).any()


def test_shuffling_groups_cleans_the_table_and_changes_no_decision(make_loans, fit, gap):
    data = make_loans()
    model = fit(ShuffledGroup(random_state=0), data)
    sample = model.sample(20_001)
    assert gap(sample.y, sample.groups) < 0.02 < 0.15 < gap(data.y, data.groups)
    assert np.array_equal(model.predict_proba(data.X), fit(Baseline(), data).predict_proba(data.X))
