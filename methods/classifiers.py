"""The downstream classifiers, each with the encoding that suits it. Only a method among them sees the group."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.encoding import OneHotEncoding, OrdinalEncoding, QuantileEncoding, for_training
from evenhand.datasets.errors import listed, unknown
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Method
from evenhand.methods.estimators.boosters import unwrapped, with_boosters
from evenhand.methods.estimators.encodings import Encoding, TableEncoding, encodings_for
from evenhand.methods.estimators.parts import (
    cuts_margins,
    decisions_from,
    has_own_cutoff,
    is_from_scikit_learn,
    is_frozen,
    own_cutoff,
)
from evenhand.methods.estimators.training import Stopping, stopping_rows, train_estimator, unweighted_part
from evenhand.methods.inputs import Unsupported
from evenhand.methods.networks.classifier import MLP, MLPRegressor, Perceptron
from evenhand.methods.parameters import check_parameters
from evenhand.methods.registry import get_method, method_ids
from evenhand.methods.rows.weights import normalize_weights
from evenhand.methods.solvers.blend import Blend
from evenhand.methods.solvers.svm import LinearSVM, RbfSVM
from evenhand.methods.spec import parse_spec
from evenhand.metrics.objective import Objective, OutcomeKind

CLASSIFIERS = {
    # Newton's method reaches the optimum in under ten passes, where L-BFGS stops near it after a hundred.
    "logistic": partial(LogisticRegression, solver="newton-cholesky"),
    "boosting": partial(HistGradientBoostingClassifier),
    "blend": partial(Blend),
    "mlp": partial(MLP),
    "svm-linear": partial(LinearSVM),
    "svm-rbf": partial(RbfSVM),
    "tree": partial(DecisionTreeClassifier, max_depth=5),
}
REGRESSORS = {
    "linear": partial(Ridge, solver="sparse_cg", tol=1e-8),
    "boosting": partial(HistGradientBoostingRegressor),
    "mlp": partial(MLPRegressor),
    "tree": partial(DecisionTreeRegressor, max_depth=5),
}
MODELS = {"yes-or-no": CLASSIFIERS, "number": REGRESSORS}
EITHER = None
"""In place of a kind of label, where a classifier and a regressor will both do."""
_CUT_AT_ONE_HALF = {make.func for make in CLASSIFIERS.values()}
_TAKE_SPARSE = (LogisticRegression, LinearSVM, Perceptron, RbfSVM)
TRIAL_ROWS = 20
"""How many rows an estimator must predict before it counts as taking a DataFrame."""


def model_for(name: str, outcome: OutcomeKind | None) -> str:
    """Return the id of the model that stands for a method's default or own one, with this kind of label."""
    return "linear" if (name, outcome) == ("logistic", "number") else name


def make_estimator(classifier: Any, outcome: OutcomeKind | None = "yes-or-no", /, **settings: Any) -> Any:
    """Return a new scikit-learn classifier from an object, or from a name with settings (``svm-rbf:C=10``).

    The name is a classifier's id, a method's id or an import path. For a numeric ``outcome`` it makes a regressor.
    """
    models = REGRESSORS | CLASSIFIERS if outcome is EITHER else MODELS[outcome]
    name, typed = parse_spec(classifier) if isinstance(classifier, str) else (classifier, {})
    settings |= typed
    if not isinstance(classifier, str):
        estimator = clone(with_boosters(classifier), safe=False)
    elif model_for(name, outcome) in models:
        estimator = models[model_for(name, outcome)]()
    elif name in REGRESSORS:
        raise InputError(
            f"{name!r} is a regressor, and the label is yes or no. For numbers, call as_regressor() first."
        )
    elif name in method_ids():
        estimator = get_method(name)()
    elif "." in name:
        try:
            estimator = with_boosters(resolve_name(name)())
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"Cannot make the classifier {name!r}: {error}") from error
    else:
        raise unknown("classifier", name, models)
    if isinstance(estimator, Method) and outcome == "number":
        estimator.as_regressor()
    _require_type(estimator, name, outcome)
    _apply_settings(estimator, str(name), settings)
    if isinstance(estimator, Method):
        check_parameters(estimator)
    elif isinstance(estimator, LinearSVM | Perceptron | RbfSVM):
        estimator.set_params(**check_parameters(estimator))
    elif settings or not isinstance(classifier, str):
        _require_valid_settings(estimator)
    return estimator


