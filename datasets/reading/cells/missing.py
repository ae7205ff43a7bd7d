"""Which cells are missing: the empty ones, those that ``--missing`` names, and markers among numbers or dates."""

from collections.abc import Iterable, Sequence

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.spelling import fold, fold_all

_WORDS = (
    *("na", "n/a", "n / a", "n.a.", "n.a", "n/d", "n.d.", "n/k", "k.a.", "nan", "nat", "null", "nil", "none"),
    *("missing", "unknown", "unknown/invalid", "unk", "undefined", "unspecified", "blank", "empty", "no data"),
    *(f"not {what}" for what in ("available", "applicable", "known", "stated", "specified", "recorded", "reported")),
)
MARKERS = (
    *(spelling.format(word) for word in _WORDS for spelling in ("{}", "({})", "<{}>", "[{}]")),
    *(r"\n", "?", "??", "???", "-", "--", "---", "–", "—", ".", "..", "...", "…", "_"),
    *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
)
"""What often stands for a missing value, in lower case. Among words it may be a value: ``NA`` is also a region."""

_NINES = (-9, -99, -999, -9999, -99999)
"""Surveys write the likes of -99 for a missing value, in a column that has no other negative number."""


def is_marker(texts: pd.Series) -> pd.Series:
    """Whether each text looks like a mark for a missing value."""
    return texts.str.lower().isin(MARKERS)


def without_missing(column: pd.Series, missing: Sequence[object]) -> pd.Series:
    """Return a column in which the values that the user calls missing are missing."""
    named = pd.Series([fold(value) for value in missing if value != ""], dtype="str")
    if named.empty:
        return column
    if is_any_real_numeric_dtype(column):
        is_named = column.isin(pd.to_numeric(named.str.replace(",", "."), errors="coerce").dropna())
        column = column.convert_dtypes() if column.dtype.kind in "iu" and is_named.any() else column
    else:
        is_named = _keys(column.astype("str")).isin(_keys(named))
    return column.mask(is_named) if is_named.any() else column


def check_markers(column: pd.Series, missing: Sequence[object], named: Iterable[object]) -> None:
    """Refuse a marker in a label, decision or protected column, unless an option says what it is."""
    if "" in missing:
        return
    if is_any_real_numeric_dtype(column):
        found = _nines(column[column < 0].dropna())
    else:
        texts = column.astype("str")
        is_marked = is_marker(texts)
        found = [*texts[is_marked].unique(), *_nines(texts[texts.str.startswith("-") & ~is_marked])]
    known = set(map(fold, named))
    if markers := [value for value in found if fold(value) not in known]:
        options = " ".join(f"--missing {marker!r}" for marker in markers)
        raise InputError(
            f"Column {column.name!r} holds {listed(markers)}, which may be a value or stand for a missing one. "
            f"Say that it is missing with {options}, or that nothing else is with --missing ''."
        )


def _nines(negative: pd.Series) -> list[str]:
    """Return a column's negative numbers if all of them are the likes of -99."""
    numbers = pd.to_numeric(pd.Series(negative.unique()[: len(_NINES) + 1]), errors="coerce")
    return [f"{number:g}" for number in numbers] if numbers.isin(_NINES).all() else []


def _keys(texts: pd.Series) -> pd.Series:
    """Return what texts are matched by. Programs write the code 9 as 9.0 in a column that has gaps."""
    return fold_all(texts).str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
