"""Each person's part in the error of a mean over seeds.

A metric's error in one seed is a sum over rows of their influence. A person's influences are added up over the seeds
that tested them, and the squares of those sums give the variance. That accounts at once for test sets that overlap,
for people with several rows, for weights, and for the chance in the table's own base rates.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.resampling import Cells, draw_factors, resample_people, reweight_rows
from evenhand.metrics.intervals.spread import Errors, Spread
from evenhand.metrics.predictions import Predictions

_STEP = 1e-6
_CELLS_AT_ONCE = 2_000_000
_DRAWS = 100


class Influence:
    """The influence of the people behind one set of ``predictions`` for each seed.

    Rows that have neither people nor positions cannot be matched across seeds. They get one seed's variance.
    """

    def __init__(self, predictions: Sequence[Predictions]) -> None:
        self.predictions = predictions

    def spread_of_counts(self, metrics: Sequence[Metric]) -> Spread:
        """Return the spread of metrics that follow from counts. One by group takes a place for each group."""
        by_seed, slopes = self._slopes(metrics)
        seeds, size = by_seed.shape
        own, moved = slopes.reshape(seeds, -1, size), (self._products_within @ slopes).reshape(seeds, -1, size)
        in_each_seed = own.transpose(0, 2, 1) @ moved / self._scale**2
        unseen = self._unseen(slopes)
        return Spread(by_seed, slopes.T @ (self._products @ slopes), in_each_seed).with_unseen(unseen.T @ unseen)

    def errors(self, metric: Metric) -> list[Errors]:
        """Return the errors of a metric's value, or of each group's. They pair up with any method's on these rows."""
        if metric.follows_from_counts:
            by_seed, slopes = self._slopes([metric])
            unseen = np.square(self._unseen(slopes)).sum(axis=0)
            return list(map(self._errors_of_rows, by_seed.T, slopes.T[:, self._cells] * self._weights, unseen))
        rows = [one.rows(metric.reads) for one in self.predictions]
        by_seed = np.array(list(map(metric.call, rows))).reshape(len(rows), -1)
        if influence := metric.traits.influence:
            by_row = np.nan_to_num(np.concatenate(list(map(influence, rows))))
            groups = np.concatenate([one.groups for one in rows]) if metric.by_group else 0
            return [self._errors_of_rows(values, by_row * (groups == at)) for at, values in enumerate(by_seed.T)]
        return [
            Errors(values, self._scale * moved.sum(axis=0), list(moved))
            for values, moved in zip(by_seed.T, self._resampled(metric), strict=True)
        ]

    def undefined_errors(self) -> Errors:
        """Return the errors of a value that these rows do not have."""
        return self._errors_of_rows(np.full(len(self.predictions), np.nan), np.zeros(len(self._people)))

    def _errors_of_rows(self, by_seed: np.ndarray, by_row: np.ndarray, unseen: float = 0.0) -> Errors:
        parts_by_seed = self._by_seed(by_row)
        if self.predictions[0].people is not None:
            parts_by_seed = list(map(np.bincount, self._by_seed(self._people), parts_by_seed))
        return Errors(by_seed, self._scale * np.bincount(self._people, by_row), parts_by_seed, unseen)

    def _by_seed(self, by_row: np.ndarray) -> list[np.ndarray]:
        return np.split(by_row, np.cumsum([len(one) for one in self.predictions])[:-1])

    def _slopes(self, metrics: Sequence[Metric]) -> tuple[np.ndarray, np.ndarray]:
        """Return the values in each seed, and how much they rise per unit of weight in each seed's each cell."""
        seeds, groups = self._counts.sizes.shape
        flat = self._counts.table.reshape(seeds, 1, -1)
        steps = _STEP * np.repeat(np.where(self._counts.sizes > 0, self._counts.sizes, 1), 4, axis=1)
        cells = np.arange(-1, 4 * groups)  # The first table is the one that is not moved.
        found = []
        for moved in np.array_split(cells, 1 + flat.size * len(cells) // _CELLS_AT_ONCE):
            tables = flat + steps[:, np.newaxis] * (moved[:, np.newaxis] == cells[1:])
            counts = replace(self._counts, table=tables.reshape(seeds, len(moved), groups, 2, 2))
            found.append(np.dstack([metric.on_counts(counts) for metric in metrics]))
        values = np.concatenate(found, axis=1)
        slopes = np.nan_to_num(values[:, 1:] - values[:, :1]) / steps[..., np.newaxis]
        return values[:, 0], slopes.reshape(seeds * 4 * groups, -1)

    def _unseen(self, slopes: np.ndarray) -> np.ndarray:
        """Return the influence of one more person of each kind. Without it, 0 of 5 would look certain."""
        by_cell = slopes.reshape(len(self.predictions), -1, slopes.shape[1]).mean(axis=0)
        return np.asarray(by_cell * np.repeat(self._person_weights, 4)[:, np.newaxis])

    def _resampled(self, metric: Metric) -> np.ndarray:
        """Return how far each value moves in each seed when people are resampled, alike for every seed and method."""
        block, factors = draw_factors(self._people, _DRAWS, 0)
        moved = []
        for one, own in zip(self.predictions, self._by_seed(block), strict=True):
            rows = one.rows(metric.reads)
            if metric.merges_rows:
                cells = Cells.of(one, with_scores=True)
                drawn = cells.values(metric, resample_people(cells, rows.weights, own, factors))
            else:
                drawn = reweight_rows(metric, rows, own, factors)
            moved.append(np.nan_to_num(drawn - drawn.mean(axis=0)).reshape(_DRAWS, -1).T)
        return np.asarray(np.stack(moved, axis=1) / np.sqrt(_DRAWS - 1))

    @cached_property
    def _ids(self) -> list[np.ndarray]:
        """What tells people apart in each seed, or nothing if they cannot be matched."""
        by_seed = [one.positions if one.people is None else one.people for one in self.predictions]
        ids = [own for own in by_seed if own is not None]
        return ids if len(ids) == len(by_seed) else []

    @cached_property
    def _people(self) -> np.ndarray:
        """The person of each row of all seeds."""
        if not self._ids:
            return np.arange(sum(map(len, self.predictions)))
        return _number_people(np.concatenate(self._ids, dtype=np.int64).tobytes())

    @property
    def _scale(self) -> float:
        """What one seed's error counts in that of the mean."""
        return float(len(self.predictions) ** (-1 if self._ids else -0.5))

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.concatenate([one.row_weights for one in self.predictions])

    @cached_property
    def _counts(self) -> Counts:
        return replace(self.predictions[0].counts, table=np.stack([one.counts.table for one in self.predictions]))

    @cached_property
    def _cells(self) -> np.ndarray:
        """Each row's place in the flat table of all seeds' counts."""
        width = self._counts.table[0].size
        return np.concatenate([seed * width + Cells.of(one).cell for seed, one in enumerate(self.predictions)])

    @cached_property
    def _products(self) -> sparse.csr_array:
        """The sum over people of the product of their weights in any two cells. Its size is free of the rows'."""
        entries = self._scale * self._weights, (self._people, self._cells)
        weights = sparse.csr_array(entries, shape=(self._people.max() + 1, self._counts.table.size))
        return weights.T @ weights

    @cached_property
    def _products_within(self) -> sparse.coo_array:
        """The same for cells of one seed, and 0 for those of two."""
        products, width = self._products.tocoo(copy=True), self._counts.table[0].size
        products.data[products.row // width != products.col // width] = 0
        return products

    @cached_property
    def _person_weights(self) -> np.ndarray:
        """What a typical person of each group weighs in an average seed."""
        groups = len(self._counts.names)
        group_of_cell = np.arange(self._counts.table.size) // 4 % groups
        squares = np.bincount(group_of_cell, self._products.sum(axis=1), minlength=groups)
        return np.asarray(np.nan_to_num(ratio(squares, self._counts.sizes.mean(axis=0))))


@lru_cache(maxsize=2)
def _number_people(ids: bytes) -> np.ndarray:
    """Number people from 0. Every method of a study has the same validation rows and test rows, hence the cache."""
    return np.unique(np.frombuffer(ids, dtype=np.int64), return_inverse=True)[1]
