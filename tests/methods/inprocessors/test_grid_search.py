import numpy as np
import pytest
from fairlearn import reductions
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.sharing import Memo
from evenhand.methods import GridSearch


@pytest.mark.parametrize(
    ("constraint", "moment", "weight"),
    [
        ("demographic-parity", reductions.DemographicParity, 0.1),
        ("demographic-parity", reductions.DemographicParity, 0.5),
        ("equalized-odds", reductions.EqualizedOdds, 0.5),
    ],
)
def test_it_agrees_with_calling_fairlearn(constraint, moment, weight, make_loans, fit):
    data = make_loans()
    matrix = OneHotEncoding(data.X).dense(data.X)
    direct = reductions.GridSearch(LogisticRegression(), moment(), constraint_weight=weight, grid_size=13, grid_limit=1)
    expected = direct.fit(matrix, data.y, sensitive_features=data.group_codes).predict(matrix)
    decisions = fit(GridSearch(constraint=constraint, constraint_weight=weight), data).predict(data.X)
    assert np.mean(decisions != expected) < 0.002


def test_settings_fitted_together_give_what_each_gives_alone(make_loans, fit):
    data = make_loans(600)
    settings = [{}, {"constraint_weight": 0}, {"classifier": "tree"}, {"constraint": "equal-opportunity"}]
    models = [GridSearch(**setting, random_state=0) for setting in settings]
    with Memo().in_use():
        together = [fit(model, data) for model in models]
    for model, setting in zip(together, settings, strict=True):
        alone = fit(GridSearch(**setting, random_state=0), data)
        assert np.array_equal(model.predict_proba(data.X), alone.predict_proba(data.X))
