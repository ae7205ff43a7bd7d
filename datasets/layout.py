"""The way back from features, 0/1 labels and group names to the user's own table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from evenhand.datasets.forms import Form, Library, from_days, time_step


@dataclass(frozen=True, eq=False)
class Layout:
    """The original table's columns and codings.

    Attributes
    ----------
    dtypes : mapping
        The type of each column that was kept, in the original order.
    outcomes : mapping
        For 0 and for 1, how many rows hold each value of the label column.
    members : mapping
        For each group, how many rows hold each combination of values of the protected columns.
    originals : DataFrame
        The protected columns and the label as they were read, indexed by ``Dataset.positions``.
    steps : mapping
        For each column that is a time, the step in microseconds that all its values are multiples of.
    forms : mapping
        For each column that was given in another type than it was read as, the way back.
    library : Library or None
        Where the table came from, if not from pandas or a file.
    file : Path or None
        The file or folder that the table was read from.
    reading : mapping
        The options ``missing``, ``decimal``, ``encoding`` and ``no_header``. New rows are read with the same.
    names : tuple of str
        All columns of a user's table, also those that were dropped.
    identifiers : tuple of str
        The key of a row: the person column, if any, and the first dropped column with another code in every row.
    dropped_codes : DataFrame
        For each dropped column, a number for each value and -1 for an empty cell, indexed as ``originals`` is.
    label_is_cut : bool
        Whether the label is a cut of its column, as ``salary>50000`` is. Its values are then amounts or times.
    """

    dtypes: Mapping[str, Any]
    outcomes: Mapping[int, pd.Series]
    members: Mapping[str, pd.Series]
    originals: pd.DataFrame
    steps: Mapping[str, int] = field(default_factory=dict)
    forms: Mapping[str, Form] = field(default_factory=dict)
    library: Library | None = None
    file: Path | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    dropped_codes: pd.DataFrame = field(default_factory=pd.DataFrame)
    label_is_cut: bool = False

    @classmethod
    def of(cls, table: pd.DataFrame, y: pd.Series, groups: pd.Series, sources: list[str]) -> Self:
        """Return the layout of a table whose label column gave ``y`` and whose ``sources`` gave the groups."""
        steps = {name: time_step(column) for name, column in table.items() if column.dtype.kind in "Mm"}
        outcomes, members = _tally(table[[y.name]], y), _tally(table[sources], groups)
        return cls(dict(table.dtypes), outcomes, members, table[[*sources, y.name]], steps)

    @property
    def label(self) -> str:
        """The label column."""
        return str(self.outcomes[1].index.names[0])

    @property
    def times(self) -> list[str]:
        """The columns that are points in time."""
        return [name for name in self.steps if self.dtypes[name].kind == "M"]

    def restore(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
        """Return one table with the original columns."""
        originals = [_draw(self.members, groups, rng), _draw(self.outcomes, y, rng)]
        return self.write(X.reset_index(drop=True).join(originals))

    def write(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table that has every column with the original order, types and spellings. Times may be in days."""
        whole = [name for name, dtype in self.dtypes.items() if is_integer_dtype(dtype)]
        table = table.round({name: 0 for name in whole if table[name].dtype.kind == "f"})[list(self.dtypes)]
        for name, step in self.steps.items():
            if table[name].dtype.kind in "iuf":
                table[name] = from_days(table[name], self.dtypes[name], step)
        table = table.astype(self.dtypes)
        for name, form in self.forms.items():
            table[name] = form.write(table[name])
        return table

    def in_own_library(self, table: pd.DataFrame) -> Any:
        """Return a restored table as a polars or Arrow table if the original was one, and otherwise as it is."""
        return table if self.library is None else self.library.convert(table)


def _tally(columns: pd.DataFrame, codes: pd.Series) -> dict[Any, pd.Series]:
    return {code: rows.value_counts()[lambda n: n > 0] for code, rows in columns.groupby(codes.rename(None))}


def _draw(tallies: Mapping[Any, pd.Series], codes: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Give each row one of the values that its code stands for, at that value's rate."""
    parts = []
    for code, counts in tallies.items():
        rows = np.flatnonzero(codes == code)
        drawn = rng.choice(len(counts), size=len(rows), p=counts.to_numpy(dtype=float) / counts.sum())
        parts.append(counts.index[drawn].to_frame(index=False).set_axis(rows))
    return pd.concat(parts)
