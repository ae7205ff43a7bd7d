"""A table as it is printed, for a spreadsheet."""

import csv
import io
import re
from typing import TYPE_CHECKING

from evenhand.reports.formats.files import FORMULA
from evenhand.reports.formats.plain import plain

if TYPE_CHECKING:
    from evenhand.reports.tables.table import Table

_NUMBER = re.compile(r"[−-]?\d*\.?\d+")


def table_csv(table: "Table") -> str:
    """Return a row of CSV for each row. Sections, spreads, intervals and what marks say get columns of their own."""
    titles = [section.title for section in table.sections for _ in section.rows]
    rows = [row for section in table.sections for row in section.rows]
    columns = [["Section", *titles]] if any(titles) else []
    for position, heading in enumerate(table.headings):
        cells = [row[position] for row in rows]
        columns.append([heading, *("" if cell.text == "–" else cell.text for cell in cells)])
        if any(cell.spread for cell in cells):
            columns.append([f"{heading}, standard deviation", *(cell.spread for cell in cells)])
        if any(cell.aside for cell in cells):
            columns.append([f"{heading}, 95% interval", *(cell.aside for cell in cells)])
    notes = {note.mark: note.text for note in table.notes if note.mark}
    if notes:
        marks = [dict.fromkeys(mark for cell in row for mark in cell.marks.split(",")) for row in rows]
        columns.append(["Notes", *(" ".join(notes[mark] for mark in own if mark in notes) for own in marks)])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*(map(_field, column) for column in columns), strict=True))
    return text.getvalue()


def _field(text: str) -> str:
    """Return a number that a spreadsheet can read, or text that it will not run."""
    if _NUMBER.fullmatch(text):
        return text.replace("−", "-")
    text = plain(text)
    return f"'{text}" if FORMULA.match(text) else text
