"""The one interface that every method has."""

import inspect
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from evenhand.datasets import Dataset, InputError
from evenhand.methods.inputs import Unsupported, checked_groups, checked_labels, checked_rows, training_set
from evenhand.methods.parameters import check_parameters


@dataclass(frozen=True)
class Strength:
    """The parameter that trades accuracy for fairness, and the values that a sweep tries."""

    parameter: str
    grid: tuple[float, ...]


class Method(ClassifierMixin, BaseEstimator):
    """A fairness method, as a scikit-learn classifier. Plugins subclass one of the four kinds, not this.

    Fitting has two stages. ``prepare`` does the work that no downstream classifier affects, so a study does it once
    for all of them. ``finish`` does the rest.

    Attributes
    ----------
    id, title : str
        The names on the command line and in tables. Both default to the words of the class's name.
    citation : str
        The paper that the method comes from.
    strength : Strength or None
        What a sweep varies.
    needs_group : bool
        Whether ``predict`` needs ``sensitive_features``.
    control : bool
        Whether it is a yardstick. Tables set controls apart and never call one the best.
    max_groups : int or None
        The most groups that it can handle.
    takes_weights : bool
        Whether it honors ``train.weights``. If not, it declines weighted rows.
    own_model : str
        For a method that takes no classifier, the sort of model that it trains. Leaderboards name it.
    shares_work : type or None
        The class whose ``prepare_many`` this method has, unless that is the one here. A study prepares all settings
        of such methods together. It is set when a class defines that hook.
    stacks_seeds : bool
        Whether it has a ``prepare_splits`` of its own. It is set in the same way.
    quick_params : mapping
        Parameters that make a fit short, for ``check_method``. The result need not be good.
    """

    kind: ClassVar[str]
    id: ClassVar[str]
    title: ClassVar[str]
    citation: ClassVar[str] = ""
    strength: ClassVar[Strength | None] = None
    needs_group: ClassVar[bool] = False
    control: ClassVar[bool] = False
    max_groups: ClassVar[int | None] = None
    takes_weights: ClassVar[bool] = False
    own_model: ClassVar[str] = ""
    shares_work: ClassVar[type | None] = None
    stacks_seeds: ClassVar[bool] = False
    quick_params: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cls.__name__)
        cls.id = vars(cls).get("id", words.lower().replace(" ", "-"))
        cls.title = vars(cls).get("title", words.capitalize())
        if "prepare_many" in vars(cls):
            cls.shares_work = cls
            cls.stacks_seeds = "prepare_splits" in vars(cls)

    @classmethod
    def parameter_names(cls) -> list[str]:
        """Return the names of the constructor's arguments, in alphabetical order."""
        arguments = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return sorted(argument.name for argument in arguments if argument.kind in named)

    def fit(self, X: ArrayLike, y: ArrayLike, *, sensitive_features: ArrayLike) -> Self:
        """Train on features, labels (1 is favorable, 0 is not) and each row's group. Rows pair up by position."""
        check_parameters(self)
        train = training_set(X, y, sensitive_features)
        self.begin(train)
        self.prepare_many([self], train)
        self.finish(train)
        return self

    def predict(self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return 1 for each row that gets the favorable decision, and 0 for the others."""
        return self.predict_with_scores(X, sensitive_features=sensitive_features)[0]

    def predict_proba(self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return two columns, for the unfavorable and the favorable outcome."""
        scores = self.predict_with_scores(X, sensitive_features=sensitive_features)[1]
        return np.column_stack([1 - scores, scores])

    def predict_with_scores(
        self, X: ArrayLike, *, sensitive_features: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the decisions and the scores of the favorable outcome, from one pass over the rows."""
        check_is_fitted(self)
        rows = checked_rows(X, self.feature_types_)
        groups = checked_groups(sensitive_features, self.groups_, len(rows)) if self.needs_group else None
        scores = np.asarray(self.scores(rows, groups), dtype=float)
        if scores.shape != (len(rows),) or not ((scores >= 0) & (scores <= 1)).all():
            raise ValueError(f"{self.title} must give one score from 0 to 1 for each row, and no NaN.")
        decisions = np.asarray(self.decide(scores, groups, self._rng_for(rows)))
        if decisions.shape != scores.shape or not ((decisions == 0) | (decisions == 1)).all():
            raise ValueError(f"{self.title} must give one decision, 0 or 1, for each row.")
        return decisions.astype(np.int64), scores

    def score(self, X: ArrayLike, y: ArrayLike, *, sensitive_features: ArrayLike | None = None) -> float:
        """Return the accuracy."""
        decisions = self.predict(X, sensitive_features=sensitive_features)
        return float(np.mean(decisions == checked_labels(y, len(decisions))))

    @property
    def is_useless(self) -> bool | None:
        """Whether the fitted method knows its rule to be hardly better than a constant. None if it cannot tell."""
        return getattr(getattr(self, "rule_", None), "is_useless", None)

    def check_params(self) -> None:
        """Raise InputError for a parameter that has the right type but makes no sense. It runs before any training."""

    def require(self, parameter: str, holds: bool, wanted: str) -> None:
        """Refuse a parameter's value unless a condition holds."""
        if not holds:
            raise InputError(f"{self.id}: {parameter} must be {wanted}, not {getattr(self, parameter)!r}.")

    def begin(self, train: Dataset) -> None:
        """Note the columns, the groups and the seed, or raise Unsupported."""
        if self.max_groups is not None and len(train.group_names) > self.max_groups:
            raise Unsupported(
                f"{self.title} handles at most {self.max_groups} groups, and the data has {len(train.group_names)}."
            )
        if train.weights is not None and not self.takes_weights:
            raise Unsupported(f"{self.title} cannot honor row weights, and these rows have some.")
        random_state = getattr(self, "random_state", 0)
        self.seed_ = int(np.random.default_rng().integers(2**31) if random_state is None else random_state)
        self.classes_ = np.array([0, 1])
        self.groups_ = train.group_names
        self.feature_types_ = dict(train.X.dtypes)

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
        """Return each row's score, from 0 to 1, for the favorable outcome. ``groups`` is None unless it is needed."""
        raise NotImplementedError(f"{type(self).__name__} must define scores(X, groups).")

    def decide(self, scores: np.ndarray, groups: pd.Series | None, rng: np.random.Generator) -> np.ndarray:
        """Turn scores into decisions."""
        return scores > 0.5

    def _rng_for(self, rows: pd.DataFrame) -> np.random.Generator:
        """Return a generator seeded by the rows too. Otherwise people passed one call at a time would draw alike."""
        people = pd.util.hash_pandas_object(rows, index=False).to_numpy()
        return np.random.default_rng([self.seed_, zlib.crc32(people.tobytes())])
