"""A dataset as a study uses it: perhaps a sample, perhaps spoiled, perhaps with a split of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import Field

from evenhand.bench.study.bias_entry import BiasEntry
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.bench.study.splits import SplitEntry
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.reading.spelling import find
from evenhand.datasets.splits import sample_rows


class StudyDataset(DatasetEntry):
    """An entry of a study's ``datasets``. ``rows`` takes a sample of so many, the same for every seed."""

    rows: int | None = Field(default=None, ge=1)
    bias: BiasEntry | None = None
    split: SplitEntry | None = None

    def load_for_split(self, folder: Path, columns: Sequence[str]) -> Dataset:
        """Return the rows that the study uses, with the columns that its split goes by among the extras."""
        table = DatasetEntry.model_construct(**{key: getattr(self, key) for key in DatasetEntry.model_fields})
        data = table.load(folder)
        for column in columns:
            data = _move_to_extras(data, column)
        if data.positions is None:
            data = replace(data, positions=pd.Series(range(len(data))))
        return data if self.rows is None or self.rows >= len(data) else _sample(data, self.rows)


def _move_to_extras(data: Dataset, column: str) -> Dataset:
    extras = pd.DataFrame(index=data.X.index) if data.extras is None else data.extras
    name = find(f"column in {data.name} to split by, named", column, dict.fromkeys([*extras, *data.X]))
    if name not in data.X:
        return data
    if data.X.shape[1] == 1:
        raise InputError(f"The split goes by {name!r}, which leaves {data.name} no feature to learn from.")
    return replace(data, X=data.X.drop(columns=name), extras=extras.assign(**{name: data.X[name]}))


def _sample(data: Dataset, rows: int) -> Dataset:
    sample = data.take(sample_rows(data, rows, seed=0))
    if not (sample.cell_sizes.sum(axis=1).all() and sample.cell_sizes.sum(axis=0).all()):
        raise InputError(f"A sample of {rows:,} rows of {data.name} lacks a group or an outcome. Raise its 'rows'.")
    note = f"The study uses a random sample of {len(sample):,} of the {len(data):,} rows."
    return replace(sample, notes=(*data.notes, note))
