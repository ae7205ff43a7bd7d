"""Intervals for means over seeds. They are symmetric, unless noise pushes a value the same way in every seed."""

from collections.abc import Sequence

import numpy as np

from evenhand.metrics.catalog import RATES
from evenhand.metrics.counts import ratio
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.influence import Influence
from evenhand.metrics.intervals.one_seed import Column, OneSeed, ends_of_size
from evenhand.metrics.intervals.rates import level_of_each
from evenhand.metrics.intervals.spread import Spread


class SeveralSeeds:
    """One rule's predictions in each seed. The ``first`` seed shows how far noise alone pushes a value."""

    def __init__(self, influence: Influence, first: OneSeed) -> None:
        self._influence, self._first, self._level = influence, first, first.level
        self._groups = len(first.predictions.group_names)
        self._rates: dict[str, Spread] = {}

    def measure(self, metrics: Sequence[Metric]) -> dict[Metric, list[Column]]:
        """Return each metric's value, or each group's. Those that follow from counts share their work."""
        found = {}
        if of_counts := [metric for metric in metrics if metric.follows_from_counts]:
            rates = list(dict.fromkeys(rate for metric in of_counts if metric.compares_groups for rate in metric.rates))
            spread = self._influence.spread_of_counts([*(RATES[rate] for rate in rates), *of_counts])
            self._rates = {rate: spread.part(at * self._groups, self._groups) for at, rate in enumerate(rates)}
            found = self._split(of_counts, spread.part(len(rates) * self._groups, spread.by_seed.shape[1]))
        for metric in metrics:
            if metric not in found:
                found |= self._split([metric], Spread.of(self._influence.errors(metric)))
        return found

    def _split(self, metrics: Sequence[Metric], spread: Spread) -> dict[Metric, list[Column]]:
        means = spread.means()
        columns = zip(spread.by_seed.T, means.mean, *means.ends(self._level), strict=True)
        found: dict[Metric, list[Column]] = {metric: [] for metric in metrics}
        for metric in metrics:
            for group in range(self._groups if metric.by_group else 1):
                by_seed, mean, low, high = next(columns)
                if not np.isnan(mean):
                    low, high = self._widen(metric, group, mean, low, high)
                found[metric].append((by_seed, low, high))
        return found

    def _widen(self, metric: Metric, group: int, mean: float, low: float, high: float) -> tuple[float, float]:
        interval, rates = metric.traits.interval, metric.rates
        if interval == "share":
            return max(low, 0), min(high, 1)
        if interval == "size":
            smallest, largest = ends_of_size(mean, high - mean)
            return float(smallest), float(largest)
        if interval == "lowest rate":
            each = self._rates[rates[0]].means()
            lows, _ = each.ends(self._level)
            _, highs = each.ends(self._level ** (1 / self._groups))
            return max(min(low, lows.min()), 0), min(max(high, highs.min()), 1)
        if interval == "distance":
            _, lowest, _ = self._first.measure(metric)[group]
            return max(min(low, lowest), 0), high
        if not metric.is_unsigned(self._first.predictions):
            return low, high
        if interval == "rates":
            # Seeds may favor different groups. Their mean gap is then less fair than the gap of their mean rates.
            level = level_of_each(self._level, self._groups, len(rates))
            if metric.better == "one":
                lowest, highest = self._smallest_ratio(self._rates[rates[0]], level)
                return max(min(low, lowest), 0), min(highest, 1)
            lowest, highest = np.max([self._largest_difference(self._rates[rate], level) for rate in rates], axis=0)
            return max(lowest, 0), min(max(high, highest), 1)
        if interval == "information" and mean > 0:  # Its root is the one with even errors.
            high = (np.sqrt(mean) + (high - mean) / (2 * np.sqrt(mean))) ** 2
        low, high = map(float, self._first.widen_toward_fairness(metric, mean, low, high))
        return max(low, 0), high

    def _largest_difference(self, rates: Spread, level: float) -> tuple[float, float]:
        """Bound it by intervals that hold for all pairs of groups at once."""
        lows, highs = rates.differences(*np.triu_indices(self._groups, k=1)).ends(level)
        return np.maximum(lows, -highs).max(), np.maximum(highs, -lows).max()

    def _smallest_ratio(self, rates: Spread, level: float) -> tuple[float, float]:
        """Bound it likewise."""
        first, second = np.triu_indices(self._groups, k=1)
        means = rates.by_seed.mean(axis=0)
        lower = np.where(means[first] <= means[second], first, second)
        higher = first + second - lower
        ratios = np.nan_to_num(ratio(means[lower], means[higher]), nan=1)
        margins = rates.differences(lower, higher, ratios).margins(level) / means[higher].clip(min=1e-12)
        return np.minimum(ratios - margins, 1 / (ratios + margins)).min(), (ratios + margins).min()
