import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.stats import norm

from evenhand.methods.solvers.teacher.candidates import Candidates
from evenhand.methods.solvers.teacher.problem import Goal, Problem, RowChances

COUNTED_LABELS = {"demographic-parity": [[0, 1]], "equal-opportunity": [[1]], "equalized-odds": [[0], [1]]}


def exact_problem(goal, joint):
    """Give each row once for each cell, weighted by its chance of it, so that the chances are exactly right."""
    rows, cells = joint.shape
    copies = RowChances(joint.repeat(cells, axis=0))
    return Problem(goal, copies, np.tile(np.arange(cells), rows), joint.ravel(), no_leeways(goal.constraint, joint))


def no_leeways(constraint, joint):
    return np.zeros((2 if constraint == "equalized-odds" else 1, joint.shape[1] // 2))


def largest_gap(accepted, cell_shares, constraint):
    accepted, cell_shares = accepted.reshape(-1, 2), cell_shares.reshape(-1, 2)
    return max(np.ptp(accepted[:, kind].sum(1) / cell_shares[:, kind].sum(1)) for kind in COUNTED_LABELS[constraint])


def test_it_finds_the_rule_that_theory_gives_when_features_reveal_the_group():
    # Chances are N(0.5 ± 0.1, 0.1²) by group. With equal groups, parity is cheapest where each selects its upper half.
    favorable = np.concatenate([norm.ppf(np.linspace(0.001, 0.999, 2000), mean, 0.1) for mean in (0.6, 0.4)])
    joint = np.repeat(np.eye(2), 2000, axis=0).repeat(2, axis=1) * np.tile(np.c_[1 - favorable, favorable], 2)
    found = Candidates(exact_problem(Goal("demographic-parity"), joint))
    payoffs = (found.best_step(0) @ found.payoffs).reshape(2, 2)
    assert payoffs[:, 0] / (payoffs[:, 0] - payoffs[:, 1]) == pytest.approx([0.6, 0.4], abs=0.002)  # The cut-offs.
    assert found.best_step(0.7) @ found.payoffs == pytest.approx([-1, 1, -1, 1])  # Φ(1) − Φ(−1) = 0.68.


def test_when_only_a_constant_meets_the_gap_everyone_gets_the_more_accurate_one():
    joint = np.repeat([[0.05, 0.95, 0, 0], [0, 0, 0.95, 0.05]], [300, 100], axis=0)
    found = Candidates(exact_problem(Goal("demographic-parity"), joint))
    assert found.best_step(0.01) @ found.rates == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("constraint", COUNTED_LABELS)
@pytest.mark.parametrize("groups", [2, 4])
@pytest.mark.parametrize("terms", [{}, {"keep_share": True}, {"break_even": 0.3}], ids=str)
def test_the_mixture_is_as_good_as_a_linear_program_that_decides_each_row_freely(constraint, groups, terms):
    rows, gap, goal = 300, 0.03, Goal(constraint, **terms)
    rng = np.random.default_rng(0)
    joint = np.array(
        [rng.dirichlet(rng.permutation(2 * groups) * 0.05 + np.arange(2 * groups) % 3 * 0.2 + 0.1) for _ in range(rows)]
    )
    by_cell = joint.reshape(rows, groups, 2)
    gains = 2 * (by_cell[..., 1].sum(axis=1) - goal.break_even) / rows
    rates = [
        by_cell[..., kind].sum(axis=2) / by_cell[..., kind].sum(axis=(0, 2)) for kind in COUNTED_LABELS[constraint]
    ]
    differences = [rate[:, a] - rate[:, b] for rate in rates for a in range(groups) for b in range(groups)]
    share = {"A_eq": np.ones((1, rows)), "b_eq": [by_cell[..., 1].sum()]} if goal.keep_share else {}
    best = linprog(-gains, A_ub=differences, b_ub=np.full(len(differences), gap), bounds=(0, 1), **share)

    found = Candidates(exact_problem(goal, joint))
    accepted = found.best_mixture(gap) @ found.accepted
    assert largest_gap(accepted, joint.mean(axis=0), constraint) < gap + 1e-6
    assert 2 * (accepted[1::2].sum() - goal.break_even * accepted.sum()) == pytest.approx(-best.fun, abs=0.002)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    constraint=st.sampled_from(list(COUNTED_LABELS)),
    groups=st.integers(2, 4),
    distinct_rows=st.sampled_from([1, 2, 5, 20, 300]),
    certainty=st.sampled_from([0.01, 0.1, 1, 10]),
    break_even=st.sampled_from([0.1, 0.5]),
    are_chances_right=st.booleans(),
)
def test_every_gap_is_met_and_a_wider_one_never_does_worse(
    seed, constraint, groups, distinct_rows, certainty, break_even, are_chances_right
):
    rng = np.random.default_rng(seed)
    joint = rng.dirichlet(np.full(2 * groups, 1 / certainty / 10), distinct_rows)[rng.integers(distinct_rows, size=300)]
    cells = rng.multinomial(1, joint).argmax(axis=1) if are_chances_right else rng.integers(2 * groups, size=300)
    cells[: 2 * groups] = np.arange(2 * groups)
    goal, weights = Goal(constraint, break_even=break_even), rng.uniform(0.5, 2, 300)
    problem = Problem(goal, RowChances(joint), cells, weights, no_leeways(constraint, joint))
    found, gaps = Candidates(problem), np.sort([0, *rng.random(6) ** 3, 1])
    for choose in (found.best_step, found.best_mixture):
        choices = np.array([choose(gap) for gap in gaps])
        assert (np.diff(choices @ found.leads, prepend=0) > -1e-6).all()
        for accepted, gap in zip(choices @ found.accepted, gaps, strict=True):
            assert largest_gap(accepted, problem.cell_shares, constraint) < gap + problem.slack + 1e-6
