"""Dropping the features that carry the gap, by backward elimination.

The search's model is an additive logistic regression, cross-fitted. One Newton step with a feature's coefficients held
at 0 tells how it would score without that feature (Hassibi and Stork 1993). So it is refitted once a step at most, and
not for each feature. Two proxies that stand in for each other close no gap one at a time, so such pairs are tried too.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.places import Cut
from evenhand.methods.rows.folds import TrainingFolds
from evenhand.methods.rows.weights import normalize_weights, row_weights
from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.objective import Objective

MOST_ROWS = 10_000  # Of each group and label.
MOST_CATEGORIES = 50
RIDGE = 3.0
MOST_DRIFT = 0.003  # Newton's steps alone will do until they have added so much to the log loss.
SLIGHT = 0.05  # Added to both shares of a feature's merit, so that noise over noise never comes first.


@dataclass(kw_only=True, eq=False, repr=False)
class DropFeatures(Preprocessor):
    """Retrain the classifier without the features whose removal closes the most gap for the least loss.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    share : float
        The share of the gap to close. If no step of the search closes so much, the closest is taken.

    Attributes
    ----------
    dropped_ : list
        The features that the classifier does without.
    path_ : DataFrame
        A row for each step of the search: the ``feature`` that goes, the ``gap`` and the ``objective`` without it and
        all before it, and whether it is ``dropped``. Step 0 has every feature.

    Notes
    -----
    The search drops one feature at a time from an additive logistic model, so that it trains the classifier only once.
    The figures in ``path_`` are that model's, on training rows out of fold. A classifier that finds the group in
    interactions keeps more of its gap. A dropped column stays in the table with one value for everyone, so a Pipeline
    that names it still works.
    """

    citation = "The usual search for a less discriminatory alternative in lending"
    strength = Strength("share", grid=(0.1, 0.25, 0.4, 0.55, 0.7, 0.85))
    takes_weights = True

    constraint: Constraint = "demographic-parity"
    share: Share = 0.25

    def repair(self, train: Dataset) -> Dataset:
        path = eliminate_features(train, self.constraint, self._study_objective, self.seed_)
        gaps = path["gap"].to_numpy()
        last = np.argmax(gaps <= max((1 - self.share) * gaps[0], gaps.min()))
        self.path_ = path.assign(dropped=(path.index > 0) & (path.index <= last))
        self.dropped_ = path["feature"].iloc[1 : last + 1].tolist()
        self.fillers_ = {name: _usual_value(train.X[name]) for name in self.dropped_}
        return replace(train, X=self.transform_rows(train.X, None))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        blanked = X.copy()
        for name, value in self.fillers_.items():
            blanked[name] = pd.Series(value, index=X.index, dtype=self.feature_types_[name])
        return blanked


def _usual_value(column: pd.Series) -> Any:
    if column.dtype == "category":
        return column.mode().get(0)
    return column.quantile(0.5, interpolation="lower")


@shared
def eliminate_features(train: Dataset, constraint: Constraint, objective: Objective, seed: int) -> pd.DataFrame:
    """Return the ``feature`` that each step drops, and the ``gap`` and ``objective`` after it. Step 0 drops none."""
    train = _thinned(train, seed)
    judge = _Judge(train, constraint, objective)
    design, owners = _design(train.X)
    folds = [_Fold(design, owners, train, held) for held in TrainingFolds(train, seed).held]
    in_table_order = np.argsort(np.concatenate([fold.held_rows for fold in folds]))

    def measure(log_odds: list[np.ndarray]) -> np.ndarray:
        return judge.measure(np.concatenate(log_odds)[in_table_order])

    remaining, names = list(range(train.X.shape[1])), [None]
    points = [measure([fold.log_odds() for fold in folds])[:, 0]]
    whole_gap, whole_worth = np.maximum(points[0] - [0, judge.of_constant], 1e-9)
    while len(remaining) > 1:
        candidates = [[feature] for feature in remaining]
        if len(remaining) > 2:
            candidates += [[feature, folds[0].stand_in(feature)] for feature in remaining]
        gaps, objectives = measure([fold.log_odds_without(candidates) for fold in folds])
        closed, lost = (points[-1][0] - gaps) / whole_gap, (points[-1][1] - objectives) / whole_worth
        merits = (closed + SLIGHT) / (lost.clip(min=0) + SLIGHT)
        for feature in candidates[np.argmax(merits)]:
            for fold in folds:
                fold.drop(feature)
            remaining.remove(feature)
            names.append(train.X.columns[feature])
            points.append(measure([fold.log_odds() for fold in folds])[:, 0])
    path = pd.DataFrame(points, columns=["gap", "objective"]).rename_axis("step")
    path.insert(0, "feature", pd.Series(names, dtype=object))
    return path


def _thinned(train: Dataset, seed: int) -> Dataset:
    """Return a sample of each large cell, weighted to stand for all of it. Small groups keep every row."""
    shares = (MOST_ROWS / train.cell_sizes.ravel()[cell_numbers(train)]).clip(max=1)
    is_drawn = np.random.default_rng(seed).random(len(train)) < shares
    return normalize_weights(replace(train, weights=pd.Series(is_drawn * row_weights(train) / shares)))


def _design(X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the model's columns, and the position of the feature that each comes from. The intercept's is −1."""
    blocks = [np.full((len(X), 1), 100.0)]  # So large that the penalty leaves it free.
    for name, column in X.items():
        block = OneHotEncoding(X[[name]], most_categories=MOST_CATEGORIES).dense(X)
        if column.dtype != "category" and column.nunique() > 2:
            ranks = 2 * column.rank(pct=True).fillna(0.5) - 1
            block = np.column_stack([block, ranks, ranks**2])
        blocks.append(block)
    return np.hstack(blocks), np.repeat(np.arange(-1, X.shape[1]), [block.shape[1] for block in blocks])


