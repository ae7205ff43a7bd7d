"""The objective against the gap, with intervals and the frontiers."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.metrics.catalog import NEAR_CONSTANT
from evenhand.metrics.criteria import Criterion
from evenhand.reports.charts.chart import COLUMN, GRAY, Chart, looks
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.findings import Findings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import plain
from evenhand.reports.labels import classifier_title, method_label
from evenhand.reports.summary import SettingId

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

PANELS_AT_MOST = 16
_SETTING = ["method", "title", "params", "classifier"]
_FRONTIERS = {True: ("Frontier, with the group", "--"), False: ("Frontier, without it", "-")}
_READING = (
    "Marks are means over seeds and thin bars their 95% intervals. Hollow marks use the group to decide. Vertical "
    "lines are the budgets. Near-constant rules are left out."
)


class _Panel(NamedTuple):
    title: str
    points: pd.DataFrame
    frontier: pd.DataFrame


def tradeoff_chart(findings: Findings, dataset: DatasetInfo, criterion: Criterion, context: Context) -> Chart | None:
    """Return one dataset's chart for a criterion. Each classifier has a panel."""
    points, frontier = _points(findings, dataset, criterion, context)
    if points.empty:
        return None
    classifiers = _classifiers(points)
    titles = _classifier_titles(classifiers[:PANELS_AT_MOST], context)
    panels = [_Panel(title, _with_classifier(points, name, context), frontier) for name, title in titles.items()]
    caption = (
        f"{dataset.label}. {context.objective_metric.title} against the {criterion.noun} on test rows. {_READING} A "
        "method whose own model has no panel is in each."
    )
    return _chart(f"tradeoff-{context.stem(dataset)}-{criterion.id}", caption, panels, criterion, context, shared=True)


def shared_tradeoff_charts(findings: Findings, criterion: Criterion, context: Context) -> list[Chart]:
    """Return a criterion's charts with a panel for each dataset, at its best plain classifier."""
    panels = []
    labels = fit_names((dataset.label for dataset in context.datasets), 34)
    for dataset in context.datasets:
        points, frontier = _points(findings, dataset, criterion, context)
        if dataset.holds_out and not points.empty:
            classifier = findings.anchors.get((dataset.name, dataset.protected)) or _classifiers(points)[0]
            titles = _classifier_titles([classifier, *_classifiers(points)], context)
            title = labels[dataset.label] + (f"\n{titles[classifier]}" if len(titles) > 1 else "")
            panels.append(_Panel(title, _with_classifier(points, classifier, context), frontier))
    caption = (
        f"{context.objective_metric.title} against the {criterion.noun} on each dataset's test rows, with the "
        f"classifier that is best on its validation rows. {_READING}"
    )
    parts = [panels[start : start + PANELS_AT_MOST] for start in range(0, len(panels), PANELS_AT_MOST)]
    names = [f"tradeoffs-{criterion.id}" + (f"-{number + 1}" if number else "") for number in range(len(parts))]
    charts = [
        _chart(name, caption, part, criterion, context, shared=False) for name, part in zip(names, parts, strict=True)
    ]
    return charts if len(panels) > 1 else []


