"""Means over seeds with their intervals, for any metric."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.metrics.counts import ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.influence import Influence
from evenhand.metrics.intervals.one_sample import Intervals
from evenhand.metrics.intervals.rates import LEVEL, level_of_each
from evenhand.metrics.intervals.spread import Errors, Estimate, Spread
from evenhand.metrics.predictions import Predictions

SHUFFLES = 200
"""How often each seed's groups are shuffled, to see what a fair rule scores."""


class Measured(NamedTuple):
    """A value in each seed, and the estimate of its mean."""

    by_seed: np.ndarray
    estimate: Estimate


class OverSeeds:
    """One method's decisions in each seed.

    Examples
    --------
    >>> from evenhand.metrics import METRICS
    >>> rows = np.arange(1000)
    >>> same_each_time = Predictions(rows % 2, rows % 10 < 7, rows % 3, ("a", "b", "c"), positions=rows)
    >>> np.round(OverSeeds([same_each_time] * 5).estimate(METRICS["recall"]), 3)  # More seeds are no more people.
    array([0.6  , 0.557, 0.643])
    """

    def __init__(self, predictions: Sequence[Predictions], seeds: Iterable[int] | None = None) -> None:
        self.seeds = range(len(predictions)) if seeds is None else list(seeds)
        self.predictions = predictions
        self.influence = Influence(predictions)
        self.counts = self.influence.counts

    @cached_property
    def samples(self) -> list[Intervals]:
        """Each seed by itself."""
        return [
            Intervals(one, draws=SHUFFLES, seed=seed) for seed, one in zip(self.seeds, self.predictions, strict=True)
        ]

    def errors(self, metric: Metric) -> Errors:
        """Return the errors of a metric with one value, to compare it with another method's."""
        (errors,) = self.influence.errors(metric)
        return errors

    def estimate(self, metric: Metric) -> Estimate:
        """Return the mean of a metric with one value."""
        return self.measure([metric])[metric][0].estimate

    def measure(self, metrics: Sequence[Metric]) -> dict[Metric, list[Measured]]:
        """Return each metric's value, or each group's. Those that follow from counts share their work."""
        of_counts = [metric for metric in metrics if metric.follows_from_counts]
        found = self._split(of_counts, self.influence.spread_of_counts(of_counts)) if of_counts else {}
        for metric in metrics:
            if metric not in found:
                found |= self._split([metric], Spread.of(self.influence.errors(metric)))
        return {metric: found[metric] for metric in metrics}

    def _split(self, metrics: Sequence[Metric], spread: Spread) -> dict[Metric, list[Measured]]:
        columns = zip(spread.by_seed.T, spread.means().estimates(), strict=True)
        found: dict[Metric, list[Measured]] = {metric: [] for metric in metrics}
        for metric in metrics:
            for group in range(len(self.counts.names) if metric.by_group else 1):
                by_seed, estimate = next(columns)
                if not math.isnan(estimate.mean):
                    estimate = self._widen(metric, group, estimate)
                found[metric].append(Measured(by_seed, estimate))
        return found

    def _widen(self, metric: Metric, group: int, estimate: Estimate) -> Estimate:
        """Noise pushes some values the same way in every seed, so their intervals must reach further back."""
        mean, low, high = estimate
        if metric.interval == "share":
            return Estimate(mean, max(low, 0.0), min(high, 1.0))
        if metric.interval == "lowest rate":
            rates = self._rates(metric.rates[0]).means()
            all_at_once = rates.margins(LEVEL ** (1 / len(self.counts.names)))
            low, high = min(low, (rates.mean - rates.margins()).min()), max(high, (rates.mean + all_at_once).min())
            return Estimate(mean, max(float(low), 0.0), min(float(high), 1.0))
        if metric.interval == "distance":
            return Estimate(mean, max(0.0, min(low, float(self.samples[0].ends(metric)[0].ravel()[group]))), high)
        if not metric.is_unsigned(self.counts):
            return estimate
        if metric.interval == "rates":
            return self._from_pairs_of_groups(metric, estimate)
        if metric.interval == "information" and mean > 0:  # Its root is the one with even errors.
            high = (np.sqrt(mean) + (high - mean) / (2 * np.sqrt(mean))) ** 2
        low, high = map(float, self.samples[0].widen_toward_fairness(metric, mean, low, high))
        return Estimate(mean, max(low, 0.0), high)

    def _from_pairs_of_groups(self, metric: Metric, estimate: Estimate) -> Estimate:
        """Bound the largest difference, or the smallest ratio, by intervals that hold for all pairs at once."""
        level = level_of_each(LEVEL, len(self.counts.names), len(metric.rates))
        first, second = np.triu_indices(len(self.counts.names), k=1)
        lows, highs = [], []
        for spread in map(self._rates, metric.rates):
            if metric.better == "one":
                rates = spread.by_seed.mean(axis=0)
                lower = np.where(rates[first] <= rates[second], first, second)
                higher = first + second - lower
                ratios = np.nan_to_num(ratio(rates[lower], rates[higher]), nan=1)
                margins = spread.differences(lower, higher, ratios).margins(level) / rates[higher].clip(min=1e-12)
                lows.append(np.minimum(ratios - margins, 1 / (ratios + margins)).min())
                highs.append((ratios + margins).min())
            else:
                pairs = spread.differences(first, second)
                margins = pairs.margins(level)
                lows.append((np.abs(pairs.mean) - margins).max())
                highs.append((np.abs(pairs.mean) + margins).max())
        # Seeds may favor different groups. Their mean gap is then less fair than the gap of their mean rates.
        if metric.better == "one":
            low, high = min(estimate.low, *lows), max(estimate.mean, min(highs))
        else:
            low, high = min(estimate.mean, max(lows)), max(estimate.high, *highs)
        return Estimate(estimate.mean, max(float(low), 0.0), min(float(high), 1.0))

    def _rates(self, rate: str) -> Spread:
        each_group = Metric(rate, rate, None, function=lambda counts: getattr(counts, rate), vectorized=True)
        return self.influence.spread_of_counts([each_group])
