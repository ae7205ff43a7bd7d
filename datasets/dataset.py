"""The table that every method receives."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.errors import InputError
from evenhand.datasets.layout import Layout


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and groups of the same rows.

    Attributes
    ----------
    X : DataFrame
        The features, without the protected attribute. Each column is numeric or categorical.
    y : Series
        The labels: 1 is the favorable outcome and 0 the other.
    groups : Series
        Each row's group, as a categorical of names.
    weights : Series or None
        Row weights. None means that all rows count alike.
    privileged : str or None
        With two groups, the one that comes first in a signed difference.
    name, protected : str
        What results call the dataset and its protected attribute.
    layout : Layout or None
        How to write rows as the original table had them.
    card : Card or None
        Where the data comes from.
    notes : tuple of str
        Sentences on how the table was understood. Runs print them and reports repeat them.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series
    weights: pd.Series | None = None
    privileged: str | None = None
    name: str = "data"
    protected: str = "group"
    layout: Layout | None = None
    card: Card | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def group_names(self) -> tuple[str, ...]:
        """The groups, in the order of ``group_codes``."""
        return tuple(self.groups.cat.categories)

    @property
    def group_codes(self) -> np.ndarray:
        """Each row's position in ``group_names``."""
        return np.asarray(self.groups.cat.codes, dtype=np.intp)

    @property
    def cell_sizes(self) -> np.ndarray:
        """How many rows each group has with the unfavorable and with the favorable label."""
        return np.bincount(2 * self.group_codes + self.y, minlength=2 * len(self.group_names)).reshape(-1, 2)

    def take(self, rows: ArrayLike) -> Self:
        """Return the rows at these positions, numbered from 0 again."""
        X, y, groups, weights = (
            None if part is None else part.iloc[rows].reset_index(drop=True)
            for part in (self.X, self.y, self.groups, self.weights)
        )
        return replace(self, X=X, y=y, groups=groups, weights=weights)

    def restore(self, rows: "Dataset", *, random_state: int = 0) -> pd.DataFrame:
        """Write rows, such as a generator's sample, with this table's columns, types and spellings.

        Where a group stands for several values (``age>25``), one is drawn at its rate within the group.
        """
        if self.layout is None:
            raise InputError("This Dataset has no original table. Make it with load() or from_frame().")
        return self.layout.restore(rows.X, rows.y, rows.groups, np.random.default_rng(random_state))

    def digest(self) -> str:
        """Return a hash of everything in the table that can change a result."""
        parts = [self.X, self.y, self.groups, *([] if self.weights is None else [self.weights])]
        types = [list(dtype.categories) if dtype == "category" else str(dtype) for dtype in self.X.dtypes]
        digest = hashlib.sha256(repr((list(self.X), types, self.group_names, self.privileged)).encode())
        for part in parts:
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        return digest.hexdigest()


def as_features(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with each column numeric or categorical, and rows numbered from 0."""
    types = {name: kind for name, dtype in table.dtypes.items() if (kind := _feature_type(table, name, dtype))}
    return (table.astype(types) if types else table).reset_index(drop=True)


def _feature_type(table: pd.DataFrame, name: str, dtype: object) -> str:
    """Return the type that a column needs, or nothing if it has one that methods take."""
    if dtype == "category" or (isinstance(dtype, np.dtype) and dtype.kind in "iuf"):
        return ""
    if not pd.api.types.is_any_real_numeric_dtype(dtype):
        return "category"
    return "int64" if pd.api.types.is_integer_dtype(dtype) and not table[name].hasnans else "float64"
