"""The rows that an audit measures, and the ways to group them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

from evenhand.metrics.groups import count_people
from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.predictions import Predictions

UNKNOWN = -1
"""The code of a decision, a label or a group that a row lacks."""
OF_SCORES = ("scores", "numbers")
"""What the metrics read that no threshold changes."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one attribute, or of an intersection. ``codes`` are positions in ``names``, or ``UNKNOWN``."""

    title: str
    names: tuple[str, ...]
    codes: np.ndarray
    is_attribute: bool = True

    @classmethod
    def of(cls, groups: pd.Series, rows: pd.Index) -> Self:
        """Return the grouping of ``rows``, of which the categorical ``groups`` may lack some."""
        codes = groups.reindex(rows).cat.codes.to_numpy(dtype=np.intp)
        return cls(str(groups.name), tuple(groups.cat.categories), codes)

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """Return each group's sum of some values, or its number of rows."""
        return np.bincount(self.codes + 1, values, minlength=len(self.names) + 1)[1:]

    def only(self, names: Sequence[str]) -> "Grouping":
        """Return these groups alone. The rows of the others become unknown."""
        if tuple(names) == self.names:
            return self
        places = [names.index(name) if name in names else UNKNOWN for name in self.names]
        return replace(self, names=tuple(names), codes=np.array([*places, UNKNOWN])[self.codes])

    def split(self, parts: np.ndarray, count: int) -> "Grouping":
        """Return each group cut into so many parts, one group after the other."""
        codes = np.where((self.codes == UNKNOWN) | (parts == UNKNOWN), UNKNOWN, self.codes * count + parts)
        return Grouping("", tuple(map(str, range(len(self.names) * count))), codes)

    def among(self, rows: np.ndarray) -> "Grouping":
        """Return the same groups, with every row outside a mask unknown."""
        return replace(self, codes=np.where(rows, self.codes, UNKNOWN))


@dataclass(frozen=True, eq=False)
class Sample:
    """One array entry for each row, as in ``Predictions``. A decision or a label may be ``UNKNOWN``, and a score NaN.

    ``by_score`` lists the rows in order of score. Metrics sort them again and again, which is quick in that order.
    With a numeric label there are no ``labels``, and ``numbers`` has each row's label and prediction, or NaN.
    A decision ``is_borderline`` if the missing scores could move the threshold past its row's score.
    """

    decisions: np.ndarray
    labels: np.ndarray | None = None
    scores: np.ndarray | None = None
    weights: np.ndarray | None = None
    people: np.ndarray | None = None
    by_score: np.ndarray | None = None
    is_borderline: np.ndarray | None = None
    numbers: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.decisions)

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def has_decision(self) -> np.ndarray:
        return np.asarray(self.decisions != UNKNOWN)

    @property
    def has_outcome(self) -> np.ndarray:
        """Whether each row has a label as well as a decision."""
        if self.numbers is not None:
            return np.asarray(self.has_decision & ~np.isnan(self.numbers[:, 0]))
        return np.asarray(self.has_decision & (self.labels is not None and self.labels != UNKNOWN))

    @property
    def everyone(self) -> Grouping:
        """All rows as one group."""
        return Grouping("", ("all",), np.zeros(len(self), dtype=np.intp))

    def take(self, rows: np.ndarray) -> "Sample":
        """Return the rows at some positions."""
        columns = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "by_score"}
        return replace(self, by_score=None, **{name: own[rows] for name, own in columns.items() if own is not None})

    def forgetting(self, decisions: np.ndarray, labels: np.ndarray) -> "Sample":
        """Return the same rows, without the decisions and scores in one mask and the labels in another."""
        is_forgotten = np.column_stack([labels, decisions])
        return replace(
            self,
            decisions=np.where(decisions, UNKNOWN, self.decisions),
            labels=None if self.labels is None else np.where(labels, UNKNOWN, self.labels),
            scores=None if self.scores is None else np.where(decisions, np.nan, self.scores),
            numbers=None if self.numbers is None else np.where(is_forgotten, np.nan, self.numbers),
        )

    def shares(self, grouping: Grouping) -> np.ndarray:
        """Return each group's share of the weight of all groups."""
        weights = grouping.total(self.weights)
        return np.asarray(weights / weights.sum())

    def count_people(self, grouping: Grouping) -> np.ndarray:
        """Return how many people have a row in each group."""
        return count_people(grouping.codes + 1, len(grouping.names) + 1, self.people, self.weights)[1:]

    def count_people_among(self, rows: np.ndarray) -> int:
        """Return how many people have a row in a mask."""
        return int(self.count_people(self.everyone.among(rows))[0])

    def predictions(self, grouping: Grouping, privileged: str | None = None) -> Predictions:
        """Return the rows whose group is known. An unknown label becomes 0, so leave those out to measure errors."""
        is_known = grouping.codes != UNKNOWN
        rows = slice(None) if is_known.all() else np.flatnonzero(is_known)
        if self.scores is not None and self.by_score is not None:
            rows = self.by_score if is_known.all() else self.by_score[is_known[self.by_score]]
        labels = np.zeros_like(self.decisions) if self.labels is None else self.labels.clip(min=0)
        return Predictions(
            labels=labels[rows],
            decisions=self.decisions[rows],
            groups=grouping.codes.astype(np.int16)[rows],  # Small integers sort in one pass.
            group_names=grouping.names,
            privileged=privileged if privileged in grouping.names else None,
            scores=None if self.scores is None else self.scores[rows],
            weights=None if self.weights is None else self.weights[rows],
            people=None if self.people is None else self.people[rows],
        )

    def numeric_predictions(self, grouping: Grouping, privileged: str | None = None) -> NumericPredictions:
        """Return the ``numbers`` of the rows whose group is known."""
        assert self.numbers is not None
        labels, predicted = self.numbers[grouping.codes != UNKNOWN].T
        rows = replace(self, scores=None).predictions(grouping, privileged)
        return NumericPredictions(**vars(rows) | {"labels": labels, "decisions": predicted, "scores": predicted})
