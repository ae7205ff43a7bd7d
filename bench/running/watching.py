"""Reading the attributes that a study watches. They are stored beside the predictions, so watching retrains nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evenhand.bench.running.jobs import SplitData
from evenhand.bench.store.record import Record
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.datasets import Dataset, InputError, load
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.datasets.reading.frame import source_of
from evenhand.datasets.reading.groups import column_of, form_groups
from evenhand.datasets.reading.rows import open_table, select_rows
from evenhand.metrics.groups import count_people, is_too_few
from evenhand.metrics.watching import TOO_FEW


class NoSuchColumn(InputError):
    """One dataset lacks an attribute, which others of the study may have."""


def watched_record(
    entry: DatasetEntry, folder: Path, rows: SplitData, attribute: str, test_set: str, seeds: list[int]
) -> Record | None:
    """Return the groups of the test rows, or None if the attribute is the protected one.

    A group that is too few in any seed is stored neither by name nor by row.
    """
    try:
        groups, column, privileged = _read_groups(entry, folder, rows.data, attribute)
    except InputError as error:
        raise type(error)(f"Cannot watch {attribute!r}. {str(error).replace('--protected', '--watch')}") from error
    if groups.name == rows.data.protected:
        return None
    tested, is_shown = [], np.ones(len(groups.cat.categories), dtype=bool)
    for seed in seeds:
        positions, people, weights = map(np.concatenate, zip(*_test_rows(rows, seed, test_set), strict=True))
        codes = groups.reindex(positions).cat.codes.to_numpy()
        known = codes >= 0
        is_shown &= ~is_too_few(count_people(codes[known], len(is_shown), people[known], weights[known]))
        tested.append(positions)
    if is_shown.sum() < 2:
        return Record(skipped=TOO_FEW)
    names = groups.cat.categories[is_shown]
    shown = groups.cat.set_categories(names).reindex(np.unique(np.concatenate(tested))).dropna()
    return Record(
        {
            "positions": shown.index.to_numpy(np.int32),
            "groups": shown.cat.codes.to_numpy(np.int16),
            "names": np.array(names, dtype=str),
            "privileged": np.asarray((names == privileged) & (len(is_shown) == 2)),
            "is_feature": np.array(column in rows.data.X),
        }
    )


def _test_rows(rows: SplitData, seed: int, test_set: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return the positions, people and weights of each of a seed's sets of test rows."""
    found = []
    for data, split in rows.divide(seed, test_set):
        weights = np.ones(len(data)) if data.weights is None else data.weights.to_numpy()
        found.append((np.asarray(data.positions)[split.test], data.person_codes[split.test], weights[split.test]))
    return found


def _read_groups(entry: DatasetEntry, folder: Path, data: Dataset, attribute: str) -> tuple[pd.Series, str, str | None]:
    """Return the groups by their rows' positions, their column, and the privileged one.

    They are read as protected ones are, from the original table if it is at hand. So a dropped column will do.
    """
    if entry.given is None and entry.file is None:
        column = _column(attribute, list(get_recipe(entry.id).table()))
        theirs = load(entry.id, protected=attribute)
        return theirs.groups.set_axis(theirs.positions).rename(theirs.protected), column, theirs.privileged
    if origin := entry.origin(folder) if entry.given is None else source_of(entry.given):
        source, options = origin
        table = open_table(source, options, [str(options.label)])
        column = _column(attribute, list(table.names))
        options = replace(options, protected=[attribute], privileged=None)
        cells = select_rows(table, options, [str(options.label)]).columns[[column]]
    else:
        held = {
            name: own for part in (data.X, data.unpooled, data.extras) if part is not None for name, own in part.items()
        }
        column = _column(attribute, list(held))
        cells = held[column].set_axis(data.positions).to_frame()
    cells = cells[~cells.index.duplicated()].dropna()
    if cells.empty:
        raise InputError(f"Column {column!r} is empty.")
    return form_groups(cells, [attribute])[0], column, None


def _column(attribute: str, columns: list[str]) -> str:
    try:
        return column_of(attribute, columns)
    except InputError as error:
        raise NoSuchColumn(str(error)) from None
