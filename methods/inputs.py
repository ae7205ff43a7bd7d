"""Checks on what callers hand to ``fit`` and ``predict``."""

from collections import Counter
from collections.abc import Container, Hashable, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.dataset import as_features
from evenhand.datasets.errors import listed
from evenhand.methods.rows.weights import normalize_weights
from evenhand.metrics.groups import intersect_groups
from evenhand.metrics.outcome import YES_OR_NO, Outcome

LARGEST = float(np.finfo(np.float32).max)
"""Trees and networks compute in single precision, where a larger number is infinite."""


class Unsupported(InputError):
    """The method cannot work on this data. A study skips the pairing and shows the reason."""


def require_both_labels(rows: Dataset, consequence: str) -> None:
    """Raise Unsupported if a group lacks favorable or unfavorable rows."""
    if rows.outcome.is_number:
        raise Unsupported(f"A numeric label has no favorable and unfavorable rows in any group, so {consequence}.")
    for group, label in np.argwhere(rows.cell_sizes == 0):
        outcome = "favorable" if label else "unfavorable"
        raise Unsupported(f"Group {rows.group_names[group]!r} has no {outcome} training row, so {consequence}.")


def training_set(
    X: pd.DataFrame,
    y: ArrayLike,
    attributes: pd.DataFrame,
    sample_weight: ArrayLike | None,
    outcome: Outcome = YES_OR_NO,
) -> Dataset:
    """Return the Dataset of the arguments of ``fit``, or say what is wrong with them."""
    features = _features(X)
    labels, groups = checked_labels(y, len(X), outcome), _groups(attributes, len(X))
    train = normalize_weights(Dataset(features, labels, groups, checked_weights(sample_weight, len(X))))
    if train.y.nunique() < 2:
        raise InputError(
            f"y holds {listed(train.y.unique())} in every row that counts, and one class cannot be learned."
        )
    groups = train.groups.cat.remove_unused_categories()
    if len(groups.cat.categories) < 2:
        raise InputError(f"sensitive_features holds one group, {listed(groups.cat.categories)}. Fairness needs two.")
    return Dataset(train.X, train.y, groups, train.weights, outcome=outcome)


def checked_labels(y: ArrayLike, rows: int, outcome: Outcome = YES_OR_NO) -> pd.Series:
    """Return one label for each row: 0 or 1, or a number."""
    labels = _column(y, "y", rows)
    if outcome.is_number:
        numbers = pd.to_numeric(labels.astype(object), errors="coerce").astype(float)
        if len(bad := labels[~(numbers.abs() <= LARGEST)]):
            raise InputError(f"y must hold finite numbers, but it holds {listed(bad.unique())}.")
        return numbers
    if labels.hasnans or not set(labels.unique()) <= {0, 1}:
        raise InputError(
            f"y must hold 1 for the favorable outcome and 0 for the other, but it holds {listed(labels.unique())}. "
            "Only binary classification is supported. evenhand.datasets.from_frame turns any coding into that. "
            "For numbers, call as_regressor() first."
        )
    return labels.astype("int64")


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> pd.Series | None:
    """Return one weight for each row, if there are weights."""
    if sample_weight is None:
        return None
    given = _column(sample_weight, "sample_weight", rows)
    weights = pd.to_numeric(given, errors="coerce").astype(float)
    if len(bad := given[~weights.between(0, np.inf, "left")]):
        raise InputError(f"sample_weight must hold finite numbers, 0 or more, but it holds {listed(bad.unique())}.")
    if not weights.any():
        raise InputError("sample_weight is zero in every row. At least one weight must be positive.")
    return weights


def checked_rows(X: ArrayLike, types: Mapping[Any, object]) -> pd.DataFrame:
    """Return new rows with the training columns, in the training order. Other columns are ignored."""
    table = as_table(X, "X", used=types)
    is_unnamed = not isinstance(X, pd.DataFrame) and isinstance(table.columns, pd.RangeIndex)
    if is_unnamed and table.shape[1] != len(types):
        raise InputError(f"X has {table.shape[1]} columns, and the method was fitted on {len(types)}.")
    if absent := [name for name in types if name not in table]:
        raise InputError(f"X lacks the columns {listed(absent)}, which the method was fitted on.")
    features = _features(table[list(types)])
    for (name, trained), found in zip(types.items(), features.dtypes, strict=True):
        if (trained == "category") != isinstance(found, pd.CategoricalDtype):
            features[name] = _as_trained(features[name], trained)
        elif isinstance(trained, pd.CategoricalDtype):
            _require_same_kind(name, trained.categories, found.categories)
    return features


