import numpy as np
import pytest
import torch

from evenhand.methods import HSIC


def closed_form(scores, groups):
    K = np.exp(-(np.subtract.outer(scores, scores) ** 2))
    L = np.where(np.equal.outer(groups, groups), 1, np.exp(-1))
    H = np.eye(len(scores)) - 1 / len(scores)
    return np.trace(K @ H @ L @ H) / len(scores) ** 2


@pytest.mark.parametrize("groups", [2, 3])
def test_the_penalty_equals_the_closed_form_and_a_weight_counts_as_copies(groups):
    rng = np.random.default_rng(0)
    scores, group, copies = np.append(rng.random(10), [0, 1]), np.arange(12) % groups, rng.integers(1, 4, 12)
    members = torch.tensor(np.eye(groups)[group] * copies[:, None])[:, None, :]
    found = HSIC().penalty(torch.tensor(scores), members).item()
    assert found == pytest.approx(closed_form(scores.repeat(copies), group.repeat(copies)), rel=1e-5)


@pytest.mark.parametrize("constraint", ["demographic-parity", "equalized-odds"])
def test_the_gap_falls_as_lambda_rises(constraint, make_loans, violation):
    rows = make_loans(4000)
    models = [HSIC(constraint=constraint, lam=lam, steps=100, random_state=0) for lam in (0, 10, 100)]
    none, some, much = (violation(m.fit_dataset(rows).predict_proba(rows.X)[:, 1], rows, constraint) for m in models)
    assert none > some > much
    assert much < none / 3
