"""The overall ranking in pictures: a bar for each method, and its score against its time."""

from collections.abc import Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.reports.charts.chart import COLUMN, FOR_PAPERS, Chart
from evenhand.reports.charts.font import WHOLE
from evenhand.reports.charts.layout import add_panels, widest
from evenhand.reports.charts.marks import COLORS, GRAY, MethodMarks
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.context import Context
from evenhand.reports.findings import Ranking, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import capitalized
from evenhand.reports.labels import ACCESS, score_scale
from evenhand.reports.ranking import method_name
from evenhand.reports.tables.ranking import timing
from evenhand.reports.tables.table import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Method = tuple[bool, str, str]
"""Whether it uses the group, its id, and the title of its entry."""
_ROW, _HEADING = 0.16, 1.7  # A row in inches, and a heading in rows.
_LINE = 0.125
_INK, _SOFT = "#24292f", "#59636e"
_FILLS = {False: "#6fb1dc", True: "#f0ab78"}
_BOLD: dict[str, Any] = {"weight": "bold", "family": WHOLE}
_BLIND = "Group-blind methods decide without being told a person's group."
_HEADING_COLORS = {False: COLORS[0], True: "#b04c00"}


def ranking_chart(rankings: Sequence[Ranking], context: Context) -> Chart | None:
    """Return the scores of the group-blind methods and then of the others, each by its mean over the criteria."""
    rankings = [ranking for ranking in rankings if ranking.subsets]
    if not rankings:
        return None
    by_criterion = [{(row.uses_group, row.method, row.title): row for row in one.everyone.rows} for one in rankings]
    totals: dict[_Method, float] = {}
    for rows in by_criterion:
        for method, own in rows.items():
            totals[method] = totals.get(method, 0) + own.score.value
    methods = sorted(totals, key=lambda method: (method[0], -totals[method]))
    kinds = list(dict.fromkeys(method[0] for method in methods))
    places = {method: place + _HEADING * (1 + kinds.index(method[0])) for place, method in enumerate(methods)}
    partial = {method for rows in by_criterion for method, own in rows.items() if own.tasks < len(own.by_task)}
    titles = fit_names((context.method(*method[1:]).title for method in methods), 32)
    names = {method: titles[context.method(*method[1:]).title] + " †" * (method in partial) for method in methods}
    symbols = [
        "Line: 95% interval." * any(not ranking.too_few for ranking in rankings),
        "Tick: the score on one dataset." * any(ranking.too_few for ranking in rankings),
        "† Did not run on every task, and scores 0 there." * bool(partial),
    ]
    # The key is in the figure, so that it can stand alone.
    paragraphs = [score_scale(context), _BLIND, " ".join(filter(None, symbols))]
    key = [line for text in paragraphs for line in wrap(text, 50 + 46 * len(rankings))]

    def paint(figure: "Figure") -> None:
        headings = [ACCESS[uses_group] for uses_group in kinds]
        left = max(widest(names.values(), 8) + 0.55, widest(headings, 9) + 0.3)
        grid = add_panels(
            figure,
            len(rankings),
            across=len(rankings),
            left=left,
            top=0.36,
            legend=0.05 + _LINE * len(key),
            between=(0.55, 0),
        )
        figure.text(
            0.1 / figure.get_figwidth(),
            0.06 / figure.get_figheight(),
            "\n".join(key),
            size=6.5,
            color=_SOFT,
            va="bottom",
        )
        for axes, ranking, rows in zip(grid, rankings, by_criterion, strict=True):
            _paint_bars(axes, rows, places, by_dataset=ranking.too_few)
            datasets = len(ranking.datasets)
            axes.set_title(capitalized(ranking.criterion.title), loc="left", **_BOLD, size=9, pad=10)
            count = f"mean of {datasets} datasets" if datasets > 1 else "one dataset"
            axes.text(0, 1, count, transform=axes.transAxes, size=7, color=_SOFT, va="baseline")
        margin = (0.1 - left) / (grid[0].get_position().width * figure.get_figwidth())
        beside: dict[str, Any] = {"transform": grid[0].get_yaxis_transform(), "va": "center"}
        for method, place in places.items():
            weight = _BOLD if context.is_in_focus(method[1]) else {}
            grid[0].text(margin, place, names[method], color=_INK, **weight, **beside)
        for uses_group, heading in zip(kinds, headings, strict=True):
            first = min(place for method, place in places.items() if method[0] == uses_group)
            grid[0].text(margin, first - 1.1, heading, color=_HEADING_COLORS[uses_group], **_BOLD, **beside)

    size = 2.4 + 2.2 * len(rankings), 0.9 + _ROW * (max(places.values()) + 1) + _LINE * len(key)
    caption = "Each method's mean trade-off score over datasets."
    caption += " Methods are in order of their mean over the criteria." * (len(rankings) > 1)
    return Chart("ranking", caption, size, paint, "Overall ranking", formats=(*FOR_PAPERS, "svg"))