def checked_groups(
    sensitive_features: ArrayLike | None, known: tuple[str, ...], rows: int, columns: Sequence[Hashable] = ()
) -> pd.Series:
    """Return new rows' groups, coded as in training. Several attributes are matched to ``columns`` by name."""
    if sensitive_features is None:
        raise InputError("This method decides by group. Pass sensitive_features to predict as well.")
    attributes = as_table(sensitive_features, "sensitive_features")
    groups = _groups(attributes[list(columns)] if set(columns) == set(attributes) else attributes, rows)
    if new := [name for name in groups.cat.categories if name not in known]:
        raise InputError(f"The training rows had no group {listed(new)}, only {listed(known)}.")
    return groups.cat.set_categories(known)


def group_codes(groups: pd.Series | None) -> np.ndarray:
    """Return each new row's position among the training groups, for a method that ``needs_group``."""
    assert groups is not None
    return np.asarray(groups.cat.codes, dtype=np.intp)


def _column(given: ArrayLike, argument: str, rows: int) -> pd.Series:
    table = as_table(given, argument)
    if len(table) != rows:
        raise InputError(f"X has {rows:,} rows and {argument} has {len(table):,}.")
    if table.shape[1] != 1:
        raise InputError(f"{argument} must be one column, and it has {table.shape[1]}.")
    return table.iloc[:, 0].rename(None)


def _features(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        raise InputError(f"X has {table.shape[0]} rows and {table.shape[1]} columns. It needs at least one of each.")
    features = as_features(table)
    fractions = features.select_dtypes("floating")
    if len(huge := fractions.columns[(np.abs(fractions.to_numpy(dtype=float)) > LARGEST).any(axis=0)]):
        raise InputError(
            f"X holds infinite numbers, or ones beyond {LARGEST:.0e}, in {listed(huge)}. Make them smaller or missing."
        )
    halves = {name: "float64" for name, dtype in fractions.dtypes.items() if dtype == np.float16}
    return features.astype(halves) if halves else features


def _as_trained(column: pd.Series, trained: object) -> pd.Series:
    if column.isna().all():
        return pd.Series(np.nan, index=column.index).astype(trained if trained == "category" else float)
    if isinstance(trained, pd.CategoricalDtype) and is_numeric_dtype(trained.categories):
        return column.astype("category")
    if trained != "category" and infer_dtype(column.cat.categories) == "boolean":
        return column.astype(float)
    was, now = ("categories", "numbers") if trained == "category" else ("numbers", "text")
    raise InputError(f"Column {column.name!r} held {was} in training and holds {now} now.")


def _require_same_kind(name: str, trained: pd.Index, new: pd.Index) -> None:
    """Refuse text for coded categories, or the reverse. Each would count as a category that training never saw."""
    kinds = {infer_dtype(categories) for categories in (trained, new) if len(categories)}
    if "string" in kinds and not kinds.isdisjoint({"integer", "floating", "boolean"}):
        was, now = trained[:2].tolist(), new[:2].tolist()
        raise InputError(f"Column {name!r} held {was} in training and holds {now} now. Give it its old type.")


def _groups(table: pd.DataFrame, rows: int) -> pd.Series:
    if len(table) != rows:
        raise InputError(f"X has {rows:,} rows and sensitive_features has {len(table):,}.")
    if table.columns.empty:
        raise InputError("sensitive_features has no column.")
    if missing := table.isna().any(axis="columns").sum():
        raise InputError(f"sensitive_features is missing in {missing:,} rows. Leave them out or give them a group.")
    first, *others = (column for _, column in table.items())
    if others:
        return intersect_groups([first, *others])
    groups = first.astype("category").cat.remove_unused_categories()
    names = groups.cat.categories.map(str)
    if names.has_duplicates:
        raise InputError(f"sensitive_features holds {listed(names[names.duplicated()])} as text and as a number.")
    return groups.cat.rename_categories(str)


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
