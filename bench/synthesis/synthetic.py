"""A synthetic table with its report, and saving them without losing anyone's file."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.bench.store.writing import write_together
from evenhand.datasets import InputError
from evenhand.datasets.layout import Layout
from evenhand.reports.formats.files import spreadsheet_csv
from evenhand.reports.pages.privacy import TITLE, Statement
from evenhand.reports.pages.quality import Quality

_STAMP = "<!-- Written by evenhand generate. The table's SHA-256: "
"""The start of a report's last line, by which a later call knows both files as its own."""


@dataclass(frozen=True, eq=False, repr=False)
class Synthetic:
    """A synthetic table with the real one's columns, and its quality report."""

    _rows: pd.DataFrame
    quality: Quality
    _layout: Layout

    @cached_property
    def table(self) -> Any:
        """The rows: a polars or Arrow table if the real one was, and otherwise a pandas DataFrame."""
        return self._layout.in_own_library(self._rows)

    @property
    def statement(self) -> Statement | None:
        """The guarantee of a table that was made with ``epsilon``. Only this may travel with such a table."""
        return self.quality.privacy.statement

    def save(self, out: str | Path, *, force: bool = False) -> Path:
        """Write the table as CSV or Parquet and the report beside it, with any statement. Return the report's path.

        It replaces only files that it wrote, unless ``force`` is given, and never the file of the real table.
        """
        out = Path(out).expanduser()
        report = check_destination(out, source=self._layout.file, force=force)
        content = _csv(self._rows, self._layout) if out.suffix.lower() == ".csv" else _parquet(self._rows)
        digest = hashlib.sha256(content).hexdigest()
        files: dict[Path, str | bytes] = {out: content, report: f"{self.quality.to_html()}{_STAMP}{digest} -->\n"}
        if self.statement:
            files[statement_path(out)] = f"{self.statement}\nThe table's SHA-256: {digest}\n"
        write_together(files)
        if not self.statement and _is_statement(statement_path(out)):  # It would vouch for a table with no guarantee.
            statement_path(out).unlink()
        return report


def statement_path(out: Path) -> Path:
    """Return where a table's privacy statement goes."""
    return out.with_name(f"{out.name}.privacy.txt")


def check_destination(out: Path, *, source: Path | None, force: bool) -> Path:
    """Return where a table's report goes, or refuse a file name that cannot take the table."""
    out = out.expanduser()
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell the format of {out}. End --out with .csv or .parquet.")
    report = out.with_name(f"{out.name}.html")
    for path in (out, report, statement_path(out)):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name another file with --out.")
        if source is not None and _is_part_of(path, source):
            raise InputError(f"{path} is the real table, which would be lost. Name another file with --out.")
    if not force and (foreign := _foreign_file(out, report)):
        raise InputError(
            f"{foreign} exists, and is not a file as `generate` wrote it. Name another file with --out, or replace "
            "it with --force (in Python, force=True)."
        )
    return report


def _is_part_of(path: Path, source: Path) -> bool:
    """Whether a path is the source, or lies in a source that is a folder of parts."""
    places = (path, *path.resolve().parents)
    return source.exists() and any(place.exists() and place.samefile(source) for place in places)


def _foreign_file(out: Path, report: Path) -> Path | None:
    """Return one of the files if it exists and someone else wrote it, or has changed the table since."""
    page = report.read_text(encoding="utf-8", errors="replace") if report.exists() else ""
    if out.exists():
        with out.open("rb") as file:
            if f"{_STAMP}{hashlib.file_digest(file, 'sha256').hexdigest()}" not in page:
                return out
    if statement_path(out).exists() and not _is_statement(statement_path(out)):
        return statement_path(out)
    return report if report.exists() and _STAMP not in page else None


def _is_statement(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(TITLE.encode())


def _csv(table: pd.DataFrame, layout: Layout) -> bytes:
    """CSV is text, so its numbers get the units and marks that the real table has."""
    numerals = {
        name: table[name].astype(object).map(form.notation.write, na_action="ignore")
        for name, form in layout.forms.items()
        if form.notation
    }
    return spreadsheet_csv(table.assign(**numerals), numerals=numerals).encode()


def _parquet(table: pd.DataFrame) -> bytes:
    """Parquet cannot hold the categories that ``pandas.cut`` makes, so those become text."""
    categories = table.select_dtypes("category").items()
    cut = {
        name: column.cat.rename_categories(str)
        for name, column in categories
        if column.cat.categories.dtype == "interval"
    }
    return bytes(table.assign(**cut).to_parquet(index=False))
