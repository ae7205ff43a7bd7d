"""Which cells are missing: the empty ones, those that ``--missing`` names, and markers among numbers or dates."""

from collections.abc import Iterable, Sequence

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.spelling import folded

MARKERS = (
    *("na", "n/a", "n.a.", "n.a", "<na>", "(na)", "nan", "nat", "null", "(null)", r"\n", "nil", "none", "(none)"),
    *("missing", "(missing)", "unknown", "(unknown)", "unk", "undefined", "(blank)", "not available", "not known"),
    *("?", "??", "???", "-", "--", "---", "–", "—", ".", "..", "..."),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
)
"""What often stands for a missing value, in lower case. Among words it may be a value: ``NA`` is also a region."""


def is_marker(texts: pd.Series) -> pd.Series:
    """Whether each text looks like a mark for a missing value."""
    return texts.str.lower().isin(MARKERS)


def without_missing(column: pd.Series, missing: Sequence[object]) -> pd.Series:
    """Return a column in which the values that the user calls missing are missing."""
    named = [folded(value) for value in missing if value != ""]
    if not named:
        return column
    if is_any_real_numeric_dtype(column):
        is_named = column.isin(pd.to_numeric(pd.Series(named).str.replace(",", "."), errors="coerce").dropna())
        column = column.convert_dtypes() if column.dtype.kind in "iu" and is_named.any() else column
    else:
        is_named = column.astype("str").str.lower().isin(named)
    return column.mask(is_named) if is_named.any() else column


def check_markers(column: pd.Series, missing: Sequence[object], named: Iterable[object]) -> None:
    """Refuse a marker in a label, decision or protected column, unless an option says what it is."""
    if "" in missing or is_any_real_numeric_dtype(column):
        return
    if column.dtype == "str":  # Listing a million distinct scores takes long, and no marker is a long text.
        column = column[column.str.len() <= max(map(len, MARKERS))]
    values = pd.Series(column.dropna().unique()).astype("str")
    known = set(map(folded, named))
    if markers := [value for value in values[is_marker(values)] if folded(value) not in known]:
        options = " ".join(f"--missing {marker!r}" for marker in markers)
        raise InputError(
            f"Column {column.name!r} holds {listed(markers)}, which may be a value or stand for a missing one. "
            f"Say that it is missing with {options}, or that nothing else is with --missing ''."
        )
