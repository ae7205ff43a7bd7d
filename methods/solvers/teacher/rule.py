"""The teacher's rule for one goal and gap: how it decides about new rows, and how good it is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods.rows.folds import Predictor
from evenhand.methods.solvers.teacher.candidates import Candidates
from evenhand.methods.solvers.teacher.models import predict_joint
from evenhand.methods.solvers.teacher.problem import RowChances, acceptance
from evenhand.metrics import Counts

LEAST_WORTH = 1 / 3  # A rule whose `worth` is lower counts as useless.
LEAST_WORTH_AT_THE_SHARE = 1 / 2  # Its lead is then over a lottery, which is easier to beat than a constant.
LEAST_SEPARATION = 0.05  # How far the TPR of a rule that keeps the share must be above its FPR.
STANDARD_ERRORS = 1.64  # The separation must also be beyond chance, at one-sided 95%.
KNOTS = 50  # The quantiles that stand for the training rows' ranks.
PENALTY = 100  # Keeps a rare category from giving away its rows' labels.


class TieBreaker:
    """Nudges each row's margin by its rank on a linear score of the label, over a range of this width around 0.

    Where many rows have nearly the same margin, a step through them would hang on how the folds' models differ. New
    rows get the mean of those models, so its gap would not hold for them. A small nudge that is the same function for
    every row puts them in an order that does carry over, and that a classifier can learn.
    """

    def __init__(self, train: Dataset, width: float) -> None:
        self.width, self.encoding = width, OneHotEncoding(train.X)
        matrix = self.encoding.sparse(train.X)
        self.score = Ridge(PENALTY).fit(matrix, train.y, sample_weight=train.weights)
        self.knots = np.unique(np.quantile(self.score.predict(matrix), np.linspace(0, 1, KNOTS)))

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        scores = self.score.predict(self.encoding.sparse(X))
        return np.asarray(self.width * np.interp(scores, self.knots, np.linspace(-0.5, 0.5, len(self.knots))))


@dataclass(frozen=True, eq=False)
class TeacherRule:
    """One of the candidates, or a mixture of them. It holds models and totals, and no training row."""

    label_model: Predictor
    group_model: Predictor
    tie_breaker: Predictor | None
    candidates: Candidates
    group_names: tuple[str, ...]
    group_sizes: np.ndarray
    gap: float
    draws_lots: bool

    def with_gap(self, gap: float) -> Self:
        """Return the rule for the same goal and another gap. Nothing is trained again."""
        return replace(self, gap=gap)

    @cached_property
    def mixture(self) -> np.ndarray:
        """The chance that each candidate decides."""
        return self.candidates.best_mixture(self.gap) if self.draws_lots else self.candidates.best_step(self.gap)

    @property
    def counts(self) -> Counts:
        """Its expected decisions on the training rows, each made by models that did not train on that row."""
        accepted = self.mixture @ self.candidates.accepted
        rejected = (self.candidates.cell_shares - accepted).clip(min=0)
        shares = np.column_stack([rejected, accepted]).reshape(-1, 2, 2)
        return Counts(self.group_sizes.sum() * shares, self.group_names)

    @property
    def worth(self) -> float:
        """How much it keeps of the expected lead that a gap of 1 has over ignoring the features: 1 is all of it."""
        lead, most = (float(rule.mixture @ self.candidates.leads) for rule in (self, self.with_gap(1)))
        return lead / most if most > 1e-9 else 0

    @property
    def is_useless(self) -> bool:
        """Whether it is near-constant, or hardly better than ignoring the features."""
        goal, counts = self.candidates.goal, self.counts
        if goal.share:  # It fills the places, and a study measures its precision against a lottery's.
            return False
        if goal.keep_share:  # It cannot be near-constant, so the true labels must show that it knows something.
            separation = (counts.pooled.tpr - counts.pooled.fpr).item()
            by_chance = STANDARD_ERRORS / np.sqrt(self.candidates.effective_rows)
            return not separation > max(LEAST_SEPARATION, by_chance) or self.worth < LEAST_WORTH_AT_THE_SHARE
        # Weighing each row by what a mistake on it costs makes any break-even point a matter of accuracy.
        costs = np.array([[goal.break_even], [1 - goal.break_even]])
        return bool(replace(counts, table=counts.table * costs).near_constant) or self.worth < LEAST_WORTH

    def read(self, X: pd.DataFrame) -> RowChances:
        """Pass new rows through the models. The result serves the same rule at every gap."""
        joint = predict_joint(self.label_model, self.group_model, X)
        return RowChances(joint, self.tie_breaker(X) if self.tie_breaker else 0)

    def margins(self, rows: RowChances) -> np.ndarray:
        """Return how far each row is on the favorable side of the rule."""
        return rows.margins(self.mixture @ self.candidates.payoffs)

    def chances(self, rows: RowChances) -> np.ndarray:
        """Return each row's chance of the favorable decision. It is 0 or 1 unless the rule draws lots."""
        used, payoffs, widths = np.flatnonzero(self.mixture), self.candidates.payoffs, self.candidates.widths
        each = [acceptance(rows.margins(payoffs[rule]), widths[rule]) for rule in used]
        return np.asarray((self.mixture[used] @ each).round(12))

    def labels(self, X: pd.DataFrame) -> pd.Series:
        """Return hard 0/1 labels. Labels drawn at random would teach a classifier to overshoot."""
        return pd.Series(self.chances(self.read(X)) > 0.5, dtype="int64")
