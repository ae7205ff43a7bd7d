"""The one table model behind every format. Each format escapes its text, except what a study marks as LaTeX."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from evenhand.metrics.intervals import Estimate
from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.files import as_text
from evenhand.reports.formats.plain import capitalized, plain
from evenhand.reports.formats.templating import render

ARROWS = {"higher": " ↑", "lower": " ↓", "zero": " →0", "one": " →1"}
"""What follows a heading, by where its best value lies."""
_ARROW = re.compile("|".join(ARROWS.values()))
_NUMBER = re.compile(r"[−-]?(\d{1,3}(,\d{3})+|\d*\.?\d+)")

_ONE_LINE = 95
"""Up to so many characters, spreads and intervals stand beside their values."""
_PADDING, _SMALL_PRINT = 2, 0.8


@dataclass(frozen=True)
class TableCell:
    """Text, or a number with its ``spread`` after a ± or an ``aside``, both in small print.

    ``marks`` point to notes, and ``span`` counts columns. A cell that names a term has its ``meaning``, and one that
    names a ``method`` has that method's id. A page sorts cells that have a ``rank`` by that, the lowest first.
    It works a cell out anew if that names what it ``shows``.
    """

    text: str = ""
    spread: str = ""
    marks: str = ""
    bold: bool = False
    span: int = 1
    aside: str = ""
    meaning: str = ""
    method: str = ""
    rank: float | None = None
    shows: str = ""

    def characters(self, *, is_stacked: bool) -> float:
        """Return about how wide a value is, with its small print below it or beside it."""
        value = len(self.text) * (_SMALL_PRINT if self.text.startswith("[") else 1) + len(self.marks)
        small = _SMALL_PRINT * (len(self.spread and f"± {self.spread}") + len(self.aside))
        return max(value, small) if is_stacked else value + small


@dataclass(frozen=True)
class Section:
    """Rows that are set apart from the others, under a title if there is one."""

    title: str
    rows: list[list[TableCell]]


@dataclass(frozen=True)
class Note:
    """A sentence under a table. ``mark`` ties it to cells. One screen has no room for one that ``is_small_print``."""

    text: str
    mark: str = ""
    is_small_print: bool = False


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

    @cached_property
    def terms(self) -> dict[str, str]:
        """The terms that it names, with their meanings."""
        stubs = [row[: self.stub] for row in self.rows]
        named = [cell for row in [*self.header, *stubs] for cell in row if cell.meaning]
        return {_ARROW.sub("", cell.text): cell.meaning for cell in named}

    @property
    def best_values(self) -> list[str]:
        """Where each column's best value lies, by the arrow in its heading. It is empty for a column with none."""
        arrows = [_ARROW.search(heading) for heading in self.headings]
        directions = {arrow: direction for direction, arrow in ARROWS.items()}
        return [directions[arrow[0]] if arrow else "" for arrow in arrows]

    @cached_property
    def is_stacked(self) -> bool:
        """Whether it is so wide that a page puts small print below its value."""
        return self._characters(is_stacked=False) > _ONE_LINE

    @cached_property
    def characters(self) -> int:
        """About how wide it is when names and headings wrap, so that a printed page can choose type that fits."""
        return self._characters(is_stacked=self.is_stacked)

    @property
    def is_upright(self) -> bool:
        """Whether it has so many narrow columns that their headings stand up."""
        return self.is_compact and len(self.headings) - self.stub > 8

    @property
    def rows(self) -> list[list[TableCell]]:
        return [row for section in self.sections for row in section.rows]

    @property
    def row_count(self) -> int:
        return len(self.rows)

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

    def with_columns(self, positions: Sequence[int]) -> "Table":
        """Return it with only some of its columns, under a single header row."""
        headings = self.headings
        header = [replace(self.header[-1][at], text=headings[at]) for at in positions]
        sections = [Section(one.title, [[row[at] for at in positions] for row in one.rows]) for one in self.sections]
        return replace(self, header=[header], sections=sections, stub=sum(at < self.stub for at in positions))

    def to_latex(self, *, bare: bool | None = None) -> str:
        """Return a fragment to ``\\input``. It needs the packages booktabs and graphicx.

        ``bare`` says whether it is only the ``tabular``. By default that is as the study declares.
        """
        return self._latex if bare in (None, self.is_bare) else render("table.tex", table=self, bare=bare)

    def to_markdown(self) -> str:
        return self._markdown

    def to_csv(self) -> str:
        """Return the values as they are printed. Sections, spreads, intervals and notes get columns of their own."""
        titles = [section.title for section in self.sections for _ in section.rows]
        columns = [["Section", *map(_csv_text, titles)]] if any(titles) else []
        for position, heading in enumerate(self.headings):
            cells = [row[position] for row in self.rows]
            write = _csv_text if position < self.stub else _csv_value
            columns.append([_csv_text(heading), *(write(cell.text) for cell in cells)])
            if any(cell.spread for cell in cells):
                columns.append([_csv_text(f"{heading}, standard deviation"), *(_csv_value(c.spread) for c in cells)])
            if any(cell.aside for cell in cells):
                columns.append([_csv_text(f"{heading}, 95% interval"), *(_csv_value(cell.aside) for cell in cells)])
        if notes := {note.mark: note.text for note in self.notes if note.mark}:
            marks = [dict.fromkeys(mark for cell in row for mark in cell.marks.split(",")) for row in self.rows]
            texts = [" ".join(notes[mark] for mark in own if mark in notes) for own in marks]
            columns.append(["Notes", *map(_csv_text, texts)])
        return str(pd.DataFrame(columns).T.to_csv(header=False, index=False, lineterminator="\n"))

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

    def _characters(self, *, is_stacked: bool) -> int:
        total = 0.0
        for position, heading in enumerate(self.headings):
            cells = [row[position] for row in self.rows]
            if position < self.stub:
                widths: list[float] = [_longest_word(text) for text in {heading, *(cell.text for cell in cells)}]
            else:
                widths = [cell.characters(is_stacked=is_stacked) for cell in cells]
                widths.append(0 if self.is_upright else _longest_word(heading))
            total += _PADDING + max(widths)
        return round(total)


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
        return TableCell(number(value, digits), marks=reason and self.mark(f"{capitalized(reason).rstrip('.')}."))

    def __iter__(self) -> Iterator[Note]:
        return (Note(text, mark) for text, mark in self._marks.items())


def interval_cell(estimate: Estimate, digits: int) -> TableCell:
    """Return a value with the ends of its interval, if it has one."""
    value, low, high = (number(part, digits) for part in (estimate.value, estimate.low, estimate.high))
    return TableCell(value, aside="" if estimate.low != estimate.low else f"[{low}, {high}]")


def number(value: float, digits: int) -> str:
    """Return a number as tables print it, with a real minus sign and never a negative zero. NaN is a dash."""
    return "–" if value != value else f"{value:z.{digits}f}".replace("-", "−")


def _longest_word(text: str) -> int:
    return max(map(len, plain(text).split()), default=0)


def _csv_text(text: str) -> str:
    return str(as_text(one_line(plain(text))))


def _csv_value(text: str) -> str:
    """Return a number so that a spreadsheet reads it as one. A dash is an empty cell."""
    if _NUMBER.fullmatch(text):
        return text.replace("−", "-").replace(",", "")
    return "" if text == "–" else _csv_text(text)
