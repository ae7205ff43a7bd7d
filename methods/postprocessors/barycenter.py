"""The Wasserstein barycenter: the same distribution of predictions in every group, at the least squared error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.inputs import group_codes
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.folds import TrainingFolds
from evenhand.methods.rows.weights import row_weights

JITTER = 1e-6  # In standard deviations of the label.


@dataclass(kw_only=True, eq=False, repr=False)
class Barycenter(Postprocessor):
    """Give each person the mean, over the groups, of the predictions at their own rank within their group.

    With u a row's rank among its group's held-out predictions, w_b the share of group b and Q_b its quantile function,
    the fair prediction is Σ_b w_b·Q_b(u).

    Parameters
    ----------
    level : float
        How far each prediction moves from the regressor's to the fair one, from 0 to 1.

    Notes
    -----
    A tiny noise breaks ties, as in the paper. So people with equal predictions, as a shallow tree gives, get different
    ones by lot. Each of the three cross-fitted regressors is matched on its own held-out rows, and their fair
    predictions are averaged. A frozen regressor is matched on all training rows.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("adult-hours").take(range(4000))
    >>> model = Barycenter(random_state=0).fit(data.X, data.y, sensitive_features=data.groups)
    >>> hours = pd.Series(model.predict(data.X, sensitive_features=data.groups))
    >>> women, men = hours.groupby(data.groups).mean()
    >>> abs(women - men) < 0.1
    True
    """

    citation = "Chzhen, Denis, Hebiri, Oneto and Pontil (2020), NeurIPS"
    strength = Strength("level", grid=(0.25, 0.5, 0.75, 0.9, 1))
    outcomes = ("number",)
    takes_weights = True
    keeps = "each group's sorted predictions for the training rows, not linked to rows"

    classifier: Any = "linear"
    level: Share = 1

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        self.jitter_ = JITTER * float(train.y.std())
        noise = self.jitter_ * (np.random.default_rng(self.seed_).random(len(train)) - 0.5)
        groups, weights = train.group_codes, row_weights(train)
        shares = np.bincount(groups, weights) / weights.sum()
        if len(self.scorers_) == 1:
            self.transports_ = [Transport(scores + noise, groups, weights, shares)]
            return
        self.transports_ = []
        for scorer, held in zip(self.scorers_, TrainingFolds(train, self.seed_).held, strict=True):
            own = scores.copy()
            own[held] = scorer(train.X[held], train.groups[held])
            used = held | ~np.isin(groups, groups[held])  # A group that the fold lacks brings its rows from the others.
            self.transports_.append(Transport((own + noise)[used], groups[used], weights[used], shares))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        noise = self.jitter_ * (self.row_draws(X, groups, "jitter").random(len(X)) - 0.5)
        plain = [scorer(X, groups) for scorer in self.scorers_]
        codes = group_codes(groups)
        fair = [transport(own + noise, codes) for transport, own in zip(self.transports_, plain, strict=True)]
        return np.asarray((1 - self.level) * np.mean(plain, axis=0) + self.level * np.mean(fair, axis=0))


class Transport:
    """The map from each group's scores, which have no ties, to the barycenter in which groups have ``shares``."""

    def __init__(self, scores: np.ndarray, groups: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> None:
        quantiles = {group: _ranked(scores[groups == group], weights[groups == group]) for group in np.unique(groups)}
        self.maps = {
            group: (own, sum(shares[other] * np.interp(ranks, *quantiles[other]) for other in quantiles))
            for group, (ranks, own) in quantiles.items()
        }

    def __call__(self, scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
        fair = scores.copy()
        for group, (own, targets) in self.maps.items():
            fair[groups == group] = np.interp(scores[groups == group], own, targets)
        return fair


def _ranked(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ranks from 0 to 1, and the sorted scores that have them."""
    order = np.argsort(scores)
    return (weights[order].cumsum() - weights[order] / 2) / weights.sum(), scores[order]
