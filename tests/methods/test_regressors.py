from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evenhand.datasets import Dataset, InputError, load
from evenhand.methods import (
    Barycenter,
    Baseline,
    BoundedGroupLoss,
    FairnessConstraints,
    Inprocessor,
    Postprocessor,
    Reweighing,
    UnawareBarycenter,
    Unsupported,
    check_method,
    get_method,
)
from evenhand.methods.postprocessors.barycenter import Transport
from evenhand.metrics import mean_gap, score_distance
from evenhand.metrics.outcome import Outcome


def wages(rows=3000, *, groups=2, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows)
    X = pd.DataFrame({"skill": rng.normal(size=rows), "tenure": rng.normal(2 * group, 1)})
    y = 50_000 + 5000 * (X["skill"] + X["tenure"] / 2 + rng.normal(0, 0.5, rows))
    return Dataset(X, y, pd.Series(group).astype("str").astype("category"), outcome=Outcome("number"))


def judged(model, train=None, groups=2):
    """Return R², the score distance and the mean gap on new rows."""
    new = wages(6000, groups=groups, seed=1)
    model.random_state = 0
    found = model.fit_dataset(train or wages(groups=groups)).predict(new.X, sensitive_features=new.groups)
    return r2_score(new.y, found), *(
        gap(new.y, found, sensitive_features=new.groups) for gap in (score_distance, mean_gap)
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("barycenter", {}),
        ("unaware-barycenter", {}),
        ("correlation-remover", {}),
        ("disparate-impact-remover", {}),
        ("gap-penalty", {"lam": 4, "steps": 100}),
        ("hsic", {"lam": 1000, "steps": 100}),
        ("adversarial-debiasing", {"alpha": 3, "steps": 200}),
    ],
)
def test_a_method_closes_most_of_the_gap_among_three_groups_and_still_predicts(name, settings):
    r2, distance, _ = judged(get_method(name)(**settings), groups=3)
    assert judged(Baseline(), groups=3)[1] > 0.6
    assert distance < 0.15
    assert r2 > 0.3  # Skill, which is alike in all groups, explains 0.46.


def test_the_barycenter_of_two_shifted_samples_lies_between_them_by_their_shares():
    scores, groups = np.array([1.0, 2, 3, 11, 12, 13]), np.repeat([0, 1], 3)
    transport = Transport(scores, groups, np.ones(6), shares=np.array([0.75, 0.25]))
    assert transport(np.array([1.0, 2.5, 13]), np.array([0, 0, 1])).tolist() == [3.5, 5, 5.5]


def test_the_barycenter_breaks_the_ties_of_a_shallow_tree():
    assert judged(Barycenter(classifier="tree:max_depth=2"))[1] < 0.08


def test_half_the_level_closes_half_as_much_of_the_gap_in_means():
    plain, half, full = (judged(model)[2] for model in (Baseline(), Barycenter(level=0.5), Barycenter()))
    assert half == pytest.approx((plain + full) / 2, abs=0.01)


def test_the_barycenter_has_the_published_values_on_communities(require_on_disk):
    """The repository rxian/fair-regression takes the label itself as the score, over fifty 70/30 splits."""
    require_on_disk("communities-rate")
    data, found = load("communities-rate"), []
    X, y, groups = data.y.to_frame("rate"), data.y.to_numpy(), data.group_codes
    model = Barycenter(classifier=FrozenEstimator(LinearRegression().fit(X, y)), random_state=0)
    for seed in range(50):
        train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
        model.fit(X.iloc[train], y[train], sensitive_features=groups[train])
        fair, first = model.predict(X.iloc[test], sensitive_features=groups[test]), groups[test] == 0
        found.append([mean_squared_error(y[test], fair), ks_2samp(fair[first], fair[~first], method="asymp").statistic])
    error, distance = np.mean(found, axis=0)
    assert (error, distance) == (pytest.approx(0.0182, abs=0.002), pytest.approx(0.097, abs=0.03))