def _points(
    findings: Findings, dataset: DatasetInfo, criterion: Criterion, context: Context
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the methods' settings and the frontiers' rules, with ``x`` and ``y`` and the ends of their intervals."""
    summary = findings.titled_summary
    own = summary[(summary["dataset"] == dataset.name) & (summary["protected"] == dataset.protected)]
    own = own[own["split"].isin(["test", ""]) & (own["setting"] != "syn-to-syn")]
    y, x = (
        own.loc[own["metric"] == name, [*_SETTING, "mean", "low", "high"]].set_axis(
            [*_SETTING, axis, f"{axis}_low", f"{axis}_high"], axis="columns"
        )
        for axis, name in [("y", context.objective.id), ("x", criterion.metric.id)]
    )
    points = _fold(y.merge(x, on=_SETTING).dropna(subset=["x", "y"]), criterion)
    flat = own[(own["metric"] == NEAR_CONSTANT.id) & (own["mean"] > 0)]
    flagged = set(flat[_SETTING].itertuples(index=False, name=None))
    settings = list(points[_SETTING].itertuples(index=False, name=None))
    is_flat = np.array([setting in flagged or (*setting[:3], "") in flagged for setting in settings], dtype=bool)
    is_frontier = np.array([context.methods[setting[0]].kind == "reference" for setting in settings], dtype=bool)
    frontier, points = points[is_frontier], points[~is_frontier & ~is_flat]
    series, classifiers = [], []
    for method, title, params, classifier in points[_SETTING].itertuples(index=False):
        setting = SettingId(dataset.name, dataset.protected, method, params, classifier)
        shared, untuned = findings.contenders[setting, title]
        series.append(method_label(context.method(method, title), shared))
        classifiers.append(untuned)
    return points.assign(series=series, classifier=classifiers), frontier


def _fold(points: pd.DataFrame, criterion: Criterion) -> pd.DataFrame:
    """Return the points with gaps that have no sign, and ratios that are at most 1."""
    signed = points[["x", "x_low", "x_high"]].to_numpy()
    folded = np.minimum(signed, 1 / signed.clip(min=1e-9)).clip(min=0) if criterion.is_ratio else np.abs(signed)
    holds_fairness = (signed[:, 1] <= criterion.fair) & (criterion.fair <= signed[:, 2])
    reached = np.column_stack([folded, np.where(holds_fairness, criterion.fair, folded[:, 0])])
    return points.assign(x=folded[:, 0], x_low=reached.min(axis=1), x_high=reached.max(axis=1))


def _classifiers(points: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(filter(None, points["classifier"]))) or [""]


def _classifier_titles(classifiers: Sequence[str], context: Context) -> dict[str, str]:
    titles = {name: classifier_title(name, context) for name in classifiers}
    fitted = fit_names(titles.values(), 34)
    return {name: fitted[title] for name, title in titles.items()}


def _with_classifier(points: pd.DataFrame, classifier: str, context: Context) -> pd.DataFrame:
    """A method with a model of its own goes with the classifier of that sort, or else with each."""
    classifiers = _classifiers(points)
    own_models = [context.methods[method].own_model for method in points["method"]]
    models = [
        name or (own if own in classifiers else classifier)
        for name, own in zip(points["classifier"], own_models, strict=True)
    ]
    return points[np.array(models) == classifier]


def _chart(
    name: str, caption: str, panels: Sequence[_Panel], criterion: Criterion, context: Context, *, shared: bool
) -> Chart:
    series = list(dict.fromkeys(label for panel in panels for label in panel.points["series"]))
    style = dict(zip(series, looks(), strict=False))
    across = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3 if len(panels) <= 9 else 4
    down = -(-len(panels) // across)
    columns = 2 if across > 1 or len(series) > 14 else 1
    frontiers = [label for label, _ in _FRONTIERS.values() if any(len(panel.frontier) for panel in panels)]
    legend = Legend([*frontiers, *series], COLUMN * columns)

    def paint(figure: "Figure") -> None:
        handles: dict[str, Line2D] = {}
        grid = figure.subplots(down, across, sharex=shared, sharey=shared, squeeze=False).ravel()
        for axes, panel in zip(grid, panels, strict=False):
            handles |= _paint_frontiers(axes, panel.frontier, criterion)
            for budget in context.budgets_for(criterion):
                axes.axvline(budget, color="#dddddd", linewidth=0.8, zorder=0)
            for label, curve in panel.points.groupby("series", sort=False):
                handles[str(label)] = _paint_series(axes, curve.sort_values("x"), style[label], context)
            axes.set_title(panel.title)
            axes.locator_params(nbins=5)
        for axes in grid[len(panels) :]:
            axes.remove()
        for axes in grid[: len(panels)]:
            axes.set_xlim(**{"right": 1} if criterion.is_ratio else {"left": 0})
        size = "Lowest over highest" if criterion.is_ratio else "Absolute gap"
        for axes in grid[max(len(panels) - across, 0) : len(panels)]:
            axes.set_xlabel(f"{size}, {criterion.title}" if across < 3 else size)
        for axes in grid[: len(panels) : across]:
            axes.set_ylabel(context.objective_metric.title)
        legend.paint(figure, handles)

    panel_height = {1: 1.7 + 0.5 * columns, 2: 2.7, 3: 2.1, 4: 1.6}[across]
    return Chart(file_stem(name), caption, (COLUMN * columns, panel_height * down + legend.height), paint)


def _paint_series(axes: "Axes", curve: pd.DataFrame, look: dict[str, Any], context: Context) -> "Line2D":
    bars: dict[str, Any] = {"color": look["color"], "linewidth": 0.5, "alpha": 0.35, "zorder": 1.5}
    axes.hlines(curve["y"], curve["x_low"], curve["x_high"], **bars)
    axes.vlines(curve["x"], curve["y_low"], curve["y_high"], **bars)
    uses_group = context.uses_group(curve["method"].iloc[0], curve["classifier"].iloc[0])
    hollow: dict[str, Any] = {"markerfacecolor": "white"} if uses_group else {}
    line: dict[str, Any] = {"linewidth": 0.6, "linestyle": "-" if len(curve) > 1 else "none"}
    return axes.plot(curve["x"], curve["y"], label=plain(curve["series"].iloc[0]), **line, **look, **hollow)[0]


def _paint_frontiers(axes: "Axes", points: pd.DataFrame, criterion: Criterion) -> dict[str, "Line2D"]:
    handles = {}
    rules = [json.loads(params) for params in points["params"]]
    for uses_group, (label, style) in _FRONTIERS.items():
        curve = points.loc[[(rule["constraint"], rule["uses_group"]) == (criterion.id, uses_group) for rule in rules]]
        if len(curve):
            (handles[label],) = axes.plot(curve["x"], curve["y"], style, color=GRAY, label=label, zorder=1)
    return handles
