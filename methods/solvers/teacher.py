"""The teacher: the most accurate rule that meets a fairness constraint without seeing the group.

With η(x) = P(y=1 | x), that rule gives the favorable decision where

    2η(x) − 1 − Σ_s λ_s·w_s(x) > 0.

For demographic parity w_s(x) = P(s | x) / P(s), and for equal opportunity w_s(x) = P(s, y=1 | x) / P(s, y=1)
(Menon and Williamson 2018, here with one multiplier λ_s for each of any number of groups).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.methods.inputs import Unsupported
from evenhand.methods.solvers.multipliers import best_weights
from evenhand.metrics import Counts

TeacherConstraint = Literal["demographic-parity", "equal-opportunity"]

GAP = 0.01
"""The gap that every user of the teacher allows by default."""
GAPS = (0.0, 0.01, 0.025, 0.05, 0.1)
"""The gaps that a sweep tries."""
LEAST_WORTH = 1 / 3  # A rule whose `worth` is lower counts as useless.
FOLDS = 3
LABEL_BOOSTING = {"max_iter": 40, "learning_rate": 0.25}
GROUP_BOOSTING = {"max_iter": 14, "learning_rate": 0.45}  # A rough model will do: λ is solved against the true groups.


@dataclass(frozen=True, eq=False)
class Rule:
    """The teacher's rule for one constraint and gap.

    Attributes
    ----------
    weights : array
        What each of the teacher's ``terms`` counts: 1 and −λ_s, or 0s and ±1 for a constant rule.
    counts : Counts
        Its decisions on the training rows, each made by models that did not train on that row.
    worth : float
        How much of the unconstrained rule's expected lead over a constant decision it keeps: 1 is all of it.
    """

    teacher: "Teacher"
    constraint: TeacherConstraint
    weights: np.ndarray
    counts: Counts
    worth: float

    @property
    def is_useless(self) -> bool:
        """Whether it is near-constant, or hardly more accurate than a constant."""
        return bool(self.counts.near_constant) or self.worth < LEAST_WORTH

    def margins(self, X: pd.DataFrame) -> np.ndarray:
        """Return the left side of the rule for new rows."""
        return np.asarray(self.teacher.terms(X, self.constraint) @ self.weights)

    def labels(self, X: pd.DataFrame) -> pd.Series:
        """Return hard 0/1 labels. Labels drawn at random would teach a classifier to overshoot."""
        return pd.Series(self.margins(X) > 0, dtype="int64")


class Teacher:
    """Boosted models of the label and of the group, cross-fitted so that multipliers meet no row they have seen.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("german")
    >>> Teacher(data, seed=0).decisions(data.X.head(5), "demographic-parity", gaps=[0, 0.05, 0.1]).shape
    (3, 5)
    """

    def __init__(self, train: Dataset, seed: int) -> None:
        self.seed = seed
        self.y, self.groups, self.names = train.y.to_numpy(), train.group_codes, train.group_names
        self.encoding = OrdinalEncoding(train.X)
        self.matrix = self.encoding.dense(train.X)
        # Dealing rows out in the order of their cells gives each fold its share of every group and label.
        dealt = np.lexsort([np.random.default_rng(seed).random(len(train)), self.y, self.groups])
        self.folds = np.argsort(dealt) % FOLDS
        self.label_model = _CrossFitted(self, self.y, np.ones(len(train), dtype=bool), LABEL_BOOSTING)
        self.group_models: dict[str, _CrossFitted] = {}

    def decisions(self, X: pd.DataFrame, constraint: TeacherConstraint, gaps: Sequence[float]) -> np.ndarray:
        """Return 0/1 decisions of shape (gaps, rows). The rows pass through the models once for all gaps."""
        terms = self.terms(X, constraint)
        return np.array([terms @ self.rule(constraint, gap).weights > 0 for gap in gaps], dtype=np.int64)

    def terms(self, X: pd.DataFrame, constraint: TeacherConstraint) -> np.ndarray:
        """Return 2η − 1, each w_s and 1 for new rows. Times a rule's weights, they are positive where it says yes."""
        matrix = self.encoding.dense(X)
        return self._terms(self.label_model.chances(matrix), self._group_model(constraint).chances(matrix), constraint)

    def rule(self, constraint: TeacherConstraint, gap: float) -> Rule:
        """Return the rule whose rates differ by at most ``gap`` between the true groups of the training rows."""
        terms = self._terms(self.label_model.out_of_fold, self._group_model(constraint).out_of_fold, constraint)
        counted = self._counted(constraint)
        shares = (self.groups == np.arange(len(self.names))[:, np.newaxis]) & counted
        weights = best_weights(terms, shares / shares.sum(axis=1, keepdims=True), gap)
        decisions, gain = terms @ weights > 0, terms[:, 0]
        lead, most = np.array([decisions, gain > 0]) @ gain - max(gain.sum(), 0)
        counts = Counts.of(self.y, decisions, self.groups, self.names)
        return Rule(self, constraint, weights, counts, lead / most if most > 0 else 0)

    def _counted(self, constraint: TeacherConstraint) -> np.ndarray:
        """Return which training rows the constraint's rates are about."""
        return np.asarray((self.y == 1) | (constraint == "demographic-parity"))

    def _group_model(self, constraint: TeacherConstraint) -> "_CrossFitted":
        if constraint not in self.group_models:
            counted = self._counted(constraint)
            for group in np.setdiff1d(np.arange(len(self.names)), self.groups[counted]):
                raise Unsupported(f"Group {self.names[group]!r} has no training row that {constraint} could count.")
            self.group_models[constraint] = _CrossFitted(self, self.groups, counted, GROUP_BOOSTING)
        return self.group_models[constraint]

    def _terms(self, labels: np.ndarray, groups: np.ndarray, constraint: TeacherConstraint) -> np.ndarray:
        eta = labels[:, 1:]
        joint = groups if constraint == "demographic-parity" else groups * eta
        priors = np.bincount(self.groups, self._counted(constraint)) / len(self.y)
        return np.column_stack([2 * eta - 1, joint / priors, np.ones(len(eta))])


class _CrossFitted:
    """One boosted model for each fold, trained on the other folds. New rows get their mean."""

    def __init__(self, teacher: Teacher, target: np.ndarray, among: np.ndarray, boosting: Mapping[str, float]) -> None:
        self.classes = target.max() + 1
        self.models = []
        self.out_of_fold = np.empty((len(target), self.classes))
        for fold in range(FOLDS):
            held = teacher.folds == fold
            rows = among & ~held
            model = HistGradientBoostingClassifier(
                **boosting,
                max_leaf_nodes=int(np.clip(np.sqrt(rows.sum()) / 8, 3, 31)),
                l2_regularization=5,
                early_stopping=False,
                categorical_features=teacher.encoding.is_category,
                random_state=teacher.seed,
            )
            if len(np.unique(target[rows])) < 2:
                model, rows = DummyClassifier(), among
            matrix = teacher.matrix[rows]
            matrix[:, np.isnan(matrix).all(axis=0)] = 0  # scikit-learn cannot bin an empty column.
            self.models.append(model.fit(matrix, target[rows]))
            self.out_of_fold[held] = self._chances(model, teacher.matrix[held])

    def chances(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(np.mean([self._chances(model, matrix) for model in self.models], axis=0))

    def _chances(self, model: HistGradientBoostingClassifier, matrix: np.ndarray) -> np.ndarray:
        chances = np.zeros((len(matrix), self.classes))
        chances[:, model.classes_] = model.predict_proba(matrix)
        return chances
