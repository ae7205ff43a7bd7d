"""File names that are safe, and CSV whose cells stay text."""

import re
from collections.abc import Container
from pathlib import Path

import pandas as pd

from evenhand.reports.formats.plain import plain

FORMULA = re.compile(r"[=+\-@\t\r]")
"""The start of text that a spreadsheet would run."""
_NEEDS_QUOTES = re.compile('[",\r\n]')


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
    columns = [
        [_field(str(name), may_be_formula=True), *_fields(column, name not in numerals)]
        for name, column in table.items()
    ]
    # A row with one empty cell would be a blank line, which readers skip.
    return "".join([(",".join(row) or '""') + "\n" for row in zip(*columns, strict=True)])


def _fields(column: pd.Series, is_users_text: bool) -> list[str]:
    """Each distinct text is written out once. On a million results that is several times as fast as ``to_csv``."""
    if column.dtype == "float64":
        return ["" if value != value else repr(value) for value in column.tolist()]
    codes, texts = pd.factorize(column.astype("str"))
    values = column.cat.categories if column.dtype == "category" else column.dropna()
    may_be_formula = is_users_text and pd.api.types.is_string_dtype(values)
    fields = [*(_field(text, may_be_formula=may_be_formula) for text in texts.tolist()), ""]  # A blank's code is -1.
    return list(map(fields.__getitem__, codes.tolist()))


def _field(text: str, *, may_be_formula: bool) -> str:
    text = f"'{text}" if may_be_formula and FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
