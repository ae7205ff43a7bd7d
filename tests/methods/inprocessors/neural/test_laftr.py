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
    rows = make_loans(4000, shares=(0.5, 0.3, 0.2))
    plain = LAFTR(constraint=constraint, gamma=0, random_state=0).fit_dataset(rows)
    fair = [LAFTR(constraint=constraint, gamma=2, random_state=seed).fit_dataset(rows) for seed in range(3)]
    gaps = [violation(model.predict(rows.X), rows, constraint) for model in fair]  # A game varies much by seed.
    assert np.mean(gaps) < 0.6 * violation(plain.predict(rows.X), rows, constraint)
    assert min(model.score(rows.X, rows.y) for model in fair) > 0.65
