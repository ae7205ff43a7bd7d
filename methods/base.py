"""The one interface that every method has."""

import inspect
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import r2_score
from sklearn.utils import RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.errors import listed
from evenhand.datasets.splits import hold_out
from evenhand.methods.estimators.searches import require_groups_in_scoring
from evenhand.methods.inputs import (
    Unsupported,
    as_table,
    checked_groups,
    checked_labels,
    checked_rows,
    checked_weights,
    training_set,
)
from evenhand.methods.parameters import check_parameters
from evenhand.methods.places import EVERYONE, NOBODY, Cut, mixture_at_share, set_aside
from evenhand.methods.rows.draws import RowDraws
from evenhand.methods.rows.weights import cell_weights, row_weights
from evenhand.methods.traits import MethodTraits
from evenhand.metrics.objective import ACCURACY, USUAL_OBJECTIVE, Objective, OutcomeKind
from evenhand.metrics.outcome import LABELS, Outcome


@dataclass(frozen=True)
class Strength:
    """The parameter that trades accuracy for fairness, and the values that a sweep tries."""

    parameter: str
    grid: tuple[float, ...]


class SecondRule(NamedTuple):
    """What decides in a method's place with some chance, so that it fills the places: a rule, or one decision."""

    rule: "Method | bool"
    chance: float

    def decide(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray | bool:
        return self.rule if isinstance(self.rule, bool) else self.rule._predict_checked(X, groups)[0]


class Method(MethodTraits, ClassifierMixin, BaseEstimator):
    """A fairness method, as a scikit-learn classifier or regressor. Plugins subclass one of the four kinds, not this.

    Fitting has two stages. ``prepare`` does the work that no downstream classifier affects, so a study does it once
    for all of them. ``finish`` does the rest.

    Attributes
    ----------
    citation : str
        The paper that the method comes from.
    strength : Strength or None
        What a sweep varies.
    tune : mapping
        A few values of each other parameter that matters. A study with ``tune = true`` chooses among them.
    outcomes : tuple of str
        The labels that it handles: ``"yes-or-no"``, ``"number"`` or both. For a number, its scores are its
        predictions, and nothing is left to ``decide``.
    needs_group : bool
        Whether ``predict`` needs ``sensitive_features``.
    max_groups : int or None
        The most groups that it can handle.
    takes_weights : bool
        Whether it honors ``train.weights``. If not, it declines weighted rows.

    See Also
    --------
    evenhand.methods.traits.MethodTraits : Its names, and what else a study works out or few methods need.
    """

    citation: ClassVar[str] = ""
    strength: ClassVar[Strength | None] = None
    tune: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    outcomes: ClassVar[tuple[OutcomeKind, ...]] = ("yes-or-no",)
    needs_group: ClassVar[bool] = False
    max_groups: ClassVar[int | None] = None
    takes_weights: ClassVar[bool] = False

    _study_objective = ACCURACY
    _cut: Cut | None = None
    _second_rule: SecondRule | None = None

    # With scikit-learn's metadata routing on, these arrive without any call of set_fit_request or its like.
    __metadata_request__fit: ClassVar = {"sensitive_features": True, "sample_weight": True}
    __metadata_request__score: ClassVar = {"sensitive_features": True, "sample_weight": True}
    __metadata_request__predict: ClassVar = {"sensitive_features": True}
    __metadata_request__predict_proba: ClassVar = {"sensitive_features": True}

    @classmethod
    def is_plain(cls) -> bool:
        """Return whether it is the classifier as it is, against which costs and gains are counted."""
        return cls.control and cls.kind == "preprocessor" and not cls.needs_group

    @classmethod
    def parameter_names(cls) -> list[str]:
        """Return the names of the constructor's arguments, in alphabetical order."""
        arguments = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return sorted(argument.name for argument in arguments if argument.kind in named)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        if self.outcome == "number":
            tags.estimator_type, tags.classifier_tags, tags.regressor_tags = "regressor", None, RegressorTags()
        accepted = tags.input_tags
        accepted.allow_nan = accepted.categorical = accepted.string = accepted.sparse = True
        return tags

    def __sklearn_clone__(self) -> Self:
        new: Self = super().__sklearn_clone__()
        return new.set_objective(self._study_objective)

    def set_objective(self, objective: Objective) -> Self:
        """Aim at another objective than accuracy from the next fit on, if the method ``follows_objective``.

        A share of places is never passed over: ``fit`` raises Unsupported if the method cannot fill it.
        """
        aim = objective if self.follows_objective or objective.share else USUAL_OBJECTIVE[objective.outcome]
        if aim != self._study_objective:
            self._study_objective = aim
        return self

    def as_regressor(self) -> Self:
        """Make ``fit`` take numbers, for a method that handles both kinds of label."""
        self._require_outcome("number")
        return self.set_objective(USUAL_OBJECTIVE["number"])

    @property
    def outcome(self) -> OutcomeKind:
        """The kind of label that ``fit`` takes."""
        return self._study_objective.outcome if self._study_objective.outcome in self.outcomes else self.outcomes[0]

    def _require_outcome(self, kind: OutcomeKind) -> None:
        if kind not in self.outcomes:
            raise Unsupported(f"{self.title} needs {LABELS[self.outcomes[0]]}, and the data has {LABELS[kind]}.")

    @property
    def uses_group(self) -> bool:
        """Whether ``predict`` needs ``sensitive_features``, for this method or for one that is its classifier."""
        return self.needs_group

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        sensitive_features: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train on features, labels and each row's group. Rows pair up by position.

        A label is 1 if it is favorable and 0 if not, or for a regressor any number. Only the ratios of the weights
        count. A method that cannot honor them raises Unsupported.
        """
        if self.uses_group:
            require_groups_in_scoring(self.title)
        table, attributes = as_table(X, "X"), as_table(sensitive_features, "sensitive_features")
        train = training_set(table, y, attributes, sample_weight, Outcome(self.outcome))
        self.given_types_, self.group_columns_ = dict(table.dtypes), list(attributes)
        return self.fit_dataset(train)

    def fit_dataset(self, train: Dataset) -> Self:
        """Train on a Dataset, with its weights. Rows that the method holds out keep each of its people together."""
        check_parameters(self)
        self.begin(train)
        self.prepare_many([self], self.rows_to_learn_from(train))
        return self.complete(train)

    def rows_to_learn_from(self, train: Dataset) -> Dataset:
        """Return the training rows, but for those that a fixed number of places sets aside."""
        share = self._study_objective.share
        return train.take(set_aside(train, share, self.seed_)[0]) if share else train

    def complete(self, train: Dataset) -> Self:
        """Finish a prepared method, and fill the places if the objective has some. It takes all training rows."""
        if not (share := self._study_objective.share):
            self.finish(train)
            return self
        kept, held = map(train.take, set_aside(train, share, self.seed_))
        if self._solves_rule():
            self._mix_rules(cache(self._rules(kept)), held, share)
        else:
            self.finish(kept)
            scores = self._predict_checked(held.X, held.groups if self.uses_group else None)[1]
            self._cut = Cut.of(scores, share, row_weights(held))
        return self

    def _solves_rule(self) -> bool:
        return self.solves_rule or type(self).decide is not Method.decide

    def _rules(self, train: Dataset) -> Callable[[float], "Method"]:
        """Return a function that finishes a copy of the method for any break-even chance."""

        def rule_at(break_even: float) -> Method:
            rule = copy(self)
            rule.break_even_ = break_even
            rule.finish(train)
            return rule

        return rule_at

    def _mix_rules(self, rule_at: Callable[[float], "Method"], held: Dataset, share: float) -> None:
        """Become the likelier of the two rules that together accept a share of these rows."""

        def accepted_at(break_even: float) -> float:
            decisions = rule_at(break_even)._predict_checked(held.X, held.groups if self.uses_group else None)[0]
            return float(np.average(decisions, weights=held.weights))

        chances, constants = mixture_at_share(accepted_at, share), {EVERYONE: True, NOBODY: False}
        first, second = sorted(chances, key=lambda one: (one in constants, -chances[one]))
        other = constants[second] if second in constants else rule_at(second)
        self.__dict__ = vars(rule_at(first)) | {"_second_rule": SecondRule(other, chances[second])}

    def predict(self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return 1 for each row that gets the favorable decision, and 0 for the others. A regressor gives numbers."""
        return self.predict_with_scores(X, sensitive_features=sensitive_features)[0]

    @available_if(lambda self: self.outcome == "yes-or-no")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return two columns, for the unfavorable and the favorable outcome."""
        scores = self.predict_with_scores(X, sensitive_features=sensitive_features)[1]
        return np.column_stack([1 - scores, scores])

    def predict_with_scores(
        self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the decisions and the scores of the favorable outcome, from one pass over the rows.

        A regressor's predictions stand for both.
        """
        check_is_fitted(self)
        rows = checked_rows(X, self.feature_types_)
        groups = None
        if self.uses_group:
            groups = checked_groups(sensitive_features, self.groups_, len(rows), getattr(self, "group_columns_", ()))
        return self._predict_checked(rows, groups)

    def _predict_checked(self, rows: pd.DataFrame, groups: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
        scores = np.asarray(self.scores(rows, groups), dtype=float)
        if self.outcome == "number":
            if scores.shape != (len(rows),) or not np.isfinite(scores).all():
                raise ValueError(f"{self.title} must give one finite number for each row.")
            return scores, scores
        if scores.shape != (len(rows),) or not ((scores >= 0) & (scores <= 1)).all():
            raise ValueError(f"{self.title} must give one score from 0 to 1 for each row, and no NaN.")
        draws = self.row_draws(rows, groups, "decide")
        decisions = np.asarray(self._cut.decide(scores, draws) if self._cut else self.decide(scores, groups, draws))
        if decisions.shape != scores.shape or not ((decisions == 0) | (decisions == 1)).all():
            raise ValueError(f"{self.title} must give one decision, 0 or 1, for each row.")
        if second := self._second_rule:
            is_drawn = self.row_draws(rows, groups, "second rule").random(len(rows)) < second.chance
            decisions = np.where(is_drawn, second.decide(rows, groups), decisions)
        return decisions.astype(np.int64), scores

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sensitive_features: ArrayLike | None = None,
    ) -> float:
        """Return the accuracy, or a regressor's R²."""
        predicted = self.predict(X, sensitive_features=sensitive_features)
        labels = checked_labels(y, len(predicted), Outcome(self.outcome))
        weights = checked_weights(sample_weight, len(predicted))
        if self.outcome == "number":
            return float(r2_score(labels, predicted, sample_weight=weights))
        return float(np.average(predicted == labels, weights=weights))

    @property
    def is_useless(self) -> bool | None:
        """Whether the fitted method knows its rule to be hardly better than a constant. None if it cannot tell."""
        if self._second_rule:  # A rule's own verdict is about its profit, and not about the places.
            return None
        return getattr(getattr(self, "rule_", None), "is_useless", None)

    def check_params(self) -> None:
        """Raise InputError for a parameter that has the right type but makes no sense. It runs before any training."""

    def require(self, parameter: str, holds: bool, wanted: str) -> None:
        """Refuse a parameter's value unless a condition holds."""
        if not holds:
            raise InputError(f"{self.id}: {parameter} must be {wanted}, not {getattr(self, parameter)!r}.")

    def begin(self, train: Dataset) -> None:
        """Note the columns, the groups and the seed, or raise Unsupported."""
        self._require_outcome(train.outcome.kind)
        if train.outcome.kind != self.outcome:
            self.set_objective(USUAL_OBJECTIVE[train.outcome.kind])
        if self.max_groups is not None and len(train.group_names) > self.max_groups:
            raise Unsupported(
                f"{self.title} handles at most {self.max_groups} groups, and the data has {len(train.group_names)}."
            )
        if train.weights is not None and not self.takes_weights:
            raise Unsupported(f"{self.title} cannot honor row weights, and these rows have some.")
        if train.weights is not None and len(absent := np.flatnonzero(~cell_weights(train).any(axis=1))):
            raise Unsupported(f"No training row of {listed(np.take(train.group_names, absent))} has any weight.")
        if self._study_objective.share and self._solves_rule() and not self.follows_objective:
            raise Unsupported(
                f"{self.title} cannot solve for a fixed number of places, and cutting its scores would undo its rule."
            )
        self.__dict__.pop("_cut", None)
        self.__dict__.pop("_second_rule", None)
        random_state = vars(self).get("random_state", 0)
        self.require("random_state", random_state is None or 0 <= random_state < 2**32, "from 0 to 2³² − 1")
        self.seed_ = int(np.random.default_rng().integers(2**31) if random_state is None else random_state)
        self.break_even_ = self._study_objective.break_even(np.average(train.y, weights=train.weights))
        if self.outcome == "yes-or-no":
            self.classes_ = np.array([0, 1])
        self.groups_ = train.group_names
        self.feature_types_ = dict(train.X.dtypes)
        self.n_features_in_ = train.X.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in train.X):
            self.feature_names_in_ = train.X.columns.to_numpy(dtype=object)

    @classmethod
    def prepare_many(cls, models: Sequence[Self], train: Dataset) -> None:
        """Prepare several settings of one seed. Override it to share work; no result may depend on the batch."""
        for model in models:
            model.prepare(train)

    @classmethod
    def prepare_splits(cls, batches: Iterable[tuple[Sequence[Self], Dataset]]) -> None:
        """Prepare the settings of several seeds, each on its own rows. Override it to stack them on a GPU."""
        for models, train in batches:
            cls.prepare_many(models, train)

    def prepare(self, train: Dataset) -> None:
        """Do the part of fitting that is the same for every downstream classifier."""

    def finish(self, train: Dataset) -> None:
        """Do the rest of fitting. It runs on a shallow copy per classifier, so set attributes and change none."""

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        """Return each row's score for the favorable outcome, from 0 to 1, or its predicted number.

        ``groups`` is None unless it is needed.
        """
        raise NotImplementedError(f"{type(self).__name__} must define scores(X, groups).")

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        """Turn scores into decisions. Draw one number for each row from ``rng``, as in ``rng.random(len(scores))``."""
        return scores > (0.5 if self.break_even_ == 0.5 else self._break_even_score())

    def _break_even_score(self) -> float:
        """Return the score that stands for the break-even chance."""
        return self.break_even_

    def row_draws(self, X: pd.DataFrame, groups: pd.Series | None, purpose: str) -> np.random.Generator:
        """Return a generator whose draws for a row do not depend on the other rows. Each purpose gets its own draws."""
        return RowDraws([self.seed_, zlib.crc32(f"{self.id} {purpose}".encode())], X, groups)

    def split_for_stopping(self, train: Dataset, share: float = 0.1) -> tuple[Dataset, Dataset]:
        """Return the rows to train on and the rows to stop early on.

        Both are training rows, so the rows that choose a study's setting stay unseen. A person is in one part only.
        """
        if not 0 < share < 1:
            raise InputError(f"{self.id}: the share of rows to stop on must be between 0 and 1, not {share!r}.")
        kept, stopping = hold_out(train, share, self.seed_)
        if not len(stopping):
            raise Unsupported(f"{len(train)} training rows are too few to spare any to stop early on.")
        return train.take(kept), train.take(stopping)
