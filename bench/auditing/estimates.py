"""Rates and metrics with their intervals, or the reason that they have no value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics import Metric, Rows
from evenhand.metrics.declaration import why_no_rate
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import DRAWS, Intervals
from evenhand.metrics.predictions import Predictions
from evenhand.reports.pages.audit import Estimate

NOTHING_TO_COMPARE = f"fewer than two groups can be compared, and each needs at least {FEWEST_PEOPLE} people"

_MANY_ROWS, _DRAWS_OF_MANY = 200_000, 200
"""On so many rows, more draws would not change the digits that tables show."""

_OF_THE_SELECTED = ("precision",)
"""The rates that need no outcome of a declined row."""


@dataclass(frozen=True, eq=False)
class Estimator:
    """Measures some groups' rows.

    Attributes
    ----------
    withheld : dict
        Why the rows of a group are not among the predictions.
    one_sided : dict
        Why a group has no error rates, though it may have a precision.
    """

    predictions: Predictions
    withheld: Mapping[str, str] = field(default_factory=dict)
    one_sided: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def intervals(self) -> Intervals:
        return Intervals(self.predictions, draws=DRAWS if len(self.predictions) < _MANY_ROWS else _DRAWS_OF_MANY)

    def rate_by_group(self, rate: str) -> dict[str, Estimate]:
        """Return each group's value of a rate of ``Counts``."""
        names = self.predictions.group_names
        found = self._rates(self.intervals, rate) if len(self.predictions) else {}
        reasons = self._reasons((rate,))
        return {name: Estimate.undefined(reasons[name]) if name in reasons else found[name] for name in names}

    def rate_overall(self, rate: str) -> Estimate:
        """Return a rate over all the groups."""
        if reason := self._why_no_pooled_value((rate,)):
            return Estimate.undefined(reason)
        return self._rates(self.intervals.pooled, rate)["all"]

    def metric_by_group(self, metric: Metric) -> dict[str, Estimate]:
        """Return each group's value of a metric that is ``by_group``."""
        names, metric = self.predictions.group_names, self.with_cached_value(metric)
        reasons = self._reasons(metric.rates, of_scores=metric.reads == "scores")
        found = {name: Estimate.undefined(reason) for name, reason in reasons.items()}
        if len(found) < len(names):
            columns = metric.values(self.predictions), *self.intervals.ends(metric)
            rows = self.intervals.fraction("selection_rate").rows
            for place, name in enumerate(names):
                value, low, high = (float(column[place]) for column in columns)
                note = metric.reason(self.predictions.counts, name) if np.isnan(value) else self._caution(rows[place])
                found.setdefault(name, Estimate(value, low, high, note))
        return {name: found[name] for name in names}

    def metric(self, metric: Metric) -> Estimate:
        """Return a metric that has one value."""
        of_scores = metric.reads == "scores"
        if not compares_groups(metric):
            reason = self._why_no_pooled_value(metric.rates, of_scores=of_scores)
        elif len(self.predictions.group_names) < 2:
            reason = NOTHING_TO_COMPARE
        else:
            reason = next(iter(self._reasons(metric.rates, of_scores=of_scores).values()), "")
        value, reason = (np.nan, reason) if reason else metric.measure(self.predictions)
        if reason:
            return Estimate.undefined(reason)
        among = self.intervals if compares_groups(metric) else self.intervals.pooled
        fewest = min((among.fraction(rate).rows.min() for rate in metric.rates), default=SMALL_GROUP)
        return Estimate(value, *self.intervals.of(metric), self._caution(fewest))

    def with_cached_value(self, metric: Metric) -> Metric:
        """Return a metric of scores that goes over these rows once, however often intervals ask for its value."""
        if metric.reads != "scores":
            return metric
        found: list[np.ndarray] = []

        def function(rows: Rows) -> np.ndarray:
            if rows.scores is not self.predictions.scores or rows.group_names != self.predictions.group_names:
                return metric.call(rows)
            found[:] = found or [metric.call(rows)]
            return found[0]

        return replace(metric, function=function)

    def _rates(self, intervals: Intervals, rate: str) -> dict[str, Estimate]:
        columns = getattr(intervals.counts, rate), *intervals.of_rate(rate), intervals.fraction(rate).rows
        found = {}
        for name, value, low, high, rows in zip(intervals.counts.names, *map(np.ndarray.tolist, columns), strict=True):
            is_undefined = np.isnan(value)
            found[name] = Estimate(value, low, high, why_no_rate(rate, name) if is_undefined else self._caution(rows))
        return found

    def _reasons(self, rates: tuple[str, ...], *, of_scores: bool = False) -> dict[str, str]:
        """Return the groups that cannot have a value which is made of these rates, or of scores."""
        counts = self.predictions.counts
        empty = {name: why_no_rate("", name) for name, size in zip(counts.names, counts.sizes, strict=True) if not size}
        one_sided = {name: why for name, why in self.one_sided.items() if name in empty}
        if not of_scores and rates != _OF_THE_SELECTED:
            one_sided = dict(self.one_sided)
        return {name: why for name, why in (empty | one_sided | dict(self.withheld)).items() if name in counts.names}

    def _why_no_pooled_value(self, rates: tuple[str, ...], *, of_scores: bool = False) -> str:
        reasons = self._reasons(rates, of_scores=of_scores)
        if len(reasons) < len(self.predictions.group_names):
            return ""
        return next(iter(reasons.values()), f"no group has at least {FEWEST_PEOPLE} people")

    def _caution(self, rows: float) -> str:
        if rows >= SMALL_GROUP:
            return ""
        if self.predictions.weights is None and self.predictions.people is None:
            return f"rests on a rate among fewer than {SMALL_GROUP} rows"
        return f"rests on a rate that is worth fewer than {SMALL_GROUP} independent rows"


def compares_groups(metric: Metric) -> bool:
    """Whether a metric's one value depends on who is in which group."""
    return metric.gap or metric.interval == "lowest rate"
