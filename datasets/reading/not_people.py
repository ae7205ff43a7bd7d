"""The rows of a table that are about nobody: repeated headers and totals."""

import numpy as np
import pandas as pd

from evenhand.datasets.reading.cells.cleaning import as_text
from evenhand.datasets.reading.spelling import fold_all

_TOTAL = " *(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|gesamt|razem|итого|合計|合计)([ :].*)?"


def find_not_people(cells: pd.DataFrame) -> pd.Series:
    """Return why each such row is no person, by its position.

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
