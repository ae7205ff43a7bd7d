"""The values of one setting's predictions about one set of rows in each seed."""

from collections.abc import Iterator, Sequence

import numpy as np

from evenhand.bench.analysis.task import Point
from evenhand.bench.store.record import Measurement
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import noise_floor_id
from evenhand.reports.context import Context


class Wanted:
    """What a study measures about predictions."""

    def __init__(self, context: Context, groups: Sequence[str]) -> None:
        named = context.named_metrics
        suitable = [metric for metric in context.registry.declared if metric.suits(context.outcome.kind)]
        of_decisions = [metric for metric in suitable if metric.function and not metric.of_table]
        self.metrics = [metric for metric in of_decisions if metric.id in named or not metric.traits.on_request]
        self.named_floors = [metric for metric in self.metrics if noise_floor_id(metric) in named]
        self.criteria = context.measured_criteria
        self.objective, self.objective_metric = context.objective, context.objective_metric
        self.groups = groups


class Decisions:
    """Measures the predictions of all seeds at once, and then gives each seed's part by its position."""

    def __init__(self, predictions: Sequence[Predictions], seeds: Sequence[int], wanted: Wanted) -> None:
        self._predictions, self._wanted = predictions, wanted
        self._intervals = Intervals(predictions, seeds=seeds)
        possible = [metric for metric in wanted.metrics if all(map(metric.can_measure, predictions))]
        self._measured = self._intervals.measure(possible)
        self._near_constant = [one.is_near_constant(wanted.objective) for one in predictions]

    def estimates(self) -> Iterator[tuple[str, str, Estimate]]:
        """Yield each metric's id, its group if it has one, and its mean over seeds."""
        for metric, found in self._measured.items():
            for group, one in zip(self._predictions[0].group_names if metric.by_group else [""], found, strict=True):
                yield metric.id, group, one.estimate

    def values(self, position: int) -> Iterator[Measurement]:
        """Yield one seed's values. A group that was taken out has empty ones, which say why."""
        predictions = self._predictions[position]
        for metric in self._measured:
            measured = self._values(metric, position).tolist()
            by_group = dict(zip(predictions.group_names if metric.by_group else [None], measured, strict=True))
            for group in self._wanted.groups if metric.by_group else [None]:
                value = by_group.get(group, np.nan)
                reason = metric.reason(predictions, group) if value != value else ""
                yield Measurement(metric.id, value, reason, group or "")
        yield Measurement(NEAR_CONSTANT.id, float(self._near_constant[position]))

    def noise_floors(self, position: int) -> Iterator[Measurement]:
        """Yield the floors of the unsigned gaps that are defined. A signed gap has one only if the study names it."""
        for metric in self._measured:
            is_wanted = metric.is_unsigned(self._predictions[0]) or metric in self._wanted.named_floors
            if is_wanted and not np.isnan(self._value(metric, position)):
                floor = self._intervals.noise_floor(metric, position)
                if not np.isnan(floor):
                    yield Measurement(noise_floor_id(metric), floor)

    def point(self, position: int) -> Point:
        return Point(
            objective=self._value(self._wanted.objective_metric, position),
            gaps={criterion.id: self._gap(criterion, position) for criterion in self._wanted.criteria},
            near_constant=self._near_constant[position],
            levels={one.id: self._predictions[position].levels(one.rate) for one in self._wanted.criteria},
        )

    def _gap(self, criterion: Criterion, position: int) -> float:
        if criterion.is_ratio and criterion.metric in self._measured:  # Results hold the ratio with a direction.
            return criterion.measure(self._predictions[position])[0]
        return self._value(criterion.metric, position)

    def _value(self, metric: Metric, position: int) -> float:
        return float(self._measured[metric][0].by_seed[position]) if metric in self._measured else np.nan

    def _values(self, metric: Metric, position: int) -> np.ndarray:
        return np.array([one.by_seed[position] for one in self._measured.get(metric, [])])
