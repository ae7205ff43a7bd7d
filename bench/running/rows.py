"""The rows of a study's dataset: loading them, checking their split, and hashing it."""

import hashlib

import numpy as np

from evenhand.bench.running.jobs import SplitData
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.bench.study.definition import Study
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.bias import spoil
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.spelling import find


def study_rows(study: Study, entry: DatasetEntry) -> list[SplitData]:
    """Return an entry's data with its split, once for each rate of its bias."""
    splitter = entry.split or study.split
    data = entry.load(study.folder, splitter.columns)
    if entry.bias is None:
        return [SplitData(data=data, splitter=splitter)]
    if splitter.in_sample:
        raise InputError(f"A bias needs clean test rows, and the protocol {splitter.protocol!r} trains on all rows.")
    group = find(f"group in {data.name} to bias, named", entry.bias.group, data.group_names)
    biases = [entry.bias.model_copy(update={"group": group, "rate": [rate]}) for rate in dict.fromkeys(entry.bias.rate)]
    return [SplitData(data=data, splitter=splitter, bias=bias) for bias in biases]


def check_rows(rows: SplitData, seed: int, *, needs_validation: bool) -> None:
    """Refuse a split that leaves nothing to learn from, to choose by or to test on."""
    name = rows.data.name
    for test_set in rows.splitter.test_sets(rows.data):
        for data, split in rows.divide(seed, test_set):
            if not len(split.test):
                raise InputError(f"The split leaves {name} no test rows. Change its shares, in [split].")
            if rows.splitter.holds_out:
                _check_training_rows(data.take(split.train))
            if needs_validation and not len(split.validation):
                raise InputError(
                    f"Tuning chooses on validation rows, and the split leaves {name} none. Give it some, in [split]."
                )


def _check_training_rows(train: Dataset) -> None:
    absent = [name for name, sizes in zip(train.group_names, train.cell_sizes, strict=True) if not sizes.any()]
    if absent or train.y.nunique() < 2:
        lacking = f"the group {listed(absent)}" if absent else "one of the outcomes"
        raise InputError(f"The split leaves {train.name} no training rows of {lacking}. Change it, in [split].")


def rows_hash(rows: SplitData, code: Fingerprints, seed: int, test_set: str, of_table: bool) -> str:
    """Return the hash of which rows train, choose and test, and of how they are spoiled."""
    positions = hashlib.sha256()
    for _, split in rows.divide(seed, test_set, of_table=of_table):
        for part in (split.train, split.validation, split.test):
            positions.update(np.append(part, -1).astype(np.int64).tobytes())
    bias = rows.bias and (rows.bias.model_dump(), code.of_module(spoil.__module__))
    return digest(rows.data.name, rows.data.protected, positions.hexdigest(), bias)
