"""The values of a setting that need other decisions about the same people: the baseline's, or other seeds'."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from evenhand.bench.analysis.affected import measure_arbitrariness
from evenhand.bench.analysis.task import Task
from evenhand.bench.store.record import Place, Record
from evenhand.metrics.catalog import RATES
from evenhand.metrics.changes import measure_changes
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.intervals.interface import Measured
from evenhand.metrics.predictions import Predictions
from evenhand.reports.run_info import SettingId

_BY_GROUP = ("gained_share", "lost_share")


class Changes:
    """Measures a task's settings on their real test rows. A large study must name one of these metrics to get them."""

    def __init__(self, task: Task) -> None:
        self._task, self._context = task, task.context
        self._plain: dict[str, dict[int, str]] = {}
        for cell in task.cells:
            if cell.contents == "predictions" and self._context.methods[cell.method].is_plain:
                self._plain.setdefault(cell.classifier, {}).setdefault(cell.seed, cell.key)
        self._before = cache(self._read_plain)

    def measure(
        self, setting: SettingId, records: Mapping[int, Record], place: Place, rows: list[Predictions]
    ) -> Iterator[tuple[str, str, Measured]]:
        """Yield each metric's id, its group if it has one, and its value."""
        is_named = not self._context.named_metrics.isdisjoint([*_BY_GROUP, "arbitrariness"])
        if self._context.outcome.is_number or (self._context.is_large and not is_named):
            return
        yield "arbitrariness", "", measure_arbitrariness(self._task, records, place, rows)
        if not self._plain:
            return
        own = setting.classifier or self._context.methods[setting.method].own_model
        untuned = known.untuned if (known := self._context.classifiers.get(own)) else own
        against = next(name for name in (self._context.incumbent, own, untuned, *self._plain) if name in self._plain)
        before = self._before(against, tuple(records))
        is_paired = len(before) == len(rows) and all(map(_are_same_rows, rows, before))
        for metric, found in zip(_BY_GROUP, measure_changes(rows, before) if is_paired else [{}, {}], strict=True):
            for group in self._task.dataset.groups:
                if group not in found:
                    hidden = RATES["selection_rate"].reason(rows[0], group) if is_paired else ""
                    why = hidden or "the baseline has no decisions about these rows"
                    found[group] = Measured(np.full(len(rows), np.nan), Estimate.undefined(why))
                yield metric, group, found[group]

    def _read_plain(self, classifier: str, seeds: tuple[int, ...]) -> list[Predictions]:
        place, keys = Place("real-to-real", "test"), self._plain[classifier]
        records = {seed: self._task.records[keys[seed]] for seed in seeds if seed in keys}
        return self._task.predictions({seed: one for seed, one in records.items() if one.predictions}, place)


def _are_same_rows(first: Predictions, second: Predictions) -> bool:
    """Folders of format 1 have no positions."""
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in ("positions", "groups"))
