"""The records of one run, read from its store as they are needed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from evenhand.bench.store.archives import Store
from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError


class Records(Mapping[str, Record]):
    """Each cell's record, by key. None is kept in memory, so a look-up reads a file."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._store = Store(folder)
        self._cells = {cell.key: cell for cell in manifest.cells}
        self._context = manifest.context

    def __getitem__(self, key: str) -> Record:
        record = self._read(key)
        if record is None:
            lost = sum(self._read(other) is None for other in self)
            raise InputError(
                f"The store of {self._folder} lacks {lost} of {len(self)} results, so nothing was changed. Run the "
                "study again: it computes only those."
            )
        return record

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def _read(self, key: str) -> Record | None:
        cell = self._cells[key]
        if cell.failed:
            return Record(failed=cell.failed)
        return self._store.get(key, self._context.dataset(cell.dataset, cell.protected))
