"""The same distribution of predictions in every group, from a rule that is not told the group."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, minimize
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.estimators.training import stopping_rows, train_estimator
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.folds import CrossFit, Predictor, TrainingFolds
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.blend import Blend

QUANTILES, EVEN_STEPS = 41, 12  # The grid has both, so that it is fine where rows are many, and reaches the tails.
SHARPNESS = 30.0  # β, for predictions in their own standard deviations.
RIDGE = 1e-4  # Keeps the multipliers finite where the features say next to nothing about the group.
MOST_STEPS = 60


@dataclass(kw_only=True, eq=False, repr=False)
class UnawareBarycenter(Postprocessor):
    """Move predictions by each person's estimated chance of being in each group, until the groups' distributions meet.

    With f the regressor, t_a(x) the chance of group a and w_a its mean, a row gets the point q_l of a grid with the
    highest z_l(x) = Σ_a λ_al·(1 − t_a(x)/w_a) − (f(x) − q_l)². The multipliers λ minimize the mean over the training
    rows of (1/β)·log Σ_l exp(β·z_l), with f and t out of fold, plus a slack ε_a times the size of each λ_a.

    Parameters
    ----------
    level : float
        The share of each group's distance from everyone's distribution that is to go. ε_a is the rest.
    group_model : {"blend", "logistic"}
        The classifier that estimates t. The second is quicker, and finds no interactions.

    Notes
    -----
    The paper draws a point from the softmax, on an even grid over the label's range. This takes the best point, on a
    grid that follows the predictions, which costs less R² on heavy tails. The paper's slack is on each point's share.
    Here it is on the share up to each point, which is what ``score_distance`` measures. The gap closes only as far as
    the chances t are right.
    """

    citation = "Taturyan, Chzhen and Hebiri (2024), NeurIPS"
    strength = Strength("level", grid=(0.25, 0.5, 0.75, 0.9, 1))
    outcomes = ("number",)
    needs_group = False
    takes_weights = True
    quick_params: ClassVar = {"group_model": "logistic"}

    classifier: Any = "linear"
    level: Share = 1
    group_model: Literal["blend", "logistic"] = "blend"

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        groups = _estimate_groups(train, self.seed_, self.group_model == "blend")
        self.group_model_ = groups.model
        self.rule_ = solve_rule(scores, groups.out_of_fold, row_weights(train), self.level)

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.rule_.predict(scores, _group_chances(self.group_model_, X))


@dataclass(frozen=True, eq=False)
class GridRule:
    """The ``grid`` of predictions, each group's mean chance, and λ by group and grid point."""

    grid: np.ndarray
    shares: np.ndarray
    multipliers: np.ndarray

    def predict(self, scores: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Return each row's best grid point."""
        pulls = (1 - chances / self.shares) @ self.multipliers
        return np.asarray(self.grid[(pulls - (scores[:, np.newaxis] - self.grid) ** 2).argmax(axis=1)])


def solve_rule(scores: np.ndarray, chances: np.ndarray, weights: np.ndarray, level: float) -> GridRule:
    """Return the rule under which rows, counted by their chances, give the groups distributions that are so alike.

    The unknowns are λ's rises and falls between grid points. Their gradients are gaps between cumulative distributions,
    which hardly depend on one another, so a few dozen steps are enough.
    """
    weights, spread = weights / weights.sum(), scores.std() or 1.0
    middles = np.quantile(scores, (np.arange(QUANTILES) + 0.5) / QUANTILES)
    grid = np.unique([*middles, *np.linspace(scores.min(), scores.max(), EVEN_STEPS)])
    shares = (weights @ chances).clip(min=1e-12)  # With the observed shares, the minimum may not exist.
    if len(grid) == 1:
        return GridRule(grid, shares, np.zeros((len(shares), 1)))
    sides = 1 - chances / shares
    side_spreads = np.sqrt(weights @ sides**2).clip(min=1e-3)
    sides = (sides / side_spreads).T.astype(np.float32)
    losses = (SHARPNESS * ((grid[:, np.newaxis] - scores) / spread) ** 2).astype(np.float32)
    steps, shape = np.sqrt(np.diff(grid) / spread), (len(shares), len(grid) - 1)

    def multipliers(slopes: np.ndarray) -> np.ndarray:
        return np.pad((slopes * steps).cumsum(axis=1), ((0, 0), (1, 0)))

    def soft_maximum(slopes: np.ndarray) -> tuple[float, np.ndarray]:
        """Return its mean, and by how much each group's share above each grid point falls short of everyone's."""
        odds = (SHARPNESS * multipliers(slopes)).T.astype(np.float32) @ sides - losses
        best = odds.max(axis=0)
        np.exp((odds - best).clip(min=-30), out=odds)
        totals = odds.sum(axis=0)
        at_points = (sides * (weights / totals).astype(np.float32)) @ odds.T
        return weights @ (best + np.log(totals)) / SHARPNESS, at_points[:, :0:-1].cumsum(axis=1)[:, ::-1]

    slack = (1 - level) * np.abs(soft_maximum(np.zeros(shape))[1]).max(axis=1, keepdims=True)

    def dual(unknowns: np.ndarray) -> tuple[float, np.ndarray]:
        rises, falls = unknowns.reshape(2, *shape)
        value, gaps = soft_maximum(rises - falls)
        value += (slack * steps * (rises + falls)).sum() + RIDGE * unknowns @ unknowns / 2
        return value, (steps * np.stack([slack + gaps, slack - gaps])).ravel() + RIDGE * unknowns

    start, options = np.zeros(2 * np.prod(shape)), {"maxfun": MOST_STEPS, "gtol": 1e-4}
    best = minimize(dual, start, jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options).x
    slopes = np.subtract(*best.reshape(2, *shape))
    return GridRule(grid, shares, spread**2 * multipliers(slopes) / side_spreads[:, np.newaxis])


@shared
def _estimate_groups(train: Dataset, seed: int, blends: bool) -> CrossFit:
    return TrainingFolds(train, seed).fit(partial(_GroupModel, seed=seed, blends=blends))


@shared
def _group_chances(model: Predictor, X: pd.DataFrame) -> np.ndarray:
    return model(X)


class _GroupModel:
    def __init__(self, train: Dataset, seed: int, blends: bool) -> None:
        self.groups = len(train.group_names)
        self.encoding = encoding = OrdinalEncoding(train.X) if blends else OneHotEncoding(train.X)
        if isinstance(encoding, OrdinalEncoding):
            model = Blend(categorical_features=encoding.is_category, random_state=seed)
        else:
            model = LogisticRegression(solver="newton-cg") if train.groups.nunique() > 1 else DummyClassifier()
        matrix, stopping = encoding.dense(train.X), stopping_rows(model, train, seed)
        self.model = train_estimator(model, matrix, train.group_codes, row_weights(train), stopping)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        chances = np.zeros((len(X), self.groups))
        chances[:, self.model.classes_] = self.model.predict_proba(self.encoding.dense(X))
        return chances
