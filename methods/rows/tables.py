"""Whatever a caller passes as a table, as a pandas DataFrame."""

from collections import Counter
from collections.abc import Container, Hashable
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from evenhand.datasets import InputError
from evenhand.datasets.errors import listed


def as_table(given: Any, argument: str, *, used: Container[Hashable] | None = None) -> pd.DataFrame:
    """Return a pandas, polars or Arrow table or column, an array or a list as a DataFrame with rows numbered from 0.

    Columns that are not among those ``used`` may hold anything.
    """
    if given is None:
        raise InputError(f"{argument} is missing. Expected array-like (array or non-string sequence), got None.")
    try:
        table = _to_pandas(given)
    except (TypeError, ValueError, nw.exceptions.NarwhalsError) as error:
        raise InputError(f"{argument} must be a table or a column, with one entry for each row: {error}") from error
    table = table.set_axis(table.columns.to_flat_index(), axis="columns").reset_index(drop=True)
    types = [(name, dtype) for name, dtype in table.dtypes.items() if used is None or name in used]
    if repeated := [name for name, count in Counter(name for name, _ in types).items() if count > 1]:
        raise InputError(f"{argument} has two columns named {listed(repeated)}.")
    for name, dtype in types:
        if dtype.kind == "c":
            raise InputError(f"Column {name!r} of {argument} holds complex numbers. Complex data not supported.")
        if dtype == "object" or isinstance(dtype, pd.ArrowDtype | pd.PeriodDtype | pd.SparseDtype):
            table[name] = _with_plain_type(table[name].astype(object), argument)
    return table


def _to_pandas(given: Any) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame | pd.Series):
        return pd.DataFrame(given)
    if sparse.issparse(given):
        return pd.DataFrame(given.toarray())
    frame = nw.from_native(given, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame | nw.Series):
        return pd.DataFrame(frame.to_pandas())
    is_foreign_array = hasattr(given, "__array__") and not isinstance(given, np.ndarray | pd.Index | pd.Categorical)
    return pd.DataFrame(np.asarray(given) if is_foreign_array else given)


def _with_plain_type(column: pd.Series, argument: str) -> pd.Series:
    """Give Python objects the type that they stand for. Otherwise each date or amount would be a category."""
    known = column.dropna()
    match infer_dtype(known):
        case "date" | "datetime" | "datetime64":
            return pd.to_datetime(column, utc=True)
        case "period":
            return pd.to_datetime(known.map(lambda period: period.start_time)).reindex(column.index)
        case "time":
            return pd.to_timedelta(known.map(lambda time: f"{time:%H:%M:%S.%f}")).reindex(column.index)
        case "timedelta" | "timedelta64":
            return pd.to_timedelta(column)
        case "integer" | "floating" | "mixed-integer-float" | "decimal":
            return pd.to_numeric(known).reindex(column.index)
        case "mixed" | "mixed-integer" if not known.map(pd.api.types.is_hashable).all():
            raise InputError(f"Column {column.name!r} of {argument} holds lists or the like. Give a cell one value.")
    return column.infer_objects()
