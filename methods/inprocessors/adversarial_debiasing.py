"""Adversarial debiasing: a predictor whose output an adversary cannot trace to the group."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Inprocessor

if TYPE_CHECKING:
    from torch import Tensor

BATCH = 512
RATE = 0.01
WARM_UP = 0.25  # The share of the steps in which the predictor ignores the adversary.


class AdversarialDebiasing(Inprocessor):
    """Train logistic regression against an adversary that guesses the group from its output.

    With L_P the predictor's loss and L_A the adversary's, the predictor descends ∇L_P − proj_∇L_A ∇L_P − α·∇L_A.
    The adversary is linear in s = σ((1 + |c|)·logit), and for equalized odds also in s·y and s·(1 − y).
    For equal opportunity it sees only the rows with the favorable label.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    alpha : float
        The adversary's weight α at the last step. It grows with the square root of the step, as in the paper.
    steps : int
        How many batches both players train on.

    Notes
    -----
    The predictor is not given the group. It ignores the adversary for the first quarter of the steps: from a cold
    start the projection holds on to whatever gap the first steps made, even a reversed one. The rate falls in a
    straight line, not as 1/t. The adversary learns faster than the predictor and has one output for each group. Under
    equalized odds it has an intercept for each label, so that it gains nothing from s by unequal base rates alone.

    The projection acts even at α = 0, so that is not plain logistic regression. The adversary sees smooth scores, so a
    large α can carry the gap in decisions a little past 0. Equalized odds needs a larger α than parity. On COMPAS only
    a large α narrows the gap, and it costs most of the accuracy gained over the majority label.
    """

    citation = "Zhang, Lemoine and Mitchell (2018), AIES"
    strength = Strength("alpha", grid=(0.03, 0.3, 3))
    own_model = "logistic"
    quick_params: ClassVar = {"steps": 20}
    takes_weights = True

    def __init__(
        self,
        *,
        constraint: Constraint = "demographic-parity",
        alpha: float = 0.3,
        steps: int = 1500,
        random_state: int | None = None,
    ) -> None:
        self.constraint = constraint
        self.alpha = alpha
        self.steps = steps
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("alpha", self.alpha >= 0, "0 or more")
        self.require("steps", self.steps >= 1, "1 or more")

    def learn(self, train: Dataset) -> None:
        import torch
        from torch.nn import Parameter, functional

        from evenhand.methods.networks.training import as_tensor, descend, one_thread, random_batches

        if self.constraint != "demographic-parity":
            require_both_labels(train, "its error rates cannot be matched")
        self.encoding_ = OneHotEncoding(train.X)
        rows = as_tensor(np.column_stack([self.encoding_.dense(train.X), np.ones(len(train))]))
        y, groups = as_tensor(train.y), torch.as_tensor(train.group_codes)
        views = torch.stack([torch.ones_like(y), *([y, 1 - y] if self.constraint == "equalized-odds" else [])], dim=1)
        favorable_share = y.mean() if train.weights is None else float(np.average(train.y, weights=train.weights))
        watched = y / favorable_share if self.constraint == "equal-opportunity" else torch.ones_like(y)
        weights, c = Parameter(torch.zeros(rows.shape[1])), Parameter(torch.ones(1))
        guesser = Parameter(torch.zeros(2 * views.shape[1], len(self.groups_)))
        progress = iter(np.arange(1, self.steps + 1) / self.steps)

        def loss(batch: "Tensor") -> "Tensor":
            x, seen = rows[batch], views[batch]
            logit = (x @ weights.detach()).requires_grad_()
            s = torch.sigmoid((1 + c.abs()) * logit)[:, None]
            guesses = torch.cat([s * seen, seen], dim=1) @ guesser
            adversary = (functional.cross_entropy(guesses, groups[batch], reduction="none") * watched[batch]).mean()
            (slope,) = torch.autograd.grad(adversary, logit, retain_graph=True)
            step = (logit.detach().sigmoid() - y[batch]) @ x / len(batch)  # ∇L_P
            if (done := next(progress)) > WARM_UP:
                step = direction(step, slope @ x, self.alpha * done**0.5)
            return adversary + weights @ step  # Its gradient in the weights is the step.

        rng = torch.Generator().manual_seed(self.seed_)
        batches = random_batches(len(train), size=BATCH, steps=self.steps, rng=rng, weights=train.weights)
        with one_thread():
            descend([weights], loss, batches, rate=RATE, fade_over=self.steps, adversary=[c, guesser])
        self.weights_ = weights.detach().numpy().astype(float)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(expit(self.encoding_.sparse(X) @ self.weights_[:-1] + self.weights_[-1]))


def direction(predictor: "Tensor", adversary: "Tensor", alpha: float) -> "Tensor":
    """Return the paper's equation 1, from the gradients of the two losses in the predictor's weights."""
    unit = adversary / adversary.norm().clamp(min=1e-12)
    step: Tensor = predictor - (predictor @ unit) * unit - alpha * adversary
    return step
