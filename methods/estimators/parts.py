"""Looking inside an estimator that wraps others, as a Pipeline or a FixedThresholdClassifier does."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import FeatureUnion, Pipeline

from evenhand.methods.estimators.boosters import MONOTONE, monotone_constraints, unwrapped
from evenhand.methods.estimators.score_column import GivenColumn, ScoreColumn

BOOSTING = HistGradientBoostingClassifier | HistGradientBoostingRegressor
_PREDICT_THE_LIKELIER = {
    "LogisticRegression",
    "DecisionTreeClassifier",
    "RandomForestClassifier",
    "ExtraTreesClassifier",
    "HistGradientBoostingClassifier",
    "LGBMClassifier",
}
"""Classes by name, since one is of an optional library, whose ``predict`` takes the class with the higher chance."""


def all_parts(estimator: Any) -> list[Any]:
    """Return an estimator and every one inside it, apart from those inside a frozen one."""
    inner = [value for value in estimator.get_params().values() if not isinstance(value, type)]
    return [estimator, *(value for value in inner if hasattr(value, "get_params"))]


def first_steps(estimator: Any) -> list[Any]:
    """Return the estimators that are handed the features as they come. A frozen one counts as a whole."""
    if isinstance(estimator, Pipeline):
        return first_steps(next(step for _, step in estimator.steps if step not in (None, "passthrough")))
    if isinstance(estimator, FrozenEstimator) or not is_from_scikit_learn(estimator):
        return [estimator]
    settings = estimator.get_params(deep=False)
    members = estimator.transformer_list if isinstance(estimator, FeatureUnion) else settings.get("estimators", ())
    inner = [settings.get("estimator"), *(member for _, member in members)]
    return [step for part in inner if hasattr(part, "get_params") for step in first_steps(part)] or [estimator]


def drops_column(estimator: Any, name: str) -> bool:
    """Return whether a fitted estimator starts with a ColumnTransformer that passes a column to no transformer."""
    fitted = getattr(estimator, "best_estimator_", getattr(estimator, "estimator_", estimator))
    first = first_steps(fitted)[0]
    if not isinstance(first, ColumnTransformer) or name not in getattr(first, "feature_names_in_", ()):
        return False
    used = [transformer for _, transformer, _ in first.transformers_ if not isinstance(transformer, str)]
    return not any(name in getattr(transformer, "feature_names_in_", ()) for transformer in used)


def has_constraints(estimator: Any) -> bool:
    """Return whether any part of an estimator has monotone constraints that go by a column's position."""
    return any(map(monotone_constraints, all_parts(estimator)))


def allow_one_more_column(estimator: Any) -> bool:
    """Leave a new last column free. Return False if constraints lie behind a step that rearranges columns."""
    steps = [step for step in first_steps(estimator) if monotone_constraints(step)]
    for step in steps:
        step.set_params(**{MONOTONE: [*monotone_constraints(step), 0]})
    return all(part in steps for part in all_parts(estimator) if monotone_constraints(part))


def is_from_scikit_learn(estimator: Any) -> bool:
    """Return whether the class is scikit-learn's own, and so behaves as its manual says."""
    return type(estimator).__module__.startswith("sklearn.")


def is_frozen(estimator: Any) -> bool:
    """Return whether the model that decides is fitted already, so that other training rows would change nothing."""
    for layer in _layers(estimator):
        if not isinstance(layer, Pipeline | FixedThresholdClassifier):
            return isinstance(layer, FrozenEstimator | GivenColumn)
    return False


def unfrozen(estimator: Any) -> Any:
    """Return a frozen estimator in a form that trains again when it is cloned and fitted."""
    if isinstance(estimator, Pipeline):
        return Pipeline([(name, unfrozen(step)) for name, step in estimator.steps])
    is_wrapper = isinstance(estimator, FrozenEstimator | FixedThresholdClassifier)
    return unfrozen(estimator.estimator) if is_wrapper else estimator


def cuts_margins(estimator: Any) -> bool:
    """Return whether the estimator's scores, and its own threshold if it has one, are those of decision_function."""
    asked = getattr(_threshold_layer(estimator), "response_method", "auto")
    return asked == "decision_function" or not hasattr(estimator, "predict_proba")


def has_own_cutoff(estimator: Any) -> bool:
    """Return whether an estimator comes with a threshold, which no objective then moves."""
    return _threshold_layer(estimator) is not None


def own_cutoff(estimator: Any) -> float:
    """Return the chance of the favorable outcome above which an estimator decides for it."""
    layer = _threshold_layer(estimator)
    threshold = getattr(layer, "best_threshold_", getattr(layer, "threshold", "auto"))
    if threshold == "auto":
        return 0.5
    cutoff = float(expit(threshold) if cuts_margins(estimator) else threshold)
    return 1 - cutoff if getattr(layer, "pos_label", None) == 0 else cutoff


def decisions_from(estimator: Any, chances: np.ndarray) -> np.ndarray | None:
    """Return what ``predict`` would, where the chances are known to settle that. It saves a pass through the model."""
    if cuts_margins(estimator):
        return None
    if (layer := _threshold_layer(estimator)) is not None:
        is_plain = type(layer) is FixedThresholdClassifier and layer.pos_label != 0
        return chances >= own_cutoff(estimator) if is_plain else None
    *wrappers, model = _layers(estimator)
    is_plain = type(unwrapped(model)).__name__ in _PREDICT_THE_LIKELIER and all(map(is_from_scikit_learn, wrappers))
    return chances > 0.5 if is_plain else None


def _threshold_layer(estimator: Any) -> Any:
    with_threshold = FixedThresholdClassifier | TunedThresholdClassifierCV | ScoreColumn
    return next((layer for layer in _layers(estimator) if isinstance(layer, with_threshold)), None)


def _layers(estimator: Any) -> Iterator[Any]:
    """Yield an estimator and, for as long as it passes on another's scores unchanged, that other."""
    yield estimator
    if isinstance(estimator, Pipeline):
        yield from _layers(estimator.steps[-1][1])
    elif isinstance(estimator, FrozenEstimator | FixedThresholdClassifier):
        yield from _layers(estimator.estimator)