def test_the_unaware_barycenter_leaves_predictions_alone_where_features_say_nothing_of_the_group():
    train = wages()
    train = replace(train, groups=train.groups.sample(frac=1, random_state=0, ignore_index=True))
    assert judged(UnawareBarycenter(), train)[0] > judged(Baseline(), train)[0] - 0.03


def test_bounded_group_loss_lowers_the_error_of_a_group_that_the_model_neglects():
    rng = np.random.default_rng(0)
    x, is_small = rng.normal(size=2000), np.arange(2000) < 200
    X, y = x[:, np.newaxis], np.where(is_small, -x, x)

    def worst(model):
        errors = (model.fit(X, y, sensitive_features=is_small).predict(X) - y) ** 2
        return max(errors[is_small].mean(), errors[~is_small].mean())

    assert worst(BoundedGroupLoss(slack=1)) == pytest.approx(worst(Baseline().as_regressor()))
    assert (
        worst(BoundedGroupLoss(slack=0))
        < 1.3
        < worst(BoundedGroupLoss(slack=0.6))
        < 2.5
        < worst(BoundedGroupLoss(slack=1))
    )


def test_a_covariance_of_1_is_the_linear_model_and_one_of_0_equalizes_three_means():
    train = wages(groups=3)
    train = replace(train, X=train.X.assign(in_second=train.X["skill"] ** 2 + (train.group_codes == 1)))
    plain, free, bound = (
        model.fit_dataset(train).predict(train.X)
        for model in (Baseline(), FairnessConstraints(covariance=1), FairnessConstraints())
    )
    np.testing.assert_allclose(free, plain, rtol=1e-6)
    assert mean_gap(train.y, bound, sensitive_features=train.groups) < 1e-6
    assert r2_score(train.y, bound) > 0.3


@pytest.mark.parametrize(
    "model",
    ["boosting:max_iter=30", "mlp:steps=100", make_pipeline(StandardScaler(), RandomForestRegressor(5, max_depth=6))],
)
def test_any_regressor_serves_and_gets_the_weights(model):
    train = wages(1500)
    is_spoiled = pd.Series(np.arange(1500) % 2 == 0)
    spoiled = replace(train, y=train.y + 20_000 * is_spoiled, weights=1 - 0.999 * is_spoiled)
    assert judged(Baseline(classifier=model), spoiled)[0] > 0.65


def test_methods_are_scikit_learn_regressors():
    data, model = wages(300), clone(Baseline().as_regressor())
    assert (is_regressor(Barycenter()), is_regressor(model), is_classifier(Baseline())) == (True, True, True)
    assert not hasattr(model, "predict_proba")
    model.fit(data.X, data.y, sensitive_features=data.groups)
    assert model.score(data.X, data.y) == pytest.approx(r2_score(data.y, model.predict(data.X)))


def test_a_method_declines_a_label_that_it_does_not_declare(german):
    with pytest.raises(Unsupported, match="needs a yes-or-no label"):
        Reweighing().fit_dataset(wages(100))
    with pytest.raises(Unsupported, match="needs a numeric label"):
        Barycenter().fit_dataset(german)
    with pytest.raises(InputError, match="finite numbers"):
        Barycenter().fit([[0], [1]], [1.5, np.inf], sensitive_features=["a", "b"])


def test_check_tests_a_plugin_with_numbers():
    class EqualMeans(Postprocessor):
        outcomes = ("number",)

        def adjust(self, scores, train):
            self.shifts_ = scores.mean() - pd.Series(scores).groupby(train.groups).mean()

        def revise(self, scores, X, groups):
            return scores + self.shifts_[groups].to_numpy()

    class Overflows(Inprocessor):
        outcomes = ("yes-or-no", "number")

        def learn(self, train):
            self.mean_ = train.y.mean()

        def scores(self, X, groups):
            return np.full(len(X), self.mean_ if self.mean_ < 1 else np.inf)

    assert {finding.status for finding in check_method(EqualMeans)} == {"passed", "declined"}
    with pytest.raises(AssertionError, match=r"predicting: With a numeric label.*finite"):
        check_method(Overflows)
