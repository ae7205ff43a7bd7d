from dataclasses import replace

import numpy as np
import pytest
from sklearn.calibration import _sigmoid_calibration
from sklearn.linear_model import LogisticRegression

from evenhand.datasets.sharing import Memo
from evenhand.methods import LinearPost
from evenhand.methods.postprocessors import linear_post
from evenhand.methods.postprocessors.linear_post import fair_payoffs


@pytest.mark.parametrize(
    ("constraint", "kinds"),
    [("demographic-parity", [[0, 1]]), ("equal-opportunity", [[1]]), ("equalized-odds", [[0], [1]])],
)
@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
def test_the_predicted_rates_meet_the_gap_on_the_rows_that_it_was_fitted_on(
    constraint, kinds, shares, make_loans, monkeypatch
):
    rows, seen = make_loans(2000, shares), []
    rows = replace(rows, weights=1.0 + (rows.X["skill"] > 0))
    monkeypatch.setattr(
        linear_post, "fair_payoffs", lambda *args, **kw: seen.append(args[0]) or fair_payoffs(*args, **kw)
    )
    model = LinearPost(constraint=constraint, gap=0.03, random_state=0).fit_dataset(rows)
    joint = seen[0].reshape(len(rows), -1, 2) * rows.weights.to_numpy()[:, None, None]
    members = [joint[:, :, labels].sum(axis=2) for labels in kinds]
    gaps = [np.ptp((seen[0] @ model.payoffs_ > 0) @ each / each.sum(axis=0)) for each in members]
    assert max(gaps) == pytest.approx(0.03, abs=0.008)  # A few rows lie on the boundary.


def test_the_true_gap_of_new_rows_is_near_the_one_asked_for_without_their_group(make_loans, gap):
    train, test = make_loans(12_000), make_loans(20_000, seed=1)
    decisions = LinearPost(gap=0.05, random_state=0).fit_dataset(train).predict(test.X)
    assert gap(decisions, test.groups) == pytest.approx(0.05, abs=0.03)


def test_calibration_mends_the_gap_of_a_classifier_that_is_too_unsure(make_loans, gap):
    train, test = make_loans(4000), make_loans(20_000, seed=1)
    models = (
        LinearPost(gap=0.05, calibrate=on, classifier="logistic:C=0.0001", random_state=0) for on in (True, False)
    )
    calibrated, raw = (gap(model.fit_dataset(train).predict(test.X), test.groups) for model in models)
    assert abs(calibrated - 0.05) < 0.03 < abs(raw - 0.05)


def test_the_sigmoids_are_scikit_learns():
    rng = np.random.default_rng(0)
    joint = rng.dirichlet(np.ones(4), 500)
    cells = (joint + rng.random((500, 4))).argmax(axis=1)
    expected = [_sigmoid_calibration(joint[:, cell], cells == cell) for cell in range(4)]
    np.testing.assert_allclose(linear_post._calibration(joint, cells, np.ones(500)).T, -np.array(expected), atol=0.01)


def test_with_known_groups_the_payoffs_are_the_thresholds_found_by_hand():
    # Chances are even from 0.4 to 1 in one group and from 0 to 0.6 in the other. Parity cuts them at 0.7 and 0.3.
    chances = np.concatenate([np.linspace(0.4, 1, 500), np.linspace(0, 0.6, 500)])
    groups = np.eye(2).repeat(500, axis=0)
    joint = (groups[:, :, None] * np.column_stack([1 - chances, chances])[:, None, :]).reshape(-1, 4)
    members = np.eye(2).repeat(2, axis=0)[:, None, :]
    payoffs = fair_payoffs(joint, np.array([-1, 1, -1, 1]), members, 0, weights=np.ones(1000), noise=np.zeros(1000))
    np.testing.assert_allclose(payoffs, [-1.4, 0.6, -0.6, 1.4], atol=0.005)


def test_settings_share_their_classifiers(make_loans, monkeypatch):
    rows, models = make_loans(400), [LinearPost(gap=gap, calibrate=False, random_state=0) for gap in (0.01, 0.1)]
    fits, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda self, X, y: fits.append(1) or fit(self, X, y))
    with Memo().in_use():
        for model in models:
            model.fit_dataset(rows)
    assert len(fits) == 3 * 3  # In each fold the label, and the group under each label.
