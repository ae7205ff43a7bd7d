from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.datasets import Dataset, load
from evenhand.methods import Baseline, Massaging, Resampling, Reweighing, Unsupported


def test_adult_gets_the_known_weights(adult):
    weights = Reweighing().repair(adult).weights.groupby([adult.groups, adult.y]).mean()
    assert weights.tolist() == pytest.approx([0.848529, 2.182185, 1.094009, 0.793158], abs=1e-6)


def test_three_groups_get_aif360s_weights(make_loans):
    from aif360.sklearn import preprocessing

    data = make_loans(shares=(0.5, 0.3, 0.2))
    index = pd.Index(data.group_codes, name="group")
    _, expected = preprocessing.Reweighing("group").fit_transform(data.X.set_axis(index), data.y.set_axis(index))
    np.testing.assert_allclose(Reweighing().repair(data).weights, expected)


def test_the_weights_reach_the_classifier_and_halve_adults_gap(adult_split, fit, gap):
    train, test = adult_split
    before, after = (gap(fit(model, train).predict(test.X), test.groups) for model in (Baseline(), Reweighing()))
    assert 0.35 < after / before < 0.65


def test_a_group_without_favorable_rows_is_declined(make_loans):
    data = make_loans()
    with pytest.raises(Unsupported, match="Group 'b' has no favorable training row"):
        Reweighing().repair(replace(data, y=data.y * (data.groups == "a")))


@settings(max_examples=25, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=4, max_size=4), st.floats(0, 20))
def test_a_power_raises_the_ratios_of_the_weights_and_keeps_their_total(sizes, power):
    cells = np.arange(4).repeat(sizes)
    data = Dataset(
        pd.DataFrame({"x": cells}), pd.Series(cells % 2), pd.Series(cells // 2).astype(str).astype("category")
    )
    published, raised = (Reweighing(power=value).repair(data).weights.to_numpy() for value in (1, power))
    assert raised.sum() == pytest.approx(len(data))
    np.testing.assert_allclose(raised / raised[0], (published / published[0]) ** power)


@pytest.mark.parametrize(
    ("method", "strength"), [(Reweighing(), "power"), (Resampling(sampling="uniform"), "power"), (Massaging(), "share")]
)
def test_more_than_the_papers_strength_closes_more_of_the_gap(method, strength, gap):
    data = load("adult").take(np.arange(6000))
    models = (method.set_params(**{strength: value}, random_state=0).fit_dataset(data) for value in (0, 1, 1.5))
    none, published, more = (gap(model.predict(data.X), data.groups) for model in models)
    assert none - 0.04 > published > more + 0.02
