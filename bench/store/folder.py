"""Taking a result folder for one run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from evenhand.bench.store.manifest import FILE_NAME, Manifest
from evenhand.datasets import InputError
from evenhand.datasets.errors import listed

_LOCK = ".lock"


@contextmanager
def claim_folder(folder: Path) -> Iterator[Manifest | None]:
    """Hold a new, empty or result folder, and give its manifest if it has one. A second run waits its turn."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    found = sorted(path.name for path in folder.glob("[!.]*"))
    if FILE_NAME in found:
        Manifest.read(folder)
    elif found:
        raise InputError(f"{folder} holds other files ({listed(found)}). Give --out a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        yield Manifest.read(folder) if (folder / FILE_NAME).exists() else None
