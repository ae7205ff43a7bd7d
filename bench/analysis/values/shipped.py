"""The values of results that are known only by their summaries. All settings of a task are measured at once."""

from collections import ChainMap
from dataclasses import replace

import numpy as np

from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.count_tables import SPLITS, CountedSetting, CountTables
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Measurement, Place
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.summaries import SUMMARIES

_TEST = SPLITS.index("test")
_FRONTIER = CountedSetting(method="frontier", params="{}", classifier="", contenders=[])


def with_frontiers(task: Task, shipped: CountTables) -> Task:
    """Return a task with the shipped frontiers, as cells and records like any others."""
    if _FRONTIER.method not in shipped.about.context.methods:
        return task
    cells = [_cell(task, _FRONTIER, seed, contents="frontier", key=f"frontier {seed}") for seed in shipped.about.seeds]
    frontiers = {cell.key: shipped.frontier(task.dataset, cell.seed) for cell in cells}
    records = ChainMap(frontiers, task.records)  # type: ignore[arg-type]  # Nothing writes to it.
    return replace(task, cells=[*task.cells, *cells], records=records)


def with_shipped(task: Task, shipped: CountTables) -> Task:
    """Return a measured task with the shipped results, and their values on test rows."""
    context, position = task.context, shipped.position(task.dataset)
    table = shipped.arrays[f"{position}/counts"]
    summaries = SUMMARIES[task.dataset.outcome.kind].of(task.dataset.counts(table))
    is_useless = shipped.arrays[f"{position}/useless"]
    seconds = shipped.task_arrays(position)["seconds"]
    metrics = [context.registry[name] for name in context.metrics]
    metrics = list(filter(summaries.offers, metrics))
    objective, criteria = context.objective_metric, context.measured_criteria
    metrics = [*metrics, objective, *(criterion.metric for criterion in criteria)]
    values = {metric: summaries.values(metric) for metric in metrics}
    near_constant = summaries.near_constant(context.objective)

    def point(at: tuple[int, int, int]) -> Point:
        return Point(
            objective=float(values[objective][at]),
            gaps={criterion.id: float(values[criterion.metric][at]) for criterion in criteria},
            near_constant=bool(near_constant[at]),
        )

    def measurements(at: tuple[int, int, int]) -> list[Measurement]:
        found = [Measurement(NEAR_CONSTANT.id, float(near_constant[at]))]
        for metric, own in values.items():
            value = float(own[at])
            reason = summaries.reason(metric, at) if value != value else ""
            found.append(Measurement(metric.id, value, reason))
        return found

    results, constants, tidy = [], {}, TidyRows()
    for row, column in np.argwhere(table.any(axis=tuple(range(2, table.ndim)))).tolist():
        setting, seed = shipped.about.settings[row], shipped.about.seeds[column]
        if seed not in constants:
            constants[seed] = tuple(summaries.constant_values(context.objective, (row, column)).tolist())
        if context.ran_beside_shipped(setting.method):
            continue
        cell = _cell(task, setting, seed, contents="counts")
        validation, test = (point((row, column, split)) for split in range(len(SPLITS)))
        results.append(SettingResult(cell, validation, test, {}, is_useless[row, column], float(seconds[row, column])))
        place = Place(context.methods[setting.method].real_scenario, "test")
        tidy.add(cell.setting_id, place, seed, measurements((row, column, _TEST)))
    return replace(
        task,
        cells=[*task.cells, *(result.cell for result in results)],
        results=[*task.results, *results],
        constants=constants | task.constants,
        why_not_counted=shipped.about.uncounted[position],
        rows=TidyRows.joined([task.rows, tidy]),
    )


def _cell(task: Task, setting: CountedSetting, seed: int, *, contents: str, key: str = "") -> CellInfo:
    data = task.dataset
    return CellInfo(dataset=data.name, protected=data.protected, **vars(setting), seed=seed, contents=contents, key=key)
