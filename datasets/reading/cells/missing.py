"""Which cells are missing: the empty ones, those that ``--missing`` names, and markers among numbers or dates."""

from collections.abc import Iterable, Sequence

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.dataset import as_days
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.questions import Question
from evenhand.datasets.reading.spelling import fold, fold_all, value_key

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

_NINES = [10**digits - short for digits in range(2, 12) for short in (1, 2, 3, 0.1, 0.01)]
_REPEATED = [int(digit * count) for digit in "78" for count in range(2, 12)]
_PLACEHOLDERS = [-1, *(sign * round(code, 2) for code in (9, *_NINES, *_REPEATED) for sign in (1, -1))]
"""What surveys and databases write for a missing number: the likes of 999, -99, 9998, 99.9 and 888."""


def is_marker(texts: pd.Series) -> pd.Series:
    """Whether each text looks like a mark for a missing value."""
    return texts.str.lower().isin(MARKERS)


def without_missing(column: pd.Series, missing: Sequence[object]) -> pd.Series:
    """Return a column in which the values that the user calls missing are missing. ``COL=VALUE`` is for one column."""
    values = [fold(value).removeprefix(f"{fold(column.name)}=") for value in missing if value != ""]
    named = pd.Series(values, dtype="str")
    if named.empty:
        return column
    if is_any_real_numeric_dtype(column):
        is_named = column.isin(pd.to_numeric(named.str.replace(",", "."), errors="coerce").dropna())
        column = column.convert_dtypes() if column.dtype.kind in "iu" and is_named.any() else column
    else:
        is_named = _keys(column.astype("str")).isin(_keys(named))
    return column.mask(is_named) if is_named.any() else column


def check_markers(column: pd.Series, missing: Sequence[object], named: Iterable[object]) -> None:
    """Ask about a marker in a label, decision or protected column, unless an option says what it is."""
    if "" in missing or column.dtype not in ("str", "category"):
        return
    texts = pd.Series(column.dropna().unique()).astype("str")
    are_negative = texts.str.startswith("-")
    are_nines = are_negative & texts[are_negative & ~is_marker(texts)].str.fullmatch("-9+").all()
    known = set(map(fold, named))
    if markers := [text for text in texts[is_marker(texts) | are_nines] if fold(text) not in known]:
        options = " ".join(f"--missing {marker!r}" for marker in markers)
        raise Question(
            f"Column {column.name!r} holds {listed(markers)}, which may be a value or stand for a missing one. "
            f"Say that it is missing with {options}, or that nothing else is with --missing ''.",
            missing=[f"{column.name}={marker}" for marker in markers],
        )


def check_placeholders(
    column: pd.Series, missing: Sequence[object], named: Iterable[object] = (), way_out: str = "--missing ''"
) -> None:
    """Ask about a number such as -999 that lies far from all others, unless an option says what it is."""
    if "" in missing or column.dtype.kind not in "iuf":
        return
    known = set(map(value_key, named))
    if found := [text for text in map(value_key, find_placeholders(column)) if text not in known]:
        raise Question(
            f"holds {listed(found)}, far from all its other numbers. If that stands for a missing value, say "
            f"--missing COL=VALUE. If it is real, say {way_out}.",
            column=str(column.name),
            missing=[f"{column.name}={text}" for text in found],
        )


def find_placeholders(column: pd.Series) -> pd.Series:
    """Return the numbers or dates that look like codes, and lie far from all others.

    For a number, far is twice the range of the others, or 2 below numbers that are never negative. For a date, it is
    half their range and at least ten years.

    Examples
    --------
    >>> find_placeholders(pd.Series([18, 99, 70, 999, -9])).tolist()
    [999, -9]
    """
    uses = column.value_counts(sort=False)
    values = pd.Series(uses.index)
    are_dates = values.dtype.kind == "M"
    numbers = as_days(values) if are_dates else values.astype("float64")
    if are_dates:
        ends_a_year = values.dt.is_year_start | values.dt.is_year_end
        is_code = ~values.dt.year.between(1901, 2999) | (ends_a_year & (ends_a_year.mean() <= 0.5))
    else:
        is_negative = (numbers < 0).to_numpy()
        are_codes = is_negative.sum() <= 3 and (uses[is_negative] >= 5).all() and numbers[is_negative].max() <= -2
        is_code = numbers.round(3).isin(_PLACEHOLDERS) | (is_negative & are_codes)  # As -7, -8 and -9 are.
    others = numbers[~is_code]
    if len(others) < 2:
        return values[:0]
    low, high = others.min(), others.max()
    far = max((high - low) / 2, 3653) if are_dates else 2 * (high - low)
    is_below = (numbers <= low - 2) & (numbers < 0) & (low >= 0 and not are_dates)
    return values[is_code & (~numbers.between(low - far, high + far) | is_below)]


def _keys(texts: pd.Series) -> pd.Series:
    """Return what texts are matched by. Programs write the code 9 as 9.0 in a column that has gaps."""
    return fold_all(texts).str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
