"""The table in a text file. One library call decodes and one parses. What is ours is finding the header."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import IO

import pandas as pd

from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.reading.files.header import (
    HEADER_WITHIN,
    NoHeaderError,
    find_header,
    no_header_error,
    under_header,
)
from evenhand.datasets.reading.table import RawTable

_END = "␄"
"""A last row of our own. After a quote that never closes, DuckDB drops the rest of a file without a word."""

_TOP = 2**20
"""How many characters are searched for the header."""


def read_delimited(stream: IO[bytes], file: str, named: Sequence[str] | None, encoding: str | None) -> RawTable:
    """Return the rows under the header. The separator is the one that sets the ``named`` columns apart.

    Without ``named`` columns there is no header.
    """
    text, note = decode(stream, file, encoding)
    lines = io.StringIO(text[:_TOP]).readlines()
    separators = "\t,;|" if ".tsv" in file.lower() else ",;\t|"  # Of those that fit, the first is taken.
    seen: list[list[str]] = []
    for separator in "\t;|, " if named is None else separators:
        top = _top_rows(lines, separator)
        if found := find_header(list(top.values()), named):
            header, rows_above = found
            body = text[sum(map(len, lines[: [0, *top][rows_above]])) :]
            cells = under_header(_parse(body, file, separator, widest=max(map(len, top.values()))), header, file)
            return RawTable(_whole_rows(cells, file), declares_types=False, notes=(note,))
        seen += top.values()
    raise no_header_error(file, seen, named)


def decode(stream: IO[bytes], file: str, encoding: str | None) -> tuple[str, str]:
    """Return a file's text with plain line ends, and a note on its encoding."""
    import chardet

    lines = 0
    while chunk := stream.read(2**24):  # Parsing takes many times a file's size in memory, so a long one stops here.
        lines += chunk.count(b"\n")
        check_limit("rows", lines // 2, "Take a sample.")
        check_limit("bytes", stream.tell(), "Take a sample, or save the table as Parquet.")
    stream.seek(0)
    content = stream.read()
    widely = not content.isascii()  # Latin-1 is better read as Windows-1252, but ASCII is better called ASCII.
    chosen = encoding or chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=widely)["encoding"]
    if chosen is None:
        raise NoHeaderError(f"{file} is not text in a known encoding. Name its encoding with --encoding.")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding=chosen).read()
    except LookupError as error:
        raise InputError(f"There is no encoding {chosen!r}. --encoding takes a name such as cp1252.") from error
    except UnicodeError as error:
        raise InputError(f"{file} is not text in {chosen}: {error}. Name its encoding with --encoding.") from error
    way_out = "" if encoding or text.isascii() else " If letters look wrong, name another with --encoding."
    return text.removeprefix("\ufeff"), f"Encoding: {chosen}.{way_out}"


def _top_rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    """Return the first rows, by the number of lines up to the end of each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = {}
    with suppress(csv.Error):  # A cell without end. If it lies under the header, the parser says so.
        for row in islice(reader, HEADER_WITHIN):
            rows[reader.line_num] = row
    return rows


def _parse(body: str, file: str, separator: str, widest: int) -> pd.DataFrame:
    """Return the cells as text. An empty cell is empty text, and one that its row lacks is missing."""
    import duckdb

    try:
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")  # It would go to standard output.
            rows = database.read_csv(
                io.BytesIO(f"{body}\n{_END}\n".encode()),
                auto_detect=False,
                header=False,
                columns={f"c{place}": "VARCHAR" for place in range(widest + 1)},
                sep=separator,
                quotechar='"',
                escapechar='"',
                na_values=_END * 2,
                null_padding=True,
                parallel=False,  # Padding needs this where a quoted cell holds a line break.
            )
            cells = rows.to_arrow_table().to_pandas(use_threads=False)
    except duckdb.Error as error:
        if max(len(line.encode()) for line in body.split("\n")) >= 2_000_000:  # DuckDB's limit.
            raise InputError(f"A row of {file} is over 2 MB long. Shorten its longest cell.") from error
        cause = " ".join(str(error).split("\n\n")[0].splitlines()[1:3])[:300]
        raise InputError(f"Cannot read {file} as a table. Check its quotes and separators. {cause}") from error
    if cells.empty or cells.iloc[-1, 0] != _END:
        raise InputError(
            f'In {file}, a quote (") opens near row {len(cells) + 1:,} and never closes. Remove or close it.'
        )
    return cells.iloc[:-1]


def _whole_rows(cells: pd.DataFrame, file: str) -> pd.DataFrame:
    """Refuse a row that lacks a cell, since any of its cells may have moved. As in pandas, a blank line is no row."""
    short = cells[cells.iloc[:, -1].isna()]
    for _, row in short.iterrows():
        if "".join(present := row.dropna()).strip():
            raise InputError(
                f"A row of {file} has {len(present)} of the header's {len(row)} cells: {listed(present)}. "
                "Write a separator for each empty cell, or remove the row."
            )
    blank_lines = short.index[short.count(axis="columns") < 2]
    return cells.drop(index=blank_lines) if len(blank_lines) else cells  # Dropping nothing would copy everything.
