"""The categories that a fitted model knows. It may have learned as the number 2134 what a file spells 02134."""

from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from evenhand.datasets.errors import listed
from evenhand.datasets.reading.cells.known_values import LOST_BY_PANDAS, match_categories
from evenhand.methods.estimators.boosters import Booster
from evenhand.methods.inputs import Unsupported


def learned_categories(frozen: Any, X: pd.DataFrame) -> dict[str, pd.CategoricalDtype]:
    """Return a model's own categories for each column in which it lacks some of the table's.

    An encoder takes a value that it does not know for none at all, and says nothing.
    """
    learned = {}
    for name, categories in _of_encoders(frozen, X, list(X)).items():
        known = pd.CategoricalDtype(pd.Series(categories, dtype=object).dropna().tolist())
        if name in X and not X[name].dropna().isin(known.categories).all():
            learned[name] = known
            if not as_learned(X[name], known).isin(known.categories).any():
                raise Unsupported(
                    f"The frozen classifier knows {listed(known.categories[:2])} in column {name!r}, and the data has "
                    f"{listed(X[name].dropna().unique()[:2])}. Give the column the type that it was fitted on."
                )
    return learned


def as_learned(column: pd.Series, known: pd.CategoricalDtype) -> pd.Series:
    """Return a column in a model's own spelling."""
    lost = [text for text in LOST_BY_PANDAS if text not in known.categories]
    return match_categories(column, known, lost, from_frame=False)


def _of_encoders(model: Any, X: pd.DataFrame, columns: list[str]) -> dict[Any, Any]:
    """Return the categories of the encoders that get columns as they come, or with only their gaps filled."""
    if isinstance(model, FrozenEstimator | FixedThresholdClassifier):
        return _of_encoders(getattr(model, "estimator_", model.estimator), X, columns)
    columns = list(getattr(model, "feature_names_in_", columns))
    if isinstance(model, Pipeline):
        steps = [step for _, step in model.steps if not isinstance(step, SimpleImputer | str | None)]
        return _of_encoders(steps[0], X, columns) if steps else {}
    if isinstance(model, ColumnTransformer):
        parts = [_of_encoders(part, X, []) for _, part, _ in model.transformers_]
        return {name: categories for part in parts for name, categories in part.items()}
    if isinstance(model, Booster):
        return model.own_categories(X)
    categories = getattr(model, "categories_", [])
    return dict(zip(columns, categories, strict=True)) if len(columns) == len(categories) else {}
