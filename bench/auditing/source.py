"""Where an audit came from, so that a reader can repeat it."""

import hashlib
import shlex
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.datasets.reading.files.formats import STANDARD_INPUT
from evenhand.datasets.reading.options import as_list
from evenhand.datasets.reading.table import Table
from evenhand.reports.pages.audit import Source


def describe_source(given: Any, table: Table, keywords: Mapping[str, Any]) -> Source:
    """Return the file's hash, the date, and the command that the ``keywords`` of ``audit`` amount to."""
    is_path = isinstance(given, str | PathLike)
    if is_path and str(given) != STANDARD_INPUT and (path := Path(given).expanduser()).is_file():
        with path.open("rb") as stream:
            name, hashed = path.name, "the file"
            digest = partial(str, hashlib.file_digest(stream, "sha256").hexdigest())
    else:  # There are no bytes to go back to. Writing the table out is slow, so it waits until the hash is shown.
        name, hashed = "a table", "the table, written as CSV"
        digest = partial(_hash_cells, table.cells.copy(deep=False))
    command = shlex.join(["evenhand", "audit", str(given) if is_path else "FILE", *_arguments(keywords)])
    return Source(name, hashed, digest, f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", command, version("evenhand"))


def _hash_cells(cells: pd.DataFrame) -> str:
    return hashlib.sha256(cells.to_csv(index=False, lineterminator="\n").encode(errors="replace")).hexdigest()


def _arguments(keywords: Mapping[str, Any]) -> Iterator[str]:
    for name, given in keywords.items():
        option = f"--{name.replace('_', '-')}"
        if name == "scan":
            yield from [option] if given else []
            continue
        values = [f"{key}={value}" for key, value in given.items()] if isinstance(given, Mapping) else as_list(given)
        for value in values:
            yield from (option, str(value))
