"""A figure that is drawn only when it is needed, in one style: color-blind safe, and legible in a paper's column."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any

from evenhand.reports.formats.plain import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMN = 3.4
"""The width of one column of a two-column paper, in inches."""
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's palette
GRAY = "#777777"
_MARKERS = "osD^vP*Xph<"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 0.9,
    "legend.labelspacing": 0.3,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "text.parse_math": False,  # A $ in a user's column name is a dollar sign.
}


@dataclass(frozen=True)
class Chart:
    """``paint`` fills an empty matplotlib figure of ``size`` inches. ``name`` is the stem of its files."""

    name: str
    caption: str
    size: tuple[float, float]
    paint: Callable[["Figure"], None]

    def draw(self) -> "Figure":
        """Return the matplotlib figure, to change or save."""
        from matplotlib.figure import Figure

        with _style():
            figure = Figure(self.size, layout="constrained")
            self.paint(figure)
        return figure

    def images(self) -> dict[str, bytes]:
        """Return the PNG and the PDF, by path within the result folder. If drawing fails, they say so."""
        try:
            return self._images()
        except Exception as error:  # noqa: BLE001  A chart must never cost the results.
            return apology(self.name, error)._images()

    def _images(self) -> dict[str, bytes]:
        figure = self.draw()
        png, pdf = io.BytesIO(), io.BytesIO()
        with _style():
            figure.savefig(png, format="png", dpi=200)
            figure.set_layout_engine("none")  # Laying out takes as long as drawing, and once is enough.
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return {f"figures/{self.name}.png": png.getvalue(), f"figures/{self.name}.pdf": pdf.getvalue()}

    def _repr_png_(self) -> bytes:
        return self.images()[f"figures/{self.name}.png"]


def apology(name: str, error: Exception) -> Chart:
    """Return what stands in for a chart that cannot be drawn, and warn of it."""
    text = f"The figure {name} could not be drawn ({type(error).__name__}: {error}). No value is affected."
    warnings.warn(text, RuntimeWarning, stacklevel=2)

    def paint(figure: "Figure") -> None:
        figure.text(0.5, 0.5, fill(shorten(text, 300), 60), ha="center", va="center", color=GRAY)

    return Chart(name, text, (COLUMN, 1), paint)


def looks() -> Iterator[dict[str, Any]]:
    """Yield a color and a marker for each series, so that color is never the only difference."""
    return ({"color": color, "marker": marker} for color, marker in zip(cycle(COLORS), cycle(_MARKERS)))


def short(label: str, characters: int = 34) -> str:
    """Cut a label that would squeeze the plot. A leading underscore would hide it from a legend."""
    label = " ".join(plain(label).split())
    return " " * label.startswith("_") + (label if len(label) <= characters else f"{label[: characters - 1]}…")


@contextmanager
def _style() -> Iterator[None]:
    from matplotlib import rc_context

    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
