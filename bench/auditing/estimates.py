"""What an audit adds to an estimate: why it is withheld or cannot be known, or that it rests on few rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from evenhand.bench.auditing.sample import OF_SCORES
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.metrics import Metric
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.predictions import Predictions

NOTHING_TO_COMPARE = f"fewer than two groups can be compared, and each needs at least {FEWEST_PEOPLE} people"

_MANY_ROWS, _DRAWS_OF_MANY = 200_000, 200
"""On so many rows, more draws would not change the digits that tables show."""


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
        return Intervals(self.predictions, draws=None if len(self.predictions) < _MANY_ROWS else _DRAWS_OF_MANY)

    def by_group(self, metric: Metric) -> dict[str, Estimate]:
        """Return each group's value of a metric that has one for each."""
        reasons, found = self._reasons(metric), self.intervals.by_group(metric)
        rate = metric.rates[0] if metric.rates else "selection_rate"
        worth = self.intervals.worth(rate) if len(self.predictions) else [0] * len(found)
        return {
            name: Estimate.undefined(reasons[name]) if name in reasons else self._with_caution(found[name], rows)
            for name, rows in zip(self.predictions.group_names, worth, strict=True)
        }

    def estimate(self, metric: Metric) -> Estimate:
        """Return a metric's one value. For one that is by group, that is its value over all groups."""
        reasons, groups = list(self._reasons(metric).values()), len(self.predictions.group_names)
        is_pooled = metric.by_group or not metric.compares_groups
        if not is_pooled and groups < 2:
            return Estimate.undefined(NOTHING_TO_COMPARE)
        if len(reasons) >= (groups if is_pooled else 1):
            return Estimate.undefined(reasons[0] if reasons else f"no group has at least {FEWEST_PEOPLE} people")
        among = self.intervals.pooled if is_pooled else self.intervals
        found = among.by_group(metric)["all"] if metric.by_group else self.intervals.estimate(metric)
        if not found.is_defined:
            return found
        return self._with_caution(found, min((among.worth(rate).min() for rate in metric.rates), default=SMALL_GROUP))

    def _reasons(self, metric: Metric) -> dict[str, str]:
        """Return the groups that cannot have a value. Precision and metrics of scores can do with one side."""
        sizes = dict(zip(self.predictions.group_names, self.predictions.counts.sizes, strict=True))
        needs_both = metric.reads not in OF_SCORES and metric.rates != ("precision",)
        one_sided = {name: why for name, why in self.one_sided.items() if needs_both or not sizes.get(name)}
        return {name: why for name, why in (one_sided | dict(self.withheld)).items() if name in sizes}

    def _with_caution(self, estimate: Estimate, rows: float) -> Estimate:
        if rows >= SMALL_GROUP or not estimate.is_defined:
            return estimate
        if self.predictions.weights is None and self.predictions.people is None:
            return replace(estimate, note=f"rests on a rate among fewer than {SMALL_GROUP} rows")
        return replace(estimate, note=f"rests on a rate that is worth fewer than {SMALL_GROUP} independent rows")
