import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from evenhand.datasets import Dataset, InputError, from_frame
from evenhand.methods import CausalMData, CausalMGraph
from evenhand.methods.generators.causal_mgraph import least_change
from evenhand.methods.solvers.causal_graph import learn_parents

APPLICANTS_AND_ADMITTED = {
    ("CS", "high"): {"men": (100, 40), "women": (300, 150)},
    ("CS", "low"): {"men": (150, 54), "women": (450, 135)},
    ("EE", "high"): {"men": (100, 50), "women": (300, 180)},
    ("EE", "low"): {"men": (200, 90), "women": (600, 240)},
}


@pytest.fixture(scope="module")
def admissions():
    """The paper's example: no gap within a major, and one within every major and score."""
    rows = [
        (*cell, sex, "yes" if person < admitted else "no")
        for cell, by_sex in APPLICANTS_AND_ADMITTED.items()
        for sex, (applicants, admitted) in by_sex.items()
        for person in range(applicants)
    ]
    table = pd.DataFrame(rows, columns=["major", "score", "sex", "admitted"])
    table["noise"] = np.random.default_rng(0).choice(["x", "y"], len(table))
    return from_frame(table, label="admitted", favorable="yes", protected="sex", privileged="men")


def by_cell(data):
    return data.y.groupby([data.X["major"], data.X["score"], data.groups])


def test_mdata_finds_the_parents_and_flips_the_fewest_labels(admissions, fit):
    model = fit(CausalMData(tau=0.05), admissions)
    assert set(model.parents_) == {"major", "score"}
    # Men do slightly worse overall, so theirs change: to 45%, at most 35%, 55%, and the last cell is at the bound.
    assert by_cell(model.repaired_).sum().tolist() == [45, 150, 52, 135, 55, 180, 90, 240]
    assert (model.repaired_.y != admissions.y).sum() == 5 + 2 + 5


def test_given_the_major_alone_there_is_nothing_to_repair(admissions, fit):
    assert fit(CausalMData(parents=["major"]), admissions).repaired_.y.equals(admissions.y)


def test_mdata_does_not_widen_the_gap_of_a_cell_too_small_to_repair(fit):
    groups = pd.Series(["a"] * 10 + ["b"], dtype="category")
    data = Dataset(pd.DataFrame({"x": [0] * 11}), pd.Series([1] * 2 + [0] * 9), groups)
    assert fit(CausalMData(), data).repaired_.y.equals(data.y)


def test_mgraph_samples_the_least_changed_table(admissions, fit):
    sample = fit(CausalMGraph(tau=0.02, random_state=0), admissions).sample(400_000)
    # Women outnumber men 3 to 1 in every cell, so men's rate makes 9/10 of each move.
    expected = [0.472, 0.492, 0.324, 0.304, 0.572, 0.592, 0.423, 0.403]
    assert by_cell(sample).mean().tolist() == pytest.approx(expected, abs=0.01)


def test_mgraph_keeps_how_features_depend_on_the_group(make_loans, fit):
    data = make_loans(4000, shares=(0.5, 0.3, 0.2))
    sample = fit(CausalMGraph(random_state=0), data).sample(40_000)
    real, made = (pd.crosstab(rows.groups, rows.X["district"], normalize="index") for rows in (data, sample))
    np.testing.assert_allclose(made, real, atol=0.02)


def test_the_least_change_for_three_groups_is_that_of_a_general_solver():
    sizes, rates = np.array([5, 2, 4]), np.array([0.2, 0.5, 1])
    within = {"type": "ineq", "fun": lambda new: 0.1 - np.subtract.outer(new, new).ravel()}
    expected = minimize(lambda new: sizes**2 @ (new - rates) ** 2, rates, constraints=within, tol=1e-10).x
    assert least_change(sizes[np.newaxis], (sizes * rates)[np.newaxis], 0.1)[0] == pytest.approx(expected, abs=1e-6)


def test_a_proxy_of_the_true_parents_is_taken_first_and_then_dropped():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 5000))
    proxy = np.where(rng.random(5000) < 0.9, a + b, rng.integers(3, size=5000))
    child = rng.random(5000) < 0.1 + 0.4 * (a + b)
    assert sorted(learn_parents(np.column_stack([a, b, proxy, child]), 3)) == [0, 1]


def test_an_unknown_parent_is_named(admissions, fit):
    with pytest.raises(InputError, match="mjor"):
        fit(CausalMData(parents=["mjor"]), admissions)
