"""The four kinds of method. Each base holds the common work, so that a plugin writes only its own step."""

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Method
from evenhand.methods.classifiers import EITHER, Classifier, make_estimator
from evenhand.methods.estimators.parts import has_constraints
from evenhand.methods.inputs import Unsupported
from evenhand.methods.rows.folds import MeanOf, TrainingFolds
from evenhand.methods.rows.weights import normalize_weights


class _Kind(Method):
    """What all four kinds share: a classifier, if they take one, may be another method."""

    @property
    def uses_group(self) -> bool:
        return self.needs_group or ((inner := self._inner_method()) is not None and inner.uses_group)

    def _inner_method(self) -> Method | None:
        inner = getattr(self, "classifier", None)
        inner = make_estimator(inner, EITHER) if isinstance(inner, str) else inner
        return inner if isinstance(inner, Method) else None

    def _solves_rule(self) -> bool:
        leaves_deciding = self.kind != "postprocessor" and not self.labels_by_rule
        return super()._solves_rule() or (leaves_deciding and self._inner_method() is not None)


@dataclass(kw_only=True, eq=False, repr=False)
class _TrainsClassifier(_Kind):
    """What the kinds that always have a downstream classifier share."""

    classifier: Any = "logistic"
    random_state: int | None = None

    def begin(self, train: Dataset) -> None:
        super().begin(train)
        Classifier.of(self)  # One that will not do is refused before any training.

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return np.asarray(self.classifier_.scores(X, groups))

    def _break_even_score(self) -> float:
        return Classifier.of(self).threshold


class Generator(_TrainsClassifier):
    """Learns to make rows, and trains a classifier on as many of them as there were real rows.

    Write ``learn`` and ``generate``. A ``history_`` of curves by name, if ``learn`` leaves one, is stored.

    Attributes
    ----------
    counts_people : bool
        Whether it goes by ``train.people`` in what it takes for rare. If not, ``generate`` gives it one row of each.
    """

    kind = "generator"
    counts_people: ClassVar[bool] = False

    def learn(self, train: Dataset) -> None:
        """Fit the model of the rows."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(train).")

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        """Return new rows with the training set's columns and types."""
        raise NotImplementedError(f"{type(self).__name__} must define generate(rows, rng).")

    def sample(self, rows: int, *, random_state: int | None = None) -> Dataset:
        """Return synthetic rows. They are the same each time unless ``random_state`` changes."""
        check_is_fitted(self)
        if not isinstance(rows, int | np.integer) or rows < 1:
            raise InputError(f"The number of rows must be a whole number, 1 or more, not {rows!r}.")
        stream = [self.seed_] if random_state is None else [self.seed_, 1 + random_state]
        return self.generate(rows, np.random.default_rng(stream))

    def prepare(self, train: Dataset) -> None:
        self.learn(normalize_weights(train))

    def finish(self, train: Dataset) -> None:
        self.classifier_ = Classifier.of(self).fit(self.sample(len(train)))


class Preprocessor(_TrainsClassifier):
    """Repairs the training set, and trains a classifier on the result.

    Write ``repair``, and ``transform_rows`` if new rows must change in the same way.
    """

    kind = "preprocessor"

    def repair(self, train: Dataset) -> Dataset:
        """Return the training set with other features, labels, rows or weights."""
        raise NotImplementedError(f"{type(self).__name__} must define repair(train).")

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        """Return new rows as the classifier should see them."""
        return X

    def prepare(self, train: Dataset) -> None:
        self.repaired_ = self.repair(normalize_weights(train))

    def finish(self, train: Dataset) -> None:
        self._train_classifier(self.repaired_, train)

    def _train_classifier(self, repaired: Dataset, train: Dataset) -> None:
        classifier = Classifier.of(self)
        if list(repaired.X) == list(train.X):
            self.classifier_ = classifier.fit(repaired, normalize=False)
            return
        try:
            self._suit_new_columns(classifier)
            self.classifier_ = classifier.fit(repaired, normalize=False)
        except InputError as error:
            raise Unsupported(f"{self.title} gives its classifier other columns than the data has. {error}") from error

    def _suit_new_columns(self, classifier: Classifier) -> None:
        if has_constraints(classifier.estimator):
            raise InputError("Its monotone_constraints would apply to the wrong ones.")

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(self.transform_rows(X, groups if self.needs_group else None), groups)


