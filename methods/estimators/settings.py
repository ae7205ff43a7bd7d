"""A classifier's settings, refused before any training if they are unknown or make no sense."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone

from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.methods.estimators.boosters import unwrapped
from evenhand.methods.estimators.parts import is_from_scikit_learn


def apply_settings(estimator: Any, name: str, settings: Mapping[str, Any]) -> None:
    """Set parameters. A class whose constructor takes any keyword, as LightGBM's does, gets any."""
    arguments = inspect.signature(type(unwrapped(estimator))).parameters
    if not any(argument.kind == argument.VAR_KEYWORD for argument in arguments.values()):
        known = {**arguments, **estimator.get_params()}  # CatBoost lists only the parameters that are set.
        for key in settings.keys() - known.keys():
            raise unknown(f"{name} parameter", key, known)
    estimator.set_params(**settings)


def require_valid_settings(estimator: Any) -> None:
    """Raise InputError for a setting that one of scikit-learn's own estimators would refuse.

    They check their settings first in ``fit``, so a fit on no rows asks them and trains nothing. The error for a
    setting is both a ValueError and a TypeError, and that for the empty table is not.
    """
    if not is_from_scikit_learn(estimator):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(estimator).fit(np.empty((0, 1)), np.empty(0))
    except Exception as error:
        is_about_setting = isinstance(error, ValueError) and isinstance(error, TypeError)
        if is_about_setting and f" of {type(estimator).__name__} " in str(error):
            raise InputError(str(error)) from error
