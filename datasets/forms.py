"""The way back from the few types that columns are read as to the types that the user's table had."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

import narwhals as nw
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

DAY = 86_400_000_000
_STEPS = (DAY, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)
"""A day, an hour, a minute, a second and its parts, in microseconds."""

UNTIL = " until "
"""In a pattern, this comes before the last year that ``%y`` stands for."""


@dataclass(frozen=True)
class Notation:
    """How a column's numbers were written as text: the unit ``before`` or ``after`` them, and their marks.

    Examples
    --------
    >>> Notation(after=" EUR", decimal=",", thousands=".", fewest_places=2).write(-1200.5)
    '-1.200,50 EUR'
    """

    before: str = ""
    after: str = ""
    decimal: str = "."
    thousands: str = ""
    fewest_places: int = 0

    def write(self, number: float) -> str:
        """Return a number in this notation, with all its digits."""
        whole, _, fraction = f"{Decimal(str(abs(number))):,f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self.fewest_places, "0")
        digits = whole.replace(",", self.thousands) + (self.decimal + fraction if fraction else "")
        return f"{'-' if number < 0 else ''}{self.before}{digits}{self.after}"


@dataclass(frozen=True)
class Form:
    """How a column was given, where that is not the type that it was read as.

    Attributes
    ----------
    dtype : optional
        Its type in pandas.
    pattern : str
        For times that were written as text or as numbers, the pattern for ``strftime``.
    objects : str
        The kind of Python object in its cells, such as ``date``, ``time`` or ``decimal``.
    places : int
        How many decimal places a ``decimal`` has.
    notation : Notation or None
        For numbers that were written with a unit or with marks. ``write`` leaves them numbers.
    decimal : str or None
        The decimal mark of numbers that were text, if any of them showed it. A few new rows might not.
    placeholders : tuple
        The times that were read as missing, such as 9999-12-31.
    """

    dtype: Any = None
    pattern: str = ""
    objects: str = ""
    places: int = 0
    notation: Notation | None = None
    decimal: str | None = None
    placeholders: tuple[pd.Timestamp, ...] = ()

    def write(self, column: pd.Series) -> pd.Series:
        """Return a column in this form."""
        if self.dtype is None:
            return column
        if column.dtype.kind == "m" and (self.pattern or self.objects == "time"):
            column = pd.Timestamp("1900-01-01") + column
        if self.pattern:
            column = column.dt.strftime(self.pattern.partition(UNTIL)[0])
            column = pd.to_numeric(column) if is_numeric_dtype(self.dtype) else column
        elif self.objects == "decimal":
            column = column.astype(object).map(lambda value: Decimal(f"{value:.{self.places}f}"), na_action="ignore")
        elif self.objects in ("date", "time"):
            column = getattr(column.dt, self.objects)
        if isinstance(self.dtype, pd.ArrowDtype):
            return pd.Series(_as_arrow(column, self.dtype.pyarrow_dtype), dtype=self.dtype, index=column.index)
        column = column.astype(self.dtype)
        return column.where(column.notna(), None) if column.dtype == object else column


@dataclass(frozen=True)
class Library:
    """The library of a frame that is not from pandas, by narwhals' name for it, and the frame's types in Arrow."""

    name: str
    schema: pa.Schema

    def after_pooling(self, pooled: Collection[str], kept: Collection[str]) -> Self:
        """Return the types of the ``kept`` columns. A ``pooled`` one becomes text, unless it can hold any text."""
        fields = []
        for original in self.schema:
            name = original.name.strip()
            lists_its_values = any(b"ENUM" in key for key in original.metadata or {})  # As a polars Enum does.
            if name in pooled and (lists_its_values or "string" not in str(original.type)):
                fields.append(pa.field(original.name, pa.large_string()))
            elif name in kept:
                fields.append(original)
        return replace(self, schema=pa.schema(fields))

    def convert(self, table: pd.DataFrame) -> Any:
        """Return a restored table in this library, with the original's types."""
        given = {original.name.strip(): original for original in self.schema}
        columns, fields = [], []
        for name, column in table.items():
            original = given[name]
            if is_numeric_dtype(column) and "string" in str(original.type):  # Text that was read as numbers.
                original = pa.field(original.name, pa.array(column).type)
            columns.append(_as_arrow(column, original.type))
            fields.append(original)
        arrow = pa.Table.from_arrays(columns, schema=pa.schema(fields))
        return nw.from_arrow(arrow, backend=nw.Implementation(self.name).to_native_namespace()).to_native()


def time_step(times: pd.Series) -> int:
    """Return the longest step, in microseconds, that all the times are multiples of."""
    ticks = times.dropna().dt.as_unit("us").astype("int64")
    return next(step for step in _STEPS if (ticks % step == 0).all())


def from_days(days: pd.Series, dtype: Any, step: int) -> pd.Series:
    """Undo ``as_days``, to the nearest step."""
    ticks = (days.astype("float64").fillna(0) * (DAY / step)).round().astype("int64") * step
    if dtype.kind == "m":
        return ticks.astype("timedelta64[us]").mask(days.isna())
    times = ticks.astype("datetime64[us]").mask(days.isna())
    return times.dt.tz_localize("UTC") if getattr(dtype, "tz", None) else times


def _as_arrow(column: pd.Series, kind: pa.DataType) -> pa.Array:
    cells = pa.array(column, from_pandas=True)
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode()
    return cells.cast(kind)
