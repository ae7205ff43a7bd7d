"""Giving each column of a user's table its name and its type: whole numbers, numbers or categories."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.limits import check_limit
from evenhand.datasets.reading.numerals import Numerals
from evenhand.datasets.reading.spelling import folded

_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "integer-na", "decimal")
_NAMED_UP_TO = 50
"""Notes go into reports, so they quote no value of a column with more values than this: it may hold names."""


def tidy_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table without stray spaces and empty rows, with distinct names and rows numbered from 0.

    A column with no name is called ``Unnamed: <position>``, as in pandas.
    """
    check_limit("rows", len(table), "Take a sample.")
    names = [str(name).strip() or f"Unnamed: {position}" for position, name in enumerate(table.columns)]
    uses = Counter(map(folded, names))
    if repeated := [name for name in names if uses[folded(name)] > 1]:
        raise InputError(f"Some columns have the same name: {listed(repeated)}. Rename or remove the duplicates.")
    columns = (_trimmed(column) for _, column in table.reset_index(drop=True).items())
    table = pd.DataFrame(dict(zip(names, columns, strict=True))).dropna(how="all")
    if table.empty:
        raise InputError("The table has no rows.")
    return table.reset_index(drop=True)


def infer_types(
    table: pd.DataFrame, *, declared: bool, only: Sequence[str] | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return a tidied table with its text read as numbers or spelled one way, and by column a note on how.

    Where types are ``declared``, as in a DataFrame, text that is nothing but digits stays text. Columns beyond
    ``only`` are left out, and are read only if a decimal mark is in doubt.
    """

    @cache
    def read(name: str) -> tuple[np.ndarray, pd.Index, Numerals]:
        codes, distinct = pd.factorize(table[name])
        return codes, distinct, Numerals(name, pd.Series(distinct))

    texts = [name for name, dtype in table.dtypes.items() if dtype == "str"]
    columns, notes = {name: table[name] for name in only or table}, {}
    for name in filter(columns.__contains__, texts):
        codes, distinct, numerals = read(name)
        if numerals.marks and not (declared and distinct.str.isdigit().all()):
            mark, notes[name] = numerals.mark(lambda: [read(other)[2] for other in texts])
            columns[name] = _whole_if_possible(pd.Series(numerals.values(mark).array.take(codes, allow_fill=True)))
            continue
        numerals.check_for_strays()
        usual = _usual_spellings(distinct, np.bincount(codes[codes >= 0], minlength=len(distinct)))
        columns[name] = pd.Series(usual.array.take(codes, allow_fill=True))
        if (joined := usual != distinct).any():
            pairs = f": {listed(distinct[joined])} as {listed(usual[joined].unique())}"
            pairs = pairs if len(distinct) <= _NAMED_UP_TO else ""
            notes[name] = f"Spellings in {name!r} that differ only in case or spacing count as one{pairs}."
    for name, column in columns.items():
        if column.dtype.kind == "f" and np.isinf(column).any():
            raise InputError(f"Column {name!r} holds an infinite number. Correct or empty those cells.")
    return pd.DataFrame(columns), {name: note for name, note in notes.items() if note}


def _trimmed(column: pd.Series) -> pd.Series:
    if column.dtype == "category":
        return _trimmed_categories(column)
    kind = infer_dtype(column)
    if column.dtype == object and kind in _NUMBER_OBJECTS:
        return _whole_if_possible(pd.to_numeric(column).astype("float64"))
    if is_any_real_numeric_dtype(column) or column.dtype.kind in "bMm":
        return column
    if kind == "boolean":
        return column.astype("boolean")
    text = column.astype("str").str.strip().str.strip("\u200b\ufeff")
    if column.dtype == object and kind.startswith("mixed"):  # A workbook's number 1.234 must not read as 1234.
        text = text.mask(column.map(type).eq(float) & text.str.fullmatch(r"-?\d+\.\d{3}"), text + "0")
    return text.mask(text == "")


def _trimmed_categories(column: pd.Series) -> pd.Series:
    """Keep a categorical as it is, unless its categories need the same cleaning as text."""
    categories = column.cat.categories
    if infer_dtype(categories) != "string":
        return column
    keys = set(map(folded, categories)) - {""}
    if len(keys) == len(categories) and all(name == name.strip() for name in categories):
        return column
    return _trimmed(column.astype("str"))


def _usual_spellings(distinct: pd.Index, uses: np.ndarray) -> pd.Index:
    """Return, for each text, the most used of those that fold to the same. Ties go by the alphabet, not by row."""
    texts = pd.DataFrame({"text": distinct, "key": list(map(folded, distinct.tolist())), "uses": uses})
    if texts["key"].is_unique:
        return distinct
    ranked = texts.sort_values(["uses", "text"], ascending=[False, True])
    return pd.Index(ranked.groupby("key")["text"].transform("first").sort_index())


def _whole_if_possible(numbers: pd.Series) -> pd.Series:
    known = numbers.dropna()
    if not ((known == known.round()) & (known.abs() < 2**53)).all():
        return numbers
    return numbers.astype("Int64" if numbers.hasnans else "int64")
