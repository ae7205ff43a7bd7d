from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.methods import Baseline, Reweighing, Unsupported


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
