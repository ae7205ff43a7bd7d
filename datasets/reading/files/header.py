"""Finding the header: the first row that holds the columns that the user named."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.spelling import fold

HEADER_WITHIN = 100
"""How many rows are searched for the header."""


class NoHeaderError(InputError):
    """A file, or one sheet or member of it, is not the table that the user means."""


def is_header(row: Sequence[str], named: Sequence[str]) -> bool:
    """Whether a row holds all the named columns."""
    return all(_holds(row, name) for name in named)


def header_width(header: Sequence[str]) -> int:
    """Return the number of cells up to the last one that has a name."""
    return max(place for place, name in enumerate(header) if name.strip()) + 1


def numbered(width: int) -> list[str]:
    """Return the names of the columns of a file that has no header."""
    return [str(place + 1) for place in range(width)]


def no_header_error(file: str, rows: Iterable[Sequence[str]], named: Sequence[str]) -> NoHeaderError:
    """Return the error that explains by the row that comes closest to being the header."""

    def likeness(row: list[str]) -> tuple[int, bool, float]:
        similarity = SequenceMatcher(None, " ".join(row)[:500], " ".join(named)).ratio()
        return sum(_holds(row, name) for name in named), len(row) > 1, similarity

    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        return NoHeaderError(f"{file} is empty.")
    closest = max(filter(None, filled), key=likeness)
    if len(closest) == 1:
        return NoHeaderError(
            f"Cannot split {file} into columns. Separate them with commas, semicolons, tabs or bars, "
            'and close every quote ("). If it has no header, say --no-header.'
        )
    try:
        for name in named:
            column_of(name, closest)
    except InputError as error:
        return NoHeaderError(f"{error} The header of {file} must name each column. If it has none, say --no-header.")
    return NoHeaderError(f"No row of {file} holds the columns {listed(named)}.")


def long_row_error(file: str, cells: Iterable[object]) -> InputError:
    """Return the error for a row with a value beyond the header's last name."""
    return InputError(
        f"A row of {file} has more cells than the header: {listed(cells)}. "
        "Put quotes around a value that holds the separator, or give the last column a name."
    )


def _holds(row: Sequence[str], name: str) -> bool:
    try:
        column_of(name, list(dict.fromkeys(map(fold, row))))
    except InputError:
        return False
    return True
