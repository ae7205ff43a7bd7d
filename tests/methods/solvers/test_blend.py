from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.methods import Classifier, get_method
from evenhand.methods.solvers.blend import Blend


def draw(log_odds, rows, seed, columns=10):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    y = pd.Series(rng.random(rows) < expit(log_odds(X.to_numpy())), dtype="int64")
    return Dataset(X, y, pd.Series(pd.Categorical(rng.choice(["a", "b"], rows))))


def accuracy(name, log_odds):
    train, test = draw(log_odds, 900, seed=0), draw(log_odds, 5000, seed=1)
    return np.mean((Classifier(name, seed=0).fit(train).scores(test.X) > 0.5) == test.y)


@pytest.mark.parametrize(
    ("log_odds", "suited", "unsuited"),
    [(lambda x: x.sum(axis=1), "logistic", "boosting"), (lambda x: 4 * (abs(x[:, 0]) - 0.7), "boosting", "logistic")],
)
def test_it_is_as_accurate_as_the_model_that_suits_the_truth(log_odds, suited, unsuited):
    blended = accuracy("blend", log_odds)
    assert blended > accuracy(suited, log_odds) - 0.01
    assert blended > accuracy(unsuited, log_odds) + 0.02


def test_remembering_people_earns_the_trees_no_share():
    people = draw(lambda x: x.sum(axis=1) / 2, 200, seed=0)
    repeats = np.arange(200).repeat(10)
    unknown = people.take(repeats)
    known = replace(unknown, people=pd.Series(repeats))
    shares = [Classifier("blend", seed=0).fit(rows).estimator.tree_share_ for rows in (known, unknown)]
    assert shares[0] < 0.5 < shares[1]


@pytest.mark.parametrize("method", ["reweighing", "fair-teacher", "grid-search", "threshold-optimizer", "linear-post"])
def test_every_kind_of_method_takes_it(method, make_loans):
    train, test = make_loans(600), make_loans(seed=1)
    model = get_method(method)(classifier="blend", random_state=0).fit_dataset(train)
    assert model.score(test.X, test.y, sensitive_features=test.groups) > max(test.y.mean(), 1 - test.y.mean())


@settings(max_examples=15, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, np.nan])] * 2, st.integers(0, 2)), min_size=1, max_size=9))
def test_any_small_table_gives_chances_for_known_and_unknown_values(rows):
    table = np.array(rows, dtype=float)
    model = Blend(categorical_features=[True, False], random_state=0).fit(table[:, :2], table[:, 2])
    chances = model.predict_proba([[0, 0], [7, 1e9], [np.nan, np.nan]])
    assert chances.shape == (3, len(set(table[:, 2])))
    assert chances.sum(axis=1) == pytest.approx(1)
