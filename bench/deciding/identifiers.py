"""The columns of a new table that say which row a decision is about."""

import numpy as np
from pandas.util import hash_array

from evenhand.datasets.reading.cells.name_hints import NameHints
from evenhand.datasets.reading.new_rows import RowReader
from evenhand.datasets.reading.spelling import fold
from evenhand.datasets.reading.table import Table


def identifier_columns(table: Table, reader: RowReader) -> list[str]:
    """Return the columns that are named as identifiers, or else the first other one whose text never repeats."""
    if named := _named_as_identifiers(table, reader):
        return named
    for name in _unused(table, reader):
        cells = table.given(name)
        if len(cells) > 1 and cells.dtype.kind in "Oiu" and not cells.hasnans and cells.astype("str").is_unique:
            return [name]
    return []


def hash_identifiers(table: Table, reader: RowReader) -> np.ndarray:
    """Return a whole number for each row that hangs on its identifiers alone, whether read as text or as numbers.

    With it, a lottery draws apart for people who have the same features, and the same for each of them every time.
    """
    numbers = np.zeros(len(table.cells), dtype=np.uint64)
    for name in _named_as_identifiers(table, reader):
        texts = table.given(name).astype("str").fillna("").str.strip().str.lstrip("0").str.removesuffix(".0")
        numbers += hash_array(texts.to_numpy(dtype=object), categorize=False)  # A sum has no order of columns.
    return numbers


def _named_as_identifiers(table: Table, reader: RowReader) -> list[str]:
    person = reader.person and fold(reader.person)
    return [name for name in _unused(table, reader) if fold(name) == person or NameHints(name).is_identifier]


def _unused(table: Table, reader: RowReader) -> list[str]:
    used = set(map(fold, [*reader.features, *reader.sources]))
    return [name for name in table.names if fold(name) not in used]
