"""From stored predictions to every value in ``results.csv``, with the interval of its mean over seeds."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evenhand.bench.analysis.regret import Frontiers
from evenhand.bench.analysis.small_groups import SmallGroups
from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.tidy import TidyRows
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Measurement, Place, Record
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.declaration import Metric
from evenhand.metrics.intervals.over_seeds import Measured, OverSeeds
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import noise_floor_id
from evenhand.reports.summary import SettingId

_FRONTIER_MODEL = "boosting"


def measure_task(task: Task, tidy: TidyRows) -> None:
    """Add a task's values to ``tidy``, and fill its ``results``. One setting's records are in memory at a time."""
    by_setting: dict[tuple[SettingId, str], list[CellInfo]] = {}
    for cell in task.cells:
        by_setting.setdefault((cell.setting_id, cell.contents), []).append(cell)
    measurer = _Measurer(task, tidy)
    for (_, contents), cells in by_setting.items():
        if contents == "frontier":
            measurer.add_frontiers(cells)
        else:
            measurer.add_setting({cell.seed: (cell, task.records[cell.key]) for cell in cells})


class _Measurer:
    def __init__(self, task: Task, tidy: TidyRows) -> None:
        self.task, self.tidy, self.context = task, tidy, task.context
        self.named, self.criteria = self.context.named_metrics, self.context.measured_criteria
        self.metrics = [
            metric
            for metric in self.context.registry.declared
            if metric.function and not metric.of_table and (metric.id in self.named or not metric.on_request)
        ]
        self.frontiers = {
            cell.seed: Frontiers(task.records[cell.key], task.dataset, self.context.objective)
            for cell in task.cells
            if cell.contents == "frontier"
        }
        self.useless: set[tuple[SettingId, int]] = set()

    def add_frontiers(self, cells: Iterable[CellInfo]) -> None:
        for cell in cells:
            for params, measurement in self.frontiers[cell.seed].points():
                rule = cell.setting_id._replace(params=params, classifier=_FRONTIER_MODEL)
                self.tidy.add(rule, Place("real-to-real", "test"), cell.seed, [measurement])

    def add_setting(self, by_seed: dict[int, tuple[CellInfo, Record]]) -> None:
        """Add one setting's records of one kind."""
        for seed, (cell, record) in by_seed.items():
            if record.failed or record.skipped:
                self._add_lost(cell, f"failed: {record.failed}" if record.failed else f"skipped: {record.skipped}")
            self.tidy.add(cell.setting_id, Place("data", ""), seed, record.measurements)
            if any(found.metric == NEAR_CONSTANT.id and found.value for found in record.measurements):
                self.useless.add((cell.setting_id, seed))

        predictions = {seed: record.predictions for seed, (_, record) in by_seed.items() if record.predictions}
        points = {}
        for place in next(iter(predictions.values()), {}):
            at_place = {seed: self.task.with_neighbors(own[place], place, seed) for seed, own in predictions.items()}
            points[place] = self._add_place(cell.setting_id, place, at_place)
        for seed in predictions:
            self._add_result(by_seed[seed][0], {place: found[seed] for place, found in points.items()})

    def _add_lost(self, cell: CellInfo, reason: str) -> None:
        """A cell without a result gives empty values with the reason."""
        method = self.context.methods[cell.method]
        if cell.contents == "predictions":
            self.task.methods_without_results[method.title] = None
            settings = [method.real_setting, *(["syn-to-syn"] if method.kind == "generator" else [])]
            places = [Place(setting, "test") for setting in settings]
            lost = [metric for metric in self.metrics if not metric.by_group]
        else:
            places = [Place("data", "")]
            reads = ("counts", "training table") if cell.contents == "table" else (cell.contents,)
            registry = self.context.registry
            of_tables = [metric for metric in registry.declared if metric.of_table]
            lost = [
                one
                for one in of_tables
                if one.reads in reads or (cell.contents == "added metrics" and one in registry.added)
            ]
        for place in places:
            self.tidy.add(cell.setting_id, place, cell.seed, [Measurement(one.id, np.nan, reason) for one in lost])

    def _add_place(self, setting: SettingId, place: Place, by_seed: dict[int, Predictions]) -> dict[int, Point]:
        seeds = OverSeeds(list(by_seed.values()), by_seed)
        measured = seeds.measure([metric for metric in self.metrics if all(map(metric.can_measure, seeds.predictions))])
        for metric, found in measured.items():
            for group, one in zip(seeds.counts.names if metric.by_group else [""], found, strict=True):
                self.tidy.add_interval(setting, place, metric.id, group, one.estimate)

        points = {}
        for position, (seed, predictions) in enumerate(by_seed.items()):
            points[seed] = self._point(
                predictions, {metric: own[0].by_seed[position] for metric, own in measured.items()}
            )
            values = [
                *_values(measured, position, predictions),
                Measurement(NEAR_CONSTANT.id, float(points[seed].near_constant)),
            ]
            if place.split == "test":
                values += self._noise_floors(seeds, position, measured)
            self.tidy.add(setting, place, seed, values)
        return points

    def _noise_floors(
        self, seeds: OverSeeds, position: int, measured: dict[Metric, list[Measured]]
    ) -> Iterator[Measurement]:
        for metric, (found, *_) in measured.items():
            is_wanted = metric.is_unsigned(seeds.counts) or noise_floor_id(metric) in self.named
            if is_wanted and not np.isnan(found.by_seed[position]):
                floor = seeds.samples[position].noise_floor(metric)
                yield from [] if np.isnan(floor) else [Measurement(noise_floor_id(metric), floor)]

    def _point(self, predictions: Predictions, values: dict[Metric, float]) -> Point:
        gaps = {
            criterion.id: values.get(criterion.metric, np.nan) for criterion in self.criteria if not criterion.is_ratio
        }
        for criterion in self.criteria:
            if criterion.is_ratio:  # Results hold the ratio with a direction, and the criterion has none.
                gaps[criterion.id] = criterion.measure(predictions)[0] if criterion.metric in values else np.nan
        near_constant = bool(self.context.objective.near_constant(predictions.counts))
        return Point(predictions.counts, values[self.context.objective_metric], gaps, near_constant)

    def _add_result(self, cell: CellInfo, points: dict[Place, Point]) -> None:
        method = self.context.methods[cell.method]
        on_test, on_validation = (Place(method.real_setting, split) for split in ("test", "validation"))
        regrets: Sequence[Measurement] = []
        if frontiers := self.frontiers.get(cell.seed):
            regrets = list(frontiers.regrets(points[on_test].counts, method.needs_group))
            self.tidy.add(cell.setting_id, on_test, cell.seed, regrets)
        if on_validation in points:
            # A generator's verdict on its table, which has no classifier, comes first and holds for every classifier.
            verdicts = {(cell.setting_id, cell.seed), (cell.setting_id._replace(classifier=""), cell.seed)}
            result = SettingResult(
                cell=cell,
                validation=points[on_validation],
                test=points[on_test],
                regrets={regret.metric: regret.value for regret in regrets},
                is_useless=not verdicts.isdisjoint(self.useless),
            )
            self.task.results.append(result)


def _values(measured: dict[Metric, list[Measured]], position: int, predictions: Predictions) -> Iterator[Measurement]:
    small = SmallGroups(predictions)
    for metric, found in measured.items():
        for group, one in zip(predictions.group_names if metric.by_group else [None], found, strict=True):
            yield small.measurement(metric, float(one.by_seed[position]), group)
