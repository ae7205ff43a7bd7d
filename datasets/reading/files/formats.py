"""The table in a user's file, by the file's format. Each format is read by one library call."""

import gzip
import io
import json
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.reading.cells.cleaning import from_arrow
from evenhand.datasets.reading.files.delimited import decode, read_delimited
from evenhand.datasets.reading.files.header import (
    HEADER_WITHIN,
    NoHeaderError,
    find_header,
    no_header_error,
    under_header,
)
from evenhand.datasets.reading.table import RawTable

STANDARD_INPUT = "-"

_TEXT = ("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data")
_FORMATS = "CSV, TSV, xlsx, Parquet, Feather, JSON Lines and Stata files, also inside .gz or .zip"
_DAMAGE = (pa.ArrowException, CalamineError, zipfile.BadZipFile, zlib.error, struct.error, OSError, EOFError)


def file_of(source: object) -> Path | None:
    """Return the whole path of a table's file. A frame has none, and neither has standard input."""
    if not isinstance(source, str | PathLike) or str(source) == STANDARD_INPUT:
        return None
    return Path(source).expanduser().absolute()


def table_name(path: str | Path) -> str:
    """Return what results call the table in a file.

    Examples
    --------
    >>> table_name("data/loans.csv.gz"), table_name("-")
    ('loans', 'stdin')
    """
    file = Path(path).absolute()
    if file.suffix.lower() in (".gz", ".zip") and Path(file.stem).suffix[1:].isalpha():
        file = file.with_suffix("")
    return "stdin" if str(path) == STANDARD_INPUT else file.stem


def read_table(
    path: str | Path, named: Sequence[str], encoding: str | None = None, no_header: bool = False
) -> RawTable:
    """Return the table that holds the ``named`` columns in a file, a folder of Parquet parts or standard input."""
    header = None if no_header else named
    if str(path) == STANDARD_INPUT:
        try:
            return read_delimited(io.BytesIO(sys.stdin.buffer.read()), "standard input", header, encoding)
        except NoHeaderError as error:
            raise NoHeaderError(f"{error} Only plain text can be piped in. Give any other format as a file.") from error
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        if path.is_dir():
            return _parquet_parts(path)
        with path.open("rb") as stream:
            return _read(stream if stream.seekable() else io.BytesIO(stream.read()), str(path), header, encoding)
    except InputError:
        raise
    except (*_DAMAGE, ValueError, LookupError, RuntimeError) as error:  # The last is an archive with a password.
        kind = "Parquet" if path.is_dir() or path.suffix == ".parquet" else f"a {path.suffix or 'text'} file"
        raise InputError(f"Cannot read {path} as {kind}: {' '.join(str(error).split())}") from error


def _read(stream: IO[bytes], file: str, named: Sequence[str] | None, encoding: str | None) -> RawTable:
    """Return the table in a stream. Without ``named`` columns, it has no header."""
    suffix = Path(file).suffix.lower()
    if named is None and suffix in (".parquet", ".pq", ".feather", ".arrow", ".jsonl", ".ndjson", ".dta"):
        raise InputError(f"The columns of a {suffix} file have names. Leave out --no-header.")
    match suffix:
        case ".gz":
            with gzip.open(stream) as unpacked:
                return _read(unpacked, file[: -len(suffix)], named, encoding)  # type: ignore[arg-type]
        case ".zip":
            return _archive(stream, file, named, encoding)
        case ".parquet" | ".pq":
            from pyarrow import parquet

            parts = parquet.ParquetFile(stream)
            check_limit("rows", parts.metadata.num_rows, "Take a sample.")
            return RawTable.of(from_arrow(parts.read()))
        case ".feather" | ".arrow":
            return RawTable.of(from_arrow(pa.ipc.open_file(stream).read_all()))
        case ".jsonl" | ".ndjson":
            return _json_lines(decode(stream, file, encoding or "utf-8")[0], file)
        case ".dta":
            return _stata(stream)
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            return _workbook(stream, file, named)
    try:
        return read_delimited(stream, file, named, encoding)
    except NoHeaderError as error:
        if suffix in _TEXT:
            raise
        raise NoHeaderError(
            f"Cannot read {file}: {suffix} is not a format that is read. Those are {_FORMATS}."
        ) from error


