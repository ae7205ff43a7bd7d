"""About how wide a table is, so that a printed page can choose type in which every column fits."""

from typing import TYPE_CHECKING, NamedTuple

from evenhand.reports.formats.plain import plain

if TYPE_CHECKING:
    from evenhand.reports.tables.table import Table, TableCell

_ONE_LINE = 95
"""Up to so many characters, spreads and intervals stand beside their values."""
_PADDING, _SMALL_PRINT = 2, 0.8


class Width(NamedTuple):
    """The characters across when names and headings wrap. If it ``is_stacked``, small print goes below its value."""

    characters: int
    is_stacked: bool


def narrowest(table: "Table") -> Width:
    beside = _characters(table, is_stacked=False)
    return Width(beside, False) if beside <= _ONE_LINE else Width(_characters(table, is_stacked=True), True)


def _characters(table: "Table", *, is_stacked: bool) -> int:
    rows = [row for section in table.sections for row in section.rows]
    total = 0.0
    for position, heading in enumerate(table.headings):
        cells = [row[position] for row in rows]
        if position < table.stub:
            widths: list[float] = [_longest_word(text) for text in {heading, *(cell.text for cell in cells)}]
        else:
            widths = [0 if table.is_upright else _longest_word(heading), *(_value(one, is_stacked) for one in cells)]
        total += _PADDING + max(widths)
    return round(total)


def _longest_word(text: str) -> int:
    return max(map(len, plain(text).split()), default=0)


def _value(cell: "TableCell", is_stacked: bool) -> float:
    value = len(cell.text) * (_SMALL_PRINT if cell.text.startswith("[") else 1) + len(cell.marks)
    small = _SMALL_PRINT * (len(cell.spread and f"± {cell.spread}") + len(cell.aside))
    return max(value, small) if is_stacked else value + small
