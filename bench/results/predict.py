"""A score and a decision for each row of a new file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from evenhand.bench.results.results import Results
from evenhand.bench.store.writing import write_together
from evenhand.datasets import InputError
from evenhand.datasets.reading.files.formats import file_of
from evenhand.reports.formats.files import spreadsheet_csv
from evenhand.reports.formats.terminal import printable
from evenhand.reports.pages.card.page import is_untouched_card


def predict(
    results: Results | str | Path,
    new: Any,
    *,
    data: Any = None,
    out: str | Path | None = None,
    id: Sequence[str] | str = (),
    missing: Any = None,
    decimal: str | None = None,
    encoding: str | None = None,
    no_header: bool | None = None,
    force: bool = False,
    plugins: Sequence[str | Path] = (),
    quiet: bool = False,
    **choice: Any,
) -> pd.DataFrame:
    """Refit a study's winner, and return each new row's key, ``score`` and ``decision`` (1 is favorable).

    A row that may have been misread gets neither. Then there is a column ``reason``, which says why.

    Parameters
    ----------
    results : Results or path
        What ``run`` returned, or its folder.
    new : path or table
        The new rows.
    out : path, optional
        A CSV file to write. The model's card goes beside it, under that name with ``.html`` added. A file that holds
        something else is replaced only with ``force``, and a page only if it is a card that nobody has changed.
    id : str or list of str
        The key's columns. By default it is the training table's identifier, or else ``row``, the position from 0.
    missing, decimal, encoding, no_header : optional
        As for ``from_file``. ``missing`` adds to the training table's, and the others take the place of its.
    quiet : bool
        Whether to keep the notes off standard error. They are in ``attrs["notes"]`` of the result too.
    data, plugins, **choice
        As for ``Results.refit``.
    """
    if not isinstance(results, Results):
        results = Results.read(results, plugins=plugins)
    if (file := file_of(new)) and not file.exists():
        raise InputError(f"There is no file {new}.")
    target = None if out is None else _target(Path(out).expanduser(), results, [new, data])
    decider = results.refit(data=data, plugins=plugins, **choice)
    found = decider.decide(new, id=id, missing=missing, decimal=decimal, encoding=encoding, no_header=no_header)
    if target is not None:
        assert decider.card_ is not None
        _write({target: spreadsheet_csv(found), card_path(target): decider.card_.to_html()}, force)
    found.attrs["notes"] = [*decider.notes_, *found.attrs["notes"]]
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
    for note in found.attrs["notes"]:
        console.print(printable(note))
    return found


def card_path(out: Path) -> Path:
    """Return where the card goes, for the decisions in a file."""
    return out.with_name(f"{out.name}.html")


def _target(out: Path, results: Results, inputs: Sequence[Any]) -> Path:
    """Return the path to write, unless it would cost the user an input or a result."""
    if out.is_dir() or out.suffix.lower() not in (".csv", ""):
        raise InputError(f"Decisions are written as CSV, so --out takes a name such as decisions.csv, not {out}.")
    entries = results.manifest.study.get("datasets", [])
    read = [
        *inputs,
        *(entry.get("file") for entry in entries),
        *(results.folder / name for name in results.manifest.files),
    ]
    if results.ran:  # A manifest leaves out the folders of the study's files.
        study, _ = results.ran
        read += [study.folder / Path(entry.file).expanduser() for entry in study.datasets if entry.file]
    paths = [Path(file).expanduser() for file in read if isinstance(file, str | Path)]
    if out.exists() and any(path.exists() and out.samefile(path) for path in paths):
        raise InputError(f"{out} is an input or a result of the study, and is never replaced. Give --out another name.")
    card = card_path(out)
    if card.exists() and not (card.is_file() and is_untouched_card(card.read_bytes())):
        raise InputError(
            f"The model's card would go to {card}, which exists and is not as `predict` wrote it. It is never "
            "replaced. Move it, or give --out another name."
        )
    return out


def _write(files: dict[Path, str], force: bool) -> None:
    for path, text in files.items():
        if path.exists() and not force and path.read_bytes() != text.encode():
            raise InputError(
                f"{path} exists and holds something else. Give --out another name, or replace it with --force."
            )
    write_together(files)
