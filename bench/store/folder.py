"""A result folder: reading its records, choosing one, taking it for a run, and replacing what it shows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock

from evenhand.bench.store.archives import Store
from evenhand.bench.store.manifest import FILE_NAME, DamagedManifest, Manifest
from evenhand.bench.store.record import Record
from evenhand.bench.store.writing import write_together
from evenhand.datasets import InputError
from evenhand.datasets.errors import listed
from evenhand.reports.formats.files import file_stem

_LOCK = ".lock"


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


def default_folder(name: str, origin: str) -> Path:
    """Return ``results/NAME``. If that holds results on tables of another origin, the name gets a number."""
    stem = file_stem(name)
    folders = (Path("results", stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(folder for folder in folders if (found := _earlier_run(folder)) is None or found.origin == origin)


@contextmanager
def claim_folder(folder: Path) -> Iterator[Manifest | None]:
    """Hold a new, empty or result folder, and give its manifest if it has a sound one. A second run waits its turn."""
    _earlier_run(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        yield _earlier_run(folder)


def replace_files(folder: Path, files: Mapping[str, str | bytes], manifest: Manifest, earlier: Manifest | None) -> None:
    """Write the files and the manifest, all or none. Then remove those that an earlier run rendered and this lacks."""
    outdated = set(earlier.files if earlier else ()) - set(files)
    manifest.files = list(files)
    contents = {**files, FILE_NAME: manifest.to_json()}
    write_together({folder / name: content for name, content in contents.items()})
    for pattern in ("*.csv", "tables/*", "figures/*", "claims/*"):
        for path in folder.glob(pattern):
            if path.relative_to(folder).as_posix() in outdated:
                path.unlink()


def _earlier_run(folder: Path) -> Manifest | None:
    """Return a folder's manifest, if it has a sound one. Refuse a folder that is not ours."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    found = sorted(path.name for path in folder.glob("[!.]*"))
    if not found:
        return None
    if FILE_NAME not in found and not Store(folder).has_records():
        raise InputError(f"{folder} holds other files ({listed(found)}). Give --out a new or empty folder.")
    try:
        return Manifest.read(folder)
    except DamagedManifest:
        return None
