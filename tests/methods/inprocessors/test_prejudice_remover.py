import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit

from evenhand.methods import PrejudiceRemover
from evenhand.methods.inprocessors.prejudice_remover import objective


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=60)
    design = sparse.csr_matrix(rng.normal(groups[:, None], size=(60, 5)))
    return rng.normal(0, 0.5, 5), design, rng.integers(2, size=60), groups


def test_the_objective_is_the_papers_sum_over_rows(problem):
    weights, design, y, groups = problem
    model = np.column_stack([expit(-design @ weights), expit(design @ weights)])
    by_group = np.array([model[groups == group].mean(axis=0) for group in groups])
    prejudice = (model * np.log(by_group / model.mean(axis=0))).sum()
    expected = -np.log(model[np.arange(60), y]).sum() + 30 * prejudice + 2 / 2 * weights @ weights
    assert objective(*problem, eta=30, l2=2)[0] == pytest.approx(expected)


def test_the_gradient_matches_finite_differences(problem):
    weights, *rows = problem
    numeric = approx_fprime(weights, lambda point: objective(point, *rows, eta=30, l2=1)[0], 1e-7)
    np.testing.assert_allclose(objective(*problem, eta=30, l2=1)[1], numeric, rtol=1e-4)


def test_adult_keeps_its_accuracy_at_a_small_gap(adult_split, fit, gap):
    train, test = adult_split
    decisions = fit(PrejudiceRemover(), train).predict(test.X, sensitive_features=test.groups)
    assert np.mean(decisions == test.y) >= 0.825
    assert gap(decisions, test.groups) <= 0.06


def test_the_gap_of_three_groups_falls_as_eta_rises(make_loans, fit, gap):
    data = make_loans(shares=(0.5, 0.3, 0.2))
    models = [fit(PrejudiceRemover(eta=eta), data) for eta in (0, 1, 30)]
    gaps = [gap(model.predict(data.X, sensitive_features=data.groups), data.groups) for model in models]
    assert gaps[0] > gaps[1] > gaps[2] < 0.06