def _json_lines(text: str, file: str) -> RawTable:
    """Python's own parser leaves text as it is, where those of pandas and Arrow guess at dates."""
    records = [json.loads(line) for line in text.split("\n") if line.strip()]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"Each line of {file} must be a JSON object, with the columns' names as its keys.")
    return RawTable.of(pd.DataFrame(records))


def _stata(stream: IO[bytes]) -> RawTable:
    """A column becomes categories only if all its values have labels. pandas would do so for one, and refuses twins."""
    with pd.read_stata(stream, iterator=True, convert_categoricals=False) as reader:
        frame, label_sets = reader.read(), reader.value_labels()
        set_names = reader._lbllist  # pandas has no public way from a column to its set of labels.
    for name, set_name in zip(frame.columns, set_names, strict=True):
        labels = label_sets.get(set_name)
        if labels and frame[name].dropna().isin(list(labels)).all():
            in_order = dict.fromkeys(labels[code] for code in sorted(frame[name].dropna().unique()))
            frame[name] = pd.Categorical(frame[name].map(labels), categories=list(in_order), ordered=True)
    return RawTable.of(frame)


def _parquet_parts(folder: Path) -> RawTable:
    from pyarrow import dataset

    parts = dataset.dataset(folder, format="parquet", partitioning="hive")
    if not parts.files:
        raise InputError(f"The folder {folder} holds no Parquet parts.")
    check_limit("rows", parts.count_rows(), "Take a sample.")
    # Left alone, Arrow goes by the first part and drops the columns that only later parts have.
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return RawTable.of(from_arrow(dataset.dataset(folder, schema, format="parquet", partitioning="hive").to_table()))


def _archive(stream: IO[bytes], file: str, named: Sequence[str] | None, encoding: str | None) -> RawTable:
    def read_member(member: zipfile.ZipInfo) -> RawTable:
        with archive.open(member) as unpacked:
            table = _read(unpacked, f"{file}/{member.filename}", named, encoding)
        if not find_header([table.names], named):
            raise no_header_error(file, [table.names], named)
        return table

    with zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir() and "__MACOSX" not in member.filename]
        members.sort(key=lambda member: -member.file_size)
        return _only_table({member.filename: partial(read_member, member) for member in members}, file, "files")


def _workbook(stream: IO[bytes], file: str, named: Sequence[str] | None) -> RawTable:
    with pd.ExcelFile(stream, engine="calamine") as book:
        sheets = pd.read_excel(book, sheet_name=None, header=None, dtype=object, keep_default_na=False, na_values=[""])
        is_excel = not file.lower().endswith(".ods")  # Of an ods file, the library cannot tell what is merged.
        loaded = {name: book.book.get_sheet_by_name(name, load_merged_cells=is_excel) for name in sheets}
        merged = {name: sheet.merged_cell_ranges or [] for name, sheet in loaded.items()}
    by_size = sorted(sheets, key=lambda name: -sheets[name].size)
    return _only_table(
        {name: partial(_sheet, sheets[name], merged[name], file, named) for name in by_size}, file, "sheets"
    )


def _sheet(cells: pd.DataFrame, merged: list[Any], file: str, named: Sequence[str] | None) -> RawTable:
    """Return the rows under the header, with each merged cell's value in all of its rows."""
    first_rows = [[str(cell) for cell in row] for row in cells.head(HEADER_WITHIN).fillna("").to_numpy()]
    if not (found := find_header(first_rows, named)):
        raise no_header_error(file, first_rows, named)
    header, rows_above = found
    values = cells.to_numpy(copy=True)
    for (top, left), (bottom, _) in merged:
        if rows_above <= top < len(values) and left < values.shape[1]:
            values[top : bottom + 1, left] = values[top, left]
    return RawTable(under_header(pd.DataFrame(values[rows_above:], dtype=object), header, file), declares_types=False)


def _only_table(readers: Mapping[str, Callable[[], RawTable]], file: str, parts: str) -> RawTable:
    """Return the one part that holds the named columns. If none does, the first part says why."""
    tables, errors = {}, []
    for name, read in readers.items():
        try:
            tables[name] = read()
        except NoHeaderError as error:
            errors.append(error)
    if len(tables) > 1:
        raise InputError(f"In {file}, the {parts} {listed(tables)} all have these columns. Save one by itself.")
    if not tables:
        raise errors[0] if errors else InputError(f"{file} is empty.")
    return tables.popitem()[1]
