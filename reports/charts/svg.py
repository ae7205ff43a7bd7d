"""The coordinates and outlines from which a page draws a trade-off figure."""

from collections.abc import Iterable
from functools import cache
from math import isnan

import numpy as np

from evenhand.reports.charts.tradeoff_points import Limits, Series
from evenhand.reports.tables.table import number

_MARK_PIXELS = 9


class Canvas:
    """A panel, measured in percent from its upper left corner. It stretches to any width, and its marks do not."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def x(self, value: float) -> str:
        left, right = self._limits.x
        return f"{100 * (value - left) / (right - left):.1f}"

    def y(self, value: float) -> str:
        bottom, top = self._limits.y
        return f"{100 * (top - value) / (top - bottom):.1f}"

    def mark_y(self, value: float) -> str:
        """Return a mark's place. One that is below the axis's end sits on it, so that it can still be named."""
        return self.y(max(value, self._limits.y[0]))

    def cuts_off(self, series: Iterable[Series]) -> bool:
        return any(point.y.value < self._limits.y[0] for one in series for point in one.points)

    def ticks(self, axis: str, steps: int) -> list[tuple[float, str]]:
        """Return round values along ``x`` or ``y``, each with its label, in at most so many steps."""
        from matplotlib.ticker import MaxNLocator

        low, high = getattr(self._limits, axis)
        round_values = MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(low, high)
        values = [value for value in round_values if low <= value <= high]
        digits = max((len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in values), default=0)
        return [(value, number(value, digits)) for value in values]

    def line(self, points: Iterable[Iterable[float]]) -> str:
        """Return the path through some points."""
        return "M" + " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)

    def curve(self, series: Series) -> str:
        return self.line((point.x.value, point.y.value) for point in series.points)

    def bars(self, series: Series) -> str:
        """Return the path of a series' intervals."""
        across = [
            f"M{self.x(x.low)},{self.y(y.value)}H{self.x(x.high)}" for _, x, y in series.points if not isnan(x.low)
        ]
        up = [f"M{self.x(x.value)},{self.y(y.low)}V{self.y(y.high)}" for _, x, y in series.points if not isnan(y.low)]
        return "".join([*across, *up])


@cache
def outline(shape: str) -> str:
    """Return the path of one of matplotlib's markers, so that a mark is the same on a page and in a paper."""
    from matplotlib.markers import MarkerStyle
    from matplotlib.transforms import Affine2D

    marker = MarkerStyle(shape)
    pixels = _MARK_PIXELS * (1.3 if shape == "*" else 0.85 if shape in "sD" else 1)
    # A circle gets as many corners as its size calls for, so it is cut up at ten times that.
    (corners,) = marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(10 * pixels))
    return "M" + " ".join(f"{x / 10:.1f},{-y / 10:.1f}" for x, y in np.asarray(corners)) + "Z"
