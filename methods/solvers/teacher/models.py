"""The teacher's models of the label and of the group."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.classifiers import Classifier
from evenhand.methods.solvers.teacher.folds import CrossFit, Predictor, TrainingFolds

LABEL_BOOSTING = {"max_iter": 60, "learning_rate": 0.2, "min_samples_leaf": 5}
GROUP_BOOSTING = {"max_iter": 14, "learning_rate": 0.45}  # A rough model will do: λ is solved against the true groups.
LEAST_CHANCE = 1e-4  # A classifier's 0 or 1 counts as this far from certain.


@shared
def estimate_labels(folds: TrainingFolds, seed: int, classifier: Classifier | None) -> CrossFit:
    """Estimate P(y=1 | x), by boosting if there is no classifier."""
    if classifier is None:
        return folds.fit(partial(_BoostedLabels, seed=seed))
    scores = folds.fit(lambda rows: _LogOdds(deepcopy(classifier).fit(rows)))
    sharpness = _best_sharpness(scores.out_of_fold, folds.train)
    return CrossFit(_Calibrated(scores.model, sharpness), expit(sharpness * scores.out_of_fold))


@shared
def estimate_groups(folds: TrainingFolds, seed: int) -> CrossFit:
    """Estimate P(s | x, y), in the shape (rows, groups, labels). One model serves every constraint."""
    return folds.fit(partial(_BoostedGroups, seed=seed))


@shared
def predict_joint(label_model: Predictor, group_model: Predictor, X: pd.DataFrame) -> np.ndarray:
    """Return P(s, y | x) for new rows. It is the same for every goal and gap."""
    return joint_chances(label_model(X), group_model(X))


def joint_chances(favorable: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return P(s, y | x) for each row and cell, from P(y=1 | x) and P(s | x, y)."""
    labels = np.column_stack([1 - favorable, favorable])
    return np.asfortranarray((groups * labels[:, np.newaxis, :]).reshape(len(labels), -1))


class _BoostedLabels:
    def __init__(self, train: Dataset, seed: int) -> None:
        self.encoding = OrdinalEncoding(train.X)
        matrix, is_category = self.encoding.dense(train.X), self.encoding.is_category
        self.model = _boost(matrix, is_category, train.y.to_numpy(), train.weights, LABEL_BOOSTING, seed)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.model.predict_proba(self.encoding.dense(X)) @ self.model.classes_)


class _BoostedGroups:
    """The label is its last feature, so a small cell borrows from the same group's other label."""

    def __init__(self, train: Dataset, seed: int) -> None:
        self.encoding, self.groups = OrdinalEncoding(train.X), len(train.group_names)
        matrix = np.column_stack([self.encoding.dense(train.X), train.y])
        is_category = np.array([*self.encoding.is_category, False])
        self.model = _boost(matrix, is_category, train.group_codes, train.weights, GROUP_BOOSTING, seed)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        matrix = np.column_stack([self.encoding.dense(X), np.empty(len(X))])
        chances = np.zeros((len(X), self.groups, 2))
        for label in (0, 1):
            matrix[:, -1] = label
            chances[:, self.model.classes_, label] = self.model.predict_proba(matrix)
        return chances


def _boost(
    matrix: np.ndarray,
    is_category: np.ndarray,
    target: np.ndarray,
    weights: pd.Series | None,
    settings: Mapping[str, float],
    seed: int,
) -> Any:
    model = HistGradientBoostingClassifier(
        **settings,
        max_leaf_nodes=int(np.clip(np.sqrt(len(target)) / 8, 3, 31)),
        l2_regularization=5,
        early_stopping=False,
        categorical_features=is_category,
        random_state=seed,
    )
    can_learn = np.ptp(target) > 0 and matrix.size > 0
    return (model if can_learn else DummyClassifier()).fit(matrix, target, sample_weight=weights)


@dataclass(frozen=True, eq=False)
class _LogOdds:
    """A classifier's log-odds, measured from its own cut-off."""

    classifier: Classifier

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        cutoff = self.classifier.cutoff
        scores = self.classifier.scores(X) if cutoff == 0.5 else self.classifier.chances(X)
        return np.asarray(logit(scores.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)) - logit(cutoff))


@dataclass(frozen=True, eq=False)
class _Calibrated:
    """A classifier's scores as chances. Only the log-odds' scale changes, so it keeps its own cut-off."""

    log_odds: Predictor
    sharpness: float

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(expit(self.sharpness * self.log_odds(X)))


def _best_sharpness(log_odds: np.ndarray, train: Dataset) -> float:
    """Return the factor on the log-odds that gives the least log loss (temperature scaling)."""
    toward_label = log_odds * (2 * train.y.to_numpy() - 1)

    def log_loss(sharpness: float) -> float:
        return float(np.average(np.logaddexp(0, -sharpness * toward_label), weights=train.weights))

    return float(minimize_scalar(log_loss, bounds=(0.05, 20)).x)
