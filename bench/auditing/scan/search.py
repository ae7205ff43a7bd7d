"""The search for subgroups in which a harm is most common. What it finds is only a guess until it is confirmed.

A subgroup is a few conditions, each a set of one column's levels. Its score is the log-likelihood ratio for its having
a rate of its own, less a cost for each condition. Every pair of simple conditions is scored, so a subgroup shows even
if no column gives it away alone. The best pairs then climb, by adding, changing or dropping a condition. All of it is
counting with ``bincount``.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import gammaln, rel_entr

from evenhand.bench.auditing.sample import Sample
from evenhand.bench.auditing.scan.columns import LeveledColumn

MOST_CONDITIONS = 4
_STARTS = 16
_FEWEST_ROWS = 15
_COST = 0.7
"""A condition costs this part of the logarithm of the number of conditions that are as simple."""

_GUESSES = 3
_STRONG = 10
"""Noise hardly ever scores this much. Such a subgroup is set aside, and the search is run again without it."""


class Condition(NamedTuple):
    """A column's position, a flag for each of its levels, and the cost."""

    column: int
    chosen: tuple[bool, ...]
    cost: float


Conditions = frozenset[Condition]


@dataclass(frozen=True, eq=False)
class Menu:
    """The conditions on some columns. The levels of all columns are numbered in one run, from their ``offsets``."""

    columns: list[LeveledColumn]
    offsets: np.ndarray
    masks: np.ndarray
    owners: np.ndarray
    costs: np.ndarray
    is_simple: np.ndarray

    @classmethod
    def of(cls, columns: list[LeveledColumn]) -> "Menu":
        masks, rivals, is_simple = zip(*(zip(*_conditions(column), strict=True) for column in columns), strict=True)
        return cls(
            columns=columns,
            offsets=np.cumsum([0, *(column.levels for column in columns)]),
            masks=block_diag(*(np.array(own, dtype=float) for own in masks)),
            owners=np.repeat(np.arange(len(columns)), list(map(len, masks))),
            costs=_COST * np.log(len(columns) * np.concatenate(rivals)),
            is_simple=np.concatenate(is_simple),
        )

    def levels_of(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])

    def condition(self, place: int) -> Condition:
        column = int(self.owners[place])
        return Condition(column, tuple((self.masks[place, self.levels_of(column)] > 0).tolist()), self.costs[place])

    def members(self, conditions: Conditions) -> np.ndarray:
        """Return whether each row of the table meets the conditions."""
        return np.asarray(np.all([np.array(one.chosen)[self.columns[one.column].codes] for one in conditions], axis=0))


def _conditions(column: LeveledColumn) -> Iterator[tuple[np.ndarray, float, bool]]:
    """Yield each set of levels, how many sets are as simple, and whether the search of pairs tries it."""
    levels, last = np.arange(column.levels), column.levels - 2
    if not column.is_quantity:
        for level in levels[:-1]:
            yield levels == level, last + 1, True
            if last > 1:
                yield levels != level, 2 * (last + 1), True
        return
    yield levels > last, 2, True
    for low in range(last + 1):
        for high in range(low, last + 1):
            is_one_sided = low == 0 or high == last
            is_simple = is_one_sided or (high - low == 3 and low % 2 == 0)
            yield (low <= levels) & (levels <= high), 2 * last + 2 if is_one_sided else (last + 2) ** 2, is_simple


def guess_subgroups(menu: Menu, sample: Sample, rows: np.ndarray, is_harmed: np.ndarray) -> list[Conditions]:
    """Return a few subgroups that hardly overlap, from the ``rows`` at these positions alone."""
    guesses: list[Conditions] = []
    while len(guesses) < _GUESSES and 0 < is_harmed[rows].sum() < len(rows):
        found = _Search(menu, rows, is_harmed[rows], _worth(sample, rows, is_harmed[rows])).subgroups()
        if found and found[0][0] >= _STRONG:
            guesses.append(found[0][1])
            rows = rows[~menu.members(found[0][1])[rows]]
            continue
        taken: list[np.ndarray] = []
        for _, conditions in found:
            members = menu.members(conditions)[rows]
            overlaps = any((members & other).sum() > min(members.sum(), other.sum()) / 2 for other in taken)
            if len(guesses) < _GUESSES and not overlaps:
                guesses.append(conditions)
                taken.append(members)
        break
    return guesses


def _worth(sample: Sample, rows: np.ndarray, is_harmed: np.ndarray) -> np.ndarray:
    """Return weights that add up to the number of independent rows. The heaviest are capped, or they would be all."""
    weights = sample.row_weights[rows]
    weights = weights.clip(max=np.quantile(weights, 0.98)) / weights.mean()
    rate = np.average(is_harmed, weights=weights)
    errors = weights * (is_harmed - rate)
    by_person = errors if sample.people is None else np.bincount(sample.people[rows], errors)
    variance = max((errors**2).sum(), (by_person**2).sum())
    return np.asarray(weights * weights.sum() * rate * (1 - rate) / variance)


