"""Metrics against one parameter of a method."""

import json
from collections import defaultdict
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from evenhand.reports.charts.chart import COLUMN, GRAY, Chart, looks
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import method_label, metric_label, parameter_value, symbol
from evenhand.reports.tables.spec import PlotSpec
from evenhand.reports.tables.values import published_values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sweep_chart(spec: PlotSpec, summary: pd.DataFrame, dataset: DatasetInfo, context: Context) -> Chart | None:
    """Return a panel for each metric, from one dataset's summary, with published figures where there are any."""
    rows = summary[(summary["method"] == spec.method) & summary["metric"].isin(spec.metrics)]
    rows = rows[rows["split"].isin(["test", ""]) & (rows["setting"] != "syn-to-syn")]
    rows = rows.assign(x=[json.loads(params).get(spec.parameter) for params in rows["params"]]).dropna(subset="x")
    if rows["x"].nunique() < 2:
        return None
    method = context.methods[spec.method]
    several = rows["classifier"][rows["classifier"] != ""].nunique() > 1
    series = [
        ", ".join(filter(None, [method_label(method, params, without=[spec.parameter]), classifier * several, group]))
        for params, classifier, group in rows[["params", "classifier", "group"]].to_numpy()
    ]
    rows = rows.assign(series=series, published=published_values(rows, context)).sort_values("x", kind="stable")
    places = {value: place for place, value in enumerate(rows["x"].unique())}
    legend_columns = 2 if max(map(len, series)) <= 28 else 1
    legend_rows = -(-len(set(series)) // legend_columns)
    down = -(-len(spec.metrics) // 2)

    def paint(figure: "Figure") -> None:
        style: dict[str, dict[str, Any]] = defaultdict(looks().__next__)
        entries: dict[str, Any] = {}
        for position, metric in enumerate(spec.metrics, start=1):
            axes = figure.add_subplot(down, min(2, len(spec.metrics)), position)
            for label, curve in rows[rows["metric"] == metric].groupby("series", sort=False):
                entries[label] = axes.errorbar(
                    curve["x"].map(places), curve["mean"], curve["sd"].fillna(0), **style[label]
                )
                if len(theirs := curve.dropna(subset="published")):
                    (entries["Published"],) = axes.plot(theirs["x"].map(places), theirs["published"], "x--", color=GRAY)
            axes.set_xticks(list(places.values()), list(map(parameter_value, places)))
            axes.set(xlabel=symbol(spec.parameter), title=metric_label(metric))
        labels = [fill(label, 60) for label in entries]
        figure.legend(entries.values(), labels, loc="outside lower center", ncols=legend_columns)

    caption = (
        f"{dataset.label}. {spec.caption} Values of {symbol(spec.parameter)} are spaced evenly. "
        "Bars are standard deviations over seeds."
    )
    return Chart(
        file_stem(f"{spec.name}-{context.stem(dataset)}"),
        caption,
        (COLUMN, 0.17 + 0.13 * legend_rows + 1.45 * down),
        paint,
    )
