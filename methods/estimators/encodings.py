"""The form in which a classifier gets the features: a table with their names and types, or a matrix of numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder

from evenhand.datasets.dataset import as_features
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding
from evenhand.datasets.errors import listed
from evenhand.datasets.forms import from_days
from evenhand.datasets.reading.cells.known_values import LOST_BY_PANDAS, match_categories
from evenhand.methods.estimators.boosters import Booster
from evenhand.methods.estimators.parts import BOOSTING, all_parts, first_steps, is_from_scikit_learn
from evenhand.methods.estimators.score_column import GivenColumn
from evenhand.methods.inputs import Unsupported
from evenhand.methods.solvers.blend import Blend

_READ_TABLES = (Booster, ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
_MILLISECOND = 1_000  # In microseconds.


class TableEncoding:
    """The features as a DataFrame.

    Parameters
    ----------
    types : mapping
        Types to give back to columns that became categories or days: text, truth values, dates and durations.
    fill : bool
        Whether a missing number becomes the training mean.
    """

    def __init__(self, X: pd.DataFrame, types: Mapping[str, Any], *, fill: bool = False) -> None:
        self.columns = list(X)
        self.types = types
        self.categories = {name: dtype for name, dtype in X.dtypes.items() if dtype == "category"}
        self.learned: dict[str, pd.CategoricalDtype] = {}  # A frozen model's own spellings.
        self.means = X.mean(numeric_only=True).fillna(0).to_dict() if fill else {}

    def dense(self, X: pd.DataFrame) -> Any:
        """Return the table. Categories keep the codes of training, and new ones follow those."""
        table = X[self.columns].fillna(self.means)
        for name in self.columns:
            if name in self.learned:
                table[name] = _as_learned(table[name], self.learned[name])
            elif name in self.types:
                table[name] = _restore_type(table[name], self.types[name])
            elif name in self.categories:
                trained = self.categories[name]
                new = table[name].cat.categories.difference(trained.categories, sort=False)
                known = trained.categories.append(new) if len(new) else trained.categories
                table[name] = table[name].cat.set_categories(known, ordered=trained.ordered)
        return table


class _ArrayEncoding(TableEncoding):
    """The same values without their names, for a model that was fitted on an array."""

    def dense(self, X: pd.DataFrame) -> Any:
        return super().dense(X).to_numpy()


Encoding = TableEncoding | OneHotEncoding | OrdinalEncoding


def encodings_for(estimator: Any, X: pd.DataFrame, given_types: Mapping[str, Any]) -> Iterator[Encoding]:
    """Yield the encodings that an estimator may take, the nearest to the user's own table first.

    No tag says whether a Pipeline or another library's estimator takes text or categories, so the caller tries them.
    """
    if isinstance(estimator, GivenColumn):
        yield TableEncoding(X[[estimator.column]], {})
        return
    steps, parts = first_steps(estimator), all_parts(estimator)
    in_pipeline = any(isinstance(part, Pipeline) for part in parts)
    if frozen := next((step for step in steps if isinstance(step, FrozenEstimator)), None):
        yield from _frozen_encodings(frozen, X, given_types)
        return
    if all(_may_read_tables(step, in_pipeline) for step in steps):
        yield from _table_encodings(X, given_types)
    elif in_pipeline and not (X.dtypes == "category").any():
        imputes = any(type(part).__module__.startswith("sklearn.impute") for part in parts)
        yield TableEncoding(X, {}, fill=not imputes)
    if isinstance(estimator, BOOSTING | Blend):
        yield OrdinalEncoding(X, most_categories=estimator.max_bins)
    else:
        yield OneHotEncoding(X, for_trees=hasattr(estimator, "max_leaf_nodes"))


def _may_read_tables(step: Any, in_pipeline: bool) -> bool:
    """Return False for a step known to take numbers only. It would read categories such as ZIP codes as numbers."""
    if isinstance(step, BOOSTING):
        names_columns = isinstance(step.monotonic_cst, dict) or np.ndim(step.categorical_features) > 0
        return in_pipeline or names_columns
    if isinstance(step, SimpleImputer):
        return step.strategy in ("most_frequent", "constant")
    is_known = is_from_scikit_learn(step) or type(step).__module__.startswith("evenhand.")
    return isinstance(step, _READ_TABLES) or not is_known


def _table_encodings(X: pd.DataFrame, given_types: Mapping[str, Any]) -> Iterator[TableEncoding]:
    given = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in given_types.items() if name in X})
    became = as_features(given).dtypes
    changed = {
        name: dtype
        for name, dtype in given.dtypes.items()
        if dtype.kind in "Mm" or (became[name] == "category" and dtype != "category")
        if (became[name] == "category") == (X[name].dtype == "category")
    }
    if changed:
        yield TableEncoding(X, changed)
    yield TableEncoding(X, {})


def _frozen_encodings(frozen: Any, X: pd.DataFrame, given_types: Mapping[str, Any]) -> Iterator[TableEncoding]:
    """A fitted model never gets a matrix of ours, whose columns and scales it has not learned."""
    if not hasattr(frozen, "feature_names_in_"):
        yield _ArrayEncoding(X, {})
        yield from _table_encodings(X, given_types)
        return
    columns = {str(name).replace(" ", "_"): name for name in X} | {name: name for name in X}  # LightGBM's spelling.
    if absent := [name for name in frozen.feature_names_in_ if name not in columns]:
        raise Unsupported(f"The frozen classifier was fitted on {listed(absent)}, which the features do not include.")
    X = X[[columns[name] for name in frozen.feature_names_in_]]
    learned = _learned_categories(frozen, X)
    for encoding in _table_encodings(X, given_types):
        encoding.learned = learned
        yield encoding


def _restore_type(column: pd.Series, dtype: Any) -> pd.Series:
    if dtype.kind in "Mm":
        return from_days(column, dtype, step=_MILLISECOND).astype(dtype)
    return column.astype(object if dtype == "bool" and column.hasnans else dtype)


def _learned_categories(frozen: Any, X: pd.DataFrame) -> dict[str, pd.CategoricalDtype]:
    """Return a model's own categories for each column in which it lacks some of the table's.

    It may have learned as the number 2134 what a file spells 02134. An encoder takes a value that it does not know for
    none at all, and says nothing.
    """
    learned = {}
    for name, categories in _of_encoders(frozen, X, list(X)).items():
        known = pd.CategoricalDtype(pd.Series(categories, dtype=object).dropna().tolist())
        if name in X and not X[name].dropna().isin(known.categories).all():
            learned[name] = known
            if not _as_learned(X[name], known).isin(known.categories).any():
                raise Unsupported(
                    f"The frozen classifier knows {listed(known.categories[:2])} in column {name!r}, and the data has "
                    f"{listed(X[name].dropna().unique()[:2])}. Give the column the type that it was fitted on."
                )
    return learned


def _as_learned(column: pd.Series, known: pd.CategoricalDtype) -> pd.Series:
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