class _Search:
    """Looks among some ``rows`` for subgroups in which ``is_harmed`` is common. Weights are in independent rows."""

    def __init__(self, menu: Menu, rows: np.ndarray, is_harmed: np.ndarray, weights: np.ndarray) -> None:
        self.menu, self.weights = menu, weights
        self.codes = np.stack([column.codes[rows] for column in menu.columns])
        self.cells = (2 * (self.codes + menu.offsets[:-1, np.newaxis]) + is_harmed).astype(np.int32)
        self.total, self.harmed = weights.sum(), weights @ is_harmed
        self._extend = cache(self._best_extension)

    def subgroups(self) -> list[tuple[float, Conditions]]:
        """Return the subgroups that no one change improves, each with its score, the best first."""
        starts = [self._extend(frozenset()), *sorted(self._best_pairs(), key=lambda pair: -pair[0])[:_STARTS]]
        tops = {conditions: score for score, conditions in map(self._climb, starts) if score > 0}
        return sorted(((score, conditions) for conditions, score in tops.items()), key=lambda top: -top[0])

    def _climb(self, start: tuple[float, Conditions]) -> tuple[float, Conditions]:
        best = start
        while best[0] > -np.inf:
            conditions = best[1]
            bases = [conditions - {one} for one in sorted(conditions)]
            if len(conditions) < MOST_CONDITIONS:
                bases.append(conditions)
            step = max(map(self._extend, bases), key=lambda found: found[0])
            if step[0] <= best[0] + 1e-9:
                break
            best = step
        return best

    def _best_extension(self, base: Conditions) -> tuple[float, Conditions]:
        """Return the best of ``base`` itself and ``base`` with a condition on one more column."""
        menu = self.menu
        is_member = np.ones(len(self.weights), dtype=bool)
        for one in base:
            is_member &= np.array(one.chosen)[self.codes[one.column]]
        table = self._count(self.cells.compress(is_member, axis=1), self.weights[is_member], 1)[0]
        taken = [one.column for one in base]
        scores = np.where(np.isin(menu.owners, taken), -np.inf, self._score(menu.masks @ table) - menu.costs)
        found = [(self._score(table[menu.levels_of(0)].sum(axis=0, keepdims=True))[0], base)]
        found.append((scores.max(), base | {menu.condition(int(scores.argmax()))}))
        for place, column in enumerate(menu.columns):
            if not column.is_quantity and len(column.labels) > 3 and place not in taken:
                score, condition = self._best_categories(place, table[menu.levels_of(place)][:-1])
                found.append((score, base | {condition}))
        score, conditions = max(found, key=lambda one: one[0])
        return float(score - sum(sorted(one.cost for one in base))), conditions

    def _best_categories(self, column: int, table: np.ndarray) -> tuple[float, Condition]:
        """Of all sets of categories, only those of the worst-off few need a score (Neill 2012)."""
        order = np.argsort(-(table[:, 1] + self.harmed / self.total) / (table.sum(axis=1) + 1), kind="stable")
        sizes = np.arange(1, len(table))
        sets = gammaln(len(table) + 1) - gammaln(sizes + 1) - gammaln(len(table) - sizes + 1)
        costs = _COST * (np.log(len(self.menu.columns) * sizes) + sets)
        scores = self._score(table[order].cumsum(axis=0)[:-1]) - costs
        best = int(scores.argmax())
        chosen = np.isin(np.arange(len(table) + 1), order[: best + 1])
        return scores[best], Condition(column, tuple(chosen.tolist()), costs[best])

    def _best_pairs(self) -> Iterator[tuple[float, Conditions]]:
        """Yield the best pair of simple conditions for each two columns."""
        menu = self.menu
        for column in range(len(menu.columns) - 1):
            firsts = np.flatnonzero(menu.is_simple & (menu.owners == column))
            seconds = np.flatnonzero(menu.is_simple & (menu.owners > column))
            cells = self.cells[column + 1 :] + 2 * menu.offsets[-1] * self.codes[column]
            table = self._count(cells, self.weights, menu.columns[column].levels)
            by_first = np.tensordot(menu.masks[firsts, menu.levels_of(column)], table, axes=1)
            by_pair = np.tensordot(menu.masks[seconds], by_first, axes=(1, 1))
            scores = self._score(by_pair) - menu.costs[firsts] - menu.costs[seconds, np.newaxis]
            for other in range(column + 1, len(menu.columns)):
                own = np.flatnonzero(menu.owners[seconds] == other)
                second, first = divmod(int(scores[own].argmax()), len(firsts))
                pair = frozenset([menu.condition(firsts[first]), menu.condition(seconds[own[second]])])
                yield float(scores[own[second], first]), pair

    def _count(self, cells: np.ndarray, weights: np.ndarray, layers: int) -> np.ndarray:
        """Return the weights by layer, level and harm."""
        size = layers * 2 * self.menu.offsets[-1]
        return np.bincount(cells.ravel(), np.tile(weights, len(cells)), size).reshape(layers, -1, 2)

    def _score(self, tables: np.ndarray) -> np.ndarray:
        """Return the log-likelihood ratio of each subgroup that is large enough and worse off than the rest."""
        sizes, rate = tables[..., 0] + tables[..., 1], self.harmed / self.total
        is_valid = (tables[..., 1] > sizes * rate) & (sizes >= _FEWEST_ROWS) & (sizes <= self.total - _FEWEST_ROWS)
        harmed, size = tables[..., 1][is_valid], sizes[is_valid]
        scores = np.full(sizes.shape, -np.inf)
        scores[is_valid] = sum(
            rel_entr(hits.clip(min=0), rows * rate) + rel_entr((rows - hits).clip(min=0), rows * (1 - rate))
            for hits, rows in ((harmed, size), (self.harmed - harmed, self.total - size))
        )
        return scores
