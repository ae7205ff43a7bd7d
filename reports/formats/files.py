"""File names that are safe, and CSV whose cells stay text."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.reports.formats.plain import plain

_FORMULA = re.compile(r"[=+\-@\t\r]")
"""The start of text that a spreadsheet would run."""


def file_stem(text: str) -> str:
    """Return a name that is safe in a path and in a LaTeX label.

    Examples
    --------
    >>> file_stem("../R&D | Table 4.3")
    'r-d-table-4.3'
    """
    return re.sub(r"[^a-z0-9._]+", "-", plain(text).lower())[:100].strip("-.") or "unnamed"


def without_folders(path: str) -> str:
    """Cut an absolute path to its last part, since reports and manifests get passed around."""
    return Path(path).name if Path(path).is_absolute() else path


def spreadsheet_csv(table: pd.DataFrame, *, numerals: Container[str] = ()) -> str:
    """Return CSV in which text that a spreadsheet would run as a formula starts with an apostrophe.

    The cells of the columns in ``numerals`` are numbers that Evenhand wrote out, such as ``-12%``, and get none.
    """
    safe = table.set_axis([as_text(str(name)) for name in table.columns], axis="columns")
    for place, (name, column) in enumerate(table.items()):
        if name not in numerals and column.dtype.kind in "OU":  # Arrow's strings are of the second kind.
            cells = column.dropna().unique().tolist()
            if any(as_text(cell) != cell for cell in cells):
                safe.isetitem(place, pd.Series(map(as_text, column.tolist()), index=column.index, dtype=object))
    return str(safe.to_csv(index=False, lineterminator="\n"))


def as_text(cell: Any) -> Any:
    """Return a cell that a spreadsheet will not run."""
    if not isinstance(cell, str):
        return cell
    cell = f"'{cell}" if _FORMULA.match(cell) else cell
    return cell.replace("\r\n", "\n").replace("\r", "\n")  # pandas would not quote it, and a new row would start.
