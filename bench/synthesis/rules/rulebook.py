"""All the rules of a table: finding them, and making rows keep them."""

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.grids import find_grids
from evenhand.bench.synthesis.rare_values import is_rare
from evenhand.bench.synthesis.rules.lookups import Bands, Lookup, find_bands, find_lookups
from evenhand.bench.synthesis.rules.orders import find_orders
from evenhand.bench.synthesis.rules.sums import Sum, find_sums
from evenhand.datasets.layout import Layout
from evenhand.datasets.number_curve import NumberCurve

PASSES = 3  # Mending one rule can break another.


class RowRule(Protocol):
    """A statement about each row of a table."""

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        """Return which rows keep the rule. A row keeps it if an empty cell leaves it open."""

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Return new columns with which more rows keep the rule, or none if broken rows are better drawn again."""


class Rulebook:
    """The rules that hold in the training rows, and those that were declared.

    Parameters
    ----------
    table : DataFrame
        The training rows' features and protected columns. The label has no found rule: a fair table changes it.
    features : collection of str
        The columns that mending may change. A new protected value could put a row in another group.

    Attributes
    ----------
    found, declared : list of RowRule
    """

    def __init__(
        self,
        table: pd.DataFrame,
        people: np.ndarray,
        layout: Layout,
        *,
        declared: Sequence[RowRule],
        features: Collection[str],
    ) -> None:
        self.declared, self.features = list(declared), features
        self.grids = grids = find_grids(table, people, layout)
        self.ranges = {name: (table[name].min(), table[name].max()) for name in grids if name in features}
        one_each = table[~pd.Series(people).duplicated().to_numpy()]

        # The last column of a sum is computed, so it must be a feature, and fine enough to take any result.
        numbers = sorted(grids, key=lambda name: (name in features, -grids[name].size, table[name].abs().mean()))
        sums = find_sums(table, one_each, numbers)
        orders = find_orders(table, one_each, layout)
        safe = pd.DataFrame({name: self._without_rare(column, people) for name, column in table.items()})
        # Where a lookup and bands say the same, the lookup counts. It leaves no key between two bands.
        candidates: list[Bands | Lookup] = [*find_bands(table, one_each, safe), *find_lookups(table, one_each, safe)]
        lookups = {str(rule): rule for rule in candidates if self._can_keep(rule, sums, table, safe)}.values()
        self.found: list[RowRule] = [*lookups, *orders, *sums]

    @property
    def telling(self) -> list[str]:
        """The found rules that are worth a reader's time."""
        return [str(rule) for rule in self.found if getattr(rule, "is_telling", True)]

    def mend(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows with their features on their grids, and mended where they break a rule and can be."""
        table = table.copy()
        for name in self.ranges:
            table[name] = self._on_grid(name, table[name])
        for _ in range(PASSES):
            for rule in [*self.found, *self.declared]:
                if not rule.holds(table).all():
                    self._mend(rule, table)
        return table

    def broken(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return which rows break each rule."""
        return {str(rule): ~rule.holds(table) for rule in [*self.found, *self.declared]}

    def _mend(self, rule: RowRule, table: pd.DataFrame) -> None:
        """Change the features of each row that can be mended without leaving the real ranges."""
        columns = {name: self._on_grid(name, column) for name, column in rule.mend(table).items()}
        if not all(name in self.features for name in columns):
            return
        fits = np.ones(len(table), dtype=bool)
        for name in columns.keys() & self.ranges.keys():
            lowest, highest = self.ranges[name]
            can_be_empty = table[name].dtype.kind == "f"
            fits &= (columns[name].between(lowest, highest) | (can_be_empty & columns[name].isna())).to_numpy()
        for name, column in columns.items():
            table[name] = column.where(fits, table[name]).astype(table[name].dtype)

    def _on_grid(self, name: str, column: pd.Series) -> pd.Series:
        if name not in self.grids:
            return column
        rounded = pd.Series(self.grids[name].round(column.to_numpy(dtype=float)), index=column.index)
        return rounded.astype(column.dtype)

    def _without_rare(self, column: pd.Series, people: np.ndarray) -> pd.Series:
        """Return a column with a stand-in for each rare number, and without its rare categories."""
        if column.dtype == "category":
            return column.mask(is_rare(column, people))
        curve = NumberCurve(column, people)
        stand_ins = pd.Series(curve.at(column.rank().to_numpy() - 0.5), index=column.index).mask(column.isna())
        return self._on_grid(str(column.name), stand_ins.astype(column.dtype))

    def _can_keep(self, lookup: Bands | Lookup, sums: list[Sum], table: pd.DataFrame, safe: pd.DataFrame) -> bool:
        """A lookup gives stand-ins for rare numbers, which a sum or a protected column would not agree with."""
        if lookup.value not in self.grids or safe[lookup.value].equals(table[lookup.value]):
            return True
        is_computed = any(rule.total in (lookup.key, lookup.value) for rule in sums)
        return lookup.value in self.features and not is_computed
