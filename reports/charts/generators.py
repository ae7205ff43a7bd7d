"""Charts about generators: whether a fair table makes fair decisions, what its rows look like, how it trained."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_panels
from evenhand.reports.charts.marks import COLORS, Mark, MethodMarks
from evenhand.reports.charts.names import Legend, fit_names
from evenhand.reports.context import Context
from evenhand.reports.findings import Findings
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_title, task_stem
from evenhand.reports.run_info import DatasetInfo

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SERIES_AT_MOST = 6


class Generated(NamedTuple):
    """A generator's setting, with the arrays that its first seed stored."""

    label: str
    mark: Mark
    arrays: Mapping[str, np.ndarray]


def carryover_chart(dataset: DatasetInfo, findings: Findings, marks: MethodMarks) -> Chart | None:
    """Return the gap in each synthetic table against its classifier's gap on real people."""
    context, tidy, summary = findings.context, findings.of(dataset).tidy, findings.of(dataset).values
    on_people = tidy[
        (tidy["metric"] == "risk_difference") & (tidy["split"] == "test") & (tidy["setting"] != "syn-to-syn")
    ]
    synthetic = on_people[on_people["setting"] == "syn-to-real"]
    if synthetic.empty:
        return None
    classifier = synthetic["classifier"].iloc[0]
    keys = ["method", "params", "seed"]
    in_table = tidy[tidy["metric"] == "dataset_risk_difference"]
    points = on_people[on_people["classifier"] == classifier].merge(in_table[[*keys, "value"]], on=keys)
    points = points.merge(summary[["method", "params", "title"]].drop_duplicates(), on=["method", "params"])
    shown = {}
    for (name, title), own in points.groupby(["method", "title"], sort=False):
        method = context.method(str(name), str(title))
        if method.kind == "generator" or method.is_plain:
            shown["Real rows" if method.is_plain else method.title] = own, marks.of(str(name), str(title))
    legend = Legend(shown, COLUMN)

    def paint(figure: "Figure") -> None:
        (axes,) = add_panels(figure, legend=legend.height)
        axes.axline((0, 0), slope=1, color="#cccccc", linewidth=0.8, zorder=0)
        handles = {}
        for label, (own, mark) in shown.items():
            (handles[label],) = axes.plot(own["value_y"], own["value_x"], linestyle="none", alpha=0.8, **mark.look())
        axes.set(xlabel="Label gap of the training table", ylabel="Demographic parity gap")
        legend.paint(figure, handles)

    return Chart(
        file_stem(f"carryover-{task_stem(dataset, context)}"),
        f"{dataset.label}. The gap in each training table against the gap of the "
        f"{classifier_title(classifier, context)} classifier trained on it, on real test rows; one mark per seed and "
        "setting. A table is fair at 0 across, its decisions at 0 up.",
        (COLUMN, 2.4 + legend.height),
        paint,
        "Whether a fair table makes fair decisions",
    )


def marginals_chart(generators: Sequence[Generated], dataset: DatasetInfo, context: Context) -> Chart | None:
    """Return each bin's share of the synthetic rows against its share of the real ones."""
    by_mark = {one.mark: one for one in reversed(generators) if "marginals/real" in one.arrays}
    found = [one for one in generators if by_mark.get(one.mark) is one][:SERIES_AT_MOST]  # One setting of each.
    if not found:
        return None
    legend = Legend([one.label for one in found], COLUMN)

    def paint(figure: "Figure") -> None:
        (axes,), handles = add_panels(figure, legend=legend.height), {}
        axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8, zorder=0)
        for label, mark, own in found:
            shares = own["marginals/real"], own["marginals/synthetic"]
            (handles[label],) = axes.plot(*shares, linestyle="none", markersize=2.5, alpha=0.7, **mark.look())
        ticks = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]
        roots = (lambda share: np.sqrt(np.abs(share)), np.square)
        axes.set_xscale("function", functions=roots)
        axes.set_yscale("function", functions=roots)
        axes.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
        axes.set_yticks(ticks, [f"{tick:.0%}" for tick in ticks])
        axes.set(xlim=(0, 1.05), ylim=(0, 1.05), xlabel="Share of real rows", ylabel="Share of synthetic rows")
        legend.paint(figure, handles)

    return Chart(
        file_stem(f"marginals-{task_stem(dataset, context)}"),
        f"{dataset.label}. Real against synthetic marginals in the first seed: one mark for each category or bin of "
        "each column, on square-root scales. A faithful generator stays on the line.",
        (COLUMN, 2.6 + legend.height),
        paint,
        "Real against synthetic shares",
    )


def curves_chart(generators: Sequence[Generated], dataset: DatasetInfo, context: Context) -> Chart | None:
    """Return each generator's training curves."""
    found = [(label, own) for label, _, own in generators if len(own.get("curves/step", ()))][:SERIES_AT_MOST]
    if not found:
        return None
    titles = fit_names(dict(found), 44)

    def paint(figure: "Figure") -> None:
        grid = add_panels(figure, len(found), right=1, top=0.25, between=(0, 0.45))
        for axes, (label, own) in zip(grid, found, strict=True):
            names = [name for name in own if name.startswith("curves/") and name != "curves/step"]
            for name, color, dashes in zip(names, COLORS, ["-", "--", ":", "-."] * 2, strict=False):
                if not np.isnan(own[name]).all():
                    axes.plot(own["curves/step"], own[name], dashes, color=color, linewidth=0.8, label=name[7:])
            axes.set(title=titles[label], ylabel="Loss")
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        axes.set_xlabel("Step")

    return Chart(
        file_stem(f"training-{task_stem(dataset, context)}"),
        f"{dataset.label}. Training curves in the first seed.",
        (COLUMN, 0.25 + 1.15 * len(found)),
        paint,
        "Training curves",
    )
