"""Figures that come from the frontiers: their own points, and what each method gives up against them."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand.bench.store.record import Measurement, Record
from evenhand.metrics import METRICS, Counts
from evenhand.metrics.criteria import CRITERIA
from evenhand.metrics.formulas import accuracy
from evenhand.reports.context import DatasetInfo


class Frontiers:
    """One seed's frontiers on its test rows."""

    def __init__(self, record: Record, dataset: DatasetInfo) -> None:
        self.allowed = record.arrays.get("frontier/gaps", np.empty(0))
        self.trouble = record.failed or record.skipped
        self.curves: dict[tuple[str, bool], tuple[np.ndarray, np.ndarray]] = {}
        for constraint, criterion in CRITERIA.items():
            for uses_group, access in {True: "aware", False: "unaware"}.items():
                tables, gap = record.arrays.get(f"frontier/{constraint}/{access}"), METRICS[criterion.gap].formula
                if tables is not None and gap is not None:
                    counts = replace(dataset.counts, table=tables)
                    self.curves[constraint, uses_group] = gap(counts), accuracy(counts)

    def points(self) -> Iterator[tuple[str, Measurement]]:
        """Yield each rule's parameters as JSON, with its accuracy and its gap."""
        for (constraint, uses_group), curve in self.curves.items():
            for allowed, gap, correct in zip(self.allowed, *curve, strict=True):
                params = json.dumps({"constraint": constraint, "gap": allowed, "uses_group": uses_group})
                yield params, Measurement("accuracy", correct)
                note = "a group lacks the test rows for this rate" if np.isnan(gap) else ""
                yield params, Measurement(CRITERIA[constraint].gap, gap, note)

    def regrets(self, counts: Counts, uses_group: bool) -> Iterator[Measurement]:
        """Yield the frontier's accuracy at a method's absolute test gap, minus the method's, for each criterion."""
        for constraint, criterion in CRITERIA.items():
            gap, note = METRICS[criterion.gap].measure(counts)
            if (constraint, uses_group) not in self.curves:
                access = "uses" if uses_group else "does not use"
                note = self.trouble or f"there is no frontier for {criterion.title} that {access} the group"
            if note:
                yield Measurement(criterion.regret, np.nan, note)
                continue
            gaps, accuracies = self.curves[constraint, uses_group]
            order = np.argsort(np.abs(gaps), kind="stable")
            reachable = np.interp(abs(gap), np.abs(gaps)[order], accuracies[order])
            yield Measurement(criterion.regret, float(reachable - accuracy(counts)))
