"""The gap and the objective as features are dropped one by one."""

from typing import TYPE_CHECKING

from evenhand.reports.affected import path_caption, path_name
from evenhand.reports.charts.chart import COLUMN, Chart, short
from evenhand.reports.charts.layout import add_panels, widest
from evenhand.reports.charts.marks import GRAY, looks
from evenhand.reports.context import Context
from evenhand.reports.findings import FeaturePath
from evenhand.reports.run_info import DatasetInfo

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def path_chart(path: FeaturePath, dataset: DatasetInfo, context: Context) -> Chart:
    """Return two panels side by side, with a row for each step."""
    names = ["All features", *(f"− {short(name, 20)}" for name in path.features[: path.shown])]
    steps, look = range(len(names)), next(iter(looks()))

    def paint(figure: "Figure") -> None:
        gaps, objectives = add_panels(figure, 2, across=2, left=widest(names, 7) + 0.15, between=(0.25, 0))
        for axes, values in [(gaps, path.gaps), (objectives, path.objectives)]:
            axes.axvline(values[0], color=GRAY, linewidth=0.6, linestyle=":")
            axes.plot(values[: len(names)], steps, color=look["color"], marker="o")
            axes.set(ylim=(len(names) - 0.5, -0.5), yticks=steps, yticklabels=[])
            axes.grid(axis="y", color="#eeeeee")
            axes.locator_params(axis="x", nbins=3)
        gaps.set(yticklabels=names, xlabel="Gap", xlim=(0, None))
        objectives.set(xlabel=context.objective_metric.title)

    name, caption = path_name(path, dataset, context), path_caption(path, dataset, context)
    return Chart(name, caption, (COLUMN, 0.6 + 0.17 * len(names)), paint, "Which features carry the gap")
