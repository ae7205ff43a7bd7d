"""Metrics against one parameter of a method, or against the rate of a bias."""

from collections import Counter
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_panels
from evenhand.reports.charts.marks import COLORS, GRAY, MethodMarks
from evenhand.reports.charts.names import Legend
from evenhand.reports.context import Context
from evenhand.reports.findings import Findings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_title, method_label, metric_label, parameter_value, symbol, task_stem
from evenhand.reports.run_info import DatasetInfo, parameters
from evenhand.reports.tables.spec import PlotSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sweep_chart(spec: PlotSpec, dataset: DatasetInfo, findings: Findings, marks: MethodMarks) -> Chart | None:
    """Return a panel for each metric, with published values where there are any."""
    rows = _shown(spec, findings.of(dataset).values)
    rows = rows.assign(x=[parameters(params).get(spec.parameter) for params in rows["params"]])
    return _chart(spec, rows.dropna(subset="x"), dataset, findings.context, marks)


def bias_charts(spec: PlotSpec, findings: Findings, marks: MethodMarks) -> list[Chart]:
    """Return a chart for each dataset with several rates of a bias. A method has one line, at its chosen settings."""
    context = findings.context
    chosen = findings.chosen_settings
    rows = _shown(spec, findings.every_setting if chosen is None else chosen.assign(params="{}", classifier=""))
    variants: dict[str, list[DatasetInfo]] = {}
    for dataset in filter(lambda dataset: dataset.bias, context.datasets):
        variants.setdefault(task_stem(dataset, context, [spec.parameter]), []).append(dataset)
    charts = []
    for datasets in variants.values():
        rates = {dataset.name: dataset.bias_rate for dataset in datasets}
        own = rows[rows["dataset"].isin(rates) & (rows["protected"] == datasets[0].protected)]
        charts.append(_chart(spec, own.assign(x=own["dataset"].map(rates)), datasets[0], context, marks))
    return list(filter(None, charts))


def _shown(spec: PlotSpec, summary: pd.DataFrame) -> pd.DataFrame:
    rows = summary[summary["metric"].isin(spec.metrics) & summary["split"].isin(["test", ""])]
    rows = rows[rows["setting"] != "syn-to-syn"]
    return rows if spec.method is None else rows[rows["method"] == spec.method]


def _chart(
    spec: PlotSpec, rows: pd.DataFrame, dataset: DatasetInfo, context: Context, marks: MethodMarks
) -> Chart | None:
    rows = rows[rows["method"].isin([name for name, method in context.methods.items() if method.kind != "reference"])]
    if rows["x"].nunique() < 2:
        return None
    several = rows["classifier"][rows["classifier"] != ""].nunique() > 1
    series = []
    for method, title, params, classifier, group in rows[
        ["method", "title", "params", "classifier", "group"]
    ].to_numpy():
        label = method_label(context.method(method, title), params, without=[spec.parameter])
        series.append(", ".join(filter(None, [label, classifier_title(classifier, context) if several else "", group])))
    rows = rows.assign(series=series).sort_values("x", kind="stable")
    places = {value: place for place, value in enumerate(rows["x"].unique())}
    legend = Legend([*series, *(["Published"] if rows["published"].notna().any() else [])], COLUMN)
    down = -(-len(spec.metrics) // 2)

    style = _styles(rows, marks)

    def paint(figure: "Figure") -> None:
        entries: dict[str, Any] = {}
        across = min(2, len(spec.metrics))
        grid = add_panels(
            figure, len(spec.metrics), across=across, left=0.45, top=0.35, legend=legend.height, between=(0.45, 0.75)
        )
        for axes, metric in zip(grid, spec.metrics, strict=True):
            for label, curve in rows[rows["metric"] == metric].groupby("series", sort=False):
                spread = curve["sd"].fillna(0) if curve["sd"].gt(0).any() else None
                entries[str(label)] = axes.errorbar(curve["x"].map(places), curve["mean"], spread, **style[str(label)])
                if len(theirs := curve.dropna(subset="published")):
                    (entries["Published"],) = axes.plot(theirs["x"].map(places), theirs["published"], "x--", color=GRAY)
            axes.set_xticks(list(places.values()), list(map(parameter_value, places)))
            axes.set(xlabel=symbol(spec.parameter), title=fill(metric_label(context.shown(metric)), 44 // across))
        legend.paint(figure, entries)

    caption = (
        f"{dataset.label_without([spec.parameter])}. {spec.caption} Values of {symbol(spec.parameter)} are spaced "
        f"evenly.{' Bars are standard deviations over seeds.' if rows['sd'].gt(0).any() else ''}"
    )
    return Chart(
        file_stem(f"{spec.name}-{task_stem(dataset, context, [spec.parameter])}"),
        caption,
        (COLUMN, legend.height + 1.7 * down),
        paint,
        f"The effect of {symbol(spec.parameter)}",
    )


def _styles(rows: pd.DataFrame, marks: MethodMarks) -> dict[str, dict[str, Any]]:
    """Return each series' look. A method keeps its shape, and its further series take other colors and dashes."""
    styles, seen = {}, Counter[tuple[str, str]]()
    for label, method, title in rows[["series", "method", "title"]].drop_duplicates().to_numpy():
        mark, earlier = marks.of(method, title), seen[method, title]
        colors = [mark.color, *(color for color in COLORS if color != mark.color)]
        mark = mark._replace(color=colors[earlier % len(colors)])
        styles[label] = {**mark.look(), "linestyle": ("-", "--", ":")[earlier % 3]}
        seen[method, title] += 1
    return styles
