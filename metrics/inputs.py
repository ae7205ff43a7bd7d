"""A user's arrays and frames as ``Predictions``, refusing whatever would give a wrong value."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from evenhand.metrics.groups import intersect_groups
from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.predictions import Predictions


def as_predictions(
    y_true: Any,
    y_pred: Any,
    sensitive_features: Any = None,
    *,
    favorable: object = None,
    privileged: object = None,
    weights: Any = None,
    are_scores: bool = False,
    are_numbers: bool = False,
) -> Predictions:
    """Return the rows that a metric function was given. Without ``sensitive_features`` they are one group."""
    given = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features, "sample_weight": weights}
    tables = {name: _as_table(values) for name, values in given.items() if values is not None}
    for name, table in tables.items():
        _check_shape(name, table, len(tables["y_true"]))
    columns = {name: table.iloc[:, 0] for name, table in tables.items()}

    if are_numbers:
        labels, decisions = (_as_numbers(name, columns[name]) for name in ("y_true", "y_pred"))
    else:
        labels, decisions = _as_bits([columns["y_true"], columns["y_true" if are_scores else "y_pred"]], favorable)
    kind = NumericPredictions if are_numbers else Predictions
    predictions = kind(labels, decisions, np.zeros(len(labels), dtype=np.intp), ("all",))
    if are_scores or are_numbers:
        predictions = replace(predictions, scores=_as_numbers("y_pred", columns["y_pred"]))
    if weights is not None:
        weights = _as_numbers("sample_weight", columns["sample_weight"])
        if (weights < 0).any() or not weights.any():
            raise ValueError("sample_weight must be finite and not negative, and not all 0.")
        predictions = replace(predictions, weights=weights)
    if sensitive_features is None:
        return predictions
    return _with_groups(predictions, tables["sensitive_features"], privileged)


def as_matrix(X: Any, rows: int) -> np.ndarray:
    """Return features as an array of numbers with so many rows."""
    table = _as_table(X)
    if len(table) != rows:
        raise ValueError(f"X has {len(table):,} rows and y_pred {rows:,}. Give each row both.")
    return np.column_stack([_as_numbers(f"Column {name!r} of X", column) for name, column in table.items()])


def _as_table(values: Any) -> pd.DataFrame:
    if not isinstance(values, pd.DataFrame | pd.Series):
        values = nw.from_native(values, allow_series=True, eager_only=True, pass_through=True)
        values = values.to_pandas() if isinstance(values, nw.DataFrame | nw.Series) else values
    if hasattr(values, "__arrow_c_array__") and hasattr(values, "to_pandas"):  # narwhals takes only chunked arrays.
        values = values.to_pandas()
    return pd.DataFrame(values).reset_index(drop=True)


def _check_shape(name: str, table: pd.DataFrame, rows: int) -> None:
    if table.empty or len(table) != rows:
        raise ValueError(f"{name} has {len(table):,} rows and y_true {rows:,}. Give each row both.")
    if table.shape[1] > 1 and name != "sensitive_features":
        raise ValueError(f"{name} must be one column, but it has {table.shape[1]}.")
    if table.isna().any(axis=None):
        raise ValueError(f"{name} has missing values. Leave those rows out, or fill them.")


def _as_numbers(name: str, column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column.astype(object) if column.dtype == "category" else column, errors="coerce")
    values = np.asarray(numbers.to_numpy(dtype=float, na_value=np.nan))
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must hold finite numbers.")
    return values


def _with_groups(predictions: Predictions, attributes: pd.DataFrame, privileged: object) -> Predictions:
    columns = [column for _, column in attributes.items()]
    for column in columns:
        texts = pd.Index(list(map(str, column.unique())))
        if texts.has_duplicates:
            raise ValueError(f"sensitive_features holds {texts[texts.duplicated()][0]!r} as text and as a number.")
    groups = intersect_groups([pd.Series(pd.factorize(column)[0]) for column in columns]).cat.codes.to_numpy()
    examples = attributes.iloc[np.unique(groups, return_index=True)[1]]
    keys = [key if len(key) > 1 else key[0] for key in examples.itertuples(index=False, name=None)]
    if len(keys) < 2:
        raise ValueError(f"sensitive_features has only one group, {keys[0]!r}. A comparison needs two.")
    if privileged is not None and (len(keys) != 2 or privileged not in keys):
        raise ValueError(f"privileged={privileged!r} must be one of exactly two groups. The groups are {keys[:12]}.")
    names = tuple(map(str, keys))
    first = None if privileged is None else names[keys.index(privileged)]
    return replace(predictions, groups=groups, group_names=names, privileged=first)


def _as_bits(columns: list[pd.Series], favorable: object) -> list[np.ndarray]:
    values = list(dict.fromkeys(value for column in columns for value in column.drop_duplicates().tolist()))
    if len(values) > 2:
        raise ValueError(
            f"y_true and y_pred must share two values, but they hold {len(values):,}, such as {values[:6]}. "
            "Pass decisions, not scores, in the labels' coding."
        )
    if favorable is None and not set(values) <= {0, 1}:
        raise ValueError(f"The labels are {values}. Say which is good for a person, with favorable=.")
    if favorable is not None and favorable not in values:
        raise ValueError(f"favorable={favorable!r} never occurs. The values are {values}.")
    return [(column == (1 if favorable is None else favorable)).to_numpy(dtype=np.intp) for column in columns]
