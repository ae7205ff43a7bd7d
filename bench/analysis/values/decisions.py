"""The values of one setting's decisions about one set of rows in each seed."""

from collections.abc import Iterator, Mapping

import numpy as np

from evenhand.bench.analysis.task import Point
from evenhand.bench.analysis.values.small_groups import SmallGroups
from evenhand.bench.store.record import Measurement
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.over_seeds import OverSeeds
from evenhand.metrics.intervals.spread import Estimate
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import noise_floor_id
from evenhand.reports.context import Context


class Wanted:
    """What a study measures about decisions."""

    def __init__(self, context: Context) -> None:
        named = context.named_metrics
        of_decisions = [metric for metric in context.registry.declared if metric.function and not metric.of_table]
        self.metrics = [metric for metric in of_decisions if metric.id in named or not metric.on_request]
        self.named_floors = [metric for metric in self.metrics if noise_floor_id(metric) in named]
        self.criteria = context.measured_criteria
        self.objective, self.objective_metric = context.objective, context.objective_metric


class Decisions:
    """Measures the predictions of all seeds at once, and then gives each seed's part by its position."""

    def __init__(self, by_seed: Mapping[int, Predictions], wanted: Wanted) -> None:
        self._wanted = wanted
        self._seeds = OverSeeds(list(by_seed.values()), by_seed)
        possible = [metric for metric in wanted.metrics if all(map(metric.can_measure, by_seed.values()))]
        self._measured = self._seeds.measure(possible)
        self._small_groups = list(map(SmallGroups, by_seed.values()))

    def estimates(self) -> Iterator[tuple[str, str, Estimate]]:
        """Yield each metric's id, its group if it has one, and its mean over seeds."""
        for metric, found in self._measured.items():
            for group, one in zip(self._groups(metric), found, strict=True):
                yield metric.id, group or "", one.estimate

    def values(self, position: int) -> Iterator[Measurement]:
        predictions, small_groups = self._seeds.predictions[position], self._small_groups[position]
        for metric, found in self._measured.items():
            for group, one in zip(self._groups(metric), found, strict=True):
                yield small_groups.measurement(metric, float(one.by_seed[position]), group)
        yield Measurement(NEAR_CONSTANT.id, float(self._wanted.objective.near_constant(predictions.counts)))

    def noise_floors(self, position: int) -> Iterator[Measurement]:
        """Yield the floors of the unsigned gaps that are defined. A signed gap has one only if the study names it."""
        if self._small_groups[position].names:
            return
        for metric in self._measured:
            is_wanted = metric.is_unsigned(self._seeds.counts) or metric in self._wanted.named_floors
            if is_wanted and not np.isnan(self._value(metric, position)):
                floor = self._seeds.samples[position].noise_floor(metric)
                if not np.isnan(floor):
                    yield Measurement(noise_floor_id(metric), floor)

    def point(self, position: int) -> Point:
        predictions = self._seeds.predictions[position]
        gaps = {}
        for criterion in self._wanted.criteria:
            if self._small_groups[position].names:
                gaps[criterion.id] = np.nan
            elif criterion.is_ratio and criterion.metric in self._measured:
                gaps[criterion.id], _ = criterion.measure(predictions)  # Results hold the ratio with a direction.
            else:
                gaps[criterion.id] = self._value(criterion.metric, position)
        return Point(
            counts=predictions.counts,
            objective=self._value(self._wanted.objective_metric, position),
            gaps=gaps,
            near_constant=bool(self._wanted.objective.near_constant(predictions.counts)),
        )

    def _value(self, metric: Metric, position: int) -> float:
        return float(self._measured[metric][0].by_seed[position]) if metric in self._measured else np.nan

    def _groups(self, metric: Metric) -> tuple[str | None, ...]:
        return self._seeds.counts.names if metric.by_group else (None,)
