"""From stored predictions to ``results.csv``: one row per figure."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from evenhand.bench.analysis.regret import Frontiers
from evenhand.bench.store.manifest import CellInfo, Manifest
from evenhand.bench.store.record import Measurement, Record
from evenhand.metrics import METRICS, Counts
from evenhand.metrics.catalog import GROUP_RATES, why_no_rate
from evenhand.metrics.formulas import auc
from evenhand.metrics.intervals import noise_floors
from evenhand.reports.context import Context
from evenhand.reports.summary import COLUMNS

_OF_DECISIONS = [metric for metric in METRICS.values() if metric.formula and metric.id != "dataset_risk_difference"]


def tidy_results(manifest: Manifest, records: Mapping[str, Record]) -> pd.DataFrame:
    """Return every figure of every cell. A cell without a result gives empty values with the reason."""
    context = manifest.context
    frontiers = {
        (cell.dataset, cell.protected, cell.seed): Frontiers(records[cell.key], context.dataset(*cell.entrant[:2]))
        for cell in manifest.cells
        if cell.contents == "frontier"
    }
    rows = []
    for cell in manifest.cells:
        yardstick = frontiers.get((cell.dataset, cell.protected, cell.seed))
        if yardstick and cell.contents == "frontier":
            found = [(params, "boosting", "real-to-real", "test", figure) for params, figure in yardstick.points()]
        else:
            found = [
                (cell.params, cell.classifier, *at) for at in _figures(context, cell, records[cell.key], yardstick)
            ]
        for params, classifier, setting, split, (metric, value, note, group, feature) in found:
            whose = (cell.dataset, cell.protected, cell.method, params, classifier)
            rows.append((*whose, setting, cell.seed, split, metric, group, feature, value, note))
    return pd.DataFrame(rows, columns=COLUMNS)


def _figures(
    context: Context, cell: CellInfo, record: Record, yardstick: Frontiers | None
) -> Iterator[tuple[str, str, Measurement]]:
    method = context.methods[cell.method]
    if record.failed or record.skipped:
        reason = f"failed: {record.failed}" if record.failed else f"skipped: {record.skipped}"
        if cell.contents != "predictions":
            lost = ["dataset_risk_difference", "attacker_ber"] if cell.contents == "table" else ["pearson"]
            yield from (("data", "", Measurement(name, np.nan, reason)) for name in lost)
            return
        for setting in ("syn-to-real", "syn-to-syn") if method.kind == "generator" else ("real-to-real",):
            for name in [*(metric.id for metric in _OF_DECISIONS), "auc"]:
                yield setting, "test", Measurement(name, np.nan, reason)
    yield from (("data", "", figure) for figure in record.measurements)
    for (setting, split), predictions in record.predictions.items():
        counts = predictions.counts
        figures = list(_of_counts(counts))
        area = auc(predictions.labels, predictions.scores)
        figures.append(Measurement("auc", area, "every row has the same label" if np.isnan(area) else ""))
        if split == "test":
            floors = noise_floors(counts, draws=200, seed=cell.seed)
            figures += [Measurement(f"{name}_noise_floor", floor) for name, floor in floors.items()]
            if yardstick and setting != "syn-to-syn":
                figures += yardstick.regrets(counts, method.needs_group)
        yield from ((setting, split, figure) for figure in figures)


def _of_counts(counts: Counts) -> Iterator[Measurement]:
    for metric in _OF_DECISIONS:
        yield Measurement(metric.id, *metric.measure(counts))
    yield Measurement("near_constant", float(counts.near_constant))
    for rate in GROUP_RATES:
        for group, value in zip(counts.names, getattr(counts, rate), strict=True):
            yield Measurement(rate, value, why_no_rate(rate, group) if np.isnan(value) else "", group)
