"""The values of results that are known only by their counts. All settings of a task are measured at once."""

from collections import ChainMap
from dataclasses import replace

import numpy as np

from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.values.tidy import TidyRows
from evenhand.bench.store.count_tables import SPLITS, CountedSetting, CountTables
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Measurement, Place
from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.counts import Counts
from evenhand.metrics.objective import Objective

_TEST = SPLITS.index("test")
_FRONTIER = CountedSetting(method="frontier", params="{}", classifier="", contenders=[])


def with_frontiers(task: Task, shipped: CountTables) -> Task:
    """Return a task with the shipped frontiers, as cells and records like any others."""
    cells = [_cell(task, _FRONTIER, seed, contents="frontier", key=f"frontier {seed}") for seed in shipped.about.seeds]
    frontiers = {cell.key: shipped.frontier(task.dataset, cell.seed) for cell in cells}
    records = ChainMap(frontiers, task.records)  # type: ignore[arg-type]  # Nothing writes to it.
    return replace(task, cells=[*task.cells, *cells], records=records)


def with_shipped(task: Task, shipped: CountTables) -> Task:
    """Return a measured task with the shipped results, and their values on test rows."""
    context, position = task.context, shipped.position(task.dataset)
    counts = task.dataset.counts(shipped.arrays[f"{position}/counts"].astype(np.int64))
    is_useless = shipped.arrays[f"{position}/useless"]
    seconds = shipped.task_arrays(position)["seconds"]
    metrics = [context.registry[name] for name in context.metrics]
    metrics = [metric for metric in metrics if metric.ranks_by_counts and not metric.of_table]
    objective, criteria = context.objective_metric, context.measured_criteria
    metrics = [*metrics, objective, *(criterion.metric for criterion in criteria)]
    values = {metric: metric.on_counts(counts) for metric in metrics}
    near_constant = context.objective.near_constant(counts)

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
            reason = metric.reason(replace(counts, table=counts.table[at])) if value != value else ""
            found.append(Measurement(metric.id, value, reason))
        return found

    results, constants, tidy = [], {}, TidyRows()
    for row, column in np.argwhere(counts.table.any(axis=(2, 3, 4, 5))).tolist():
        setting, seed = shipped.about.settings[row], shipped.about.seeds[column]
        if seed not in constants:
            constants[seed] = _constant_values(context.objective, replace(counts, table=counts.table[row, column]))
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


def _constant_values(objective: Objective, splits: Counts) -> tuple[float, float]:
    """Return the objective, in each split's table, of the constant rule that is best in the first."""
    decided = np.arange(2) == objective.constant_decision(replace(splits, table=splits.table[0]))
    validation, test = objective.value(replace(splits, table=splits.table.sum(axis=-1, keepdims=True) * decided))
    return float(validation), float(test)


def _cell(task: Task, setting: CountedSetting, seed: int, *, contents: str, key: str = "") -> CellInfo:
    data = task.dataset
    return CellInfo(dataset=data.name, protected=data.protected, **vars(setting), seed=seed, contents=contents, key=key)