class _Judge:
    """Measures the decisions that log-odds lead to."""

    def __init__(self, train: Dataset, constraint: Constraint, objective: Objective) -> None:
        self.objective, self.groups = objective, train.group_names
        self.members = rate_members(constraint, train)
        self.cell_weights = np.eye(len(self.members))[cell_numbers(train)] * row_weights(train)[:, np.newaxis]
        self.cut = logit(objective.break_even(np.average(train.y, weights=train.weights)))
        self.of_constant = self.measure(np.tile([-np.inf, np.inf], (len(train), 1)))[1].max()

    def measure(self, log_odds: np.ndarray) -> np.ndarray:
        """Return the gap and the objective of each column."""
        chances = (log_odds > self.cut).T
        if share := self.objective.share:
            weights = self.cell_weights.sum(axis=1)
            chances = np.array([Cut.of(column, share, weights).chances(column) for column in log_odds.T])
        accepted, sizes = chances @ self.cell_weights, self.cell_weights.sum(axis=0)
        rates = ratio(np.tensordot(accepted, self.members, 1), np.tensordot(sizes, self.members, 1))
        gaps = (np.nanmax(rates, axis=-1) - np.nanmin(rates, axis=-1)).max(axis=-1)
        tables = np.stack([sizes - accepted, accepted], axis=-1).reshape(len(accepted), -1, 2, 2)
        return np.array([gaps, self.objective.value(Counts(tables, self.groups))])


class _Fold:
    """The model that is trained without some rows, and scores those."""

    drift: float
    hessian: np.ndarray

    def __init__(self, design: np.ndarray, owners: np.ndarray, train: Dataset, held: np.ndarray) -> None:
        self.design, self.held_design = design[~held], design[held].astype(np.float32, order="F")
        self.held_rows = np.flatnonzero(held)
        self.y, self.weights = train.y.to_numpy()[~held], row_weights(train)[~held]
        self.owners, self.coefficients, self.columns = owners, np.zeros(len(owners)), np.arange(len(owners))
        self._invert_hessian()
        self._refit()

    def log_odds(self) -> np.ndarray:
        """Return one column with the held rows' log-odds."""
        return np.asarray(self.held_design @ self.coefficients[:, np.newaxis].astype(np.float32))

    def log_odds_without(self, candidates: list[list[int]]) -> np.ndarray:
        """Return a column for each set of features: about what the log-odds would be after training without it."""
        coefficients = np.array([self._without(features) for features in candidates], dtype=np.float32)
        return np.asarray(self.held_design @ coefficients.T)

    def stand_in(self, feature: int) -> int:
        """Return the other feature that would take over the most of this one's part."""
        moves = (self._without([feature]) - self.coefficients) ** 2 * self.hessian.diagonal()
        others = (self.owners >= 0) & (self.owners != feature)
        by_feature = np.bincount(self.owners[others], moves[others])
        return int(self.owners[others][by_feature[self.owners[others]].argmax()])

    def drop(self, feature: int) -> None:
        """Do without a feature from now on."""
        kept, moved = self.owners != feature, self._without([feature])
        self.drift += (moved - self.coefficients) @ self.hessian @ (moved - self.coefficients) / 2
        self.coefficients, self.owners, self.columns = moved[kept], self.owners[kept], self.columns[kept]
        self.held_design, self.hessian = self.held_design[:, kept], self.hessian[np.ix_(kept, kept)]
        self.inverse = np.linalg.inv(self.hessian)
        if self.drift > MOST_DRIFT * self.weights.sum():
            self._refit()

    def _without(self, features: list[int]) -> np.ndarray:
        own = np.flatnonzero(np.equal.outer(features, self.owners).any(axis=0))
        of_own = self.inverse[:, own]
        toward_zero = np.linalg.solve(of_own[own], self.coefficients[own])
        return np.asarray(self.coefficients - of_own @ toward_zero)

    def _refit(self) -> None:
        self.design, self.columns, self.drift = self.design[:, self.columns], np.arange(len(self.columns)), 0.0
        options = {"hess_inv0": (self.inverse + self.inverse.T) / 2, "gtol": 0.1}
        self.coefficients = minimize(self._loss, self.coefficients, method="BFGS", jac=True, options=options).x
        self._invert_hessian()

    def _invert_hessian(self) -> None:
        chances = expit(self.design @ self.coefficients)
        scaled = self.design * np.sqrt(self.weights * chances * (1 - chances))[:, np.newaxis]
        self.hessian = scaled.T @ scaled + RIDGE * np.eye(len(self.owners))
        self.inverse = np.linalg.inv(self.hessian)

    def _loss(self, coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = self.design @ coefficients
        loss = self.weights @ (np.logaddexp(0, log_odds) - self.y * log_odds) + RIDGE * coefficients @ coefficients / 2
        return loss, (self.weights * (expit(log_odds) - self.y)) @ self.design + RIDGE * coefficients
