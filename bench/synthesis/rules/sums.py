"""One column is a sum of others, or of multiples of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from evenhand.datasets.number_curve import SHARED_BY

SPARE_ROWS = 20  # A search needs so many more complete rows than it has columns.
MOST_ROWS = 5000
FINEST_FACTOR = 100_000  # The largest denominator of a factor, as in a rate of 7.625%.
NEARLY = 1e-4  # A column is tried as a sum if the earlier ones leave at most this share of its spread.


@dataclass(frozen=True)
class Sum:
    """``total`` is ``constant`` plus each part times its factor. With ``skips_empty``, an empty part counts as 0."""

    total: str
    factors: Mapping[str, float]
    constant: float = 0
    skips_empty: bool = False

    def __str__(self) -> str:
        parts = sorted(self.factors.items(), key=lambda part: -part[1])
        terms = [(f"{abs(self.constant):.10g}", np.sign(self.constant))] if self.constant else []
        terms += [(name if abs(factor) == 1 else f"{abs(factor):.6g} × {name}", factor) for name, factor in parts]
        written = " ".join(f"{'+' if sign > 0 else '−'} {term}" for term, sign in terms)
        return f"{self.total} = {written.removeprefix('+ ')}"

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        terms = table[[self.total, *self.factors]].astype(float) * [1, *self.factors.values()]
        sizes = terms.abs().sum(axis="columns")
        allowed = rounding_error(table, [self.total, *self.factors]) * sizes
        return np.asarray(~((table[self.total] - self.value(table)).abs() > allowed))

    def mend(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        return {self.total: self.value(table).where(~self.holds(table), table[self.total])}

    def value(self, table: pd.DataFrame) -> pd.Series:
        """Return what the total should be."""
        parts = table[list(self.factors)].astype(float) * list(self.factors.values())
        return self.constant + parts.sum(axis="columns", skipna=self.skips_empty)


def find_sums(table: pd.DataFrame, one_each: pd.DataFrame, names: Sequence[str]) -> list[Sum]:
    """Return the sums that hold in a table. A column can be the total only of columns that come before it in ``names``.

    ``one_each`` has one row of each person. A sum must show in enough of those to be no accident.
    """
    found: dict[str, Sum] = {}
    for rows, skips_empty in _complete_tables(one_each[list(names)].head(MOST_ROWS).astype(float)):
        for total, factors in _dependent_columns(rows):
            constant = (rows[total] - Sum(total, factors).value(rows)).median()
            for rounded in (0, *(round(constant, places) for places in range(10))):
                rule = Sum(total, factors, rounded, skips_empty)
                if factors and total not in found and rule.holds(table).all():
                    found[total] = rule
    return sorted(found.values(), key=lambda rule: names.index(rule.total))


def rounding_error(table: pd.DataFrame, names: Iterable[str]) -> float:
    """Return the relative error that arithmetic on these columns may have."""
    return 1e-6 if any(table[name].dtype == "float32" for name in names) else 1e-12


def _complete_tables(rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Yield tables without empty cells: with zeros in their place, and then without the rows that have any.

    Few rows may be complete, so the columns with the most gaps are left out one after another.
    """
    gaps = rows.isna().sum().loc[lambda count: count > 0].sort_values(ascending=False, kind="stable")
    yield rows.fillna(0), bool(len(gaps))
    for left_out in range(len(gaps)):
        complete = rows.drop(columns=gaps.index[:left_out]).dropna()
        yield complete, False
        if 2 * len(complete) > len(rows):
            return


def _dependent_columns(rows: pd.DataFrame) -> Iterator[tuple[str, dict[str, float]]]:
    """Yield each column that is a linear function of earlier ones, with the factors of those (Gram–Schmidt)."""
    if len(rows) < rows.shape[1] + SPARE_ROWS:
        return
    varied = [name for name, column in rows.items() if len(column) - column.value_counts().max() >= SHARED_BY]
    centered = rows[varied] - rows[varied].mean()
    directions = np.empty((len(varied), len(rows)))
    basis: list[str] = []
    for name, column in centered.items():
        known, own = directions[: len(basis)], column.to_numpy() / np.linalg.norm(column)
        rest = own - (known @ own) @ known
        rest -= (known @ rest) @ known  # Once more, for what rounding left.
        if np.linalg.norm(rest) <= NEARLY:
            weights = np.linalg.lstsq(centered[basis], column)[0]
            for finest in (1, FINEST_FACTOR):  # Whole factors first, which rounding errors cannot blur.
                factors = (float(Fraction(weight).limit_denominator(finest)) for weight in weights)
                yield name, {part: factor for part, factor in zip(basis, factors, strict=True) if factor}
        if np.linalg.norm(rest) > 1e-9:
            directions[len(basis)] = rest / np.linalg.norm(rest)
            basis.append(name)
