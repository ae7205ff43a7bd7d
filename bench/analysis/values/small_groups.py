"""Keeping the own values of a group of very few people out of results, which are meant for sending."""

import numpy as np
import pandas as pd

from evenhand.bench.analysis.task import Task
from evenhand.bench.store.record import Measurement
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.predictions import Predictions


class SmallGroups:
    """The groups that have some people among these rows, but too few."""

    def __init__(self, predictions: Predictions) -> None:
        self._predictions, self._counts = predictions, predictions.counts
        groups, size = predictions.groups.astype(np.int64), len(predictions.group_names)
        counted = slice(None) if predictions.weights is None else predictions.weights > 0
        if predictions.people is None:
            groups = groups[counted]
        else:
            groups = pd.unique((predictions.people.astype(np.int64) * size + groups)[counted]) % size
        people = zip(predictions.group_names, np.bincount(groups, minlength=size), strict=True)
        self.names = [name for name, number in people if 0 < number < FEWEST_PEOPLE]

    def measurement(self, metric: Metric, value: float, group: str | None) -> Measurement:
        """Return a value as it may be shown, with the reason if it is undefined or withheld."""
        reason = metric.reason(self._counts, group) if value != value else ""
        if self.names and (exposed := self._exposed(metric, group, reason)) is not None:
            value, reason = np.nan, f"group {exposed} has fewer than {FEWEST_PEOPLE} people in these rows"
        return Measurement(metric.id, value, reason, group or "")

    def gap(self, criterion: Criterion) -> Measurement:
        """Return a criterion's gap as it may be shown."""
        value, _ = criterion.measure(self._predictions)
        return self.measurement(criterion.metric, value, None)

    def _exposed(self, metric: Metric, group: str | None, reason: str) -> str | None:
        """Return the small group that a value is about. That it has no favorable label is such a value too.

        So is any gap: with the other groups' rates, it gives the small group's.
        """
        if metric.gap and not reason:
            return self.names[0]
        if metric.interval == "lowest rate" and not reason:
            group = self._counts.names[getattr(self._counts, metric.rates[0]).argmin()]
        return next((name for name in self.names if name == group or f"group {name} " in f"{reason} "), None)


def withhold_table_gaps(measurements: list[Measurement], task: Task) -> list[Measurement]:
    """Return a training table's measurements, without its gaps if the whole dataset has a small group."""
    small = [name for name, group in task.dataset.groups.items() if group.people < FEWEST_PEOPLE]
    if not small:
        return measurements
    gaps = {metric.id for metric in task.context.registry.declared if metric.gap}
    note = f"group {small[0]} has fewer than {FEWEST_PEOPLE} people"
    return [one._replace(value=np.nan, note=note) if one.metric in gaps else one for one in measurements]
