"""Panels at margins that are given in inches. Matplotlib's own layout takes longer than drawing the figure."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_X_AXIS, _Y_AXIS = 0.42, 0.58
"""The room for an axis's numbers and its label."""


def add_panels(
    figure: "Figure",
    panels: int = 1,
    *,
    across: int = 1,
    left: float = _Y_AXIS,
    right: float = 0.15,
    top: float = 0.1,
    legend: float = 0,
    between: tuple[float, float] = (0.45, 0.65),
) -> list["Axes"]:
    """Return panels in rows, above the height of a ``legend``. ``between`` is the room beside and below each."""
    down = -(-panels // across)
    full_width, full_height = figure.get_size_inches()
    width = (full_width - left - right - (across - 1) * between[0]) / across
    height = (full_height - top - legend - _X_AXIS - (down - 1) * between[1]) / down
    added = []
    for place in range(panels):
        row, column = divmod(place, across)
        x = left + column * (width + between[0])
        y = full_height - top - height - row * (height + between[1])
        axes = figure.add_axes((x / full_width, y / full_height, width / full_width, height / full_height))
        axes.xaxis.set_label_coords(0.5, -0.25 / height)
        axes.yaxis.set_label_coords(-0.42 / width, 0.5)
        axes.locator_params(nbins=5)
        added.append(axes)
    return added


def add_rows(figure: "Figure", names: list[str], *, right: float = 0.15, legend: float = 0) -> "Axes":
    """Return a panel with a row for each name, from the top down."""
    (axes,) = add_panels(figure, left=widest(names, 7) + 0.18, right=right, legend=legend)
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
    for place, name in enumerate(names):  # A text costs a fraction of what a tick does.
        axes.text(-0.03, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center", size=7)
    return axes


def widest(texts: Iterable[str], points: float) -> float:
    """Return the width in inches of the widest text, at a font size."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=points)
    return max((text_to_path.get_text_width_height_descent(text, font, False)[0] for text in texts), default=0) / 72
