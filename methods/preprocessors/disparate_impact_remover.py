"""The disparate impact remover: the same distribution of each numeric feature in every group."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.rows.weights import row_weights


@dataclass(kw_only=True, eq=False, repr=False)
class DisparateImpactRemover(Preprocessor):
    """Move each number toward the median, over the groups, of the values at its own quantile within its group.

    This is the paper's geometric repair: x becomes (1 − λ)·x + λ·F_A⁻¹(F_s(x)). New rows use the training quantiles.

    Parameters
    ----------
    level : float
        λ, from 0 (no change) to 1 (full repair).
    drop_categories : bool
        Whether to leave out the categorical columns, which have no quantiles. The paper's experiments do.

    Notes
    -----
    Categories and missing values stay as they are. Equal values fill a range of ranks and move together, to the
    nearest value that the target has in that range. So a column of 0s and 1s, or a common value such as a capital gain
    of 0, stays as it is, as in the authors' code, and a column with few values is not fully equalized.

    On Adult it hardly cuts the gap, which the categories ``relationship`` and ``marital-status`` carry. With
    ``drop_categories`` most of the gap of ``logistic`` goes, at a cost in accuracy.
    """

    citation = "Feldman, Friedler, Moeller, Scheidegger and Venkatasubramanian (2015), KDD"
    strength = Strength("level", grid=(0.5, 0.75, 1))
    tune: ClassVar = {"drop_categories": (False, True)}
    outcomes = ("yes-or-no", "number")
    needs_group = True
    takes_weights = True
    keeps = "each group's sorted values of each numeric feature, not linked into rows"

    level: Share = 1
    drop_categories: bool = False

    def repair(self, train: Dataset) -> Dataset:
        numeric = train.X.select_dtypes("number")
        if numeric.empty:
            raise Unsupported(f"{self.title} repairs numeric features, and the data has none.")
        self.repairs_ = {
            name: _full_repair(column, train.groups, row_weights(train)) for name, column in numeric.items()
        }
        return replace(train, X=self.transform_rows(train.X, train.groups))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        repaired = X[list(self.repairs_)] if self.drop_categories else X.copy()
        for name, by_group in self.repairs_.items():
            numbers = X[name].to_numpy(dtype=float, copy=True)
            for group, (values, targets) in by_group.items():
                rows = np.asarray(groups == group)
                fully_repaired = np.interp(numbers[rows], values, targets)
                numbers[rows] = (1 - self.level) * numbers[rows] + self.level * fully_repaired
            repaired[name] = numbers
        return repaired


class _Ranks(NamedTuple):
    """A group's distinct values, and the ranks, from 0 to 1, of the first and the last row that has each."""

    values: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, weights: np.ndarray) -> Self:
        values, value_of_row, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        totals = np.bincount(value_of_row, weights)
        ends, half_a_row = totals.cumsum(), totals / counts / 2
        last = (ends - half_a_row) / ends[-1]
        return cls(values, np.where(counts > 1, (ends - totals + half_a_row) / ends[-1], last), last)

    def quantiles(self, ranks: np.ndarray) -> np.ndarray:
        """Return F⁻¹ at these ranks."""
        return np.asarray(np.interp(ranks, np.column_stack([self.first, self.last]).ravel(), self.values.repeat(2)))


def _full_repair(column: pd.Series, groups: pd.Series, weights: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each group's distinct values x, and F_A⁻¹(F_s(x)) for each."""
    known = pd.DataFrame({"number": column.astype(float), "weight": weights}).dropna()
    ranks = {
        group: _Ranks.of(rows["number"].to_numpy(), rows["weight"].to_numpy())
        for group, rows in known.groupby(groups, observed=True)
    }

    def target(at: np.ndarray) -> np.ndarray:
        return np.asarray(np.median([of_group.quantiles(at) for of_group in ranks.values()], axis=0))

    return {group: (own.values, own.values.clip(target(own.first), target(own.last))) for group, own in ranks.items()}
