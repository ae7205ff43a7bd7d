"""FairGBM: gradient boosting under constraints, on LightGBM's custom objectives."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt
from scipy.special import expit, logit

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OrdinalEncoding
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint, cell_numbers, rate_members
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import cell_weights, row_weights

LIGHTGBM = {
    "objective": "none",
    "learning_rate": 0.1,
    "lambda_l2": 5,
    "max_delta_step": 2,  # The constraints add nothing to the second derivative, so a Newton step can be huge.
    "feature_pre_filter": False,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


@dataclass(kw_only=True, eq=False, repr=False)
class FairGBM(Inprocessor):
    """Train boosted trees with a penalty on the gap, which grows for as long as the gap is too wide.

    Boost on a Lagrangian of the log loss and smooth stand-ins for the rates, with one multiplier step per tree.

    The trees descend the stand-ins. The multipliers ascend the true violations on the training rows.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates on the training rows.
    multiplier_rate : float
        The multipliers' step, in units of the smaller group's share of the rows.
    trees : int
        The most trees.
    leaves : int, optional
        Of each tree. By default from 4 to 31, growing with the rows.

    Notes
    -----
    It needs LightGBM: ``pip install 'evenhand[lightgbm]'``. Without that it is skipped.

    The authors constrain error rates, with the cross-entropy as their stand-in. Parity is added here, with the score as
    its stand-in, and so are row weights. There is a multiplier for each ordered pair of groups, where the authors have
    one for each group against the worst, and its step shrinks with the smaller group. The model is the last ensemble
    that meets the constraint, or else the nearest, in the second half of training. It never draws one at random.

    Trees fit their training rows better than new ones, so on a small table the gaps of new rows are wider.
    """

    id = "fairgbm"
    title = "FairGBM"
    citation = "Cruz, Belém, Jesus, Bravo, Saleiro and Bizarro (2023), ICLR"
    strength = Strength("gap", grid=(0, 0.01, 0.025, 0.05, 0.1, 0.2))
    tune: ClassVar = {"leaves": (None, 6)}
    own_model = "boosting"
    takes_weights = True
    solves_rule = True
    quick_params: ClassVar = {"trees": 10}

    constraint: Constraint = "demographic-parity"
    gap: Share = 0.01
    multiplier_rate: NonNegativeFloat = 1
    trees: PositiveInt = 250
    leaves: Annotated[int, Field(ge=2, le=10_000)] | None = None
    random_state: int | None = None

    def begin(self, train: Dataset) -> None:
        if find_spec("lightgbm") is None:
            raise Unsupported("FairGBM needs LightGBM. Install it with: pip install 'evenhand[lightgbm]'")
        super().begin(train)

    def learn(self, train: Dataset) -> None:
        import lightgbm

        self.encoding_ = OrdinalEncoding(train.X)
        self.start_ = float(logit(np.average(train.y, weights=train.weights).clip(1e-6, 1 - 1e-6)))
        game = _Lagrangian(self, train)
        leaves = self.leaves or int(np.clip(np.sqrt(len(train)) / 8, 4, 31))
        categories = np.flatnonzero(self.encoding_.is_category).tolist()
        settings = {**LIGHTGBM, "num_leaves": leaves, "seed": self.seed_ % 2**31}
        matrix = self.encoding_.dense(train.X)
        rows = lightgbm.Dataset(matrix, train.y.to_numpy(), categorical_feature=categories, params=settings).construct()
        if not any(rows.feature_num_bin(column) > 1 for column in range(matrix.shape[1])):
            self.trees_ = 0  # LightGBM raises an error where no feature varies.
            return
        booster = lightgbm.Booster(settings, rows)
        for _ in range(self.trees + 1):  # Each round measures the trees before it, so the last tree is never used.
            if booster.update(fobj=game.step):  # No split is left to make.
                break
        first = len(game.gaps) // 2
        excess = np.maximum(game.gaps[first:], self.gap)
        self.trees_ = first + int(np.flatnonzero(excess == excess.min())[-1])
        self.booster_ = booster.free_dataset()

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        if not self.trees_:
            return np.full(len(X), expit(self.start_))
        margins = self.booster_.predict(self.encoding_.dense(X), num_iteration=self.trees_, num_threads=1)
        return np.asarray(expit(self.start_ + np.asarray(margins)))


class _Lagrangian:
    """The multipliers λ[kind of rate, a, b] of the constraints rate_a − rate_b ≤ gap, and each ensemble's gap."""

    def __init__(self, model: FairGBM, train: Dataset) -> None:
        self.model, self.cells = model, cell_numbers(train)
        self.y, self.weights = train.y.to_numpy(), row_weights(train)
        members = rate_members(model.constraint, train)
        shares = np.tensordot(cell_weights(train).ravel(), members, 1) / self.weights.sum()
        self.to_rates = members / shares
        self.step_sizes = model.multiplier_rate * np.minimum(shares[:, :, None], shares[:, None, :])
        self.step_sizes /= len(train.group_names) - 1  # A group is in that many pairs.
        self.multipliers = np.zeros_like(self.step_sizes)
        self.gaps: list[float] = []

    def step(self, margins: np.ndarray, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """Move the multipliers, and return each row's first and second derivative for the next tree."""
        scores = expit(self.model.start_ + margins)
        accepted = np.bincount(self.cells, self.weights * (scores > self.model.break_even_), len(self.to_rates))
        rates = np.tensordot(accepted / self.weights.sum(), self.to_rates, 1)
        differences = rates[:, :, None] - rates[:, None, :]
        self.gaps.append(float(differences.max()))
        self.multipliers = (self.multipliers + self.step_sizes * (differences - self.model.gap)).clip(min=0)
        pushes = np.tensordot(self.to_rates, self.multipliers.sum(axis=2) - self.multipliers.sum(axis=1), 2)
        curvature = scores * (1 - scores)
        soft = expit(self.model.start_ + margins - logit(self.model.break_even_))  # One half where decisions turn.
        slopes = 4 * (soft * (1 - soft)) if self.model.constraint == "demographic-parity" else np.abs(soft - self.y)
        return self.weights * (scores - self.y + pushes[self.cells] * slopes), self.weights * curvature
