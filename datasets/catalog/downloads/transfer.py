"""One download through pooch, with a progress bar on standard error."""

from functools import partial

import pooch
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

from evenhand.datasets.catalog.downloads.files import RemoteFile, data_folder

_SILENT_SECONDS_AT_MOST = 30
_CHUNK_BYTES = 2**16


def download(file: RemoteFile) -> None:
    """Put a file in the data folder. pooch writes under a temporary name until the hash is checked."""
    downloader = partial(_download_with_bar, file)
    pooch.retrieve(file.url, f"sha256:{file.sha256}", fname=file.name, path=data_folder(), downloader=downloader)


def describe_failure(error: OSError | ValueError) -> str:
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
            return f"the folder {data_folder()} cannot be written to"
        case _:
            return "what arrived has the wrong SHA-256 hash, and was deleted"


def _download_with_bar(file: RemoteFile, url: str, temporary_path: str, cache: object) -> None:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        bar = _Bar(progress, file)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES, timeout=_SILENT_SECONDS_AT_MOST)
        downloader(url, temporary_path, cache)


class _Bar:
    """A bar with the methods that pooch calls. It goes by the known size: servers state the compressed one."""

    def __init__(self, progress: Progress, file: RemoteFile) -> None:
        self._progress = progress
        self._size = file.size
        self._task = progress.add_task(file.name, total=file.size)

    def update(self, count: int) -> None:
        self._progress.advance(self._task, count)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.update(self._task, completed=self._size)