def _require_type(estimator: Any, name: object, outcome: OutcomeKind | None) -> None:
    tests = {"yes-or-no": [is_classifier], "number": [is_regressor], EITHER: [is_classifier, is_regressor]}[outcome]
    is_estimator = not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
    if not (is_estimator and any(test(estimator) for test in tests)):
        raise InputError(f"{name!r} is not a scikit-learn {'regressor' if outcome == 'number' else 'classifier'}.")


def _apply_settings(estimator: Any, name: str, settings: Mapping[str, Any]) -> None:
    """Set parameters. A class whose constructor takes any keyword, as LightGBM's does, gets any."""
    arguments = inspect.signature(type(unwrapped(estimator))).parameters
    if not any(argument.kind == argument.VAR_KEYWORD for argument in arguments.values()):
        known = {**arguments, **estimator.get_params()}  # CatBoost lists only the parameters that are set.
        for key in settings.keys() - known.keys():
            raise unknown(f"{name} parameter", key, known)
    estimator.set_params(**settings)


def _require_valid_settings(estimator: Any) -> None:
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


class Classifier:
    """A seeded scikit-learn classifier together with its encoding of a feature table.

    Parameters
    ----------
    may_be_frozen : bool
        Whether a model that is fitted already will do.
    given_types : mapping
        The columns' types as the user gave them, for an estimator that takes a DataFrame.
    break_even : float
        The chance above which accepting a row pays.
    keeps_cutoff : bool
        Whether a threshold of the estimator's own counts. With a fixed number of places it cannot.
    """

    outcome: ClassVar[OutcomeKind] = "yes-or-no"
    encoding: Encoding

    def __init__(
        self,
        classifier: Any,
        seed: int,
        *,
        may_be_frozen: bool = False,
        given_types: Mapping[str, Any] | None = None,
        break_even: float = 0.5,
        keeps_cutoff: bool = True,
    ) -> None:
        self.estimator = make_estimator(classifier, self.outcome)
        self.seed, self.given_types = seed, given_types or {}
        self.break_even, self.keeps_cutoff = break_even, keeps_cutoff
        self.has_own_cutoff = keeps_cutoff and has_own_cutoff(self.estimator)
        self._margin_scale: LogisticRegression | None = None
        self.is_frozen = is_frozen(self.estimator)
        if self.is_frozen and not may_be_frozen:
            raise Unsupported(
                "This method works by training the classifier, and a frozen one cannot be trained. "
                "Pass it unfrozen, or choose a post-processor."
            )
        unseeded = [key for key, value in self.estimator.get_params().items() if value is None]
        self.estimator.set_params(**{key: seed for key in unseeded if key.split("__")[-1] == "random_state"})

    @staticmethod
    def of(method: Method) -> "Classifier":
        """Return the classifier that a method names, not yet trained. For a numeric label it is a Regressor."""
        objective, adjusts = method._study_objective, method.kind == "postprocessor"
        # The rules that a post-processor tries for some places all share one classifier.
        is_left_alone = method.labels_by_rule or (adjusts and objective.share)
        classifier = WRAPPERS[method.outcome](
            method.classifier,
            method.seed_,
            may_be_frozen=not method.retrains,
            given_types=getattr(method, "given_types_", None),
            break_even=0.5 if is_left_alone else method.break_even_,
            keeps_cutoff=not objective.share,
        )
        # A post-processor needs scores that no decision has moved. Any other method leaves the deciding to this one.
        if isinstance(classifier.estimator, Method) and not adjusts and classifier.break_even != 0.5:
            if objective.share:  # The outer method looks for the break-even chance that fills the places.
                objective = Objective("profit", gain=1 - method.break_even_, loss=method.break_even_)
                if not classifier.estimator.follows_objective:
                    raise Unsupported(f"As a classifier, {classifier.estimator.title} cannot fill a number of places.")
            classifier.estimator.set_objective(objective)
            classifier.break_even = 0.5
        return classifier

    @property
    def cutoff(self) -> float:
        """The chance above which the estimator accepts a row: its own threshold, or else the break-even chance."""
        return float(np.clip(own_cutoff(self.estimator), 1e-9, 1 - 1e-9)) if self.has_own_cutoff else self.break_even

    @property
    def threshold(self) -> float:
        """The same point among its ``scores``."""
        return 0.5 if self.has_own_cutoff else self.break_even

    def fit(self, train: Dataset, *, normalize: bool = True) -> Self:
        """Train on the features and labels, and on the weights if there are any.

        Weights are scaled to a mean of 1, unless ``normalize`` is off because a method chose their scale.
        """
        train = normalize_weights(train) if normalize else train
        weights = None if train.weights is None or self.is_frozen else train.weights.to_numpy()
        if weights is not None:
            self.require_weights()
        if train.y.nunique() == 1 and not self.is_frozen:
            self.estimator = self._constant()  # A collapse is a result to show, and most estimators would raise.
        if isinstance(self.estimator, Method):
            self.estimator.given_types_ = dict(self.given_types)
            self.estimator.fit_dataset(train)
            return self
        y, stopping = train.y.to_numpy(), stopping_rows(self.estimator, train, self.seed)
        self.estimator, self.encoding = _train(self, train.X, y, weights, stopping)
        if self.is_frozen and is_classifier(self.estimator) and set(self.estimator.classes_) != {0, 1}:
            raise InputError(
                f"The frozen classifier's classes are {listed(self.estimator.classes_)}. "
                "It must be fitted with 1 for the favorable outcome and 0 for the other."
            )
        if self.threshold != 0.5 and cuts_margins(self.estimator) and train.y.nunique() > 1:
            # A margin is no chance, and the break-even point is one. This is Platt's scaling.
            margins = self._margins(self.encode(train.X))
            self._margin_scale = LogisticRegression().fit(margins, y, sample_weight=train.weights)
        return self

    def learn_encoding(self, X: pd.DataFrame) -> Any:
        """Fit the encoding alone and return the features in it, for methods that fit ``estimator`` themselves."""
        if isinstance(self.estimator, Method):
            raise Unsupported("This method retrains its classifier many times, so that cannot be another method.")
        self.encoding, *others = encodings_for(self.estimator, X, self.given_types)
        if others:
            self._try_encodings(X, lambda new, features: new.fit(features, np.arange(len(X)) % 2))
        if isinstance(self.encoding, OrdinalEncoding):
            self.encoding = QuantileEncoding(X, most_categories=self.estimator.max_bins)
        return self._training_features(self.estimator, X)

    def encode(self, X: pd.DataFrame) -> Any:
        """Return the features as ``estimator`` takes them."""
        is_linear = isinstance(self.estimator, Ridge) and self.estimator.solver == "sparse_cg"
        if isinstance(self.encoding, OneHotEncoding) and (is_linear or isinstance(self.estimator, _TAKE_SPARSE)):
            return self.encoding.sparse(X)
        return self.encoding.dense(X)

    def require_weights(self) -> None:
        """Decline an estimator that would ignore row weights."""
        if (part := unweighted_part(self.estimator)) is not None:
            name = type(part).__name__
            raise Unsupported(f"The rows have weights, and {name} takes no sample_weight. Choose another classifier.")

    @shared
    def chances(self, X: pd.DataFrame) -> np.ndarray:
        """Return the estimator's chances of the favorable outcome, which it compares with ``cutoff``."""
        return self._chances(self.encode(X))

    def scores(self, X: pd.DataFrame, groups: pd.Series | None = None) -> np.ndarray:
        """Return scores from 0 to 1 that are above ``threshold`` where the estimator accepts a row."""
        if isinstance(self.estimator, Method):
            decisions, scores = self.estimator.predict_with_scores(X, sensitive_features=groups)
        elif type(self.estimator) in _CUT_AT_ONE_HALF:
            return self.chances(X)
        else:
            features = self.encode(X)
            scores = self._chances(features)
            if self.threshold != 0.5 or not self.keeps_cutoff:
                return scores
            known = decisions_from(self.estimator, scores)
            decisions = self.estimator.predict(features) if known is None else known
        # An estimator may have a threshold of its own. Scores on the wrong side move just across, in their order.
        favorable = decisions == 1
        moved = 0.5 + 1e-6 * np.where(favorable, 1 + scores, scores - 1)
        return np.asarray(np.where(favorable == (scores > 0.5), scores, moved))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Return what the estimator answers where it gives these ``scores``."""
        return scores > self.threshold

    def _constant(self) -> Any:
        return DummyClassifier()

    @property
    def _name(self) -> str:
        return type(unwrapped(self.estimator)).__name__

    def _chances(self, features: Any) -> np.ndarray:
        try:
            if self._margin_scale is not None:
                return np.asarray(self._margin_scale.predict_proba(self._margins(features))[:, 1])
            if not cuts_margins(self.estimator):
                return np.asarray(self.estimator.predict_proba(features) @ self.estimator.classes_, dtype=float)
            if hasattr(self.estimator, "decision_function"):
                return np.asarray(expit(self.estimator.decision_function(features)))
            return np.asarray(self.estimator.predict(features), dtype=float)
        except ValueError as error:
            raise InputError(f"{self._name} cannot score these rows: {error}") from error

    def _margins(self, features: Any) -> np.ndarray:
        return np.reshape(getattr(self.estimator, "decision_function", self.estimator.predict)(features), (-1, 1))

    def _training_features(self, estimator: Any, X: pd.DataFrame) -> Any:
        if isinstance(self.encoding, OrdinalEncoding):
            estimator.set_params(categorical_features=self.encoding.is_category)
        features = self.encode(X)
        return for_training(features) if isinstance(estimator, LogisticRegression) and issparse(features) else features

    def _try_encodings(self, X: pd.DataFrame, train: Callable[[Any, Any], Any]) -> Any:
        """Keep the first encoding in which a copy of the estimator trains and predicts, and return that copy."""
        errors: list[Exception] = []
        for encoding in encodings_for(self.estimator, X, self.given_types):
            self.encoding = encoding
            new = clone(self.estimator, safe=False)
            try:
                train(new, self._training_features(new, X))
                if isinstance(encoding, TableEncoding):
                    new.predict(self.encode(X.head(TRIAL_ROWS)))
            except Exception as error:  # Each library has its own error for a table that it cannot read.
                if not errors and not isinstance(encoding, TableEncoding) and not isinstance(error, ValueError):
                    raise
                errors.append(error)
            else:
                return new
        causes = " With the features in another form: ".join(dict.fromkeys(map(_describe, errors)))
        raise InputError(f"{self._name} cannot work on these features. {causes}") from errors[0]


class Regressor(Classifier):
    """The same for a scikit-learn regressor. Its ``scores`` and ``chances`` are its predictions."""

    outcome = "number"

    def scores(self, X: pd.DataFrame, groups: pd.Series | None = None) -> np.ndarray:
        if isinstance(self.estimator, Method):
            return self.estimator.predict(X, sensitive_features=groups)
        return self.chances(X)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def _constant(self) -> Any:
        return DummyRegressor()

    def _chances(self, features: Any) -> np.ndarray:
        try:
            return np.asarray(self.estimator.predict(features), dtype=float).ravel()
        except ValueError as error:
            raise InputError(f"{self._name} cannot predict these rows: {error}") from error


WRAPPERS = {wrapper.outcome: wrapper for wrapper in (Classifier, Regressor)}


@shared
def _train(
    classifier: Classifier, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray | None, stopping: Stopping | None
) -> tuple[Any, Encoding]:
    """Return a classifier's estimator, trained, and the encoding that it took."""
    trial = copy(classifier)
    estimator = trial._try_encodings(X, lambda new, features: train_estimator(new, features, y, weights, stopping))
    return estimator, trial.encoding


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300].rstrip('.')}."
