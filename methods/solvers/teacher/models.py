"""The teacher's models of the label and of the group."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.datasets.sharing import shared
from evenhand.methods.classifiers import Classifier
from evenhand.methods.estimators.training import stopping_rows, train_estimator
from evenhand.methods.rows.folds import CrossFit, Predictor, TrainingFolds
from evenhand.methods.solvers.blend import BOOSTING, Blend, fit_boosting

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
def estimate_groups(folds: TrainingFolds, seed: int, blends: bool) -> CrossFit:
    """Estimate P(s | x, y), in the shape (rows, groups, labels). One model serves every constraint."""
    return folds.fit(partial(_GroupModel, seed=seed, blends=blends))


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
        self.model = fit_boosting(matrix, is_category, train.y.to_numpy(), train.weights, seed, BOOSTING)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.model.predict_proba(self.encoding.dense(X)) @ self.model.classes_)


class _GroupModel:
    """The label is its last feature, so a small cell borrows from the same group's other label."""

    def __init__(self, train: Dataset, seed: int, blends: bool) -> None:
        self.encoding, self.groups = OrdinalEncoding(train.X), len(train.group_names)
        matrix = np.column_stack([self.encoding.dense(train.X), train.y])
        is_category = np.array([*self.encoding.is_category, False])
        if blends:
            blend = Blend(categorical_features=is_category, random_state=seed)
            weights = None if train.weights is None else train.weights.to_numpy()
            self.model = train_estimator(blend, matrix, train.group_codes, weights, stopping_rows(blend, train, seed))
        else:
            self.model = fit_boosting(matrix, is_category, train.group_codes, train.weights, seed, GROUP_BOOSTING)

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        matrix = np.column_stack([self.encoding.dense(X), np.empty(len(X))])
        chances = np.zeros((len(X), self.groups, 2))
        for label in (0, 1):
            matrix[:, -1] = label
            chances[:, self.model.classes_, label] = self.model.predict_proba(matrix)
        return chances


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
