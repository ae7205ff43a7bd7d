"""The table in a user's file. One library call decodes and one parses. What is ours is finding the header."""

import io
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

import pandas as pd

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.limits import LIMITS, check_limit
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.spelling import folded

HEADER_WITHIN = 100
"""How many rows are searched for the header."""

_END = "␄"
"""A last row of our own. After a quote that never closes, DuckDB drops the rest of a file without a word."""

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
"""Left to choose among all code pages, the library takes short Western European files for Central European ones."""


def declares_types(path: Path) -> bool:
    """Whether a file itself says which columns are text, as a DataFrame does."""
    return path.suffix.lower() in _PARQUET


def read_table(path: Path, named: Sequence[str]) -> pd.DataFrame:
    """Return the rows under the header, which is the first row that holds the ``named`` columns."""
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}.")
    if declares_types(path):
        return _parquet(path)
    sheets = _workbook(path) if path.suffix.lower() in _WORKBOOKS else {"": _delimited(path)}
    tops = {name: cells.head(HEADER_WITHIN).fillna("").to_numpy() for name, cells in sheets.items()}
    rows = {(name, at): [str(cell).strip() for cell in row] for name, top in tops.items() for at, row in enumerate(top)}
    if not any(map(any, rows.values())):
        raise InputError(f"{path} is empty.")
    headers = [place for place, row in rows.items() if all(_holds(row, name) for name in named)]
    if not headers:
        raise _no_header(path, list(rows.values()), named)
    if len(with_header := dict.fromkeys(name for name, _ in headers)) > 1:
        raise InputError(f"In {path}, the sheets {listed(with_header)} all have these columns. Save one by itself.")
    sheet, at = headers[0]
    return _under_header(path, sheets[sheet].iloc[at + 1 :], rows[sheet, at])


def _delimited(path: Path) -> pd.DataFrame:
    import charset_normalizer
    import duckdb

    with path.open("rb") as file:  # Parsing takes ten times a file's size in memory, so a far too long one stops here.
        check_limit("rows", sum(1 for _ in islice(file, 2 * LIMITS["rows"] + 2)) // 2, "Take a sample.")
    # The library ranks readings by how much they look like prose, which a table does not. Valid UTF-8 is UTF-8.
    readings = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8, as xlsx or as Parquet.")
    try:
        with duckdb.connect() as database:
            rows = database.read_csv(
                io.StringIO(f"{text}\n{_END}\n", newline=None),
                header=False,
                all_varchar=True,
                quotechar='"',
                escapechar='"',
                comment="",
                null_padding=True,  # A title has fewer cells than the header.
                parallel=False,  # Padding needs this where a quoted cell holds a line break.
            )
            cells = rows.limit(LIMITS["rows"] + HEADER_WITHIN + 1).to_arrow_table().to_pandas()
    except duckdb.Error as error:
        cause = " ".join(str(error).split("\n\n")[0].splitlines()[:3])
        raise InputError(f"Cannot read {path} as a table. Check its quotes and separators. {cause}") from error
    check_limit("rows", len(cells) - HEADER_WITHIN, "Take a sample.")
    if cells.iloc[-1, 0] != _END:
        raise InputError(f'In {path}, a quote (") opens near row {len(cells):,} and never closes. Remove or close it.')
    return cells.iloc[:-1]


def _workbook(path: Path) -> dict[str, pd.DataFrame]:
    from python_calamine import CalamineError

    try:
        options = {"header": None, "dtype": object, "keep_default_na": False, "na_values": [""]}
        return dict(pd.read_excel(path, sheet_name=None, engine="calamine", **options))
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}") from error


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_limit("rows", file.metadata.num_rows, "Take a sample.")
            table = file.read().to_pandas()
    except ArrowException as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
    return table.reset_index([name for name in table.index.names if name is not None and name not in table])


def _holds(row: Sequence[str], name: str) -> bool:
    try:
        column_of(name, list(dict.fromkeys(map(folded, row))))
    except InputError:
        return False
    return True


def _no_header(path: Path, rows: Sequence[list[str]], named: Sequence[str]) -> InputError:
    """Explain by the row that comes closest to being the header."""

    def likeness(row: list[str]) -> tuple[int, float]:
        return sum(_holds(row, name) for name in named), SequenceMatcher(None, " ".join(row), " ".join(named)).ratio()

    closest = list(filter(None, max(rows, key=likeness)))
    if len(closest) == 1:
        return InputError(
            f"Cannot split {path} into columns. Separate them with commas, semicolons, tabs or bars, "
            'and close every quote (").'
        )
    try:
        for name in named:
            column_of(name, closest)
    except InputError as error:
        return InputError(f"{error} The header of {path} must name each column.")
    return InputError(f"No row of {path} holds the columns {listed(named)}.")


def _under_header(path: Path, body: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    width = max(position for position, name in enumerate(header) if name) + 1
    for _, beyond in body.iloc[:, width:].items():
        filled = beyond.dropna().astype("str").str.strip().loc[lambda cells: cells != ""]
        if len(filled):
            raise InputError(
                f"A row of {path} has more cells than the header: {listed(body.loc[filled.index[0]].dropna())}. "
                "Put quotes around a value that holds the separator, or give the last column a name."
            )
    return body.iloc[:, :width].set_axis(header[:width], axis="columns")
