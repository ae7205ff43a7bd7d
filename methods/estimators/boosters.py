"""LightGBM, XGBoost and CatBoost, made to behave alike. None of them is imported here.

Each has its own way with categories, refuses some column names, prints, and starts threads whatever limit is set.
"""

import re
from collections.abc import Hashable
from copy import copy, deepcopy
from functools import cache
from operator import is_
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import ThreadpoolController

from evenhand.datasets.dataset import as_features
from evenhand.datasets.encoding import category_codes, seen_categories
from evenhand.datasets.errors import listed

MONOTONE = "monotone_constraints"


class Booster(ClassifierMixin, BaseEstimator):
    """A library's classifier, fitted or not, that takes any table. Its parameters are the library's own.

    A category that training did not see is a missing one.
    """

    refused_in_names: ClassVar[str]
    thread_settings: ClassVar[tuple[str, ...]]  # The usual name, and then its aliases.

    def __init__(self, model: Any) -> None:
        self.model = model

    def __repr__(self) -> str:
        return repr(self.model)

    def __sklearn_clone__(self) -> Self:
        new = copy(self)
        new._renew({})
        return new

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.model.__sklearn_is_fitted__())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"random_state": None, **self.model.get_params()}

    def set_params(self, **settings: Any) -> Self:
        """Start again from a model that is not fitted, unless nothing is set."""
        if settings:
            self._renew(settings)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.model.classes_)

    @property
    def feature_names_in_(self) -> Any:
        return self.model.feature_names_in_

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        given, self.categories_ = self.model.get_params(), {}
        if isinstance(X, pd.DataFrame):
            X = _typed(X)
            names = self._categorical(X)
            self.categories_ = {name: seen_categories(X[name].astype("category")) for name in names}
        _require_fitting_constraints(monotone_constraints(self), X)
        self._renew(self._settings(given) | self._thread_limit())
        self.model.fit(self._table(X), y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.model.predict(self._table(X), **self._prediction_settings()))

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.model.predict_proba(self._table(X), **self._prediction_settings()), dtype=float)

    def own_categories(self, X: pd.DataFrame) -> dict[Hashable, Any]:
        """Return the categories of a model that was fitted elsewhere, as far as its library tells them."""
        return {}

    def _renew(self, settings: dict[str, Any]) -> None:
        self.model = type(self.model)(**deepcopy(self.model.get_params()) | settings)

    def _categorical(self, X: pd.DataFrame) -> list[Hashable]:
        return list(X.select_dtypes("category"))

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return what the library must be told about the categories, and what keeps it quiet."""
        raise NotImplementedError

    def _prediction_settings(self) -> dict[str, Any]:
        return self._thread_limit()

    def _thread_limit(self) -> dict[str, int]:
        """Return the settings for one thread wherever NumPy is held to one, as it is in a study's jobs."""
        if any(pool["num_threads"] > 1 for pool in _numpy_threads().info()):
            return {}
        usual, *aliases = self.thread_settings
        return dict.fromkeys([usual, *(self.model.get_params().keys() & aliases)], 1)

    def _table(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame):
            return X
        table = _typed(X)
        if hasattr(self, "categories_"):
            for name, known in self.categories_.items():
                table[name] = self._coded(_known_only(table[name], known))
        else:
            table = self._as_fitted_elsewhere(table)
        return table.rename(columns=lambda name: re.sub(self.refused_in_names, _escaped, str(name)))

    def _coded(self, column: pd.Series) -> pd.Series:
        """Return categories as whole numbers, which every library takes."""
        return column.cat.rename_categories(range(len(column.cat.categories)))

    def _as_fitted_elsewhere(self, table: pd.DataFrame) -> pd.DataFrame:
        for name, known in self.own_categories(table).items():
            table[name] = _known_only(table[name], pd.Index(known))
        return table


class _LightGBM(Booster):
    refused_in_names = r'[\s",:\[\]{}]'
    thread_settings = ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads")

    def own_categories(self, X: pd.DataFrame) -> dict[Hashable, Any]:
        names, known = self._categorical(_typed(X)), self.model.booster_.pandas_categorical or []
        return dict(zip(names, known, strict=True)) if len(names) == len(known) else {}

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        return {} if given.keys() & {"verbose", "verbosity"} else {"verbose": -1}


class _XGBoost(Booster):
    refused_in_names = r"[\[\]<]"
    thread_settings = ("n_jobs", "nthread")

    def own_categories(self, X: pd.DataFrame) -> dict[Hashable, Any]:
        booster = self.model.get_booster()
        if "c" not in (booster.feature_types or ()) or not hasattr(booster, "get_categories"):  # New in XGBoost 3.1.
            return {}
        known = booster.get_categories(export_to_arrow=True).to_arrow()
        return {name: values.to_pylist() for name, values in known if values is not None and name in X}

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        constraints = tuple(monotone_constraints(self))  # It takes no list.
        return {"enable_categorical": True, **({MONOTONE: constraints} if constraints else {})}

    def _prediction_settings(self) -> dict[str, Any]:
        if limit := self._thread_limit():  # Its predict takes no such argument.
            self.model.set_params(**limit)
        return {}


