"""A user's table as it was given. A column is cleaned when it is first used, so the others raise no doubt."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.forms import Library
from evenhand.datasets.reading.cells.cleaning import as_text, clean_cells, from_arrow, index_levels
from evenhand.datasets.reading.spelling import find, fold, fold_all

_TOTAL = " *(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|gesamt|razem|итого|合計|合计)([ :].*)?"


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells under a table's header.

    Attributes
    ----------
    cells : DataFrame
        As given, in the order of the user's rows. Names may repeat.
    declares_types : bool
        Whether the source itself says which columns are text, as a DataFrame does and a CSV file does not.
    notes : tuple of str
        How the file was read.
    library : Library or None
        Where a frame came from, if not from pandas.
    from_index : tuple of str
        The columns that were a DataFrame's index. Options can name them, but by default they are no features.
    typed : dict
        What ``type_column`` has found. A table is read again after each question.
    """

    cells: pd.DataFrame
    declares_types: bool
    notes: tuple[str, ...] = ()
    library: Library | None = None
    from_index: tuple[str, ...] = ()
    typed: dict[object, Any] = field(default_factory=dict, repr=False)
    _cleaned: dict[str, pd.Series] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_limit("rows", len(self.cells), "Take a sample.")

    @classmethod
    def of(cls, frame: Any) -> Self:
        """Return the table in a pandas, polars or Arrow frame."""
        if isinstance(frame, pd.DataFrame):
            levels = index_levels(frame)
            return cls(frame.reset_index(levels), declares_types=True, from_index=tuple(map(str, levels)))
        try:
            wrapped = nw.from_native(frame).lazy().collect()
        except (TypeError, AttributeError, nw.exceptions.NarwhalsError) as error:
            raise InputError(
                f"Cannot read this {type(frame).__name__}. Give a pandas, polars or Arrow table: {error}"
            ) from error
        arrow = wrapped.to_arrow()
        return cls(from_arrow(arrow), declares_types=True, library=Library(wrapped.implementation.value, arrow.schema))

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each name occurs in the header. A column with no name is ``Unnamed: <position>``, as in pandas."""
        spellings: dict[str, str] = {}
        places: dict[str, list[int]] = {}
        for place, written in enumerate(self.cells.columns):
            name = str(written).strip() or f"Unnamed: {place}"
            places.setdefault(spellings.setdefault(fold(name), name), []).append(place)
        return places

    @property
    def names(self) -> list[str]:
        """The columns' names, each once."""
        return list(self.places)

    @cached_property
    def not_people(self) -> pd.Series:
        """Why a row is about nobody, by position. Every column is empty in such a row."""
        return find_not_people(self.cells)

    def describe(self) -> list[str]:
        """Return sentences on how the file was read, and on the rows that are about nobody."""
        return [
            *self.notes,
            *(
                f"Rows that are no person, since {why}: {len(rows):,}, first row {rows[0] + 1:,} under the header."
                for why, rows in self.not_people.groupby(self.not_people).groups.items()
            ),
        ]

    def find(self, name: object) -> str:
        """Return the table's own spelling of a column's name."""
        return find("column", name, self.places)

    def given(self, name: str) -> pd.Series:
        """Return a column as it was given, indexed by position. Of several with this name, it is the first."""
        return self._at(self.places[name][0]).rename(name)

    def column(self, name: str) -> pd.Series:
        """Return a column without stray spaces and with empty cells missing, indexed by position."""
        if name not in self._cleaned:
            first, *copies = (clean_cells(self._at(place).rename(name)) for place in self.places[name])
            if not all(first.equals(copy) for copy in copies):
                raise InputError(
                    f"Columns that differ have the same name: {listed(self.cells.columns[self.places[name]])}. "
                    "Rename one, or leave them out with --drop."
                )
            self._cleaned[name] = first
        return self._cleaned[name]

    def empty_among(self, positions: pd.Index) -> pd.Index:
        """Return those of these rows that have nothing in any cell, as the last of a spreadsheet often do."""
        for place in range(self.cells.shape[1]):
            cells = self._at(place).loc[positions]
            positions = positions[cells.isna() | np.array([not str(cell).strip() for cell in cells], dtype=bool)]
        return positions

    def _at(self, place: int) -> pd.Series:
        column = self.cells.iloc[:, place].reset_index(drop=True)
        if self.not_people.empty:
            return column
        column = column.convert_dtypes() if column.dtype.kind in "iub" else column
        return column.mask(column.index.isin(self.not_people.index))


def find_not_people(cells: pd.DataFrame) -> pd.Series:
    """Return, by position, why a row is about nobody: it repeats the header, or is a total.

    Examples
    --------
    >>> find_not_people(pd.DataFrame({"sex": ["f", "sex", "m", "Total"], "paid": ["1", "paid", "1", "2"]})).to_dict()
    {1: 'it repeats the header', 3: 'it is a total'}
    """
    cells = cells.reset_index(drop=True)
    last = next((row for row in reversed(cells.index) if _filled(cells, row)), -1)
    totals = _named_totals(cells, last)
    if any(_ends_with_its_sum(column.loc[:last]) for _, column in cells.items()):
        totals.append(last)
    headers = dict.fromkeys(_repeated_headers(cells), "it repeats the header")
    return pd.Series(dict.fromkeys(totals, "it is a total") | headers, dtype="str").sort_index()


def _filled(cells: pd.DataFrame, row: int) -> list[str]:
    return [text for cell in cells.iloc[row].dropna() if (text := str(cell).strip())]


def _repeated_headers(cells: pd.DataFrame) -> pd.Index:
    """Return the rows that hold each column's name, as when files are joined. Names that are numbers prove nothing."""
    names = fold_all(pd.Series(list(map(str, cells.columns)), dtype="str")).loc[lambda names: names != ""]
    rows = cells.index[:0] if names.str.isdigit().all() else cells.index
    for place, name in names.items():
        texts = _texts(cells.iloc[:, place].reindex(rows)).str.lstrip("\ufeff")  # Each joined file may start with this.
        rows = texts.index[fold_all(texts) == name]
    return rows


def _named_totals(cells: pd.DataFrame, last: int) -> list[int]:
    """Return the rows that start with a word such as Total, and hold no other word. They have gaps or come last."""

    def holds_only_sums(row: int) -> bool:
        filled = _filled(cells, row)
        return sum(cell[0].isalpha() for cell in filled) == 1 and (len(filled) < cells.shape[1] or row == last)

    totals = []
    for _, column in cells.iloc[:, :3].items():
        named = _texts(column).loc[lambda texts: texts.str.fullmatch(_TOTAL, case=False)]
        for rows in named.groupby(named).groups.values():  # A word that also a person's row holds is a category.
            if all(map(holds_only_sums, rows)):
                totals += list(rows)
    return totals


def _ends_with_its_sum(column: pd.Series) -> bool:
    """Whether the last cell is the sum of at least five positive numbers above it. Mostly the last few rule it out."""
    for cells in (column.tail(100), column):
        numbers = pd.to_numeric(as_text(cells).str.replace(",", "."), errors="coerce").fillna(0).to_numpy(dtype=float)
        if (numbers > 0).sum() < 2 or numbers.min() < 0 or numbers[:-1].sum() > 1.001 * numbers[-1]:
            return False
    return bool((numbers > 0).sum() > 5 and numbers[-1] > 1 and np.isclose(numbers[:-1].sum(), numbers[-1], rtol=1e-6))


def _texts(column: pd.Series) -> pd.Series:
    """Return a column's cells, if they may be words."""
    return as_text(column if column.dtype.kind in "OU" else column.iloc[:0]).dropna()
