"""The one table model behind every format. Each format escapes its text, except what a study marks as LaTeX."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evenhand.reports.formats.templating import render


@dataclass(frozen=True)
class TableCell:
    """Text, or a number with its ``spread`` after a ± or an ``aside``, both in small print.

    ``marks`` point to notes, and ``span`` counts columns.
    """

    text: str = ""
    spread: str = ""
    marks: str = ""
    bold: bool = False
    span: int = 1
    aside: str = ""


@dataclass(frozen=True)
class Section:
    """Rows that are set apart from the others, under a title if there is one."""

    title: str
    rows: list[list[TableCell]]


@dataclass(frozen=True)
class Note:
    """A sentence under a table. ``mark`` ties it to cells."""

    text: str
    mark: str = ""


@dataclass(frozen=True)
class Table:
    """A table whose first ``stub`` columns name the rows. ``name`` is its file's stem and its LaTeX label.

    ``title`` is a few words for a list of tables. One that ``is_compact`` is set small, to stay on one page.
    One that ``is_bare`` is a ``tabular`` in LaTeX, with no float, caption or notes.
    """

    name: str
    caption: str
    header: list[list[TableCell]]
    sections: list[Section]
    stub: int = 1
    notes: list[Note] = field(default_factory=list)
    title: str = ""
    is_compact: bool = False
    is_bare: bool = False

    @property
    def headings(self) -> list[str]:
        """Each column's heading on one line, for formats with a single header row."""
        levels = [[cell.text for cell in row for _ in range(cell.span)] for row in self.header]
        return [", ".join(filter(None, column)) for column in zip(*levels, strict=True)]

    def pages(self, rows: int) -> Iterator[list[Section]]:
        """Yield the sections in runs of at most so many rows, since a LaTeX float cannot break across pages."""
        page: list[Section] = []
        room = rows
        for section in self.sections:
            left = section.rows
            while left:
                if not room:
                    yield page
                    page, room = [], rows
                page.append(Section(section.title, left[:room]))
                left, room = left[room:], room - len(page[-1].rows)
        yield page

    def to_latex(self, *, bare: bool | None = None) -> str:
        """Return a fragment to ``\\input``. It needs the packages booktabs and graphicx.

        ``bare`` says whether it is only the ``tabular``. By default that is as the study declares.
        """
        return render("table.tex", table=self, bare=self.is_bare if bare is None else bare)

    def to_markdown(self) -> str:
        return render("table.md", table=self)

    def to_html(self) -> str:
        return render("table.html", table=self)

    def _repr_html_(self) -> str:
        return self.to_html()


class Notes:
    """The notes of a table that is being built. A repeated text keeps its first letter."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def mark(self, text: str) -> str:
        """Return the letter that points to a text."""
        repeats, letter = divmod(len(self._marks), 26)
        return self._marks.setdefault(text, chr(ord("a") + letter) * (repeats + 1))

    def marks(self, flags: Mapping[str, bool]) -> str:
        """Return the letters of the texts whose flag is set."""
        return ",".join(self.mark(text) for text, is_set in flags.items() if is_set)

    def figure(self, value: float, digits: int, reason: str) -> TableCell:
        """Return a number, or a dash for NaN, marked with the reason for that or for caution if there is one."""
        if value != value and not re.search("(failed|skipped): ", reason):
            reason = f"undefined: {reason}"
        return TableCell(
            number(value, digits), marks=reason and self.mark(f"{reason[0].upper()}{reason[1:].rstrip('.')}.")
        )

    def __iter__(self) -> Iterator[Note]:
        return (Note(text, mark) for text, mark in self._marks.items())


def interval_cell(estimate: tuple[float, float, float], digits: int) -> TableCell:
    """Return a value with the ends of its interval, if it has one."""
    value, low, high = (number(part, digits) for part in estimate)
    return TableCell(value, aside="" if estimate[1] != estimate[1] else f"[{low}, {high}]")


def number(value: float, digits: int) -> str:
    """Return a number as tables print it, with a real minus sign and never a negative zero. NaN is a dash."""
    return "–" if value != value else f"{value:z.{digits}f}".replace("-", "−")
