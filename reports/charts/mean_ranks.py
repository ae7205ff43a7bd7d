"""Each method's mean rank across datasets."""

from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_rows
from evenhand.reports.charts.marks import COLORS, GRAY
from evenhand.reports.charts.names import fit_names
from evenhand.reports.context import Context
from evenhand.reports.findings import RankedMethods, Ranking, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_title
from evenhand.reports.ranking import which_methods

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROWS_AT_MOST = 60


def mean_rank_chart(ranking: Ranking, subset: RankedMethods, context: Context) -> Chart | None:
    """Return a dot for each mean rank, with a bar beside each run of methods that cannot be told apart."""
    if len(subset.rows) < 2:
        return None
    rows = sorted(subset.rows, key=lambda row: row.mean_rank)[:ROWS_AT_MOST]
    runs = _runs(rows, subset)
    lanes = _lanes(runs)
    has_several_classifiers = len({row.classifier for row in rows} - {""}) > 1

    titles = fit_names((context.method(row.method, row.title).title for row in rows), 26)
    classifiers = fit_names((classifier_title(row.classifier, context) for row in rows), 14)

    def label(row: RankingRow) -> str:
        title = titles[context.method(row.method, row.title).title]
        classifier = classifiers[classifier_title(row.classifier, context)]
        return f"{title}, {classifier}" if classifier and has_several_classifiers else title

    def paint(figure: "Figure") -> None:
        from matplotlib.collections import LineCollection

        margin = min(0.2 + 0.05 * max(lanes, default=0), 0.6)
        axes = add_rows(figure, list(map(label, rows)), right=margin)
        places, ranks = np.arange(len(rows)), np.array([row.mean_rank for row in rows])
        uses_group = np.array([row.uses_group for row in rows])
        axes.hlines(places, 1, ranks, color="#dddddd", linewidth=0.8)
        axes.scatter(
            ranks, places, 14, np.where(uses_group, "white", COLORS[0]), edgecolors=COLORS[0], zorder=2, clip_on=False
        )
        axes.set(xlabel="Mean rank (1 is best)", xlim=(1, len(subset.rows)))
        axes.locator_params("x", integer=True, nbins=4)
        step = (margin - 0.1) / (max(lanes, default=0) + 1) / (axes.get_position().width * figure.get_figwidth())
        beside: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "clip_on": False,
            "color": GRAY,
            "linewidth": 1,
        }
        bars = [[(1 + (lane + 1) * step, end) for end in run] for lane, run in zip(lanes, runs, strict=True)]
        axes.add_collection(LineCollection(bars, **beside), autolim=False)

    which, suffix = which_methods(subset)
    cut = f" The best {ROWS_AT_MOST} are shown." if len(subset.rows) > ROWS_AT_MOST else ""
    return Chart(
        file_stem(f"ranks-{ranking.criterion.id}{suffix}"),
        f"Mean ranks by trade-off score for {ranking.criterion.title}, {which}. A bar joins methods that these "
        "datasets cannot tell apart (Wilcoxon's test, Holm's correction). Hollow marks use the group to decide." + cut,
        (COLUMN * (1.3 if has_several_classifiers else 1), 0.55 + min(0.17, 6.8 / len(rows)) * len(rows)),
        paint,
        f"Mean ranks for {ranking.criterion.title}, {which}",
    )


def _lanes(runs: list[tuple[int, int]]) -> list[int]:
    """Return for each run the leftmost lane that is free where it starts."""
    taken_until: dict[int, int] = {}
    lanes = []
    for first, last in runs:
        lanes.append(next(lane for lane in count() if taken_until.get(lane, -1) < first))
        taken_until[lanes[-1]] = last
    return lanes


def _runs(rows: list[RankingRow], subset: RankedMethods) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of rows without a significant pair."""
    apart = {frozenset((pair.ahead, pair.behind)) for pair in subset.wins if pair.significant}
    runs: list[tuple[int, int]] = []
    for first in range(len(rows)):
        last = max(first, runs[-1][1] if runs else 0)  # No pair within the run before is significant.
        while last + 1 < len(rows) and all({row, rows[last + 1]} not in apart for row in rows[first : last + 1]):
            last += 1
        if last > max(first, runs[-1][1] if runs else 0):
            runs.append((first, last))
    return runs
