"""Intervals and noise floors for one set of predictions, which keep their level on few rows."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from evenhand.metrics.counts import Counts, ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.rates import Fraction, effective_fraction, unsigned_gap_ends
from evenhand.metrics.intervals.resampling import (
    Cells,
    bootstrap,
    draw_factors,
    resample_people,
    reweight_rows,
    shuffle_groups,
    shuffled_rows,
    unseen_people,
)
from evenhand.metrics.predictions import Predictions

Column = tuple[np.ndarray, float, float]
"""A value in each seed, and the ends of the interval of its mean."""
_End = np.ndarray | float

_SCORE_DRAWS, _ROW_DRAWS = 400, 60
_BIAS_TO_NOISE = 6
"""Resampling multiplies a distance that is all noise by √2, so on average its draws stand at 3.4 times their rise.

An unlucky sample shows less of a rise. With 6, simulated intervals of a calibration error hold a true 0.
"""


class OneSeed:
    """One set of predictions. Draws are made once and shared by all metrics."""

    def __init__(self, predictions: Predictions, level: float, draws: int, seed: int) -> None:
        self.predictions, self.level, self.draws, self.seed = predictions, level, draws, seed
        self._cells = cache(lambda with_scores: Cells.of(predictions, with_scores=with_scores))
        self._drawn = cache(self._draw)
        self._shuffled = cache(self._shuffle)
        self._if_fair = cache(self._values_if_fair)
        self.fraction = cache(self._fraction)
        self.rate_ends = cache(lambda rate: self.fraction(rate).ends(level))

    def measure(self, metric: Metric) -> list[Column]:
        """Return a metric's value, or each group's."""
        values = metric.values(self.predictions)
        low, high = (values, values) if np.isnan(values).all() else self._ends(metric, values)
        return list(zip(values.reshape(-1, 1), np.ravel(low), np.ravel(high), strict=True))

    def noise_floor(self, metric: Metric) -> float:
        """Return a gap's mean size when groups are shuffled: what a perfectly fair rule would score."""
        values = np.abs(self._if_fair(metric))
        if metric.better == "one":
            values = np.where(values > 1, 1 / values.clip(min=1), values)
        return float(values.mean()) if len(values) else np.nan

    def _ends(self, metric: Metric, values: np.ndarray) -> tuple[_End, _End]:
        interval, rates = metric.traits.interval, metric.rates
        unsigned = metric.is_unsigned(self.predictions)
        if interval == "share":
            return (self if metric.by_group else self._pooled).rate_ends(rates[0])
        if interval == "rates" and unsigned:
            return unsigned_gap_ends(list(map(self.fraction, rates)), self.level, is_ratio=metric.better == "one")
        if interval == "lowest rate":
            # The lowest of many rates is too low by chance, so the upper ends must all hold at once.
            all_at_once = self.level ** (1 / len(self.counts.names))
            return self.rate_ends(rates[0])[0].min(), self.fraction(rates[0]).ends(all_at_once)[1].min()
        if not metric.merges_rows:
            half = self._margins(metric).reshape(values.shape)
            if interval == "size":
                return ends_of_size(values, half)
            if not unsigned:
                return values - half, values + half
            return self.widen_toward_fairness(metric, float(values), np.maximum(values - half, 0), values + half)
        source = self._pooled if interval == "pooled" else self
        draws = source._resampled(metric, values).reshape(-1, values.size)
        low, high = _percentiles(draws, [(1 - self.level) / 2, (1 + self.level) / 2])
        if interval == "distance":
            rise = (pd.DataFrame(draws).mean().to_numpy() - values).clip(min=0)
            low = (low - _BIAS_TO_NOISE * rise).clip(min=0)
        return self.widen_toward_fairness(metric, float(values), low, high) if unsigned else (low, high)

    def widen_toward_fairness(self, metric: Metric, value: float, low: _End, high: _End) -> tuple[_End, _End]:
        """Return an unsigned gap's ends, allowing for the unfairness that shuffled groups show by noise alone."""
        fair = self._if_fair(metric)
        if not len(fair):
            return low, high
        if metric.better == "one":
            return low, np.maximum(high, min(value + np.quantile(1 - fair, self.level), 1))
        power = 2 if metric.traits.interval == "information" else 1  # An information's root grows like a distance.
        noise = np.quantile(np.abs(fair), self.level)
        return np.minimum(low, max(abs(value) ** (1 / power) - noise ** (1 / power), 0) ** power), high

    def _resampled(self, metric: Metric, values: np.ndarray) -> np.ndarray:
        with_scores = metric.reads == "scores"
        cells = self._cells(with_scores)
        tables = self._drawn(with_scores, metric.gap or metric.by_group)
        drawn = cells.values(metric, tables)
        if with_scores:  # Coarse scores give the spread, and the exact ones the center.
            return np.asarray(drawn + values - cells.values(metric, cells.table[np.newaxis]))
        if metric.better == "one":  # A draw that selects only from the other group puts no bound on the ratio.
            return np.where(np.isnan(drawn) & tables[..., 1, :].any(axis=(1, 2, 3)), np.inf, drawn)
        return drawn

    def _draw(self, with_scores: bool, about_groups: bool) -> np.ndarray:
        if self._is_plain and not with_scores and (about_groups or len(self.counts.names) == 1):
            return bootstrap(self.counts, self.draws, self.seed).table[..., np.newaxis]
        cells = self._cells(with_scores)
        draws = min(self.draws, _SCORE_DRAWS) if with_scores else self.draws
        tables = resample_people(cells, self.predictions.row_weights, *draw_factors(self._people, draws, self.seed, 1))
        share = 1 if about_groups else 1 / len(self.counts.names)  # Many groups' half people would add up.
        person_weights = np.nan_to_num(ratio(self.counts.sizes, self._whole_people))
        return np.asarray(tables + unseen_people(cells, person_weights, share, draws, self.seed))

    def _margins(self, metric: Metric) -> np.ndarray:
        """Return half the width of each interval, for rows that cannot be merged into cells."""
        rows, upper = self.predictions.rows(metric.reads), (1 + self.level) / 2
        if metric.traits.influence is None:
            drawn = reweight_rows(metric, rows, *draw_factors(self._people, _ROW_DRAWS, self.seed))
            return np.asarray(stdtrit(_ROW_DRAWS - 1, upper) * drawn.std(axis=0, ddof=1))
        size = len(rows.group_names) if metric.by_group else 1
        member, members = pd.factorize(self._people * size + rows.groups % size)
        parts = np.bincount(member, np.nan_to_num(metric.traits.influence(rows)))
        people, variance, fourths = (np.bincount(members % size, parts**power, size) for power in (0, 2, 4))
        # A variance that rests on a few people, or on a few large errors, is rough. Satterthwaite says how rough.
        freedom = np.fmin(ratio(2 * variance**2, fourths - ratio(variance**2, people)), people - 1).clip(min=1)
        return np.asarray(stdtrit(freedom, upper) * np.sqrt(variance * (1 + 1 / freedom)))

    def _values_if_fair(self, metric: Metric) -> np.ndarray:
        if metric.reads == "numbers":
            shuffled = shuffled_rows(self.predictions.rows(metric.reads), self._people, _ROW_DRAWS, self.seed)
            values = np.array(list(map(metric.call, shuffled)))
            return np.asarray(values[~np.isnan(values)])
        if not metric.merges_rows:
            return np.empty(0)
        with_scores = metric.reads == "scores"
        within = metric.traits.shuffle_within
        rates = ("fpr", "tpr") if within == "labels" else metric.rates[:1] or ("selection_rate",)
        tables = self._shuffled(with_scores, within, () if self._is_plain or with_scores else rates)
        values = self._cells(with_scores).values(metric, tables)
        return np.asarray(values[~np.isnan(values)])

    def _shuffle(self, with_scores: bool, within: str, rates: tuple[str, ...]) -> np.ndarray:
        """Shuffle as many rows as the ``rates`` are worth, or else one for each person."""
        worth = [ratio(self.fraction(rate).rows, self.counts.fraction(rate)[1]) for rate in rates]
        per_weight = np.nan_to_num(np.column_stack(worth or [ratio(self._whole_people, self.counts.sizes)]))
        draws = min(self.draws, _SCORE_DRAWS) if with_scores else self.draws
        return shuffle_groups(self._cells(with_scores).table, per_weight, within, draws, self.seed)

    def _fraction(self, rate: str) -> Fraction:
        if self._is_plain:
            return Fraction(*self.counts.fraction(rate))
        groups, by_person = self._by_person
        by_row = ratio(self.counts.fraction(rate)[1] ** 2, self._squared_weights.fraction(rate)[1])
        return effective_fraction(*by_person.fraction(rate), groups, np.nan_to_num(by_row))

    @property
    def counts(self) -> Counts:
        return self.predictions.counts

    @cached_property
    def _pooled(self) -> "OneSeed":
        return OneSeed(self.predictions.pooled, self.level, self.draws, self.seed)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether rows are independent and count alike."""
        has_one_row_each = self.predictions.people is None or self._people.max() + 1 == len(self.predictions)
        return self.predictions.weights is None and has_one_row_each

    @cached_property
    def _people(self) -> np.ndarray:
        people = self.predictions.people
        return np.arange(len(self.predictions)) if people is None else pd.factorize(people)[0]

    @cached_property
    def _squared_weights(self) -> Counts:
        return replace(self.predictions, weights=self.predictions.row_weights**2).counts

    @cached_property
    def _by_person(self) -> tuple[np.ndarray, Counts]:
        """Each person's group and own table. Someone with rows in two groups has a table in each."""
        groups = len(self.counts.names)
        member, members = pd.factorize(self._people * groups + self.predictions.groups)
        cell = 4 * member + self.predictions.cells
        table = np.bincount(cell, self.predictions.row_weights, 4 * len(members))
        return members % groups, Counts(table.reshape(-1, 2, 2), ())

    @cached_property
    def _whole_people(self) -> np.ndarray:
        """How many people of equal weight each group is worth (Kish's effective size)."""
        if self._is_plain:
            return self.counts.sizes
        groups, by_person = self._by_person
        squares = np.bincount(groups, by_person.sizes**2, minlength=len(self.counts.names))
        return np.asarray(np.nan_to_num(ratio(self.counts.sizes**2, squares)))


def ends_of_size(values: _End, margins: _End) -> tuple[np.ndarray, np.ndarray]:
    """Return the ends for values above 0, such as an error's size, whose logarithm has even errors."""
    factors = np.exp(np.nan_to_num(ratio(np.asarray(margins), np.asarray(values))))
    return values / factors, values * factors


def _percentiles(draws: np.ndarray, shares: list[float]) -> np.ndarray:
    """Return the nearest draws in each column, passing over undefined ones, even if all are."""
    places = np.round(np.outer(shares, np.count_nonzero(~np.isnan(draws), axis=0) - 1)).astype(np.intp)
    return np.take_along_axis(np.sort(draws, axis=0), places, axis=0)
