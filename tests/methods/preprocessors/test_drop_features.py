import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from evenhand.datasets import Dataset
from evenhand.methods import Baseline, DropFeatures
from evenhand.methods.preprocessors import drop_features
from evenhand.metrics.objective import Objective


def applicants(rows=4000, *, groups=2, seed=0, noise=2):
    """Skill decides most. The last group has less wealth, which decides a little, and its district gives that away."""
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    skill, wealth = rng.normal(size=rows), rng.normal(-2.0 * (group == groups - 1), 0.5)
    X = pd.DataFrame({f"noise {number}": rng.normal(size=rows) for number in range(noise)})
    X = X.assign(skill=skill, wealth=wealth, district=pd.Categorical(np.digitize(wealth, [-2, -1, 0])))
    y = pd.Series(2 * skill + 0.7 * wealth + 0.5 + rng.normal(size=rows) > 0).astype("int64")
    return Dataset(X, y, pd.Series(pd.Categorical.from_codes(group, list("abc")[:groups])))


@pytest.mark.parametrize("groups", [2, 3])
def test_it_drops_two_proxies_that_stand_in_for_each_other_and_nothing_else(groups, violation):
    constraint = "demographic-parity"
    train, new = applicants(groups=groups), applicants(20_000, groups=groups, seed=1)
    model = DropFeatures(constraint=constraint, share=0.5, random_state=0).fit_dataset(train)
    assert sorted(model.dropped_) == ["district", "wealth"]
    before = violation(Baseline().fit_dataset(train).predict(new.X), new, constraint)
    assert violation(model.predict(new.X), new, constraint) < 0.6 * before


@pytest.mark.parametrize("constraint", ["equal-opportunity", "equalized-odds"])
def test_it_keeps_the_proxies_where_error_rates_would_differ_more_without_them(constraint, violation):
    train = applicants()
    model = DropFeatures(constraint=constraint, share=0.5, random_state=0).fit_dataset(train)
    assert not {"district", "wealth"} <= set(model.dropped_)
    plain = Baseline().fit_dataset(train).predict(train.X)
    assert model.path_["gap"][0] == pytest.approx(violation(plain, train, constraint), abs=0.03)


@pytest.mark.parametrize("classifier", ["logistic", "boosting"])
def test_the_result_is_the_classifier_trained_without_those_columns(classifier):
    train, new = applicants(1000), applicants(500, seed=1)
    model = DropFeatures(share=0.5, classifier=classifier, random_state=0).fit_dataset(train)
    assert model.dropped_
    by_hand = Baseline(classifier=classifier, random_state=0)
    by_hand.fit(train.X.drop(columns=model.dropped_), train.y, sensitive_features=train.groups)
    expected = by_hand.predict_proba(new.X.drop(columns=model.dropped_))
    assert model.predict_proba(new.X) == pytest.approx(expected, abs=1e-3)


def test_a_pipeline_that_names_a_dropped_column_works_and_ignores_it():
    train, new = applicants(), applicants(500, seed=1)
    columns = make_column_transformer((OneHotEncoder(), ["district"]), ("passthrough", ["wealth", "skill"]))
    model = DropFeatures(share=0.5, classifier=make_pipeline(columns, LogisticRegression()), random_state=0)
    scores = model.fit_dataset(train).predict_proba(new.X)
    assert np.array_equal(scores, model.predict_proba(new.X.assign(wealth=9.0, district=pd.Categorical([7] * 500))))


@pytest.mark.parametrize("most_rows", [10_000, 1000])
def test_the_path_foretells_what_new_rows_show(most_rows, violation, monkeypatch):
    monkeypatch.setattr(drop_features, "MOST_ROWS", most_rows)
    train, new = applicants(10_000), applicants(20_000, seed=1)
    path = DropFeatures(share=0.5, random_state=0).fit_dataset(train).path_
    assert path["dropped"].tolist() == [False, True, True, False, False]
    for step, row in path.iterrows():
        kept = train.X.columns.difference(path["feature"][1 : step + 1])
        plain = Baseline().fit(train.X[kept], train.y, sensitive_features=train.groups).predict(new.X[kept])
        assert row["gap"] == pytest.approx(violation(plain, new, "demographic-parity"), abs=0.03)
        assert row["objective"] == pytest.approx((plain == new.y).mean(), abs=0.025)  # Three standard errors.


def test_the_path_is_in_the_studys_objective():
    train = applicants()
    model = DropFeatures(share=0, random_state=0).set_objective(Objective("profit", gain=1, loss=4)).fit_dataset(train)
    assert model.dropped_ == []
    profit = (model.predict(train.X) * np.where(train.y, 1, -4)).mean()
    assert model.path_["objective"][0] == pytest.approx(profit, abs=0.02)


def test_it_finds_the_proxies_among_a_hundred_features():
    model = DropFeatures(share=0.5, random_state=0).fit_dataset(applicants(1500, noise=97))
    assert {"district", "wealth"} <= set(model.dropped_)
    assert "skill" not in model.dropped_


def test_a_single_feature_is_kept():
    train = applicants(300)
    assert DropFeatures(share=1).fit(train.X[["wealth"]], train.y, sensitive_features=train.groups).dropped_ == []
