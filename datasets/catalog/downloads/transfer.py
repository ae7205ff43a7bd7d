"""One download through pooch, with a progress bar on standard error."""

from functools import partial
from pathlib import Path

import pooch
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

_SILENT_SECONDS_AT_MOST = 30
_CHUNK_BYTES = 2**16


def download(url: str, path: Path, sha256: str, size: int) -> None:
    """Put a file at a path. pooch writes under a temporary name until the hash is checked."""
    downloader = partial(_download_with_bar, path.name, size)
    pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent, downloader=downloader)


def describe_failure(error: OSError | ValueError, folder: Path) -> str:
    """Say in a few words why ``download`` raised this error."""
    match error:
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"the server answered with status {status}"
        case requests.exceptions.SSLError():
            return "no secure connection could be made"
        case requests.ConnectionError() | requests.Timeout():
            return "the server cannot be reached or has stopped answering"
        case requests.exceptions.ChunkedEncodingError():
            return "the transfer broke off"
        case requests.RequestException():
            return f"the request failed ({error})"
        case OSError():
            return f"the folder {folder} cannot be written to"
        case _:
            return "what arrived has the wrong SHA-256 hash, and was deleted"


def _download_with_bar(name: str, size: int, url: str, temporary_path: str, cache: object) -> None:
    Path(temporary_path).unlink()  # pooch made it for its owner alone. Written anew, it follows the umask.
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        bar = _Bar(progress, name, size)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES, timeout=_SILENT_SECONDS_AT_MOST)
        downloader(url, temporary_path, cache)


class _Bar:
    """A bar with the methods that pooch calls. It goes by the known size: servers state the compressed one."""

    def __init__(self, progress: Progress, name: str, size: int) -> None:
        self._progress = progress
        self._size = size
        self._task = progress.add_task(name, total=size)

    def update(self, count: int) -> None:
        self._progress.advance(self._task, count)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.update(self._task, completed=self._size)
