"""Values that come from the frontiers: their own points, and what each method gives up against them."""

import json
from collections.abc import Iterator

import numpy as np

from evenhand.bench.analysis.task import Point
from evenhand.bench.store.record import Measurement, Record
from evenhand.metrics.criteria import WITH_FRONTIERS
from evenhand.metrics.objective import Objective
from evenhand.reports.context import DatasetInfo


class Frontiers:
    """One seed's frontiers on its test rows."""

    def __init__(self, record: Record, dataset: DatasetInfo, objective: Objective) -> None:
        self.objective = objective
        self.allowed = record.arrays.get("frontier/gaps", np.empty(0))
        self.trouble = record.failed or record.skipped
        self.curves: dict[tuple[str, bool], tuple[np.ndarray, np.ndarray]] = {}
        for name, criterion in WITH_FRONTIERS.items():
            for uses_group, access in {True: "aware", False: "unaware"}.items():
                if (tables := record.arrays.get(f"frontier/{name}/{access}")) is not None:
                    counts = dataset.counts(tables)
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