def time_chart(ranking: Ranking, marks: MethodMarks, context: Context) -> Chart | None:
    """Return each method's score against its time to fit. A point carries its place, by which the legend goes."""
    rows = [row for row in ranking.everyone.rows if row.seconds > 0]
    if len(rows) < 2:
        return None
    names = [f"{row.place}. {method_name(row, ranking, context)}" for row in rows]
    width = COLUMN * (2 if len(rows) > 10 else 1)
    legend = Legend(names, width)

    def paint(figure: "Figure") -> None:
        (axes,) = add_panels(figure, legend=legend.height)
        handles = {}
        for name, row in zip(names, rows, strict=True):
            at, look = (row.seconds, row.score.value), marks.of(row.method, row.title).look(is_hollow=row.uses_group)
            (handles[name],) = axes.plot(*at, linestyle="none", markersize=5, **look)
            axes.annotate(str(row.place), at, (4, 1), textcoords="offset points", size=6, color=_SOFT)
        seconds, scores = np.transpose(sorted((row.seconds, row.score.value) for row in rows))
        axes.step(seconds, np.maximum.accumulate(scores), where="post", color=GRAY, linewidth=0.6, zorder=0)
        axes.set(xscale="log", xlabel="Seconds to fit one setting", ylabel="Trade-off score")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("{x:g}" if seconds[-1] < 10 * seconds[0] else "")
        legend.paint(figure, handles)

    title = f"Score against time for {ranking.criterion.title}"
    caption = (
        f"{title}: the upper left is best. The line is the highest score to be had in that time. Hollow marks use the "
        f"group to decide. {' '.join(timing(ranking, context))}"
    )
    size = width, 1.5 + 0.3 * width + legend.height
    return Chart(file_stem(f"time-{ranking.criterion.id}"), caption, size, paint, title)


def _paint_bars(
    axes: "Axes", rows: dict[_Method, RankingRow], places: dict[_Method, float], *, by_dataset: bool
) -> None:
    from matplotlib.collections import PolyCollection

    up = np.array([places[method] for method in rows])
    scores = [own.score for own in rows.values()]
    means, lows, highs = np.array([(score.value, score.low, score.high) for score in scores]).T
    corners = [[(0, y - 0.38), (x, y - 0.38), (x, y + 0.38), (0, y + 0.38)] for x, y in zip(means, up, strict=True)]
    axes.add_collection(PolyCollection(corners, facecolors=[_FILLS[method[0]] for method in rows], zorder=2))
    axes.hlines(up, lows, highs, color=_INK, linewidth=0.6, zorder=3)
    each = np.array([own.by_dataset["score"] if by_dataset else [] for own in rows.values()])
    for on_dataset in each.T:
        axes.plot(on_dataset, up, "|", color=_INK, markersize=6, markeredgewidth=0.8, zorder=3, clip_on=False)
    for mean, place in zip(means, up, strict=True):
        axes.text(-0.03, place, number(mean, 2), transform=axes.get_yaxis_transform(), ha="right", va="center", size=7)
    axes.set(
        xlim=(0, np.nanmax([1, *means, *highs, *each.flat]) + 0.02), ylim=(max(places.values()) + 0.8, 0), yticks=[]
    )
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    axes.set_xlabel("Trade-off score (higher is better)", size=7)
    axes.grid(axis="x", color="#e6e8eb", linewidth=0.6)
    axes.spines["left"].set_visible(False)
