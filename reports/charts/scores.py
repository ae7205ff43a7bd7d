"""Charts of a study of threshold rules on a published score."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evenhand.reports.charts.chart import COLUMN, Chart
from evenhand.reports.charts.layout import add_panels, add_rows
from evenhand.reports.charts.marks import GRAY, looks
from evenhand.reports.charts.names import Legend
from evenhand.reports.context import Context
from evenhand.reports.run_info import DatasetInfo

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def score_charts(
    arrays: Mapping[str, np.ndarray], tidy: pd.DataFrame, dataset: DatasetInfo, context: Context
) -> list[Chart]:
    """Return each rule's thresholds, the default curves and the score distributions."""
    levels, people = arrays["scores/levels"], arrays["scores/people"]
    style = dict(zip(dataset.groups, looks(), strict=False))

    def curves(figure: "Figure", values: np.ndarray, label: str, line: float | None = None) -> None:
        (axes,) = add_panels(figure)
        for (group, look), curve in zip(style.items(), values.T, strict=True):
            axes.plot(levels, curve, label=group, markevery=20, markersize=3, **look)
        if line is not None:
            axes.axhline(line, color=GRAY, linestyle=":", linewidth=0.8, label="Break-even")
        axes.set(xlabel="Score", ylabel=label)
        axes.legend()

    def thresholds(figure: "Figure") -> None:
        legend, handles = Legend(style, COLUMN), {}
        axes = add_rows(figure, [method.title for method in context.methods.values()], legend=legend.height)
        ends = tidy.set_index(["metric", "group", "method"])["value"].sort_index()
        rules = list(context.methods)
        for offset, (group, look) in zip(np.linspace(-0.27, 0.27, len(style)), style.items(), strict=True):
            low, high = (ends.loc[metric, group][rules] for metric in ("threshold", "threshold_sure"))
            places = np.arange(len(rules)) + offset
            axes.hlines(places, low, high, color=look["color"], linewidth=1)
            (handles[group],) = axes.plot([*low, *high], [*places, *places], linestyle="none", **look)
        axes.set_xlabel("Score")
        legend.paint(figure, handles)

    default = partial(curves, values=1 - arrays["scores/repaying"], label="Share who default")
    below = partial(curves, values=people.cumsum(axis=0) / people.sum(axis=0), label="Share at or below the score")
    charts: list[tuple[str, str, str, Callable[[Figure], None]]] = [
        (
            "thresholds",
            "Thresholds",
            "The score that each group needs under each rule. Along a line, people are accepted at random.",
            thresholds,
        ),
        (
            "default-curves",
            "Defaults at each score",
            "The share of each group who default, at each score. Below the dotted line a loan pays.",
            partial(default, line=1 - float(arrays["scores/break_even"])),
        ),
        ("score-distributions", "Each group's scores", "The share of each group at or below each score.", below),
    ]
    scale = dataset.card["warning"]
    return [
        Chart(name, f"{dataset.label}. {text} {scale}", (COLUMN, 2.4), paint, title)
        for name, title, text, paint in charts
    ]