class _CatBoost(Booster):
    refused_in_names = "(?!)"  # Nothing.
    thread_settings = ("thread_count",)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        given: dict[str, Any] = self.model.get_params()
        return given if "random_seed" in given else super().get_params()

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.model.is_fitted())

    @property
    def feature_names_in_(self) -> Any:
        names = self.model.feature_names_
        if not names or names == [str(position) for position in range(len(names))]:
            raise AttributeError("It was not fitted on a table.")
        return np.array(names, dtype=object)

    def _categorical(self, X: pd.DataFrame) -> list[Hashable]:
        """Add the columns of whole numbers that ``cat_features`` names. A method may have replaced the others."""
        named = set(self.model.get_params().get("cat_features", ()))
        return [
            name
            for position, (name, dtype) in enumerate(X.dtypes.items())
            if dtype == "category" or (dtype.kind in "iu" and named & {name, position})
        ]

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        is_told = given.keys() & {"verbose", "silent", "logging_level"}
        return {
            "cat_features": [str(name) for name in self.categories_] or None,
            "allow_writing_files": given.get("allow_writing_files", "train_dir" in given),
            **({} if is_told else {"silent": True}),
        }

    def _coded(self, column: pd.Series) -> pd.Series:
        return column.cat.codes  # It refuses a missing category, so that becomes the category −1.

    def _as_fitted_elsewhere(self, table: pd.DataFrame) -> pd.DataFrame:
        for name in table.columns[self.model.get_cat_feature_indices()]:
            table[name] = table[name].astype(object).map(_as_text)
        return table


_BOOSTERS = {"LGBMClassifier": _LightGBM, "XGBClassifier": _XGBoost, "CatBoostClassifier": _CatBoost}


def with_boosters(value: Any) -> Any:
    """Return an estimator with a Booster for each of the libraries' classifiers in it. The given one stays as it is."""
    if type(value).__name__ in _BOOSTERS:
        return _BOOSTERS[type(value).__name__](deepcopy(value))
    if type(value) in (list, tuple):
        parts = [with_boosters(part) for part in value]
        return value if all(map(is_, parts, value)) else type(value)(parts)
    if not isinstance(value, BaseEstimator) or isinstance(value, Booster):
        return value
    state = {name: with_boosters(part) for name, part in vars(value).items()}  # A fitted wrapper has its own copy.
    if all(map(is_, state.values(), vars(value).values())):
        return value
    new = object.__new__(type(value))  # A FrozenEstimator would hand copy() on to the model in it.
    vars(new).update(state)
    return new


def unwrapped(estimator: Any) -> Any:
    """Return the library's own classifier, if this is a Booster."""
    return estimator.model if isinstance(estimator, Booster) else estimator


def monotone_constraints(part: Any) -> list[int]:
    """Return an estimator's constraints if they go by a column's position."""
    given = part.get_params(deep=False).get(MONOTONE)
    if isinstance(given, str) and ":" not in given:
        given = given.strip("()[]").replace(",", " ").split()
    return [int(entry) for entry in given] if isinstance(given, list | tuple | np.ndarray) else []


def _require_fitting_constraints(constraints: list[int], X: Any) -> None:
    """Raise ValueError unless each column has an entry, and each category 0. LightGBM would end the whole process."""
    if constraints and len(constraints) != X.shape[1]:
        raise ValueError(f"{MONOTONE} has {len(constraints)} entries, and there are {X.shape[1]} columns.")
    if constraints and isinstance(X, pd.DataFrame):
        is_category = [dtype == "category" and not dtype.ordered for dtype in X.dtypes]
        if len(names := X.columns[np.logical_and(is_category, constraints)]):
            raise ValueError(f"{MONOTONE} must be 0 for the categories {listed(names)}.")


def _typed(X: pd.DataFrame) -> pd.DataFrame:
    """Return a copy with text as categories, and with truth values as the numbers that the libraries take them for."""
    table = as_features(X)
    kinds = {name: column.cat.categories.inferred_type for name, column in table.select_dtypes("category").items()}
    return table.astype({name: float for name, kind in kinds.items() if kind == "boolean"})


def _known_only(column: pd.Series, known: pd.Index) -> pd.Series:
    codes = category_codes(column, known)
    is_ordered = column.dtype == "category" and column.cat.ordered
    return pd.Series(pd.Categorical.from_codes(np.where(codes < len(known), codes, -1), known, ordered=is_ordered))


def _escaped(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


def _as_text(value: object) -> str:
    """Return a category as CatBoost spelled it in training. One missing value makes the code 5 into 5.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@cache
def _numpy_threads() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
