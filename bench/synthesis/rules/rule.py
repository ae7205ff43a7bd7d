"""What every kind of rule can do."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import pandas as pd


class Rule(Protocol):
    """A statement about each row of a table."""

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        """Return which rows keep the rule. A row keeps it if an empty cell leaves it open."""

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Return new columns with which more rows keep the rule, or none if broken rows are better drawn again."""


def cells_agree(first: pd.Series, second: pd.Series) -> pd.Series:
    """Return where two columns hold the same value, or are both empty."""
    return (first == second) | (first.isna() & second.isna())


def rounding_error(table: pd.DataFrame, names: Iterable[str]) -> float:
    """Return the relative error that arithmetic on these columns may have."""
    return 1e-6 if any(table[name].dtype == "float32" for name in names) else 1e-12
