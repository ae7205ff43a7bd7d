"""Tables of rows as chance might have given them: with other people, or with groups assigned at random.

Whole tables are drawn, so the cost hardly depends on the number of rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import sparse

from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.rows import Rows

_BLOCKS = 2000
"""More people than this are dealt into so many blocks at random. Resampling those gives the same variance."""
_CELLS, _FEWEST_LEVELS, _MOST_LEVELS = 8192, 16, 128
"""Scores are merged into as many levels as give a table of about so many cells."""
_AXES = {"rows": (0, 1, 2, 3), "labels": (0, 1, 2, 3), "decisions": (0, 2, 1, 3)}
"""The order of a table's axes that puts second the one within which groups are shuffled."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows merged by group, label, decision and level of score. ``cell`` is each row's place in the flat ``table``."""

    counts: Counts
    table: np.ndarray
    cell: np.ndarray
    scores: np.ndarray | None = None

    @classmethod
    def of(cls, data: Predictions, *, with_scores: bool = False) -> Self:
        """Merge the rows. Without scores, the last axis of the table has one level."""
        groups = len(data.group_names)
        cell = 4 * data.groups.astype(np.intp) + data.cells
        if not with_scores:
            return cls(data.counts, data.counts.table[..., np.newaxis], cell)
        assert data.scores is not None
        level, scores = _coarsen(data.scores, int(np.clip(_CELLS // (4 * groups), _FEWEST_LEVELS, _MOST_LEVELS)))
        cell = cell * len(scores) + level
        table = np.bincount(cell, data.weights, 4 * groups * len(scores)).reshape(groups, 2, 2, -1)
        return cls(data.counts, table, cell, scores)

    def values(self, metric: Metric, tables: np.ndarray) -> np.ndarray:
        """Return a metric on each of some tables like ``table``."""
        if metric.follows_from_counts:
            return metric.on_counts(replace(self.counts, table=tables.sum(axis=-1)))
        if metric.traits.vectorized:
            rows = Rows.of_cells(np.ones_like(self.table), self.counts, self.scores)
            return metric.call(replace(rows, weights=tables.reshape(len(tables), -1)))
        return np.array([metric.call(Rows.of_cells(table, self.counts, self.scores)) for table in tables])


def bootstrap(counts: Counts, draws: int, seed: int) -> Counts:
    """Return multinomial draws of a table of independent rows, each group keeping its size.

    Half a row is added to each cell's chance. Otherwise a group with 0 of 5 selected would look certain.
    """
    chances = counts.table.reshape(-1, 4) + 0.5
    chances /= chances.sum(axis=-1, keepdims=True)
    drawn = np.random.default_rng(seed).multinomial(counts.sizes, chances, size=(draws, len(chances)))
    return replace(counts, table=drawn.reshape(draws, -1, 2, 2))


def draw_factors(people: np.ndarray, draws: int, *seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's block of people, and by how much each block counts in each draw (Rubin's Bayesian bootstrap).

    ``people`` numbers each row's person from 0.
    """
    blocks, factors = _draw_blocks(int(people.max()) + 1, draws, seed)
    return blocks[people], factors


@lru_cache(maxsize=2)
def _draw_blocks(people: int, draws: int, seed: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Every method of a study has the same validation rows and test rows, hence the cache."""
    rng = np.random.default_rng(seed)
    return rng.permutation(people) % _BLOCKS, rng.standard_exponential((min(people, _BLOCKS), draws))


def resample_people(cells: Cells, weights: np.ndarray, block: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return a table for each draw of ``draw_factors``."""
    by_block = sparse.csr_array((weights, (cells.cell, block)), shape=(cells.table.size, len(factors)))
    return np.asarray((by_block @ factors).T.reshape(-1, *cells.table.shape))


def reweight_rows(metric: Metric, rows: Rows, block: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return a metric in each draw of ``draw_factors``, for rows that cannot be merged into cells."""
    return np.array([metric.call(replace(rows, weights=rows.weights * draw[block])) for draw in factors.T])


def shuffled_rows(rows: Rows, people: np.ndarray, draws: int, seed: int) -> Iterator[Rows]:
    """Yield the rows with their people's groups dealt out anew, for rows that cannot be merged into cells."""
    rng, groups = np.random.default_rng(seed), np.empty(people.max() + 1, dtype=np.intp)
    groups[people] = rows.groups
    for _ in range(draws):
        yield replace(rows, groups=rng.permutation(groups)[people])


def unseen_people(cells: Cells, person_weights: np.ndarray, share: float, draws: int, seed: int) -> np.ndarray:
    """Return random weights worth ``share`` of half a person for each group, label and decision.

    They do for ``resample_people`` what the half rows do in ``bootstrap``.
    """
    rng = np.random.default_rng(seed)
    amounts = rng.gamma(share / 2, size=(draws, *cells.table.shape[:-1], 1)) * person_weights.reshape(-1, 1, 1, 1)
    levels = cells.table.shape[-1]
    return np.asarray(amounts * (rng.integers(levels, size=amounts.shape) == np.arange(levels)))


def shuffle_groups(table: np.ndarray, worth: np.ndarray, within: str, draws: int, seed: int) -> np.ndarray:
    """Return the tables that shuffling the groups gives, among all rows, or among those of each label or decision.

    ``worth`` is the number of independent rows that a unit of weight is worth, for each group or for each of its
    two labels or decisions.
    """
    rng = np.random.default_rng(seed)
    turned = table.transpose(_AXES[within])
    strata = turned.reshape(len(table), 1 if within == "rows" else 2, -1)
    weights = strata.sum(axis=-1)
    rows = np.where(weights > 0, np.maximum(np.round(weights * worth.reshape(len(table), -1)), 1), 0).astype(np.int64)
    drawn = np.stack([_shuffle(strata[:, at], rows[:, at], draws, rng) for at in range(strata.shape[1])], axis=2)
    weighted = drawn * np.nan_to_num(ratio(weights, rows))[..., np.newaxis]
    turned_back = (0, *(axis + 1 for axis in _AXES[within]))
    return np.asarray(weighted.reshape(draws, *turned.shape).transpose(turned_back))


def _shuffle(table: np.ndarray, rows: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Deal so many ``rows`` to each group, from a pool with the table's own shares of each kind of row."""
    from scipy.stats import random_table

    drawn = np.zeros((draws, *table.shape), dtype=np.int64)
    if not rows.any():
        return drawn
    pool = table.sum(axis=0).cumsum()
    kinds = np.diff(np.round(pool / pool[-1] * rows.sum()), prepend=0).astype(np.int64)
    filled = np.outer(rows, kinds) > 0
    rows, kinds = rows[rows > 0], kinds[kinds > 0]
    if min(len(rows), len(kinds)) == 1:  # There is one such table, and SciPy 1.17 gets it wrong.
        drawn[:, filled] = np.minimum.outer(rows, kinds).ravel()
    else:
        drawn[:, filled] = random_table.rvs(rows, kinds, size=draws, random_state=rng).reshape(draws, -1)
    return drawn


def _coarsen(scores: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's level and each level's mean score. Few distinct scores stay as they are."""
    distinct, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    if len(distinct) <= most:
        return level, distinct
    _, merged = np.unique((sizes.cumsum() - sizes) * most // len(scores), return_inverse=True)
    return merged[level], np.bincount(merged, distinct * sizes) / np.bincount(merged, sizes)
