"""Each group's distribution of predictions, before and after a fairness method."""

from typing import TYPE_CHECKING

from evenhand.reports.charts.chart import COLUMN, Chart, short
from evenhand.reports.charts.layout import add_panels
from evenhand.reports.charts.marks import looks
from evenhand.reports.charts.names import Legend
from evenhand.reports.context import Context
from evenhand.reports.findings import TaskFindings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import row_name, task_stem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANEL = 1.45  # Inches from one to the next.


def distributions_chart(task: TaskFindings, context: Context) -> Chart | None:
    """Return a panel for the plain model and for each leading method, on the same axes."""
    shown, dataset, criterion = task.distributions, task.dataset, context.ranked_criteria[0]
    if not shown:
        return None
    style = dict(zip(shown[0].shares, looks(), strict=False))
    legend = Legend(style, COLUMN)
    highest = max(shares.max() for one in shown for shares in one.shares.values())

    def paint(figure: "Figure") -> None:
        panels, handles = add_panels(figure, len(shown), top=0.35, legend=legend.height, between=(0, 0.6)), {}
        for axes, (row, edges, by_group) in zip(panels, shown, strict=True):
            for group, shares in by_group.items():
                middles = (edges[:-1] + edges[1:]) / 2
                (handles[group],) = axes.plot(middles, shares, markevery=4, markersize=3, **style[group])
            objective = f"{context.objective_metric.title} {row.objective.value:.3f}"
            title = f"{short(row_name(row, context), 48)}\n{objective}, {criterion.title} {row.gap.value:.3f}"
            axes.set(title=title, ylim=(0, 1.05 * highest), ylabel="Share of the group")
        panels[-1].set_xlabel(f"Predicted {short(dataset.outcome.name or 'score')}")
        legend.paint(figure, handles)

    caption = (
        f"{dataset.label}. Each group's predictions on the test rows of all seeds, with no fairness method and with "
        f"the methods that come first for {context.main_requirement}. The outer bins take in the "
        "tails."
    )
    size = COLUMN, _PANEL * len(shown) + 0.2 + legend.height
    return Chart(
        file_stem(f"distributions-{task_stem(dataset, context)}"), caption, size, paint, "Each group's predictions"
    )
