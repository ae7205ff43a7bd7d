"""Text and tables in the terminal: all of them, or as much as fits one screen."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from textwrap import wrap

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.plain import plain
from evenhand.reports.tables.table import Note, Table, TableCell

Block = str | Table
"""A paragraph or a table."""
LINES, COLUMNS = 58, 100
"""One screen. It leaves two lines for what a command says last."""
FEWEST_ROWS = 8
"""A table is never cut to fewer."""
_Column = list[list[str]]
"""The lines of its heading, and then those of each cell."""


def printable(text: str) -> str:
    """Return text without control characters, in characters that standard output can encode."""
    return _encodable(one_line(plain(text)))


def print_text(text: str, style: str = "", end: str = "\n\n") -> None:
    """Print a paragraph to standard output. In a file or a pipe it stays on one line."""
    console = Console(highlight=False)
    console.print(Text(_shown(text), style=style), end=end, soft_wrap=not console.is_terminal)


def print_table(table: Table) -> None:
    """Print a table to standard output. A file or a pipe is taken to be as wide as one screen."""
    console = Console(highlight=False)
    lines = _lines(table, console.width if console.is_terminal else COLUMNS)
    console.print(Text("\n").join(Text(line, style=style) for line, style in lines), end="\n\n", soft_wrap=True)


def print_blocks(blocks: Sequence[Block]) -> None:
    for block in blocks:
        print_text(block) if isinstance(block, str) else print_table(block)


def fit_screen(blocks: Sequence[Block], *, below: Sequence[str] = ()) -> list[Block]:
    """Return what fits one screen ``below`` some paragraphs. The longest tables lose rows, and then the last blocks go.

    A table that is cut says so. The first block always stays.
    """
    room = LINES - sum(map(_height, below))
    blocks = [block if isinstance(block, str) else _first_columns(block) for block in blocks]
    kept, used = list(blocks[:1]), sum(_height(_first_rows(block, FEWEST_ROWS)) for block in blocks[:1])
    for block in blocks[1:]:
        used += _height(_first_rows(block, FEWEST_ROWS))
        if used > room:
            break
        kept.append(block)
    for rows in range(LINES, FEWEST_ROWS - 1, -1):
        cut = [_first_rows(block, rows) for block in kept]
        if sum(map(_height, cut)) <= room:
            break
    return cut


def _first_columns(table: Table) -> Table:
    """Return as many columns as fit when the table goes on below just once."""
    bands = list(_bands(table, COLUMNS))
    kept = table.stub + sum(len(band) - table.stub for band in bands[:2])
    note = Note(f"These are the first {kept} of {len(table.headings)} columns.")
    return table if len(bands) <= 2 else replace(table.with_columns(range(kept)), notes=[note, *table.notes])


def _first_rows(table: Block, rows: int) -> Block:
    if isinstance(table, str) or table.row_count <= rows:
        return table
    cut = replace(table, sections=next(table.pages(rows)))
    marks = {"", *(mark for row in cut.rows for cell in row for mark in cell.marks.split(","))}
    notes = [note for note in table.notes if note.mark in marks]
    return replace(cut, notes=[Note(f"These are the first {rows} of {table.row_count} rows."), *notes])


def _height(block: Block) -> int:
    return 1 + len(_wrapped(block, COLUMNS) if isinstance(block, str) else list(_lines(block, COLUMNS)))


def _lines(table: Table, width: int) -> Iterator[tuple[str, str]]:
    """Yield each line with its style."""
    yield from ((line, "italic") for line in _wrapped(table.caption, width))
    for place, band in enumerate(_bands(table, width)):
        yield from [("", "")] * bool(place)
        yield from _grid(table, band)
    for note in table.notes:
        yield from ((line, "dim") for line in _wrapped(f"({note.mark}) {note.text}" if note.mark else note.text, width))


def _bands(table: Table, width: int) -> Iterator[list[_Column]]:
    """Yield the columns that stand side by side. A number is never cut: a wide table goes on below."""
    layouts = [(False, 10 * width), *((True, names) for names in (10 * width, 32, 26, 20, 14))]
    for layout in [*layouts, (True, 26)]:
        columns = [_column(table, position, *layout) for position in range(len(table.headings))]
        if _width(columns) <= width:
            break
    names, values = columns[: table.stub], columns[table.stub :]
    while True:
        count = 1 + sum(_width([*names, *values[: more + 1]]) <= width for more in range(1, len(values)))
        yield [*names, *values[:count]]
        if not (values := values[count:]):
            break


def _column(table: Table, position: int, wraps_heading: bool, longest_name: int) -> _Column:
    cells = [[_cell(row[position])] for row in table.rows]
    if position < table.stub:
        cells = [wrap(text, longest_name) or [""] for (text,) in cells]
    levels = [_shown(level) for level in plain(table.headings[position]).split(", ")]
    if wraps_heading:
        words = [word for level in levels for word in level.split()]
        levels = [line for level in levels for line in wrap(level, max(_width([[*cells, words]]), 1))]
    return [levels, *cells]


def _width(columns: Sequence[_Column]) -> int:
    return sum(2 + max((cell_len(line) for cell in column for line in cell), default=0) for column in columns) - 2


def _grid(table: Table, columns: Sequence[_Column]) -> Iterator[tuple[str, str]]:
    widths = [_width([column]) for column in columns]

    def lines(cells: Sequence[list[str]], style: str) -> Iterator[tuple[str, str]]:
        for texts in zip_longest(*cells, fillvalue=""):
            spaces = [" " * (width - cell_len(text)) for text, width in zip(texts, widths, strict=True)]
            padded = [text + spaces[at] if at < table.stub else spaces[at] + text for at, text in enumerate(texts)]
            yield "  ".join(padded).rstrip(), style

    rows = zip(*columns, strict=True)
    yield from lines(next(rows), "bold")
    for section in table.sections:
        title = f"── {_shown(section.title)} " if section.title else ""
        yield _encodable(title + "─" * (_width(columns) - cell_len(title))), "dim"
        for row in section.rows:
            yield from lines(next(rows), "bold" * any(cell.bold for cell in row))


def _cell(cell: TableCell) -> str:
    parts = [plain(cell.text), cell.spread and f"±{cell.spread}", cell.aside, cell.marks and f"({cell.marks})"]
    return _shown(" ".join(filter(None, parts)))


def _wrapped(text: str, width: int) -> list[str]:
    return wrap(_shown(text), width, break_on_hyphens=False)


def _shown(text: str) -> str:
    return printable(text.replace("−", "-"))


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    lined = text if encoding.lower().startswith("utf") else text.replace("─", "-")
    return lined.encode(encoding, "replace").decode(encoding)
