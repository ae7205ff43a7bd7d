"""The table in a text file. One library call decodes and one parses. What is ours is finding the header."""

import csv
import io
from collections.abc import Sequence
from itertools import islice
from statistics import median_high
from typing import IO

import pandas as pd

from evenhand.datasets.errors import LIMITS, InputError, check_limit, listed
from evenhand.datasets.reading.files.header import (
    HEADER_WITHIN,
    NoHeaderError,
    header_width,
    is_header,
    long_row_error,
    no_header_error,
    numbered,
)
from evenhand.datasets.reading.table import RawTable

_END = "␄"
"""A last row of our own. After a quote that never closes, DuckDB drops the rest of a file without a word."""

_LONGEST_ROW = 2_000_000
"""DuckDB's limit, in bytes."""

_TOP = 2**20
"""How many characters are searched for the header."""


def read_delimited(stream: IO[bytes], file: str, named: Sequence[str] | None, encoding: str | None) -> RawTable:
    """Return the rows under the header. The separator is the one that sets the ``named`` columns apart.

    Without ``named`` columns there is no header.
    """
    text, note = decode(stream, file, encoding)
    lines = io.StringIO(text[:_TOP]).readlines()
    if named is None:
        return RawTable(_without_header(text, lines, file), declares_types=False, notes=(note,))
    seen = []
    for separator in "\t,;|" if ".tsv" in file.lower() else ",;\t|":  # Of those that fit, the first is taken.
        top = _top_rows(lines, separator)
        for row, lines_read in top:
            if is_header(row, named):
                body = text[sum(map(len, lines[:lines_read])) :]
                cells = _parse(body, file, separator, widest=max(len(row) for row, _ in top))
                return RawTable(_under_header(cells, row, file), declares_types=False, notes=(note,))
        seen += [row for row, _ in top]
    raise no_header_error(file, seen, named)


def _without_header(text: str, lines: list[str], file: str) -> pd.DataFrame:
    """Return numbered columns. The separator is the first that splits most rows, and a title above them is skipped."""
    for separator in "\t;|, ":
        top = _top_rows(lines, separator)
        widths = [len(row) for row, _ in top]
        if widths and (width := median_high(filter(None, [1, *widths]))) > 1:
            title = next(place for place, cells in enumerate(widths) if cells > 1)
            body = text[sum(map(len, lines[: top[title - 1][1] if title else 0])) :]
            return _under_header(_parse(body, file, separator, max(widths)), numbered(width), file)
    raise NoHeaderError(f"Cannot split {file} into columns. Separate them with commas, semicolons, tabs or bars.")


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


def _top_rows(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Return the first rows, each with the number of lines up to its end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for row in islice(reader, HEADER_WITHIN):
            rows.append((row, reader.line_num))
    except csv.Error:  # A cell without end. If it lies under the header, the parser says so.
        pass
    return rows


def _parse(body: str, file: str, separator: str, widest: int) -> pd.DataFrame:
    """Return the cells as text. An empty cell is empty text, and one that its row lacks is missing."""
    import duckdb

    try:
        with duckdb.connect() as database:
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
            cells = rows.limit(LIMITS["rows"] + 2).to_arrow_table().to_pandas()
    except duckdb.Error as error:
        if (longest := max(len(line.encode()) for line in body.split("\n"))) >= _LONGEST_ROW:
            raise InputError(
                f"A row of {file} is {longest:,} bytes long, and at most {_LONGEST_ROW:,} are read. "
                "Shorten its longest cell, or remove that column."
            ) from error
        cause = " ".join(str(error).split("\n\n")[0].splitlines()[1:3])[:300]
        raise InputError(f"Cannot read {file} as a table. Check its quotes and separators. {cause}") from error
    check_limit("rows", len(cells) - 1, "Take a sample.")
    if cells.empty or cells.iloc[-1, 0] != _END:
        raise InputError(
            f'In {file}, a quote (") opens near row {len(cells) + 1:,} and never closes. Remove or close it.'
        )
    return cells.iloc[:-1]


def _under_header(cells: pd.DataFrame, header: list[str], file: str) -> pd.DataFrame:
    width = header_width(header)
    for _, beyond in cells.iloc[:, width:].items():
        if (is_filled := beyond.dropna().str.strip() != "").any():
            raise long_row_error(file, [cell for cell in cells.loc[is_filled.idxmax()].dropna() if cell])
    short = cells[cells.iloc[:, width - 1].isna()]
    for row in short.itertuples(index=False):
        present = [cell for cell in row if isinstance(cell, str)]
        if "".join(present).strip():
            raise InputError(
                f"A row of {file} has {len(present)} of the header's {width} cells: {listed(present)}. "
                "Write a separator for each empty cell, or remove the row."
            )
    blank_lines = short.index[short.iloc[:, 1].isna()]  # pandas does not count these as rows either.
    cells = cells.drop(index=blank_lines) if len(blank_lines) else cells  # Dropping nothing would copy everything.
    return cells.iloc[:, :width].set_axis(header[:width], axis="columns")
