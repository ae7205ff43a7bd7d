"""Adversarial debiasing: a predictor whose output an adversary cannot trace to the group."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import EITHER, make_estimator
from evenhand.methods.constraints import Constraint, require_rates
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.networks.classifier import Perceptron

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.mlp import Network

WARM_UP = 0.25  # The share of the steps in which the predictor ignores the adversary.


@dataclass(kw_only=True, eq=False, repr=False)
class AdversarialDebiasing(Inprocessor):
    """Train a model against an adversary that tries to guess the group from its output.

    Train logistic regression, or the ``mlp`` network, against an adversary that guesses the group from its output.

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
    classifier : str, optional
        ``mlp``, with any ``hidden`` and ``l2``, to train that network in place of logistic regression.

    Notes
    -----
    The predictor is not given the group. It ignores the adversary for the first quarter of the steps: from a cold
    start the projection holds on to whatever gap the first steps made, even a reversed one. The rate falls in a
    straight line, not as 1/t. The adversary learns faster than the predictor and has one output for each group. Under
    equalized odds it has an intercept for each label, so that it gains nothing from s by unequal base rates alone.

    The projection acts even at α = 0, so that is not plain logistic regression. The adversary sees smooth scores, so a
    large α can carry the gap in decisions a little past 0. Equalized odds needs a larger α than parity. On COMPAS only
    a large α narrows the gap, and it costs most of the accuracy gained over the majority label. With ``mlp`` the gap
    does not fall steadily with α. For a numeric label, L_P is the squared error and the logit is the prediction, both
    in standard units.
    """

    citation = "Zhang, Lemoine and Mitchell (2018), AIES"
    strength = Strength("alpha", grid=(0.03, 0.1, 0.3, 1, 3))
    tune: ClassVar = {"steps": (300, 600)}
    outcomes = ("yes-or-no", "number")
    own_model = "logistic"
    quick_params: ClassVar = {"steps": 20}
    takes_weights = True

    constraint: Constraint = "demographic-parity"
    alpha: NonNegativeFloat = 0.3
    steps: PositiveInt = 300
    classifier: Any = None
    random_state: int | None = None

    def check_params(self) -> None:
        is_network = self.classifier is None or isinstance(make_estimator(self.classifier, EITHER), Perceptron)
        self.require("classifier", is_network, "mlp, or left out for logistic regression")

    def learn(self, train: Dataset) -> None:
        import torch
        from torch.nn import Parameter, functional
        from torch.nn.utils import parameters_to_vector

        from evenhand.methods.networks.training import as_tensor

        require_rates(self.constraint, train)
        self.encoding_ = OneHotEncoding(train.X)
        network = self._predictor(train)
        y, groups = as_tensor(train.y), torch.as_tensor(train.group_codes)
        views = torch.stack([torch.ones_like(y), *([y, 1 - y] if self.constraint == "equalized-odds" else [])], dim=1)
        favorable_share = float(np.average(train.y, weights=train.weights))
        watched = y / favorable_share if self.constraint == "equal-opportunity" else torch.ones_like(y)
        c, guesser = Parameter(torch.ones(1)), Parameter(torch.zeros(len(self.groups_), 2 * views.shape[1]))
        progress = iter(np.arange(1, self.steps + 1) / self.steps)

        def loss(batch: "Tensor") -> "Tensor":
            logits, seen = network.logits(batch), views.index_select(0, batch)
            output = logits.detach().requires_grad_()

            def gradient(slopes: "Tensor") -> "Tensor":
                return parameters_to_vector(torch.autograd.grad(logits @ slopes, network.parameters, retain_graph=True))

            s = torch.sigmoid((1 + c.abs()) * output)
            guesses = guesser @ torch.cat([s * seen.T, seen.T])  # By group and row, which suits the softmax.
            surprises = functional.cross_entropy(guesses[None], groups[batch][None], reduction="none")
            (surprises * watched[batch]).mean().backward()  # L_A, for the adversary and at the output.
            step = gradient(network.slopes(output.detach(), batch) / len(batch))  # ∇L_P
            if (done := next(progress)) > WARM_UP:
                assert output.grad is not None
                step = direction(step, gradient(output.grad), self.alpha * done**0.5)
            return parameters_to_vector(network.parameters) @ step  # Its gradient is the step.

        self.layers_ = network.fit(loss, network.batches(train.weights), adversary=[c, guesser])

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.layers_.chances(self.encoding_.sparse(X))

    def _predictor(self, train: Dataset) -> "Network":
        from evenhand.methods.networks.mlp import Network

        mlp = None if self.classifier is None else make_estimator(self.classifier, EITHER)
        hidden, l2 = (0, 0) if mlp is None else (mlp.hidden, mlp.l2)
        matrix, numeric = self.encoding_.sparse(train.X), train.outcome.is_number
        return Network(matrix, train.y, hidden=hidden, l2=l2, steps=self.steps, seed=self.seed_, numeric=numeric)


def direction(predictor: "Tensor", adversary: "Tensor", alpha: float) -> "Tensor":
    """Return the paper's equation 1, from the gradients of the two losses in the predictor's weights."""
    unit = adversary / adversary.norm().clamp(min=1e-12)
    step: Tensor = predictor - (predictor @ unit) * unit - alpha * adversary
    return step
