import numpy as np
import pytest
from scipy.special import logit

from evenhand.methods import Baseline, FairnessConstraints


def covariances(model, data):
    margins = logit(model.predict_proba(data.X)[:, 1])
    return np.array([abs(np.cov(data.groups == name, margins)[0, 1]) for name in data.group_names])


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("share", [0, 0.1, 0.5])
def test_the_bound_holds_for_every_group_and_is_reached(share, shares, make_loans, fit):
    data = make_loans(shares=shares)
    ratios = covariances(fit(FairnessConstraints(covariance=share), data), data) / covariances(
        fit(Baseline(), data), data
    )
    assert ratios.max() == pytest.approx(share, abs=1e-3)


def test_with_the_full_covariance_it_is_scikit_learns_logistic_regression(german, fit):
    ours, plain = (
        fit(model, german).predict_proba(german.X) for model in (FairnessConstraints(covariance=1), Baseline())
    )
    np.testing.assert_allclose(ours, plain, atol=2e-3)


def test_it_cuts_adults_gap_and_stays_accurate(adult_split, fit, gap):
    train, test = adult_split
    decisions = fit(FairnessConstraints(), train).predict(test.X)
    assert gap(decisions, test.groups) < 0.05
    assert np.mean(decisions == test.y) > 0.82
