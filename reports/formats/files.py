"""Writing files that are never half there, with names and cells that stay text."""

import re
import uuid
from collections.abc import Container, Mapping
from pathlib import Path

import pandas as pd

from evenhand.reports.formats.plain import plain

FORMULA = re.compile(r"[=+\-@\t\r]")
"""The start of text that a spreadsheet would run."""


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    write_together({path: content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Replace several files. None is touched until all are on the disk, so a full disk leaves them all old."""
    partials = {path: path.with_name(f".{uuid.uuid4().hex}.partial") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for partial in filter(Path.exists, partials.values()):
            partial.unlink()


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
    heading, body = pd.DataFrame([list(table)], dtype="str"), table.set_axis(range(table.shape[1]), axis="columns")
    for part in (heading, body):
        for position, column in part.items():
            if part is body and table.columns[position] in numerals:
                continue
            if pd.api.types.is_string_dtype(column.cat.categories if column.dtype == "category" else column.dropna()):
                text = column.astype("str")
                part[position] = text.mask(text.str.match(FORMULA.pattern), "'" + text)
    return "".join(part.to_csv(index=False, header=False, lineterminator="\n") for part in (heading, body))
