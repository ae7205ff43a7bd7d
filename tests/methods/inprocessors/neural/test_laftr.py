import numpy as np
import pytest
import torch

from evenhand.methods import LAFTR
from evenhand.methods.inprocessors.neural.laftr import adversary_objective


def test_an_adversary_that_copies_the_decisions_reaches_their_gap_so_the_best_one_bounds_it(make_loans, gap):
    rows = make_loans(500)
    decisions = (rows.X["income"] > 46).to_numpy()
    guesses = torch.tensor(np.column_stack([decisions, ~decisions]), dtype=torch.float64)[:, None, :]
    members = torch.tensor(np.eye(2)[rows.group_codes])[:, None, :]
    assert adversary_objective(guesses, members).item() == pytest.approx(gap(decisions, rows.groups))


def test_guessing_the_larger_group_earns_nothing():
    members = torch.eye(3)[[0] * 8 + [1, 2]][:, None, :]
    assert adversary_objective(torch.eye(3)[[0] * 10][:, None, :], members).item() == 0


@pytest.mark.parametrize("constraint", ["demographic-parity", "equalized-odds"])
def test_the_adversary_narrows_the_gap(constraint, make_loans, violation):
    rows = make_loans(20_000, shares=(0.5, 0.3, 0.2))  # With far fewer, noise in the smallest cell is half the gap.
    plain = LAFTR(constraint=constraint, gamma=0, random_state=0).fit_dataset(rows)
    before = violation(plain.predict(rows.X), rows, constraint)
    for seed in range(3):
        fair = LAFTR(constraint=constraint, gamma=2, random_state=seed).fit_dataset(rows)
        assert violation(fair.predict(rows.X), rows, constraint) < before / 2
        assert fair.score(rows.X, rows.y) > 0.65
