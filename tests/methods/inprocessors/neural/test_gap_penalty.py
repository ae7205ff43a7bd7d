from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import GapPenalty
from evenhand.methods.constraints import cell_numbers, rate_members
from evenhand.methods.networks.classifier import MLP

CONSTRAINTS = ["demographic-parity", "equal-opportunity", "equalized-odds"]


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_the_gap_falls_as_lambda_rises(constraint, make_loans, violation):
    rows = make_loans(4000, shares=(0.5, 0.3, 0.2))
    models = [GapPenalty(constraint=constraint, lam=lam, steps=100, random_state=0) for lam in (0, 0.2, 1)]
    none, some, much = (violation(m.fit_dataset(rows).predict_proba(rows.X)[:, 1], rows, constraint) for m in models)
    assert none > some > much
    assert much < none / 3


@pytest.mark.parametrize(("constraint", "expected"), list(zip(CONSTRAINTS, [0.25, 0.2, 0.5], strict=True)))
def test_the_penalty_is_the_gap_by_hand_and_its_gradient_that_of_finite_differences(constraint, expected, make_loans):
    rows = replace(
        make_loans().take(range(4)), y=pd.Series([0, 1, 0, 1]), groups=pd.Series([*"aabb"], dtype="category")
    )
    scores = torch.tensor([0.4, 0.9, 0.1, 0.7], dtype=torch.float64, requires_grad=True)
    members = torch.tensor(rate_members(constraint, rows)[cell_numbers(rows)])
    assert GapPenalty().penalty(scores, members).item() == pytest.approx(expected)
    assert torch.autograd.gradcheck(GapPenalty().penalty, (scores, members))


def test_a_group_that_a_batch_lacks_adds_no_gap():
    members = torch.eye(3)[:2, None, :]
    assert GapPenalty().penalty(torch.tensor([0.6, 0.5]), members).item() == pytest.approx(0.1)


def test_without_the_penalty_it_scores_like_the_mlp(make_loans):
    rows = make_loans(4000)
    matrix = OneHotEncoding(rows.X).sparse(rows.X)
    plain = MLP(steps=150, random_state=0).fit(matrix, rows.y).predict_proba(matrix)
    scores = GapPenalty(lam=0, steps=150, random_state=0).fit_dataset(rows).predict_proba(rows.X)
    assert np.abs(scores - plain).mean() < 0.02


def test_drawing_a_small_cell_more_often_does_not_bias_the_scores(make_loans):
    rows = make_loans(4000)
    rows = replace(rows, X=rows.X[["skill"]] * 0, y=pd.Series(np.arange(4000) % 20 == 0).astype(int))
    scores = GapPenalty(lam=0, steps=150, random_state=0).fit_dataset(rows).predict_proba(rows.X)
    assert scores[0, 1] == pytest.approx(1 / 20, abs=0.01)