class Inprocessor(_Kind):
    """Trains its own model under a fairness constraint or penalty.

    Write ``learn`` and ``scores``, and ``decide`` unless the rule is a score above ``break_even_``.
    """

    kind = "inprocessor"

    def learn(self, train: Dataset) -> None:
        """Fit the model."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(train).")

    def finish(self, train: Dataset) -> None:
        self.learn(normalize_weights(train))


class Postprocessor(_TrainsClassifier):
    """Changes how a classifier's scores become decisions.

    Write ``adjust``, and ``decide`` or ``revise`` or both. The classifier is trained three times, each without a third
    of the rows, so every training row has a score from a model that never saw it. New rows get the mean of the three.
    A frozen classifier is not trained, and scores all rows itself. For a numeric label, scores are predictions.

    Attributes
    ----------
    follows_cutoff : bool
        Whether it works from ``cutoff_``, which is the classifier's own cut-off or else the objective's. It then gets
        the probabilities as they are. Otherwise it gets scores that are above one half where the classifier accepts.
    """

    kind = "postprocessor"
    needs_group = True
    retrains = False
    follows_cutoff: ClassVar[bool] = False

    def adjust(self, scores: np.ndarray, train: Dataset) -> None:
        """Fit the decision rule to the training rows' out-of-fold scores."""
        raise NotImplementedError(f"{type(self).__name__} must define adjust(scores, train).")

    def revise(self, scores: np.ndarray, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        """Return the scores that ``decide`` gets, from the classifier's and from new rows' features and groups."""
        return scores

    def finish(self, train: Dataset) -> None:
        train = normalize_weights(train)
        self.adjust(self._train_scorers(train), train)

    def _train_scorers(self, train: Dataset) -> np.ndarray:
        """Return the training rows' scores."""
        self.scorers_, scores = _cross_fit(Classifier.of(self), train, self.seed_, self.follows_cutoff)
        self.cutoff_ = float(np.median([scorer.cutoff for scorer in self.scorers_]))
        return scores

    def _rules(self, train: Dataset) -> Callable[[float], Method]:
        train = normalize_weights(train)
        scores = self._train_scorers(train)

        def rule_at(break_even: float) -> Method:
            rule = copy(self)
            rule.break_even_ = rule.cutoff_ = break_even
            rule.adjust(scores, train)
            return rule

        return rule_at

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.revise(MeanOf(self.scorers_)(X, groups), X, groups)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A trained classifier, as a post-processor that does or does not follow its cut-off reads it."""

    classifier: Classifier
    follows_cutoff: bool

    @property
    def cutoff(self) -> float:
        return self.classifier.cutoff if self.follows_cutoff else 0.5

    def __call__(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        needs_chances = self.classifier.has_own_cutoff and self.cutoff != 0.5
        return self.classifier.chances(X) if needs_chances else self.classifier.scores(X, groups)


@shared
def _cross_fit(
    classifier: Classifier, train: Dataset, seed: int, follows_cutoff: bool
) -> tuple[list[Scorer], np.ndarray]:
    """Return the folds' models and the training rows' scores. The folds, and so the fits, are also the teacher's."""
    scorers = []

    def fit_one(rows: Dataset) -> Scorer:
        scorers.append(Scorer(deepcopy(classifier).fit(rows), follows_cutoff))
        return scorers[-1]

    if classifier.is_frozen:
        return scorers, fit_one(train)(train.X, train.groups)
    return scorers, TrainingFolds(train, seed).fit(fit_one, train.groups).out_of_fold
