"""The four kinds of method. Each base holds the common work, so that a plugin writes only its own step."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.splits import hold_out
from evenhand.methods.base import Method
from evenhand.methods.classifiers import Classifier, make_estimator
from evenhand.methods.estimators.parts import has_constraints
from evenhand.methods.inputs import Unsupported
from evenhand.methods.rows.weights import normalize_weights

HELD_OUT = 0.25
"""The share of its training rows on which a post-processor adjusts the classifier."""


class _Kind(Method):
    """What all four kinds share: a classifier, if they take one, may be another method."""

    @property
    def uses_group(self) -> bool:
        inner = getattr(self, "classifier", None)
        if self.needs_group or inner is None:
            return self.needs_group
        inner = make_estimator(inner) if isinstance(inner, str) else inner
        return isinstance(inner, Method) and inner.uses_group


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
    """Changes how a classifier's scores become decisions, on rows that the classifier did not train on.

    Write ``adjust`` and ``decide``. A frozen classifier trains on nothing, so all training rows adjust it.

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

    def adjust(self, scores: np.ndarray, held_out: Dataset) -> None:
        """Fit the decision rule to the classifier's scores of the held-out rows."""
        raise NotImplementedError(f"{type(self).__name__} must define adjust(scores, held_out).")

    def finish(self, train: Dataset) -> None:
        train = held_out = normalize_weights(train)
        self.classifier_ = Classifier.of(self)
        if not self.classifier_.is_frozen:
            train, held_out = (train.take(rows) for rows in hold_out(train, HELD_OUT, self.seed_))
        if not len(held_out):
            raise Unsupported(f"{len(train)} training rows are too few to hold any out.")
        self.classifier_.fit(train)
        self.cutoff_ = self.classifier_.cutoff if self.follows_cutoff else 0.5
        self.adjust(self._classifier_scores(held_out.X, held_out.groups), held_out)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self._classifier_scores(X, groups)

    def _classifier_scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        needs_chances = self.classifier_.has_own_cutoff and self.cutoff_ != 0.5
        return self.classifier_.chances(X) if needs_chances else self.classifier_.scores(X, groups)
