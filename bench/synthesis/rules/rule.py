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


def rounding_error(table: pd.DataFrame, names: Iterable[str]) -> float:
    """Return the relative error that arithmetic on these columns may have."""
    return 1e-6 if any(table[name].dtype == "float32" for name in names) else 1e-12
