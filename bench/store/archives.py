"""The folder of records: one NumPy archive per cell, named by its key. It holds no pickles."""

import io
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from evenhand.bench.store.record import Measurement, Record
from evenhand.reports.formats.files import write_whole


class Store:
    """Records by key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Record | None:
        """Return a record, or None if it is absent or damaged."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as archive:
                arrays = dict(archive)
            about = json.loads(arrays.pop("about").tobytes())
        except (FileNotFoundError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
            return None
        figures = [Measurement(*figure) for figure in about["figures"]]
        return Record(arrays, figures, skipped=about["skipped"], seconds=about["seconds"])

    def put(self, key: str, record: Record) -> None:
        """Keep a record, unless it is a failure."""
        if record.failed:
            return
        about = json.dumps({"figures": record.measurements, "skipped": record.skipped, "seconds": record.seconds})
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, about=np.frombuffer(about.encode(), np.uint8), **record.arrays)
        write_whole(self.folder / f"{key}.npz", archive.getvalue())
