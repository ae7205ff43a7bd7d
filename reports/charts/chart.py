"""A figure that is drawn only when it is needed, in one style: color-blind safe, and legible in a paper's column."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from textwrap import fill, shorten
from typing import TYPE_CHECKING, Any

from evenhand.reports.charts.font import font_families
from evenhand.reports.charts.marks import GRAY
from evenhand.reports.formats.plain import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evenhand.reports.charts.tradeoff_points import Tradeoff

COLUMN = 3.4
"""The width of one column of a two-column paper, in inches."""
FOR_PAPERS = ("png", "pdf")
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # Otherwise each drawing measures every tick, to keep the title clear of them.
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
    "svg.hashsalt": "evenhand",  # The same results give the same file.
    "text.parse_math": False,  # A $ in a user's column name is a dollar sign.
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": 200},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


@dataclass(frozen=True)
class Chart:
    """``paint`` fills an empty matplotlib figure of ``size`` inches. ``name`` is the stem of its files.

    Attributes
    ----------
    title : str
        A few words for a list of figures.
    formats : tuple of str
        The files that a report has of it. One with none is drawn only when a program asks for it.
    tradeoff : Tradeoff or None
        Its points, if a web page can draw them itself and name each one.
    """

    name: str
    caption: str
    size: tuple[float, float]
    paint: Callable[["Figure"], None]
    title: str = ""
    formats: tuple[str, ...] = FOR_PAPERS
    tradeoff: "Tradeoff | None" = None

    @property
    def paths(self) -> list[str]:
        """Its files within the result folder."""
        return [f"figures/{self.name}.{kind}" for kind in self.formats]

    def draw(self) -> "Figure":
        """Return the matplotlib figure, to change or save."""
        from matplotlib.figure import Figure

        with _style():
            figure = Figure(self.size)
            self.paint(figure)
        return figure

    def images(self) -> dict[str, bytes]:
        """Return its files by path. If drawing fails, they say so."""
        return dict(zip(self.paths, self.encode(self.formats), strict=True)) if self.formats else {}

    def to_png(self) -> bytes:
        return self.encode(["png"])[0]

    def _repr_png_(self) -> bytes:
        return self.to_png()

    def encode(self, formats: Sequence[str]) -> list[bytes]:
        """Return it in each of some formats, such as ``"png"``."""
        try:
            return _save(self.draw(), formats)
        except Exception as error:  # noqa: BLE001  A chart must never cost the results.
            return _save(apology(self.name, error).draw(), formats)


def apology(name: str, error: Exception) -> Chart:
    """Return what stands in for a chart that cannot be drawn, and warn of it."""
    text = f"The figure {name} could not be drawn ({type(error).__name__}: {error}). No value is affected."
    warnings.warn(text, RuntimeWarning, stacklevel=2)

    def paint(figure: "Figure") -> None:
        figure.text(0.5, 0.5, fill(shorten(text, 300), 60), ha="center", va="center", color=GRAY)

    return Chart(name, text, (COLUMN, 1), paint, "A figure that could not be drawn")


def short(label: str, characters: int = 34) -> str:
    """Cut a label that would squeeze the plot."""
    label = " ".join(plain(label).split())
    return label if len(label) <= characters else f"{label[: characters - 1]}…"


def _save(figure: "Figure", formats: Sequence[str]) -> list[bytes]:
    files = {kind: io.BytesIO() for kind in formats}
    with _style():
        for kind, file in files.items():
            figure.savefig(file, format=kind, **_SAVING[kind])
    return [file.getvalue() for file in files.values()]


@contextmanager
def _style() -> Iterator[None]:
    from matplotlib import rc_context

    with rc_context(_STYLE | {"font.family": font_families()}), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
