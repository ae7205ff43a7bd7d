"""The one table model behind every format. Each format escapes its text, except what a study marks as LaTeX."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evenhand.reports.formats.templating import render
from evenhand.reports.tables.csv_text import table_csv
from evenhand.reports.tables.width import Width, narrowest

ARROWS = {"higher": " ↑", "lower": " ↓", "zero": " →0", "one": " →1"}
"""What follows a heading, by where its best value lies."""
_ARROW = re.compile("|".join(ARROWS.values()))


@dataclass(frozen=True)
class TableCell:
    """Text, or a number with its ``spread`` after a ± or an ``aside``, both in small print.

    ``marks`` point to notes, and ``span`` counts columns. A cell that names a term has its ``meaning``, and one that
    names a ``method`` has that method's id.
    """

    text: str = ""
    spread: str = ""
    marks: str = ""
    bold: bool = False
    span: int = 1
    aside: str = ""
    meaning: str = ""
    method: str = ""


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
    One that ``is_bare`` is a ``tabular`` in LaTeX, with no float, caption or notes. In one that
    ``has_interval_rows``, every second row holds the intervals of the row above.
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
    has_interval_rows: bool = False

    @property
    def headings(self) -> list[str]:
        """Each column's heading on one line, for formats with a single header row."""
        levels = [[cell.text for cell in row for _ in range(cell.span)] for row in self.header]
        return [", ".join(filter(None, column)) for column in zip(*levels, strict=True)]

    @cached_property
    def terms(self) -> dict[str, str]:
        """The terms that it names, with their meanings."""
        stubs = [row[: self.stub] for section in self.sections for row in section.rows]
        named = [cell for row in [*self.header, *stubs] for cell in row if cell.meaning]
        return {_ARROW.sub("", cell.text): cell.meaning for cell in named}

    @property
    def best_values(self) -> list[str]:
        """Where each column's best value lies, by the arrow in its heading. It is empty for a column with none."""
        arrows = [_ARROW.search(heading) for heading in self.headings]
        directions = {arrow: direction for direction, arrow in ARROWS.items()}
        return [directions[arrow[0]] if arrow else "" for arrow in arrows]

    @cached_property
    def width(self) -> Width:
        """How much room it needs on a page."""
        return narrowest(self)

    @property
    def is_upright(self) -> bool:
        """Whether it has so many narrow columns that their headings stand up."""
        return self.is_compact and len(self.headings) - self.stub > 6

    @property
    def row_count(self) -> int:
        return sum(len(section.rows) for section in self.sections)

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
        return self._latex if bare in (None, self.is_bare) else render("table.tex", table=self, bare=bare)

    def to_markdown(self) -> str:
        return self._markdown

    def to_csv(self) -> str:
        """Return the values as they are printed, for a spreadsheet."""
        return table_csv(self)

    def to_html(self) -> str:
        return render("table.html", table=self)

    def _repr_html_(self) -> str:
        return self.to_html()

    @cached_property
    def _latex(self) -> str:
        return render("table.tex", table=self, bare=self.is_bare)

    @cached_property
    def _markdown(self) -> str:
        return render("table.md", table=self)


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
