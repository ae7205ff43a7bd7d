"""Finding the header: the first row that holds the columns that the user named."""

from collections.abc import Iterable, Sequence
from statistics import median_high

import pandas as pd

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.spelling import fold

HEADER_WITHIN = 100
"""How many rows are searched for the header."""


class NoHeaderError(InputError):
    """A file, or one sheet or member of it, is not the table that the user means."""


def find_header(top: Sequence[Sequence[str]], named: Sequence[str] | None) -> tuple[Sequence[str], int] | None:
    """Return the columns' names and the number of rows above the data, if the ``top`` rows start a table.

    Without ``named`` columns there is no header. Columns are then numbered, and a title of one cell is skipped.
    """
    if named is not None:
        headers = ((row, place + 1) for place, row in enumerate(top) if not _lacking(row, named))
        return next(headers, None)
    width = median_high([1, *(len(row) for row in top if row)])
    numbers = [str(place + 1) for place in range(width)]
    return (numbers, [len(row) > 1 for row in top].index(True)) if width > 1 else None


def under_header(cells: pd.DataFrame, header: Sequence[str], file: str) -> pd.DataFrame:
    """Return the cells with the header's names. Nothing may stand beyond the last name."""
    width = max(place for place, name in enumerate(header) if name.strip()) + 1
    for _, beyond in cells.iloc[:, width:].items():
        if (is_filled := beyond.dropna().astype("str").str.strip() != "").any():
            row = [cell for cell in cells.loc[is_filled.idxmax()].dropna() if cell != ""]
            raise InputError(
                f"A row of {file} has more cells than the header: {listed(row)}. "
                "Put quotes around a value that holds the separator, or give the last column a name."
            )
    return cells.iloc[:, :width].set_axis(header[:width], axis="columns")


def no_header_error(file: str, rows: Iterable[Sequence[str]], named: Sequence[str] | None) -> NoHeaderError:
    """Return the error that explains by the row that comes closest to being the header."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        return NoHeaderError(f"{file} is empty.")
    closest = min(filled, key=lambda row: (len(_lacking(row, named or ())), -len(row)))
    if len(closest) > 1 and (errors := _lacking(closest, named or ())):
        return NoHeaderError(
            f"{errors[0]} The header of {file} must name each column. If it has none, say --no-header."
        )
    return NoHeaderError(
        f"Cannot split {file} into columns. Separate them with commas, semicolons, tabs or bars, "
        'and close every quote ("). If it has no header, say --no-header.'
    )


def _lacking(row: Sequence[str], named: Sequence[str]) -> list[InputError]:
    """Return an error for each named column that a row does not hold."""
    names, errors = {fold(cell): cell for cell in row}.values(), []
    for name in named:
        try:
            column_of(name, names)
        except InputError as error:
            errors.append(error)
    return errors
