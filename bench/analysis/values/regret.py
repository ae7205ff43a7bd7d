"""Values that come from the frontiers: their own points, and what each method gives up against them."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from evenhand.bench.analysis.task import Point
from evenhand.bench.store.record import Measurement, Record
from evenhand.metrics.counts import Counts
from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.objective import Objective
from evenhand.reports.run_info import DatasetInfo


class Frontiers:
    """One seed's frontiers on its test rows, without the groups that are ``withheld``."""

    def __init__(
        self, record: Record, dataset: DatasetInfo, objective: Objective, withheld: Collection[str] = ()
    ) -> None:
        self.objective = objective
        self.allowed = record.arrays.get("frontier/gaps", np.empty(0))
        self.trouble = record.failed or record.skipped
        self.curves: dict[tuple[str, bool], tuple[np.ndarray, np.ndarray]] = {}
        for name, criterion in WITH_FRONTIERS.items():
            for uses_group, access in {True: "aware", False: "unaware"}.items():
                if (tables := record.arrays.get(f"frontier/{name}/{access}")) is not None:
                    counts = _without(dataset.counts(tables), withheld)
                    self.curves[name, uses_group] = criterion.metric.on_counts(counts), objective.value(counts)

    def points(self) -> Iterator[tuple[str, Measurement]]:
        """Yield each rule's parameters as JSON, with its objective and its gap."""
        for (name, uses_group), curve in self.curves.items():
            for allowed, gap, value in zip(self.allowed, *curve, strict=True):
                params = json.dumps({"constraint": name, "gap": allowed, "uses_group": uses_group})
                yield params, Measurement(self.objective.id, value)
                note = "a group lacks the test rows for this rate" if np.isnan(gap) else ""
                yield params, Measurement(WITH_FRONTIERS[name].metric.id, gap, note)

    def regrets(self, point: Point, uses_group: bool) -> Iterator[Measurement]:
        """Yield the frontier's objective at a method's absolute test gap, minus the method's, for each criterion."""
        for name, criterion in WITH_FRONTIERS.items():
            gap = point.gaps[name]
            if (name, uses_group) not in self.curves:
                access = "uses" if uses_group else "does not use"
                note = self.trouble or f"there is no frontier for {criterion.title} that {access} the group"
                yield Measurement(criterion.regret, np.nan, note)
            elif np.isnan(gap):
                yield Measurement(criterion.regret, np.nan, "a group lacks the test rows for this gap")
            else:
                gaps, values = self.curves[name, uses_group]
                order = np.argsort(np.abs(gaps), kind="stable")
                reachable = np.interp(abs(gap), np.abs(gaps)[order], values[order])
                yield Measurement(criterion.regret, float(reachable - point.objective))


def _without(counts: Counts, withheld: Collection[str]) -> Counts:
    """Do to tables of counts what ``without_small_groups`` does to predictions."""
    is_shown = np.array([name not in withheld for name in counts.names])
    if is_shown.all() or is_shown.sum() < 2:
        return replace(counts, table=counts.table * is_shown.reshape(-1, 1, 1))
    return Counts(counts.table[:, is_shown], tuple(compress(counts.names, is_shown)))
