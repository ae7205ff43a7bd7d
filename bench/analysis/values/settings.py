"""Going through a task's records, one setting at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.values.changes import Changes
from evenhand.bench.analysis.values.decisions import Decisions, Wanted
from evenhand.bench.analysis.values.regret import Frontiers
from evenhand.bench.analysis.values.shipped import with_frontiers, with_shipped
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.count_tables import CountTables
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Measurement, Place, Record
from evenhand.metrics.catalog import NEAR_CONSTANT, TIMES
from evenhand.metrics.declaration import Metric
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.predictions import Predictions
from evenhand.reports.context import Context
from evenhand.reports.run_info import DatasetInfo, SettingId

_FRONTIER_MODEL = "boosting"


def measure_task(
    context: Context,
    dataset: DatasetInfo,
    cells: Sequence[CellInfo],
    records: Mapping[str, Record],
    shipped: CountTables | None = None,
) -> Task:
    """Return a task with all of its values, and those that are ``shipped`` for it."""
    task = Task(context, dataset, list(cells), records)
    if shipped is None:
        return _Measurer(task).measure()
    return with_shipped(_Measurer(with_frontiers(task, shipped)).measure(), shipped)


class _Measurer:
    """Gathers a task's values. One setting's records are in memory at a time."""

    def __init__(self, task: Task) -> None:
        self.task, self.context = task, task.context
        self.wanted = Wanted(task.context, list(task.dataset.groups))
        self.times = [metric for metric in TIMES if metric.id in task.context.named_metrics]
        self.frontier_cells = {cell.seed: cell for cell in task.cells if cell.contents == "frontier"}
        self.frontiers = cache(self._read_frontiers)
        self.changes, self.with_paths = Changes(task), set[str]()
        self.tidy = TidyRows()
        self.results: list[SettingResult] = []
        self.constants: dict[int, tuple[float, float]] = {}
        self.without_results: dict[str, None] = {}
        self.withheld: dict[str, dict[str, int]] = {}
        self.useless: set[tuple[SettingId, int]] = set()

    def measure(self) -> Task:
        by_setting: dict[tuple[SettingId, str], list[CellInfo]] = {}
        for cell in self.task.cells:
            by_setting.setdefault((cell.setting_id, cell.contents), []).append(cell)
        for (_, contents), cells in by_setting.items():
            if contents == "frontier":
                self._add_frontiers(cells)
            elif contents != "watched":
                self._add_setting({cell.seed: cell for cell in cells})
        return replace(
            self.task,
            results=self.results,
            constants=self.constants,
            methods_without_results=list(self.without_results),
            withheld=self.withheld,
            with_paths=self.with_paths,
            rows=self.tidy,
        )

    def _read_frontiers(self, seed: int) -> Frontiers:
        """They are about the groups that the methods' values on test rows are about, so those come first."""
        record = self.task.records[self.frontier_cells[seed].key]
        withheld = [*self.task.small_groups, *self.withheld.get("test", ())]
        return Frontiers(record, self.task.dataset, self.context.objective, withheld)

    def _add_frontiers(self, cells: Sequence[CellInfo]) -> None:
        for cell in cells:
            for params, measurement in self.frontiers(cell.seed).points():
                rule = cell.setting_id._replace(params=params, classifier=_FRONTIER_MODEL)
                self.tidy.add(rule, Place("real-to-real", "test"), cell.seed, [measurement])

    def _add_setting(self, cells: dict[int, CellInfo]) -> None:
        """Add one setting's records of one kind."""
        records = {seed: self.task.records[cell.key] for seed, cell in cells.items()}
        for (seed, cell), record in zip(cells.items(), records.values(), strict=True):
            lost = f"failed: {record.failed}" if record.failed else record.skipped and f"skipped: {record.skipped}"
            if lost:
                self._add_lost(cell, lost)
            if cell.contents == "predictions":
                self._add_times(cell, record, lost)
            self.tidy.add(cell.setting_id, Place("data", ""), seed, self._recorded(record))
            if any(found.metric == NEAR_CONSTANT.id and found.value for found in record.measurements):
                self.useless.add((cell.setting_id, seed))
            if "path/feature" in record.arrays:
                self.with_paths.add(cell.key)

        decided = {seed: record for seed, record in records.items() if record.predictions}
        places = next(iter(decided.values())).predictions if decided else ()
        predictions = {place: self.task.predictions(decided, place) for place in places}
        points = {place: self._add_place(cell.setting_id, place, list(decided), predictions[place]) for place in places}
        real = {place.split: place for place in places if place.scenario.endswith("-to-real")}
        if "test" in real:
            self._add_changes(cell.setting_id, decided, real["test"], predictions[real["test"]])
        for at, seed in enumerate(decided):
            self._add_result(cells[seed], decided[seed], {split: points[place][at] for split, place in real.items()})
            if "validation" in real and seed not in self.constants:
                self._add_constant(seed, predictions[real["validation"]][at], predictions[real["test"]][at])

    def _recorded(self, record: Record) -> list[Measurement]:
        """Return what the job measured. A gap may not be shown if it rests on a group that is too small."""
        groups = self.task.dataset.groups
        rests_on = list(compress(groups, record.arrays.get("groups", [True] * len(groups))))
        small = next((name for name in self.task.small_groups if name in rests_on), None)
        gaps = {metric.id for metric in self.context.registry.declared if metric.gap} if small else ()
        note = f"group {small} has fewer than {FEWEST_PEOPLE} people"
        return [one._replace(value=np.nan, note=note) if one.metric in gaps else one for one in record.measurements]

    def _add_times(self, cell: CellInfo, record: Record, lost: str) -> None:
        place = Place(self.context.methods[cell.method].real_scenario, "test")
        for metric in self.times:
            seconds = np.nan if lost else getattr(record, metric.id)
            note = (lost or "the stored result has no time") if np.isnan(seconds) else ""
            self.tidy.add_time(cell.setting_id, place, cell.seed, Measurement(metric.id, seconds, note))

    def _add_lost(self, cell: CellInfo, reason: str) -> None:
        """A cell without a result gives empty values with the reason."""
        method = self.context.methods[cell.method]
        if cell.contents == "predictions":
            self.without_results |= dict.fromkeys(own.title or method.title for own in cell.contenders)
            scenarios = [method.real_scenario, *(["syn-to-syn"] if method.kind == "generator" else [])]
            places = [Place(scenario, "test") for scenario in scenarios]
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
        of_tables = [metric for metric in registry.declared if metric.of_table and metric.reads in reads]
        return [metric for metric in of_tables if metric.suits(self.context.outcome.kind)]

    def _add_place(
        self, setting: SettingId, place: Place, seeds: list[int], predictions: list[Predictions]
    ) -> list[Point]:
        if predictions[0].too_few and place.scenario.endswith("-to-real"):
            most = {name: max(one.too_few[name] for one in predictions) for name in predictions[0].too_few}
            self.withheld.setdefault(place.split, {}).update(most)
        decisions = Decisions(predictions, seeds, self.wanted)
        for metric, group, estimate in decisions.estimates():
            self.tidy.add_interval(setting, place, metric, group, estimate)
        for position, seed in enumerate(seeds):
            self.tidy.add(setting, place, seed, decisions.values(position))
            if place.split == "test":
                self.tidy.add(setting, place, seed, decisions.noise_floors(position))
        return list(map(decisions.point, range(len(seeds))))

    def _add_changes(
        self, setting: SettingId, records: Mapping[int, Record], place: Place, predictions: list[Predictions]
    ) -> None:
        for metric, group, (by_seed, estimate) in self.changes.measure(setting, records, place, predictions):
            self.tidy.add_interval(setting, place, metric, group, estimate)
            for seed, value in zip(records, by_seed.tolist(), strict=True):
                self.tidy.add(setting, place, seed, [Measurement(metric, value, estimate.note, group)])

    def _add_result(self, cell: CellInfo, record: Record, points: dict[str, Point]) -> None:
        """Add what follows from the points of a cell's real rows, by their split."""
        regrets: Sequence[Measurement] = []
        if cell.seed in self.frontier_cells:
            uses_group = self.context.uses_group(cell.method, cell.classifier)
            regrets = list(self.frontiers(cell.seed).regrets(points["test"], uses_group))
            on_test = Place(self.context.methods[cell.method].real_scenario, "test")
            self.tidy.add(cell.setting_id, on_test, cell.seed, regrets)
        if "validation" in points:
            # A generator's verdict on its table, which has no classifier, comes first and holds for every classifier.
            verdicts = {(cell.setting_id, cell.seed), (cell.setting_id._replace(classifier=""), cell.seed)}
            result = SettingResult(
                cell=cell,
                validation=points["validation"],
                test=points["test"],
                regrets={regret.metric: regret.value for regret in regrets},
                is_useless=not verdicts.isdisjoint(self.useless),
                fit_seconds=record.fit_seconds,
            )
            self.results.append(result)

    def _add_constant(self, seed: int, validation: Predictions, test: Predictions) -> None:
        on_validation, on_test = (
            float(self.context.objective_metric.values(rows.constant(self.context.objective, validation)))
            for rows in (validation, test)
        )
        self.constants[seed] = on_validation, on_test
