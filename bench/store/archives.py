"""The folder of records: one NumPy archive per cell, named by its key. It holds no pickles.

An archive's array ``about`` is JSON. It has the record's plain fields and lists its places. The predictions at the
n-th place are the arrays ``predictions/n/FIELD``.
"""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.bench.store.migrations import FORMAT_VERSION, upgrade_archive
from evenhand.bench.store.record import Measurement, Place, Record
from evenhand.bench.store.writing import write_whole
from evenhand.reports.run_info import DatasetInfo

UNREADABLE = (FileNotFoundError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error)
"""What reading a missing or damaged archive raises."""

_PLAIN_FIELDS = ("skipped", "seconds", "fit_seconds", "predict_seconds", "files_read")
_ARRAY_TYPES = {
    "labels": None,  # Each kind of predictions has its own.
    "decisions": None,
    "groups": np.int16,
    "scores": np.float64,
    "weights": np.float64,
    "positions": np.int32,
    "people": np.int32,
}


class Store:
    """The records of a result folder, by key."""

    def __init__(self, result_folder: Path) -> None:
        self.folder = result_folder / "store"

    def has_records(self) -> bool:
        """Whether any file here is named as a record is."""
        return any(self.folder.glob("[0-9a-f]" * 32 + ".npz"))

    def get(self, key: str, dataset: DatasetInfo) -> Record | None:
        """Return a record about a dataset, or None if it is absent or damaged."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as archive:
                arrays = dict(archive)
            about = json.loads(arrays.pop("about").tobytes())
            return _read_record(*upgrade_archive(about, arrays), dataset)
        except UNREADABLE:
            return None

    def put(self, key: str, record: Record) -> None:
        """Keep a record, unless it is a failure."""
        if record.failed:
            return
        about = {name: getattr(record, name) for name in _PLAIN_FIELDS}
        about |= {"format": FORMAT_VERSION, "measurements": record.measurements, "places": list(record.predictions)}
        arrays = {"about": np.frombuffer(json.dumps(about).encode(), np.uint8), **record.arrays}
        for number, predictions in enumerate(record.predictions.values()):
            for name, dtype in _ARRAY_TYPES.items():
                if (values := getattr(predictions, name)) is not None:
                    arrays[f"predictions/{number}/{name}"] = values.astype(dtype or predictions.answer_type)
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        write_whole(self.folder / f"{key}.npz", archive.getvalue())


def _read_record(about: dict[str, Any], arrays: dict[str, np.ndarray], dataset: DatasetInfo) -> Record:
    predictions = {}
    for number, place in enumerate(about["places"]):
        fields: dict[str, Any] = {name: arrays.pop(f"predictions/{number}/{name}", None) for name in _ARRAY_TYPES}
        predictions[Place(*place)] = dataset.outcome.predictions(
            **fields, group_names=tuple(dataset.groups), privileged=dataset.privileged
        )
    measurements = [Measurement(*measurement) for measurement in about["measurements"]]
    return Record(arrays, measurements, predictions, **{name: about[name] for name in _PLAIN_FIELDS})
