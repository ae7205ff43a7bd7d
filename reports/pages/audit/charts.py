"""An audit's figures."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from evenhand.reports.charts.chart import COLUMN, Chart, short
from evenhand.reports.charts.layout import add_panels, add_rows
from evenhand.reports.charts.marks import GRAY, looks
from evenhand.reports.charts.names import Legend
from evenhand.reports.pages.audit.values import FOUR_FIFTHS, NUMBER_TITLES, RATE_TITLES, Breakdown, ScoreCurves, Within

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_GROUPS, _MOST_CURVES = 24, 6
_PANELS = {"tpr": "TPR", "fpr": "FPR", "precision": "Precision", "group_auc": "AUC", **NUMBER_TITLES}


def breakdown_charts(breakdown: Breakdown) -> list[Chart]:
    """Return the figures that have anything to show. Without labels there are none that need them."""
    groups, curves = breakdown.groups, breakdown.curves
    largest = sorted(breakdown.compared, key=lambda name: -groups[name].rows)
    if len(largest) < 2:
        return []
    names = sorted(largest[:_MOST_GROUPS], key=lambda name: -groups[name].rates["selection_rate"].value)
    which = f" for the {len(names)} largest groups" if len(names) < len(largest) else ""
    size = COLUMN, 0.7 + 0.2 * max(len(names), 4)
    caption = f"Selection rates{which}, with 95% intervals. The dotted line is four fifths of the highest."
    charts = [
        Chart("audit-selection", caption, size, partial(_rates, breakdown, names, "selection_rate"), "Selection rates")
    ]
    for rate, title in _PANELS.items() if breakdown.is_attribute else ():
        if any(rate in groups[name].rates and groups[name].rates[rate].is_defined for name in names):
            paint = partial(_rates, breakdown, names, rate)
            charts.append(Chart(f"audit-{rate}", f"{title} by group{which}, with 95% intervals.", size, paint, title))
    charts.sort(key=lambda chart: chart.title not in NUMBER_TITLES.values())
    if curves is not None and curves.calibration:
        shown = largest[:_MOST_CURVES]
        which = f" for the {len(shown)} largest groups" if len(shown) < len(largest) else ""
        caption = f"Calibration{which}, with 95% intervals. Where lines agree, a score means the same for each group."
        charts.append(
            Chart(
                "audit-calibration-curves", caption, (COLUMN, 2.8), partial(_calibration, curves, shown), "Calibration"
            )
        )
    if curves is not None and curves.gaps:
        caption = "The gap between the highest and the lowest group at every threshold. The dotted line is this one."
        charts.append(
            Chart(
                "audit-thresholds",
                caption,
                (COLUMN, 2.8),
                partial(_gaps, curves, breakdown.threshold),
                "Gaps by threshold",
            )
        )
    return charts


def strata_charts(whole: Breakdown, within: Within) -> list[Chart]:
    """Return the largest groups' selection rates in each stratum, if there are any."""
    names = sorted(whole.compared, key=lambda name: -whole.groups[name].rows)[:_MOST_CURVES]
    which = f" of the {len(names)} largest groups" if len(names) < len(whole.compared) else ""
    caption = f"Selection rates{which} within each value of {within.column}, with 95% intervals."
    legend = Legend(names, COLUMN)
    size = COLUMN, 0.7 + legend.height + max(0.2, 0.07 * len(names)) * max(len(within.strata), 4)
    chart = Chart("audit-strata", caption, size, partial(_strata, within, names, legend), "Strata")
    return [chart] if within.strata and names else []


def _strata(within: Within, names: list[str], legend: Legend, figure: "Figure") -> None:
    axes, handles = add_rows(figure, [short(value, 28) for value in within.strata], legend=legend.height), {}
    for place in range(0, len(within.strata), 2):
        axes.axhspan(place - 0.5, place + 0.5, color=GRAY, alpha=0.1, linewidth=0)
    for name, shift, look in zip(names, np.linspace(-0.5, 0.5, len(names) + 2)[1:-1], looks(), strict=False):
        rates = [stratum.groups[name].rates["selection_rate"] for stratum in within.strata.values()]
        places = np.arange(len(rates)) + shift
        axes.hlines(places, [one.low for one in rates], [one.high for one in rates], color=look["color"])
        (handles[name],) = axes.plot([one.value for one in rates], places, ls="none", ms=3, clip_on=False, **look)
    axes.set(xlabel="Selection rate", xlim=(0, min(axes.get_xlim()[1], 1)))
    legend.paint(figure, handles)


def _rates(breakdown: Breakdown, names: list[str], rate: str, figure: "Figure") -> None:
    axes = add_rows(figure, [short(name, 28) for name in names])
    estimates = [breakdown.groups[name].rates[rate] for name in names]
    places, look = range(len(names)), next(looks())
    axes.hlines(places, [one.low for one in estimates], [one.high for one in estimates], color=look["color"])
    axes.plot([one.value for one in estimates], places, linestyle="none", clip_on=False, **look)
    if rate == "selection_rate" and breakdown.impact.highest is not None:
        axes.axvline(
            FOUR_FIFTHS * breakdown.groups[breakdown.impact.highest].rates[rate].value, color=GRAY, linestyle=":"
        )
    if rate == "group_bias":
        axes.axvline(0, color=GRAY, linestyle=":")
    axes.set(xlabel=_PANELS.get(rate, "Selection rate"))
    if rate not in NUMBER_TITLES:
        axes.set_xlim(0, min(axes.get_xlim()[1] * 1.05, 1))


def _calibration(curves: ScoreCurves, names: list[str], figure: "Figure") -> None:
    legend, handles = Legend([*names, *["Calibrated"] * curves.are_chances], COLUMN), {}
    (axes,) = add_panels(figure, legend=legend.height)
    if curves.are_chances:
        (handles["Calibrated"],) = axes.plot([0, 1], [1, 0] if curves.low_is_favorable else [0, 1], ":", color=GRAY)
    for name, look in zip(names, looks(), strict=False):
        bands = [band for band in curves.calibration if math.isfinite(band.mean_score.get(name, math.nan))]
        scores, shares = [band.mean_score[name] for band in bands], [band.favorable[name] for band in bands]
        if bands:
            axes.vlines(
                scores, [one.low for one in shares], [one.high for one in shares], color=look["color"], alpha=0.3
            )
            (handles[name],) = axes.plot(scores, [one.value for one in shares], markersize=3, **look)
    axes.set(xlabel=short(curves.score), ylabel="Share with the favorable outcome", ylim=(-0.02, 1.02))
    legend.paint(figure, handles)


def _gaps(curves: ScoreCurves, threshold: float | None, figure: "Figure") -> None:
    rates = [rate for rate in curves.gaps if rate in RATE_TITLES and np.isfinite(curves.gaps[rate]).any()]
    legend, handles = Legend([RATE_TITLES[rate] for rate in rates], COLUMN), {}
    (axes,) = add_panels(figure, legend=legend.height)
    every = max(1, len(curves.thresholds) // 10)
    for rate, look in zip(rates, looks(), strict=False):
        (handles[RATE_TITLES[rate]],) = axes.plot(
            curves.thresholds, curves.gaps[rate], markevery=every, markersize=3, **look
        )
    if threshold is not None:
        axes.axvline(threshold, color=GRAY, linestyle=":")
    axes.set(xlabel=f"Threshold on {short(curves.score)}", ylabel="Gap", ylim=(0, None))
    legend.paint(figure, handles)
