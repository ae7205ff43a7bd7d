"""The objective against the gap, with intervals and the frontiers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.metrics.criteria import Criterion
from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_panels
from evenhand.reports.charts.marks import GRAY
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.charts.tradeoff_points import FRONTIERS, Entry, Panel, Series, TaskPoints, Tradeoff
from evenhand.reports.context import Context
from evenhand.reports.findings import Findings, Ranking, TaskFindings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import capitalized
from evenhand.reports.labels import classifier_title, task_stem
from evenhand.reports.run_info import DatasetInfo

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS_AT_MOST = 16
CROWD = 14
"""A figure with more methods than this features only the leaders."""
LEADERS = 3
"""How many methods it features of those that use the group, and of those that do not."""
_Row = tuple[str, str, bool]
"""A method, the title of its entry, and whether it uses the group."""
_OTHERS = "Other methods"
_READING = (
    "Marks are means over seeds, and thin bars their 95% intervals. Hollow marks use the group to decide. Dotted "
    "lines are the budgets. Near-constant rules are left out."
)


def tradeoff_chart(points: TaskPoints, dataset: DatasetInfo, findings: Findings) -> Chart | None:
    """Return one task's chart for a criterion. Each classifier has a panel."""
    context, criterion = findings.context, points.criterion
    if not points.series:
        return None
    if is_crowded := _is_crowded([points]):
        points = points.featuring(_leaders(_best_first(findings.of(dataset), criterion), [points], context))
    limits = points.limits(points.series, context.budgets_of[criterion.id])
    panels = [
        Panel(classifier_title(name, context), points.with_classifier(name, context), points.frontiers, limits)
        for name in points.classifiers[:PANELS_AT_MOST]
    ]
    sentences = [
        f"{dataset.label}. {context.objective_metric.title} against the {criterion.noun} on test rows: the upper "
        f"{'right' if criterion.is_ratio else 'left'} is best. {_READING}",
        "A method whose own model has no panel is in each." * (len(panels) > 1),
        "All but the leading methods are pale, and the axis ends above the worst settings." * is_crowded,
    ]
    name, caption = f"tradeoff-{task_stem(dataset, context)}-{criterion.id}", " ".join(filter(None, sentences))
    return _chart(name, f"Trade-off for {criterion.title}", caption, panels, criterion, context)


def shared_tradeoff_charts(
    tasks: Sequence[tuple[DatasetInfo, TaskPoints]], ranking: Ranking, findings: Findings
) -> list[Chart]:
    """Return a criterion's charts with a panel for each task."""
    context, criterion = findings.context, ranking.criterion
    best_first = [(row.method, row.title, row.uses_group) for row in ranking.everyone.rows]
    every = [points for _, points in tasks]
    is_crowded, leaders = _is_crowded(every), _leaders(best_first, every, context)
    panels = []
    for dataset, points in tasks:
        classifier = _common_classifier(points, findings.of(dataset).anchor)
        series = [one for one in points.with_classifier(classifier, context) if one.entry in leaders or not is_crowded]
        if series:
            title = dataset.label + f"\n{classifier_title(classifier, context)}" * (len(points.classifiers) > 1)
            limits = points.limits(series, context.budgets_of[criterion.id])
            panels.append(Panel(title, series, points.frontiers, limits, dataset.id))
    caption = (
        f"{context.objective_metric.title} against the {criterion.noun} on each task's test rows, with the "
        f"classifier that is best on its validation rows, unless few methods ran with that one. {_READING}"
    ) + " Only the leading methods are shown." * is_crowded
    charts = []
    for number, start in enumerate(range(0, len(panels), PANELS_AT_MOST) if len(panels) > 1 else ()):
        name = f"tradeoffs-{criterion.id}" + (f"-{number + 1}" if number else "")
        title = f"Trade-offs for {criterion.title}, side by side"
        charts.append(_chart(name, title, caption, panels[start : start + PANELS_AT_MOST], criterion, context))
    return charts


def _common_classifier(points: TaskPoints, best: str) -> str:
    """Return the best classifier, unless under half as many methods ran with it as with another."""
    methods = Counter(one.classifier for one in points.series if one.classifier)
    commonest = max(points.classifiers, key=methods.__getitem__)
    return best if best and 2 * methods[best] >= methods[commonest] else commonest


def _is_crowded(tasks: Iterable[TaskPoints]) -> bool:
    return len({one.entry for points in tasks for one in points.series}) > CROWD


