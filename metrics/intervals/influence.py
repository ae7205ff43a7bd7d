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

from evenhand.metrics.counts import ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.resampling import Cells, draw_factors, resample_people, reweight_rows
from evenhand.metrics.intervals.spread import Errors, Spread
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.rows import Rows

_STEP = 1e-6
_CELLS_AT_ONCE = 2_000_000
_DRAWS = 100


class Influence:
    """The influence of the people behind one set of ``predictions`` for each seed.

    Rows that have neither people nor positions cannot be matched across seeds. They get one seed's variance.
    """

    def __init__(self, predictions: Sequence[Predictions]) -> None:
        self.predictions = predictions
        self.counts = replace(predictions[0].counts, table=np.stack([one.counts.table for one in predictions]))
        by_seed = [one.positions if one.people is None else one.people for one in predictions]
        ids = [own for own in by_seed if own is not None]
        if len(ids) < len(predictions):
            self._people, self._scale = np.arange(sum(map(len, predictions))), len(predictions) ** -0.5
        else:
            self._people, self._scale = (
                _number_people(np.concatenate(ids, dtype=np.int64).tobytes()),
                1 / len(predictions),
            )

    def spread_of_counts(self, metrics: Sequence[Metric]) -> Spread:
        """Return the spread of metrics that follow from counts. One by group takes a place for each group."""
        by_seed, slopes = self._slopes(metrics)
        unseen = self._unseen(slopes)
        return Spread(by_seed, slopes.T @ (self._products @ slopes) + unseen.T @ unseen)

    def errors(self, metric: Metric) -> list[Errors]:
        """Return the errors of a metric's value, or of each group's. They pair up with any method's on these rows."""
        if metric.follows_from_counts:
            by_seed, slopes = self._slopes([metric])
            unseen = np.square(self._unseen(slopes)).sum(axis=0)
            return list(map(Errors, by_seed.T, (self._weights @ slopes).T, unseen))
        by_seed = np.array([metric.values(one) for one in self.predictions]).reshape(len(self.predictions), -1)
        if metric.influence:
            by_row = np.concatenate([metric.influence(Rows.of(one, metric.reads)) for one in self.predictions])
            return [Errors(by_seed[:, 0], self._scale * np.bincount(self._people, np.nan_to_num(by_row)))]
        return list(map(Errors, by_seed.T, self._resampled(metric).T))

    def _slopes(self, metrics: Sequence[Metric]) -> tuple[np.ndarray, np.ndarray]:
        """Return the values in each seed, and how much they rise per unit of weight in each seed's each cell."""
        seeds, groups = self.counts.sizes.shape
        flat = self.counts.table.reshape(seeds, 1, -1)
        steps = _STEP * np.repeat(np.where(self.counts.sizes > 0, self.counts.sizes, 1), 4, axis=1)
        cells = np.arange(-1, 4 * groups)  # The first table is the one that is not moved.
        found = []
        for moved in np.array_split(cells, 1 + flat.size * len(cells) // _CELLS_AT_ONCE):
            tables = flat + steps[:, np.newaxis] * (moved[:, np.newaxis] == cells[1:])
            counts = replace(self.counts, table=tables.reshape(seeds, len(moved), groups, 2, 2))
            found.append(np.dstack([metric.on_counts(counts) for metric in metrics]))
        values = np.concatenate(found, axis=1)
        slopes = np.nan_to_num(values[:, 1:] - values[:, :1]) / steps[..., np.newaxis]
        return values[:, 0], slopes.reshape(seeds * 4 * groups, -1)

    def _unseen(self, slopes: np.ndarray) -> np.ndarray:
        """Return the influence of one more person of each kind. Without it, 0 of 5 would look certain."""
        by_cell = slopes.reshape(len(self.predictions), -1, slopes.shape[1]).mean(axis=0)
        return np.asarray(by_cell * np.repeat(self._person_weights, 4)[:, np.newaxis])

    def _resampled(self, metric: Metric) -> np.ndarray:
        """Return how far the mean moves when people are resampled, alike in every seed and for every method."""
        block, factors = draw_factors(self._people, _DRAWS, np.random.default_rng(0))
        blocks = np.split(block, np.cumsum([len(one) for one in self.predictions])[:-1])
        moved = []
        for one, own in zip(self.predictions, blocks, strict=True):
            rows = Rows.of(one, metric.reads)
            if metric.reads == "neighbors":
                drawn = reweight_rows(metric, rows, own, factors)
            else:
                cells = Cells.of(one, with_scores=True)
                drawn = cells.values(metric, resample_people(cells, rows.weights, own, factors))
            moved.append(np.nan_to_num(drawn - drawn.mean(axis=0)).reshape(_DRAWS, -1))
        return np.asarray(self._scale * np.sum(moved, axis=0) / np.sqrt(_DRAWS - 1))

    @cached_property
    def _weights(self) -> sparse.csr_array:
        """Each person's weight in each seed's each cell."""
        width = self.counts.table[0].size
        cells = [seed * width + Cells.of(one).cell for seed, one in enumerate(self.predictions)]
        weights = [one.row_weights for one in self.predictions]
        entries = self._scale * np.concatenate(weights), (self._people, np.concatenate(cells))
        return sparse.csr_array(entries, shape=(self._people.max() + 1, self.counts.table.size))

    @cached_property
    def _products(self) -> sparse.csr_array:
        """The sum over people of the product of their weights in any two cells. Its size is free of the rows'."""
        return self._weights.T @ self._weights

    @cached_property
    def _person_weights(self) -> np.ndarray:
        """What a typical person of each group weighs in an average seed."""
        groups = len(self.counts.names)
        group_of_cell = np.arange(self.counts.table.size) // 4 % groups
        squares = np.bincount(group_of_cell, self._products.sum(axis=1), minlength=groups)
        return np.asarray(np.nan_to_num(ratio(squares, self.counts.sizes.mean(axis=0))))


@lru_cache(maxsize=2)
def _number_people(ids: bytes) -> np.ndarray:
    """Number people from 0. Every method of a study has the same validation rows and test rows, hence the cache."""
    return np.unique(np.frombuffer(ids, dtype=np.int64), return_inverse=True)[1]
