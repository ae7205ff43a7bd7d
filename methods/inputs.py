"""Checks on what callers hand to ``fit`` and ``predict``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy import sparse

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.dataset import as_features
from evenhand.datasets.errors import listed
from evenhand.metrics.groups import intersect_groups


class Unsupported(InputError):
    """The method cannot work on this data. A study skips the pairing and shows the reason."""


def require_both_labels(rows: Dataset, consequence: str, *, among: str = "training") -> None:
    """Raise Unsupported if a group lacks favorable or unfavorable rows."""
    for group, label in np.argwhere(rows.cell_sizes == 0):
        outcome = "favorable" if label else "unfavorable"
        raise Unsupported(f"Group {rows.group_names[group]!r} has no {outcome} {among} row, so {consequence}.")


def training_set(X: ArrayLike, y: ArrayLike, sensitive_features: ArrayLike) -> Dataset:
    """Return the Dataset of the arguments of ``fit``, or say what is wrong with them."""
    features = _features(X)
    labels = checked_labels(y, len(features), needs_both=True)
    groups = _groups(sensitive_features, len(features))
    if len(groups.cat.categories) < 2:
        raise InputError(f"sensitive_features holds one group, {listed(groups.cat.categories)}. Fairness needs two.")
    return Dataset(features, labels, groups)


def checked_labels(y: ArrayLike, rows: int, *, needs_both: bool = False) -> pd.Series:
    """Return one label, 0 or 1, for each row."""
    labels = pd.Series(np.asarray(y).ravel())
    if len(labels) != rows:
        raise InputError(f"X has {rows:,} rows and y has {len(labels):,}.")
    found = set(labels.unique())
    if not found <= {0, 1} or (needs_both and len(found) < 2):
        raise InputError(
            f"y must hold 1 for the favorable outcome and 0 for the other, but it holds {listed(labels.unique())}. "
            "evenhand.datasets.from_frame turns any coding into that."
        )
    return labels.astype("int64")


def checked_rows(X: ArrayLike, types: Mapping[str, object]) -> pd.DataFrame:
    """Return new rows with the training columns, in the training order."""
    features = _features(X)
    if not isinstance(X, pd.DataFrame) and features.shape[1] != len(types):
        raise InputError(f"X has {features.shape[1]} columns, and the method was fitted on {len(types)}.")
    if absent := [name for name in types if name not in features]:
        raise InputError(f"X lacks the columns {listed(absent)}, which the method was fitted on.")
    for name, trained in types.items():
        if (trained == "category") != (features[name].dtype == "category"):
            features[name] = _as_trained(features[name], trained)
        elif isinstance(trained, pd.CategoricalDtype):
            _require_same_kind(name, trained.categories, features[name].cat.categories)
    return features[list(types)]


def checked_groups(sensitive_features: ArrayLike | None, known: tuple[str, ...], rows: int) -> pd.Series:
    """Return new rows' groups, coded as in training."""
    if sensitive_features is None:
        raise InputError("This method decides by group. Pass sensitive_features to predict as well.")
    groups = _groups(sensitive_features, rows)
    if new := [name for name in groups.cat.categories if name not in known]:
        raise InputError(f"The training rows had no group {listed(new)}, only {listed(known)}.")
    return groups.cat.set_categories(known)


def _features(X: Any) -> pd.DataFrame:
    X = X.toarray() if sparse.issparse(X) else X
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).infer_objects()
    if table.empty:
        raise InputError(f"X has {table.shape[0]} rows and {table.shape[1]} columns. It needs at least one of each.")
    if table.columns.has_duplicates:
        raise InputError(f"X has two columns named {listed(table.columns[table.columns.duplicated()])}.")
    features = as_features(table)
    if infinite := [name for name, column in features.items() if column.dtype.kind == "f" and np.isinf(column).any()]:
        raise InputError(f"X holds infinite numbers in {listed(infinite)}. Make them finite or missing.")
    return features


def _as_trained(column: pd.Series, trained: object) -> pd.Series:
    if column.isna().all():
        return pd.Series(np.nan, index=column.index).astype(trained if trained == "category" else float)
    if isinstance(trained, pd.CategoricalDtype) and is_numeric_dtype(trained.categories):
        return column.astype("category")
    was, now = ("categories", "numbers") if trained == "category" else ("numbers", "text")
    raise InputError(f"Column {column.name!r} held {was} in training and holds {now} now.")


def _require_same_kind(name: str, trained: pd.Index, new: pd.Index) -> None:
    """Refuse text for coded categories, or the reverse. Each would count as a category that training never saw."""
    kinds = {infer_dtype(categories) for categories in (trained, new) if len(categories)}
    if "string" in kinds and not kinds.isdisjoint({"integer", "floating", "boolean"}):
        was, now = trained[:2].tolist(), new[:2].tolist()
        raise InputError(f"Column {name!r} held {was} in training and holds {now} now. Give it its old type.")


def _groups(sensitive_features: ArrayLike, rows: int) -> pd.Series:
    table = pd.DataFrame(sensitive_features).reset_index(drop=True)
    if len(table) != rows:
        raise InputError(f"X has {rows:,} rows and sensitive_features has {len(table):,}.")
    if missing := table.isna().any(axis="columns").sum():
        raise InputError(f"sensitive_features is missing in {missing:,} rows. Leave them out or give them a group.")
    first, *others = (column for _, column in table.items())
    if others:
        return intersect_groups([first, *others])
    return first.astype("category").cat.remove_unused_categories().cat.rename_categories(str)
