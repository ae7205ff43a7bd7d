"""Text and tables in the terminal."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.plain import plain
from evenhand.reports.tables.table import Table, TableCell


def printable(text: str) -> str:
    """Return text without control characters, in characters that standard output can encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return one_line(plain(text)).encode(encoding, "replace").decode(encoding)


def print_text(text: str, style: str = "", end: str = "\n\n") -> None:
    """Print a paragraph to standard output. In a file or a pipe it stays on one line."""
    console = Console(highlight=False)
    line = Text(printable(text.replace("−", "-")), style=style)
    console.print(line, end=end, soft_wrap=not console.is_terminal)


def print_table(table: Table) -> None:
    """Print a table to standard output. A number is never cut short: a narrow terminal gets taller cells."""
    console = Console(highlight=False)
    for separator in (" ", "\n"):
        grid = _grid(table, separator)
        needed = console.measure(grid, options=console.options.update_width(10_000)).maximum
        if needed <= console.width or not console.is_terminal:
            break
    console.print(Text(printable(table.caption), style="italic"))
    Console(highlight=False, width=max(needed, console.width)).print(grid)
    for note in table.notes:
        console.print(Text(printable(f"({note.mark}) {note.text}" if note.mark else note.text), style="dim"))
    console.print()


def _grid(table: Table, separator: str) -> RichTable:
    grid = RichTable(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(table.headings):
        lines = [printable(part).replace(" ", separator, 1) for part in plain(heading).split(", ")]
        grid.add_column(Text("\n".join(lines)), justify="left" if position < table.stub else "right")
    for section in table.sections:
        grid.add_section()
        if section.title:
            grid.add_row(Text(printable(section.title), style="italic"))
        for row in section.rows:
            grid.add_row(*(_text(cell, separator) for cell in row))
    return grid


def _text(cell: TableCell, separator: str) -> Text:
    text = Text(printable(plain(cell.text).replace("−", "-")), style="bold" if cell.bold else "")
    if cell.spread:
        text.append(separator + printable(f"±{cell.spread}"), style="dim")
    if cell.aside:
        text.append(separator + printable(cell.aside.replace("−", "-")), style="dim")
    return text.append(f" ({cell.marks})" if cell.marks else "")
