"""Monotone constraints that go by a column's position. LightGBM ends the whole process on ones that do not fit."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets.errors import listed
from evenhand.methods.estimators.parts import all_parts, first_steps

_SETTING = "monotone_constraints"


def has_constraints(estimator: Any) -> bool:
    """Return whether any part of an estimator constrains columns by their position."""
    return any(map(_constraints, all_parts(estimator)))


def allow_one_more_column(estimator: Any) -> bool:
    """Leave a new last column free. Return False if constraints lie behind a step that rearranges columns."""
    steps = [step for step in first_steps(estimator) if _constraints(step)]
    for step in steps:
        step.set_params(**{_SETTING: [*_constraints(step), 0]})
    return all(part in steps for part in all_parts(estimator) if _constraints(part))


def require_fitting_constraints(estimator: Any, features: Any) -> None:
    """Raise ValueError unless the constraints that apply to these features have an entry for each, 0 if a category."""
    for constraints in filter(None, map(_constraints, first_steps(estimator))):
        if len(constraints) != features.shape[1]:
            raise ValueError(f"{_SETTING} has {len(constraints)} entries, and there are {features.shape[1]} columns.")
        if isinstance(features, pd.DataFrame):
            is_category = [dtype == "category" and not dtype.ordered for dtype in features.dtypes]
            if len(names := features.columns[np.logical_and(is_category, constraints)]):
                raise ValueError(f"{_SETTING} must be 0 for the categories {listed(names)}.")


def _constraints(part: Any) -> list[int]:
    given = part.get_params(deep=False).get(_SETTING)
    if isinstance(given, str):
        given = given.strip("()[]").replace(",", " ").split()
    return [int(entry) for entry in given] if isinstance(given, list | tuple | np.ndarray) else []
