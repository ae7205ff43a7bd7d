"""From the many types that a column can have to a few: numbers, booleans, times, categoricals and trimmed text."""

from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError
from evenhand.datasets.forms import Form
from evenhand.datasets.reading.spelling import fold

_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "integer-na", "decimal")


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Return an Arrow table in pandas, with a stored index as columns and whole numbers whole despite gaps."""
    frame = table.to_pandas(integer_object_nulls=True)
    return frame.reset_index(index_levels(frame))


def index_levels(frame: pd.DataFrame) -> list[str]:
    """Return the names in a frame's index that no column or other level has."""
    keys = [fold(name) for name in [*frame.index.names, *frame.columns]]
    return [name for name in frame.index.names if isinstance(name, str) and keys.count(fold(name)) == 1 and name]


def clean_cells(column: pd.Series) -> pd.Series:
    """Return a column in one of the few types, without stray spaces, and with empty cells missing."""
    try:
        return _cleaned(_plain(column))
    except (ValueError, TypeError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"Cannot read column {column.name!r}: {error}. Leave it out with --drop.") from error


def form_of(given: pd.Series, typed: pd.Series) -> Form:
    """Return how to give the values of a ``typed`` column the type that they had in the user's frame."""
    plain = _plain(given)
    objects = infer_dtype(plain) if plain.dtype == object else ""
    if objects == "decimal" and is_any_real_numeric_dtype(typed):
        exponents = [value.as_tuple().exponent for value in plain.dropna().unique() if Decimal(value).is_finite()]
        return Form(given.dtype, objects=objects, places=-min([0, *exponents]))
    if objects in ("date", "time", "datetime", "timedelta") and typed.dtype.kind in "Mm":
        return Form(given.dtype, objects=objects)
    if given.dtype == "category" and typed.dtype == "str":
        return Form("category")  # Its spellings were joined, so the categories are others.
    if is_any_real_numeric_dtype(typed) and not (is_any_real_numeric_dtype(plain) or objects in _NUMBER_OBJECTS):
        return Form()  # Text that was read as numbers stays numbers.
    is_as_typed = given.dtype == typed.dtype or given.dtype == "interval"
    return Form() if is_as_typed else Form(given.dtype)


def as_text(column: pd.Series) -> pd.Series:
    """Return any column as text, even one of lists or of bytes in no encoding. Whole numbers get no ``.0``."""
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = column.map(str, na_action="ignore")
    return (whole_if_possible(column) if column.dtype.kind == "f" else column).astype("str")


def whole_if_possible(numbers: pd.Series) -> pd.Series:
    """Return floats as integers if all of them are whole."""
    known = numbers.dropna().astype("float64")
    if not ((known == known.round()) & (known.abs() < 2**53)).all():
        return numbers
    return numbers.astype("Int64" if numbers.hasnans else "int64")


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.array(column).to_pandas(integer_object_nulls=True).set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    return column.astype("float32") if column.dtype == "float16" else column


def _cleaned(column: pd.Series) -> pd.Series:
    if column.dtype == "category":  # It stays as it is, unless its categories need the same cleaning as text.
        texts = [name for name in column.cat.categories if isinstance(name, str)]
        is_clean = len({fold(text) for text in texts if text and text == text.strip()}) == len(texts)
        return column if is_clean else _cleaned(column.astype("str"))
    if (is_any_real_numeric_dtype(column) and column.dtype != object) or column.dtype.kind in "bMm":
        return column
    kind = infer_dtype(column)
    if kind in ("integer", "integer-na"):
        is_small = column.dropna().abs().max() < 2**63  # A float would join long identifiers.
        return column.astype("Int64" if column.hasnans else "int64") if is_small else column.astype("str")
    if kind in _NUMBER_OBJECTS:
        return whole_if_possible(column.where(column.notna()).astype("float64"))
    if kind == "boolean":
        return column.astype("boolean")
    if kind in ("date", "datetime"):
        has_zones = any(isinstance(cell, datetime) and cell.tzinfo for cell in column.dropna())
        return pd.to_datetime(column, utc=has_zones)
    if kind in ("time", "timedelta"):
        return pd.to_timedelta(as_text(column) if kind == "time" else column)
    text = column.astype("str").str.strip().str.strip("\u200b\ufeff")
    if kind.startswith("mixed"):  # A workbook's number 1.234 must not read as 1234.
        text = text.mask(column.map(type).eq(float) & text.str.fullmatch(r"-?\d+\.\d{3}"), text + "0")
    return text.mask(text == "")