def _best_first(task: TaskFindings, criterion: Criterion) -> list[_Row]:
    """Return the winners of a task's leaderboards, and then all methods by falling trade-off score."""
    winners = [row for one in task.leaderboards if one.criterion == criterion for row in one.verdict.leaders]
    scores = task.values[task.values["metric"] == criterion.tradeoff_score]
    scores = scores.sort_values("mean", ascending=False, kind="stable")
    by_score = zip(scores["method"], scores["title"], scores["uses_group"], strict=True)
    return [*((row.method, row.title, row.uses_group) for row in winners), *by_score]


def _leaders(best_first: Iterable[_Row], tasks: Iterable[TaskPoints], context: Context) -> set[Entry]:
    """Return the first few methods with the group and without it, the plain classifier, and those in focus."""
    entries = {one.entry: one.uses_group for points in tasks for one in points.series}
    always = {entry for entry in entries if context.methods[entry[0]].is_plain or context.is_in_focus(entry[0])}
    found: dict[bool, dict[Entry, None]] = {False: {}, True: {}}
    for method, title, uses_group in [*best_first, *((*entry, uses) for entry, uses in entries.items())]:
        if (method, title) in entries.keys() - always and not context.methods[method].control:
            found[uses_group][method, title] = None
    return always | {entry for own in found.values() for entry in list(own)[:LEADERS]}


def _chart(name: str, title: str, caption: str, panels: list[Panel], criterion: Criterion, context: Context) -> Chart:
    x_label = capitalized(criterion.noun)
    tradeoff = Tradeoff(panels, x_label, context.objective_metric.title, context.budgets_of[criterion.id])
    names = [one.label if one.is_featured else _OTHERS for one in tradeoff.legend]
    across = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3 if len(panels) <= 9 else 4
    width = COLUMN * (2 if across > 1 or len(set(names)) > CROWD else 1)
    legend = Legend([*names, *tradeoff.frontiers.values()], width)
    panel_height = {1: 1.9 + 0.25 * width, 2: 3, 3: 2.4, 4: 1.75}[across]
    size = width, panel_height * -(-len(panels) // across) + legend.height
    return Chart(file_stem(name), caption, size, partial(_paint, tradeoff, across, legend), title, tradeoff=tradeoff)


def _paint(tradeoff: Tradeoff, across: int, legend: Legend, figure: "Figure") -> None:
    panels = tradeoff.panels
    titles = [panel.title.rsplit("\n", 1) for panel in panels]
    fitted = fit_names((line for lines in titles for line in lines), 28 if across > 2 else 44)
    top = 0.12 + 0.13 * max(map(len, titles))
    between = (0.42, top + 0.2)
    grid = add_panels(figure, len(panels), across=across, top=top, legend=legend.height, between=between)
    handles: dict[str, Any] = {}
    for place, (axes, panel) in enumerate(zip(grid, panels, strict=True)):
        axes.set(xlim=panel.limits.x, ylim=panel.limits.y)
        axes.set_title("\n".join(fitted[line] for line in titles[place]), size=7 if across > 3 else 8, pad=4)
        axes.locator_params(nbins=3 if across > 3 else 4)
        axes.vlines(tradeoff.budgets, *panel.limits.y, color=GRAY, linewidth=0.6, linestyle=":", zorder=0)
        handles |= _paint_series(axes, panel.series)
        for uses_group, rules in panel.frontiers.items():
            style = "--" if uses_group else "-"
            (handles[FRONTIERS[uses_group]],) = axes.plot(*rules.T, style, color=GRAY, zorder=1.5)
        axes.set_xlabel(tradeoff.x_label if place >= len(panels) - across else "", size=7 if across > 3 else 8)
        axes.set_ylabel("" if place % across else tradeoff.y_label)
    legend.paint(figure, handles)


def _paint_series(axes: "Axes", series: Sequence[Series]) -> dict[str, Any]:
    from matplotlib.collections import LineCollection

    handles, bars, colors = {}, [], []
    for one in filter(lambda one: one.is_featured, series):
        line: dict[str, Any] = {
            "linewidth": 0.7,
            "linestyle": "-" if len(one.points) > 1 else "none",
            "markeredgewidth": 0.8,
        }
        (handles[one.label],) = axes.plot(*_means([one]), **line, **one.mark.look(is_hollow=one.uses_group))
        for _, x, y in one.points:
            bars += [[(x.low, y.value), (x.high, y.value)], [(x.value, y.low), (x.value, y.high)]]
            colors += [one.mark.color] * 2
    axes.add_collection(LineCollection(bars, colors=colors, linewidths=0.5, alpha=0.25, zorder=1), autolim=False)
    if others := [one for one in series if not one.is_featured]:
        (handles[_OTHERS],) = axes.plot(*_means(others), ".", color="#c4c4c4", markersize=3, zorder=0.5)
    return handles


def _means(series: Iterable[Series]) -> np.ndarray:
    return np.array([(point.x.value, point.y.value) for one in series for point in one.points]).T
