"""Accuracy against the gap, with the frontiers."""

import json
from collections.abc import Container
from typing import TYPE_CHECKING

import pandas as pd

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.charts.chart import COLUMN, GRAY, Chart, looks, short
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import method_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def tradeoff_chart(
    on_test: pd.DataFrame, dataset: DatasetInfo, name: str, useless: Container[tuple[str, str]], context: Context
) -> Chart | None:
    """Return one criterion's chart, from a dataset's tidy rows about real test rows. Each classifier has a panel."""
    criterion = CRITERIA[name]
    rows = on_test[on_test["metric"].isin(["accuracy", criterion.gap, "near_constant"])]
    by_setting = rows.assign(value=rows["value"].abs()).groupby(
        ["method", "params", "classifier", "metric"], sort=False
    )
    means = by_setting["value"].mean(skipna=False).unstack(sort=False)
    points = means.reindex(columns=["accuracy", criterion.gap, "near_constant"]).set_axis(["y", "x", "flat"], axis=1)
    points = points.dropna(subset=["x", "y"]).reset_index()
    points = points[[setting not in useless for setting in zip(points["method"], points["params"], strict=True)]]
    is_frontier = points["method"].map(lambda method: context.methods[method].kind == "reference").astype(bool)
    frontier, points = points[is_frontier], points[~is_frontier & ~(points["flat"] > 0)]
    if points.empty:
        return None
    points["series"] = [
        method_label(context.methods[method], params, without=[context.methods[method].strength or ""])
        for method, params in zip(points["method"], points["params"], strict=True)
    ]
    panels = list(points["classifier"][points["classifier"] != ""].unique()) or [""]
    own_models = points["method"].map(lambda method: context.methods[method].own_model)
    points["classifier"] = points["classifier"].mask((points["classifier"] == "") & own_models.isin(panels), own_models)
    across = min(len(panels), 2) if points["series"].nunique() <= 14 else 2
    down = -(-len(panels) // across)

    def paint(figure: "Figure") -> None:
        grid = figure.subplots(down, min(across, len(panels)), sharex=True, sharey=True, squeeze=False).ravel()
        style = dict(zip(points["series"].unique(), looks(), strict=False))
        for axes, classifier in zip(grid, panels, strict=False):
            _frontiers(axes, frontier, name)
            for budget in context.budgets:
                axes.axvline(budget, color="#dddddd", linewidth=0.8, zorder=0)
            for series, curve in points[points["classifier"].isin([classifier, ""])].groupby("series", sort=False):
                hollow = {"markerfacecolor": "white"} if context.methods[curve["method"].iloc[0]].needs_group else {}
                curve = curve.sort_values("x")
                line = {"linewidth": 0.6, "linestyle": "-" if len(curve) > 1 else "none"}
                axes.plot(curve["x"], curve["y"], label=short(series, 30), **line, **style[series], **hollow)
            axes.set(xlabel=f"Absolute gap, {criterion.title}", ylabel="Accuracy", title=short(classifier))
            axes.set_xlim(left=0)
            axes.locator_params("x", nbins=6)
            axes.label_outer()
        lines = {line.get_label(): line for axes in grid for line in axes.get_legend_handles_labels()[0]}
        figure.legend(handles=lines.values(), loc="outside lower center", ncols=2 * across)

    legend_rows = -(-(points["series"].nunique() + 2) // (2 * across))
    return Chart(
        file_stem(f"tradeoff-{context.stem(dataset)}-{name}"),
        f"{dataset.label}. Accuracy against the {criterion.title} gap on test rows, as means over seeds. Up and left "
        "is better. Hollow marks use the group to decide. Vertical lines are the budgets. Near-constant rules are "
        "left out. A method whose own model has no panel is in each.",
        (COLUMN * across, (2.2 + 0.5 * (across - 1)) * down + 0.15 * legend_rows),
        paint,
    )


def _frontiers(axes: "Axes", points: pd.DataFrame, criterion: str) -> None:
    rules = [json.loads(params) for params in points["params"]]
    for uses_group, label, style in [(True, "Frontier, with the group", "--"), (False, "Frontier, without it", "-")]:
        curve = points.loc[[(rule["constraint"], rule["uses_group"]) == (criterion, uses_group) for rule in rules]]
        if len(curve):
            axes.plot(curve["x"], curve["y"], style, color=GRAY, label=label, zorder=1)
