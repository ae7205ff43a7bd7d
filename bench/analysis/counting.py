"""Reducing a run to its count tables."""

import numpy as np

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.analysis.task import Task
from evenhand.bench.store.count_tables import SPLITS, About, CountedSetting, CountTables

_Name = tuple[str, str, str]
"""A method, its parameters and a classifier."""


def count_tables(analysis: Analysis, commit: str) -> CountTables:
    """Return the counts of a run whose rows have no weights, and whose tasks all have the same settings."""
    settings = {
        cell.setting_id[2:]: CountedSetting.model_validate(cell, from_attributes=True)
        for cell in analysis.manifest.cells
        if cell.contents == "predictions"
    }
    tasks = list(analysis.tasks.values())
    arrays: dict[str, np.ndarray] = {}
    for position, task in enumerate(tasks):
        arrays |= {f"{position}/{name}": array for name, array in _arrays(task, list(settings)).items()}
    uncounted = [
        {criterion.id: why for data, criterion, why in analysis.uncounted if data == task.dataset} for task in tasks
    ]
    about = About(
        commit=commit,
        context=analysis.context,
        seeds=tasks[0].seeds,
        settings=list(settings.values()),
        uncounted=uncounted,
        seconds={name: seconds for name, seconds in analysis.manifest.seconds.items() if name != "whole run"},
    )
    return CountTables.of(about, arrays)


def _arrays(task: Task, settings: list[_Name]) -> dict[str, np.ndarray]:
    rows = {name: row for row, name in enumerate(settings)}
    counts = np.zeros((len(settings), len(task.seeds), len(SPLITS), len(task.dataset.groups), 2, 2), np.int32)
    useless = np.zeros(counts.shape[:2], bool)
    for result in task.results:
        at = rows[result.cell.setting_id[2:]], task.seeds.index(result.cell.seed)
        counts[at] = [getattr(result, split).counts.table for split in SPLITS]
        useless[at] = result.is_useless
    arrays = {"counts": counts, "useless": useless}
    for cell in task.cells:
        if cell.contents == "frontier":
            arrays |= {f"{cell.seed}/{name}": array for name, array in task.records[cell.key].arrays.items()}
    return arrays
