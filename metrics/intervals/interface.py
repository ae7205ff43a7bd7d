"""The one way to an estimate, for studies, audits and synthetic tables."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.estimate import LEVEL, Contrast, Estimate
from evenhand.metrics.intervals.influence import Influence
from evenhand.metrics.intervals.one_seed import OneSeed
from evenhand.metrics.intervals.rates import contrast_rates
from evenhand.metrics.intervals.several_seeds import SeveralSeeds
from evenhand.metrics.intervals.spread import Errors
from evenhand.metrics.predictions import Predictions

DRAWS = 1000
_DRAWS_OF_SEVERAL = 200
"""Several seeds need draws only to see what a fair rule scores."""


class Measured(NamedTuple):
    """A value in each seed, and the estimate of its mean."""

    by_seed: np.ndarray
    estimate: Estimate


class Intervals:
    """Any metric's estimate on one rule's predictions. It honors weights, and counts people and not their rows.

    One seed's intervals keep their level on few rows. Those of several seeds also cover the luck of training.

    Parameters
    ----------
    predictions : Predictions, or one for each seed
    draws : int, optional
        How often people are resampled, and groups shuffled.
    seeds : iterable of int, optional
        The seeds of those draws.

    Examples
    --------
    >>> from evenhand.metrics import METRICS
    >>> rows = np.arange(1000)
    >>> decided = Predictions(rows % 2, rows % 10 < 7, rows % 3, ("a", "b", "c"), positions=rows)
    >>> for seeds in (1, 5):  # More seeds are no more people.
    ...     found = Intervals([decided] * seeds).estimate(METRICS["recall"])
    ...     print(f"{found.value:.2f} from {found.low:.2f} to {found.high:.2f}")
    0.60 from 0.56 to 0.64
    0.60 from 0.56 to 0.64
    """

    def __init__(
        self,
        predictions: Predictions | Sequence[Predictions],
        *,
        level: float = LEVEL,
        draws: int | None = None,
        seeds: Iterable[int] | None = None,
    ) -> None:
        self.predictions = [predictions] if isinstance(predictions, Predictions) else list(predictions)
        self.level = level
        self.draws = draws or (DRAWS if len(self.predictions) == 1 else _DRAWS_OF_SEVERAL)
        numbered = zip(self.predictions, seeds or range(len(self.predictions)), strict=True)
        self._each_seed = [OneSeed(one, level, self.draws, seed) for one, seed in numbered]
        self._influence = Influence(self.predictions)
        self._measured: dict[Metric, list[Measured]] = {}

    def estimate(self, metric: Metric) -> Estimate:
        """Return a metric that has one value."""
        (found,) = self.measure([metric])[metric]
        return found.estimate

    def by_group(self, metric: Metric) -> dict[str, Estimate]:
        """Return each group's value of a metric that has one for each."""
        estimates = [found.estimate for found in self.measure([metric])[metric]]
        return dict(zip(self.predictions[0].group_names, estimates, strict=True))

    def measure(self, metrics: Sequence[Metric]) -> dict[Metric, list[Measured]]:
        """Return each metric's value, or each group's. Asking for many at once is quicker than for each in turn."""
        new = [metric for metric in dict.fromkeys(metrics) if metric not in self._measured]
        possible = [metric for metric in new if self._has_enough_for(metric)]
        if len(self.predictions) == 1:
            found = {metric: self._each_seed[0].measure(metric) for metric in possible}
        else:
            found = SeveralSeeds(self._influence, self._each_seed[0]).measure(possible)
        for metric in new:
            groups = self.predictions[0].group_names if metric.by_group else (None,)
            nothing = np.full(len(self.predictions), np.nan), np.nan, np.nan
            columns = zip(groups, found.get(metric, [nothing] * len(groups)), strict=True)
            self._measured[metric] = [self._measured_value(metric, group, *column) for group, column in columns]
        return {metric: self._measured[metric] for metric in metrics}

    def errors(self, metric: Metric) -> Errors:
        """Return the errors of a metric with one value. They pair up with any other rule's on the same rows."""
        if not self._has_enough_for(metric):
            return self._influence.undefined_errors()
        (errors,) = self._influence.errors(metric)
        return errors

    def noise_floor(self, metric: Metric, position: int | None = None) -> float:
        """Return a gap's mean size when groups are shuffled: what a perfectly fair rule would score.

        It is the mean over seeds, or that of the seed at a ``position``.
        """
        seeds = self._each_seed if position is None else [self._each_seed[position]]
        floors = [one.noise_floor(metric) if metric.has_enough(one.predictions) else np.nan for one in seeds]
        return float(np.mean(floors))

    @cached_property
    def pooled(self) -> "Intervals":
        """The same rows as one group, whose name is ``all``."""
        return Intervals([one.pooled for one in self.predictions], level=self.level, draws=self.draws)

    def worth(self, rate: str) -> np.ndarray:
        """Return how many independent rows each group's rate is worth, in the only seed."""
        (only,) = self._each_seed
        return only.fraction(rate).rows

    def contrast(self, rate: str, group: str, reference: str) -> Contrast:
        """Return a group's rate against another's, in the only seed. Both must have that rate."""
        (only,) = self._each_seed
        names = only.predictions.group_names
        return contrast_rates(only.fraction(rate), only.rate_ends(rate), names.index(group), names.index(reference))

    def _has_enough_for(self, metric: Metric) -> bool:
        return all(map(metric.has_enough, self.predictions))

    def _measured_value(
        self, metric: Metric, group: str | None, by_seed: np.ndarray, low: float, high: float
    ) -> Measured:
        mean = float(by_seed.mean())
        if np.isnan(mean):
            lacking = [one for one in self.predictions if not metric.has_enough(one)]
            example = lacking[0] if lacking else self.predictions[int(np.isnan(by_seed).argmax())]
            return Measured(by_seed, Estimate.undefined(metric.reason(example, group)))
        high = min(high, metric.traits.at_most)
        return Measured(by_seed, Estimate(mean, float(min(low, mean)), float(max(high, mean))))
