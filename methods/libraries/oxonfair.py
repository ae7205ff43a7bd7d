"""OxonFair's own search for thresholds, with the true group or with one that is inferred from the features."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint, require_rates
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Postprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.folds import TrainingFolds
from evenhand.methods.solvers.quiet_aif360 import quiet_aif360
from evenhand.methods.solvers.teacher import GAP, GAPS
from evenhand.methods.solvers.teacher.models import estimate_groups

SURE = 2 / 3  # OxonFair's default: a row with no group this likely gets a threshold for the uncertain.
MOST_STEPS, MOST_POINTS = 30, 10**6  # Its grid has 30 steps for each threshold, which for five takes gigabytes.


@dataclass(kw_only=True, eq=False, repr=False)
class OxonFair(Postprocessor):
    """The best thresholds per group on OxonFair's frontier. It draws no lots.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates. If no point has so little, the closest is taken.

    Notes
    -----
    It needs ``pip install 'evenhand[oxonfair]'``. Without that it is skipped. The search is the library's own, on
    out-of-fold scores, and one frontier serves every gap. With five or more thresholds its grid is made coarser, to
    fit in memory.
    """

    id, title = "oxonfair", "OxonFair"
    citation = "Delaney, Fu, Wachter, Mittelstadt and Russell (2024), NeurIPS"
    strength = Strength("gap", grid=GAPS)
    max_groups = 9
    follows_cutoff = True
    follows_objective = True

    constraint: Constraint = "demographic-parity"
    gap: Share = GAP

    def begin(self, train: Dataset) -> None:
        if find_spec("oxonfair") is None:
            raise Unsupported(f"{self.title} needs its library. Install it with: pip install 'evenhand[oxonfair]'")
        super().begin(train)

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        self._choose_offsets(scores, self._memberships(train.groups), train, _search_thresholds)

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self._shifted(scores, self._memberships(groups))

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        return scores > 0.5

    def _memberships(self, groups: Any) -> np.ndarray:
        return np.asarray(np.eye(len(self.groups_))[groups.cat.codes])

    def _choose_offsets(self, scores: np.ndarray, memberships: np.ndarray, train: Dataset, search: Any) -> None:
        require_rates(self.constraint, train)
        y, codes = train.y.to_numpy(), train.group_codes
        (costs, gaps), offsets = search(scores, memberships, y, codes, self.constraint, self.cutoff_)
        self.offsets_ = offsets[:, np.where(gaps <= max(self.gap, gaps.min()), costs, np.inf).argmin()]

    def _shifted(self, scores: np.ndarray, memberships: np.ndarray) -> np.ndarray:
        """Return scores that are above one half where OxonFair accepts. Its own can lie outside 0 to 1."""
        margins = 2 * scores - 1 + memberships @ self.offsets_
        return np.asarray(0.5 + np.tanh(margins) / 2)


@dataclass(kw_only=True, eq=False, repr=False)
class UnawareOxonFair(OxonFair):
    """OxonFair with groups that are inferred from the features. It never sees a new row's group.

    Notes
    -----
    It needs ``pip install 'evenhand[oxonfair]'``, and gets the same model of the group as ``unaware-threshold``. With
    two groups, the threshold moves with the chance of each (the library's ``hybrid`` search). With more that search
    takes many minutes, so each row gets the threshold of its likeliest group, or one for the uncertain (its default).
    """

    id, title = "unaware-oxonfair", "Unaware OxonFair"
    needs_group = False
    only_for_training = ("group_chances_",)

    def prepare(self, train: Dataset) -> None:
        groups = estimate_groups(TrainingFolds(train, self.seed_), self.seed_, True)
        self.group_model_, self.group_chances_ = groups.model, groups.out_of_fold

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        search = _search_slopes if len(self.groups_) == 2 else _search_thresholds
        self._choose_offsets(scores, _inferred(scores, self.group_chances_), train, search)

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self._shifted(scores, _inferred(scores, _predict_groups(self.group_model_, X)))


@shared
def _predict_groups(model: Any, X: pd.DataFrame) -> np.ndarray:
    return np.asarray(model(X))


def _inferred(scores: np.ndarray, given_label: np.ndarray) -> np.ndarray:
    """Return P(s | x) for two groups. For more, return 1 for a row's likeliest group, or in a last column if unsure."""
    chances = np.einsum("rgl,lr->rg", given_label, [1 - scores, scores])
    groups = chances.shape[1]
    if groups == 2:
        return np.asarray(chances)
    return np.asarray(np.eye(groups + 1)[np.where(chances.max(axis=1) < SURE, groups, chances.argmax(axis=1))])


def _goals(constraint: Constraint, cutoff: float) -> tuple[Any, Any]:
    """Return the cost of errors, which at a cut-off of one half is accuracy's, and the gap as Evenhand measures it."""
    from oxonfair import group_metrics

    gaps = {
        "demographic-parity": group_metrics.pos_pred_rate.max_diff,
        "equal-opportunity": group_metrics.recall.max_diff,
        "equalized-odds": group_metrics.equalized_odds_max,
    }
    return group_metrics.Utility([0, cutoff, 1 - cutoff, 0], "Cost"), gaps[constraint]


@shared
def _search_thresholds(
    scores: np.ndarray, memberships: np.ndarray, y: np.ndarray, codes: np.ndarray, constraint: Constraint, cutoff: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the frontier's costs and gaps, and its offsets for each column of 0/1 memberships.

    This is the search behind ``FairPredictor``, which ignores ``grid_width`` and stops at a column with no rows.
    """
    from oxonfair.learners.efficient_compute import grid_search

    used, assigned = np.unique(memberships.argmax(axis=1), return_inverse=True)
    steps = min(MOST_STEPS, int(MOST_POINTS ** (1 / len(used))) - 1)
    with quiet_aif360():
        goals = _goals(constraint, cutoff)
        front, found = grid_search(y, 1 - 2 * scores, goals, assigned, codes, directions=-np.ones(2), steps=steps)
    offsets = np.full((memberships.shape[1], found.shape[1]), 1 - 2 * cutoff)
    offsets[used] = found
    return front, offsets


@shared
def _search_slopes(
    scores: np.ndarray, memberships: np.ndarray, y: np.ndarray, codes: np.ndarray, constraint: Constraint, cutoff: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the same for memberships that are chances."""
    from oxonfair import DataDict, FairPredictor

    rows = DataDict(y, np.column_stack([1 - scores, scores]), codes)
    # The hybrid search starts from a threshold for each likeliest group, and stops if one group is never that.
    search = "hybrid" if len(np.unique(memberships.argmax(axis=1))) == 2 else False
    with quiet_aif360():
        predictor = FairPredictor(None, rows, inferred_groups=lambda _: memberships, use_fast=search)
        front, weights = predictor.fit(*_goals(constraint, cutoff)).frontier
    return front, -weights[:, 0].astype(float)
