"""A fitted method without the training rows that it kept for a study to measure."""

from collections.abc import Iterator
from copy import copy, deepcopy
from types import ModuleType
from typing import Any

from evenhand.datasets import Dataset
from evenhand.methods.base import Method
from evenhand.methods.kinds import Generator

_FOR_DECIDING = {
    *("classifier_", "seed_", "break_even_", "classes_", "groups_", "group_columns_"),
    *("feature_types_", "given_types_", "n_features_in_", "feature_names_in_"),
}
_MADE_OF_ROWS = {
    *("RbfSVM", "SVC", "NuSVC", "SVR", "NuSVR", "KernelRidge", "GaussianProcessClassifier", "GaussianProcessRegressor"),
    *("KNeighborsClassifier", "KNeighborsRegressor", "RadiusNeighborsClassifier", "RadiusNeighborsRegressor"),
    *("KNNImputer", "KernelPCA", "Nystroem"),
}
"""The classes of the estimators that keep training rows once they are fitted."""


def without_rows(fitted: Method) -> Method:
    """Return a copy that decides as the method does, and can do nothing else.

    It has no table and no model of the rows: a generator keeps only its classifier. Nor has any method inside it.
    """
    model = copy(fitted)
    _drop_rows(model)
    for name, value in vars(model).items():
        if _methods_in(value):
            own_copy = deepcopy(value)
            for inner in _methods_in(own_copy):
                _drop_rows(inner)
            setattr(model, name, own_copy)
    return model


def what_remains(fitted: Method) -> str:
    """Return what a method cannot forget of the training rows, because it decides by that. Mostly it is nothing."""
    fitted_parts = [part for part in _objects_in(fitted, set()) if _is_fitted(part)]
    for part in fitted_parts:
        if any(kind.__name__ in _MADE_OF_ROWS for kind in type(part).__mro__):
            return f"encoded training rows, of which {type(part).__name__} consists"
    return next((part.keeps for part in fitted_parts if isinstance(part, Method) and part.keeps), "")


def _drop_rows(model: Method) -> None:
    decides_by_classifier = all(getattr(type(model), step) is getattr(Generator, step) for step in ("scores", "decide"))
    for name, value in list(vars(model).items()):
        makes_rows = isinstance(model, Generator) and name.endswith("_") and name not in _FOR_DECIDING
        if isinstance(value, Dataset) or name in model.only_for_training or (makes_rows and decides_by_classifier):
            delattr(model, name)


def _is_fitted(part: Any) -> bool:
    return any(name.endswith("_") for name in vars(part))


def _methods_in(value: Any) -> list[Method]:
    return [part for part in _objects_in(value, set()) if isinstance(part, Method)]


def _objects_in(value: Any, seen: set[int]) -> Iterator[Any]:
    """Yield each object with attributes that a value is or holds, at any depth. A classifier may be kept anywhere."""
    if id(value) in seen or isinstance(value, type | ModuleType):
        return
    seen.add(id(value))
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
    elif hasattr(value, "__dict__"):
        yield value
        parts = vars(value).values()
    else:
        return
    for part in parts:
        yield from _objects_in(part, seen)
