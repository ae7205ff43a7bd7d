"""Decisions about some rows, with all that is needed to score them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from evenhand.metrics.counts import Counts
from evenhand.metrics.groups import count_people, is_too_few
from evenhand.metrics.objective import Objective, OutcomeKind
from evenhand.metrics.rows import Rows

BY_ROW = ("labels", "decisions", "groups", "scores", "weights", "positions", "people")
"""The fields that have one value for each row."""
_FURTHER = ("scores", "neighbors")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One array entry for each row. 1 is the favorable label or decision.

    Analysis reads no label and no count. Another kind of outcome is a subclass, as ``NumericPredictions`` is, and
    some metrics that read it.

    Attributes
    ----------
    labels, decisions : arrays of 0 and 1
    groups : array of int
        Positions in ``group_names``.
    privileged : str or None
        With two groups, the one that comes first in a signed difference.
    scores : array or None
        Higher scores speak for the favorable outcome. A method's are from 0 to 1.
    weights : array or None
        None means that all rows count alike.
    positions : array of int, or None
        Each row's position in the table that it came from. Synthetic rows have none, nor have folders of format 1.
    people : array of int, or None
        A number for each row's person, the same in every seed. None means that every row is another person.
    neighbors : array of int of shape (rows, k), or None
        Which of these rows have the features nearest to each row's.
    too_few : dict
        The groups that ``without_small_groups`` took out, with the people that each had.

    Examples
    --------
    >>> labels, decisions, groups = np.array([[1, 0, 0], [1, 0, 1], [0, 0, 1]])
    >>> Predictions(labels=labels, decisions=decisions, groups=groups, group_names=("a", "b")).counts.selection_rate
    array([0.5, 1. ])
    """

    kind: ClassVar[OutcomeKind] = "yes-or-no"
    answer_type: ClassVar[type] = np.int8
    """In which labels and decisions are stored."""

    labels: np.ndarray
    decisions: np.ndarray
    groups: np.ndarray
    group_names: tuple[str, ...]
    privileged: str | None = None
    scores: np.ndarray | None = None
    weights: np.ndarray | None = None
    positions: np.ndarray | None = None
    people: np.ndarray | None = None
    neighbors: np.ndarray | None = None
    too_few: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def row_weights(self) -> np.ndarray:
        """Each row's weight, which is 1 where the rows have none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def cells(self) -> np.ndarray:
        """Each row's place in its group's table of counts."""
        return np.asarray(2 * self.labels + self.decisions)

    @cached_property
    def counts(self) -> Counts:
        """The rows, or their weights, by group, label and decision."""
        return Counts.of(
            self.labels, self.decisions, self.groups, self.group_names, privileged=self.privileged, weights=self.weights
        )

    @cached_property
    def people_by_group(self) -> np.ndarray:
        """How many people each group has."""
        return count_people(self.groups, len(self.group_names), self.people, self.weights)

    @property
    def small_groups(self) -> list[str]:
        """The groups with too few people to show."""
        return list(compress(self.group_names, is_too_few(self.people_by_group)))

    @cached_property
    def pooled(self) -> Self:
        """The same rows as one group."""
        return replace(self, groups=np.zeros_like(self.groups), group_names=("all",), privileged=None)

    def without_small_groups(self, also: Collection[str] = ()) -> Self:
        """Return the rows that may be measured for a report: all but those of the ``small_groups``, and of ``also``.

        Those people are then in no value, so no subtraction gives them away. If no two groups are left to compare,
        all keep their names, and gaps are undefined.

        Examples
        --------
        >>> ones, groups = np.ones(13, dtype=int), np.repeat([0, 1, 2], [5, 2, 6])
        >>> shown = Predictions(ones, ones, groups, ("a", "b", "c")).without_small_groups()
        >>> len(shown), shown.group_names, shown.too_few
        (11, ('a', 'c'), {'b': 2})
        """
        people = dict(zip(self.group_names, self.people_by_group.tolist(), strict=True))
        small = {*self.small_groups, *also}
        too_few = {name: number for name, number in people.items() if name in small}
        if not too_few:
            return self
        shown = [name for name in people if name not in small]
        rest = self.only_groups(shown) if len(shown) > 1 else self.take(self._is_in(shown))
        return replace(rest, too_few={**too_few, **self.too_few})

    def only_groups(self, names: Sequence[str]) -> Self:
        """Return the rows of these groups, which become the only ones. A gap without a sign does not gain one."""
        rest = self.take(self._is_in(names))
        codes = np.array([names.index(name) if name in names else 0 for name in self.group_names], self.groups.dtype)
        privileged = self.privileged if len(names) == len(self.group_names) else None
        return replace(rest, groups=codes[rest.groups], group_names=tuple(names), privileged=privileged)

    def take(self, rows: np.ndarray) -> Self:
        """Return the rows of a mask. A row stands in for those of its neighbors that are gone."""
        taken: dict[str, Any] = {name: own[rows] for name in BY_ROW if (own := getattr(self, name)) is not None}
        if self.neighbors is not None:
            places, neighbors = rows.cumsum() - 1, self.neighbors[rows]
            taken["neighbors"] = np.where(rows[neighbors], places[neighbors], places[rows, np.newaxis])
        return replace(self, **taken)

    def offers(self, reads: str) -> bool:
        """Return whether these predictions have what a metric ``reads``."""
        return getattr(self, reads) is not None if reads in _FURTHER else reads in ("counts", "rows")

    def rows(self, reads: str) -> Rows:
        """Return what a metric that ``reads`` so much may see."""
        return Rows(
            labels=self.labels.astype(np.intp),
            decisions=self.decisions.astype(np.intp),
            groups=self.groups,
            weights=self.row_weights,
            group_names=self.group_names,
            privileged=self.counts.privileged,
            **{reads: getattr(self, reads)} if reads in _FURTHER else {},
        )

    def columns(self) -> dict[str, np.ndarray | None]:
        """Return the labels and what was predicted, as a user's table names them."""
        return {
            "label": self.labels.astype(np.int64),
            "score": self.scores,
            "decision": self.decisions.astype(np.int64),
        }

    def levels(self, rate: str) -> np.ndarray:
        """Return each group's value of what people want to be high, under a criterion with this ``rate``."""
        return np.asarray(getattr(self.counts, rate))

    def constant(self, objective: Objective, chosen_on: Self) -> Self:
        """Return these rows with one decision for everyone: the one that does best on the rows ``chosen_on``."""
        return replace(self, decisions=np.full_like(self.decisions, objective.constant_decision(chosen_on.counts)))

    def is_near_constant(self, objective: Objective) -> bool:
        """Return whether nearly everyone gets the same decision."""
        return bool(objective.near_constant(self.counts))

    def _is_in(self, names: Collection[str]) -> np.ndarray:
        return np.asarray(np.array([name in names for name in self.group_names], dtype=bool)[self.groups])
