"""Which charts a dataset gets."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.generators import carryover_chart, curves_chart, marginals_chart
from evenhand.reports.charts.rates import rates_chart
from evenhand.reports.charts.scores import score_charts
from evenhand.reports.charts.sweep import sweep_chart
from evenhand.reports.charts.tradeoff import tradeoff_chart
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.labels import method_label
from evenhand.reports.summary import Entrant


def dataset_charts(
    dataset: DatasetInfo,
    tidy: pd.DataFrame,
    summary: pd.DataFrame,
    arrays: Mapping[Entrant, Mapping[str, np.ndarray]],
    context: Context,
) -> list[Chart]:
    """Return the declared plots, or else the usual ones. ``arrays`` are those stored with the first seed's tables."""
    tidy, summary = (
        rows[(rows["dataset"] == dataset.name) & (rows["protected"] == dataset.protected)] for rows in (tidy, summary)
    )
    own = {entrant: stored for entrant, stored in arrays.items() if entrant[:2] == (dataset.name, dataset.protected)}
    for stored in own.values():
        if "scores/levels" in stored:
            return score_charts(stored, tidy, dataset, context)
    if context.plots or (context.tables and not dataset.holds_out):
        return list(filter(None, (sweep_chart(spec, summary, dataset, context) for spec in context.plots)))

    on_test = tidy[(tidy["split"] == "test") & (tidy["setting"] != "syn-to-syn")]
    flagged = tidy[(tidy["metric"] == "near_constant") & (tidy["setting"] == "data") & (tidy["value"] > 0)]
    useless = set(zip(flagged["method"], flagged["params"], strict=True))
    generators = {
        method_label(method, entrant.params): stored
        for entrant, stored in own.items()
        if (method := context.methods[entrant.method]).kind == "generator" and not method.control
    }
    generators = dict(sorted(generators.items(), key=lambda item: "(" in item[0]))  # Default settings first.
    charts = [
        *(tradeoff_chart(on_test, dataset, name, useless, context) for name in CRITERIA if dataset.holds_out),
        rates_chart(on_test, dataset, context),
        carryover_chart(tidy, dataset, context),
        marginals_chart(generators, dataset, context),
        curves_chart(generators, dataset, context),
    ]
    return list(filter(None, charts))
