"""Going through a task's records, one setting at a time."""

from collections.abc import Iterable, Sequence

import numpy as np

from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.values.decisions import Decisions, Wanted
from evenhand.bench.analysis.values.regret import Frontiers
from evenhand.bench.analysis.values.small_groups import withhold_table_gaps
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Measurement, Place, Record
from evenhand.metrics.catalog import NEAR_CONSTANT, TIMES
from evenhand.metrics.declaration import Metric
from evenhand.metrics.predictions import Predictions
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
        self.wanted = Wanted(task.context)
        self.times = [metric for metric in TIMES if metric.id in task.context.named_metrics]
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
            lost = f"failed: {record.failed}" if record.failed else record.skipped and f"skipped: {record.skipped}"
            if lost:
                self._add_lost(cell, lost)
            if cell.contents == "predictions":
                self._add_times(cell, record, lost)
            self.tidy.add(cell.setting_id, Place("data", ""), seed, withhold_table_gaps(record.measurements, self.task))
            if any(found.metric == NEAR_CONSTANT.id and found.value for found in record.measurements):
                self.useless.add((cell.setting_id, seed))

        predictions = {seed: record.predictions for seed, (_, record) in by_seed.items() if record.predictions}
        points = {}
        for place in next(iter(predictions.values()), {}):
            at_place = {seed: self.task.with_neighbors(own[place], place, seed) for seed, own in predictions.items()}
            points[place] = self._add_place(cell.setting_id, place, at_place)
        for seed in predictions:
            self._add_result(by_seed[seed][0], {place: found[seed] for place, found in points.items()})

    def _add_times(self, cell: CellInfo, record: Record, lost: str) -> None:
        place = Place(self.context.methods[cell.method].real_setting, "test")
        for metric in self.times:
            seconds = np.nan if lost else getattr(record, metric.id)
            note = (lost or "the stored result has no time") if np.isnan(seconds) else ""
            self.tidy.add_time(cell.setting_id, place, cell.seed, Measurement(metric.id, seconds, note))

    def _add_lost(self, cell: CellInfo, reason: str) -> None:
        """A cell without a result gives empty values with the reason."""
        method = self.context.methods[cell.method]
        if cell.contents == "predictions":
            self.task.methods_without_results |= dict.fromkeys(own.title or method.title for own in cell.contenders)
            settings = [method.real_setting, *(["syn-to-syn"] if method.kind == "generator" else [])]
            places = [Place(setting, "test") for setting in settings]
            lost = [metric for metric in self.wanted.metrics if not metric.by_group]
        else:
            places, lost = [Place("data", "")], self._recorded_in(cell.contents)
        for place in places:
            self.tidy.add(cell.setting_id, place, cell.seed, [Measurement(one.id, np.nan, reason) for one in lost])

    def _recorded_in(self, contents: str) -> list[Metric]:
        """Return the metrics that every record of a kind has."""
        registry = self.context.registry
        if contents == "added metrics":
            return [metric for metric in registry.added if metric.of_table]
        reads = ("counts", "training table") if contents == "table" else (contents,)
        return [metric for metric in registry.declared if metric.of_table and metric.reads in reads]

    def _add_place(self, setting: SettingId, place: Place, by_seed: dict[int, Predictions]) -> dict[int, Point]:
        decisions = Decisions(by_seed, self.wanted)
        for metric, group, estimate in decisions.estimates():
            self.tidy.add_interval(setting, place, metric, group, estimate)
        for position, seed in enumerate(by_seed):
            self.tidy.add(setting, place, seed, decisions.values(position))
            if place.split == "test":
                self.tidy.add(setting, place, seed, decisions.noise_floors(position))
        return {seed: decisions.point(position) for position, seed in enumerate(by_seed)}

    def _add_result(self, cell: CellInfo, points: dict[Place, Point]) -> None:
        method = self.context.methods[cell.method]
        on_test, on_validation = (Place(method.real_setting, split) for split in ("test", "validation"))
        regrets: Sequence[Measurement] = []
        if frontiers := self.frontiers.get(cell.seed):
            uses_group = self.context.uses_group(cell.method, cell.classifier)
            regrets = list(frontiers.regrets(points[on_test], uses_group))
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
