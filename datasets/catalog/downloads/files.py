"""Files that are downloaded on first use, checked against their hashes and kept."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evenhand.datasets.errors import InputError

# Where several datasets' files are kept. Each address names a commit, so its content cannot change.
GITHUB = "https://raw.githubusercontent.com"
FAIRGROUND = f"{GITHUB}/reliable-ai/fairground-dataset-cache/0cc2074d4caa5b98d7a24f6c8f2d880b9f49eb59/fairground_cache"
LE_QUY = f"{GITHUB}/tailequy/fairness_dataset/abb5a18b822ba56a221c5311082e192e85000b95"
RDATASETS = f"{GITHUB}/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv"


def data_folder() -> Path:
    """Return where downloads are kept: ``EVENHAND_DATA`` if that is set, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("EVENHAND_DATA") or user_cache_path("evenhand")).expanduser().absolute()


@dataclass(frozen=True)
class RemoteFile:
    """A file's name in the data folder, its address, its SHA-256 hash and its size in bytes."""

    name: str
    url: str
    sha256: str
    size: int

    @classmethod
    def at(cls, url: str, *, sha256: str, size: int) -> Self:
        """Return the file at an address, which it is named after."""
        return cls(url.rpartition("/")[2], url, sha256, size)

    @property
    def path(self) -> Path:
        """Where the file is kept."""
        return data_folder() / self.name

    def is_on_disk(self) -> bool:
        """Whether the file can be read and has the right hash."""
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256
        except OSError:
            return False


def fetch_files(dataset: str, files: Sequence[RemoteFile]) -> None:
    """Download those of a dataset's files that are not on disk. If all are there, nothing is written."""
    missing = [file for file in files if not file.is_on_disk()]
    if not missing:
        return
    from evenhand.datasets.catalog.downloads.transfer import describe_failure, download  # Slow to import.

    for position, file in enumerate(missing):
        try:
            download(file.url, file.path, file.sha256, file.size)
        except (OSError, ValueError) as error:
            cause = describe_failure(error, data_folder())
            raise InputError(f"Cannot download {dataset!r}: {cause}. {_way_out(missing[position:])}") from error


def _way_out(files: Sequence[RemoteFile]) -> str:
    lines = ["Try again, set EVENHAND_DATA to another folder, or save each file yourself:"]
    for file in files:
        remark = " (the file there now is unreadable or has the wrong hash)" if os.path.lexists(file.path) else ""
        lines += [f"  {file.url}", f"    as {file.path}{remark}"]
    return "\n".join(lines)
