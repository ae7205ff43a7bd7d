"""The rows of a table that are about nobody: repeated headers and totals."""

import numpy as np
import pandas as pd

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
    headers = dict.fromkeys(_repeated_headers(cells), "it repeats the header")
    totals = dict.fromkeys([*_named_totals(cells), *_final_sum(cells)], "it is a total")
    return pd.Series(totals | headers, dtype="str").sort_index()


def _repeated_headers(cells: pd.DataFrame) -> pd.Index:
    """Return the rows that hold each column's name, as when files are joined. Names that are numbers prove nothing."""
    names = fold_all(pd.Series(list(map(str, cells.columns)), dtype="str")).loc[lambda names: names != ""]
    if names.str.isdigit().all():
        return cells.index[:0]
    rows = cells.index
    for place, name in names.items():
        texts = _texts(cells.iloc[:, place].loc[rows]).str.lstrip("\ufeff")  # Each joined file may start with this.
        rows = texts.index[fold_all(texts) == name]
    return rows


def _named_totals(cells: pd.DataFrame) -> list[int]:
    """Return the rows that start with a word such as Total, and hold no other word. They have gaps or come last."""
    totals = []
    for place in range(min(3, cells.shape[1])):
        texts = _texts(cells.iloc[:, place])
        named = texts[texts.str.lower().str.fullmatch(_TOTAL)]
        for rows in named.groupby(named).groups.values():  # A word that also a person's row holds is a category.
            if all(_holds_only_sums(cells, row) for row in rows):
                totals += list(rows)
    return totals


def _holds_only_sums(cells: pd.DataFrame, row: int) -> bool:
    filled = _filled(cells, row)
    words = [cell for cell in filled if cell[0].isalpha()]
    return len(words) == 1 and (len(filled) < cells.shape[1] or row == _last_row(cells))


def _final_sum(cells: pd.DataFrame) -> list[int]:
    """Return the last row if one of its cells is the sum of at least five positive numbers above it."""
    last = _last_row(cells)
    for place in range(cells.shape[1] if last > 0 else 0):
        column = cells.iloc[: last + 1, place]
        if column.dtype.kind in "iuf" or column.dtype in ("str", object):
            ends = pd.to_numeric(column.iloc[[*range(min(last, 100)), last]].astype("str"), errors="coerce")
            if ends.iloc[-1] >= ends.iloc[:-1].sum() and ends.iloc[-1] > 1:  # Most columns need no closer look.
                above = pd.to_numeric(column.iloc[:last].astype("str"), errors="coerce").dropna()
                if above.min() >= 0 and (above > 0).sum() >= 5 and np.isclose(above.sum(), ends.iloc[-1], rtol=1e-6):
                    return [last]
    return []


def _last_row(cells: pd.DataFrame) -> int:
    return next((row for row in reversed(cells.index) if _filled(cells, row)), -1)


def _filled(cells: pd.DataFrame, row: int) -> list[str]:
    return [text for cell in cells.iloc[row].dropna() if (text := str(cell).strip())]


def _texts(column: pd.Series) -> pd.Series:
    """Return those of a column's cells that are text."""
    if column.dtype == "str":
        return column.dropna()
    if column.dtype.kind not in "OU":
        return pd.Series(dtype="str", index=column.index[:0])
    cells = column.astype(object)
    return cells[[isinstance(cell, str) for cell in cells]].astype("str")
