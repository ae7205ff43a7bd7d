"""The files that a method reads while it fits. A stored result stands only while they stay the same."""

import hashlib
import os
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

_CODE = (".py", ".pyc", ".so", ".pyd")
_PACKAGE_RECORDS = (".dist-info", ".egg-info")
_READING = ("open", "sqlite3.connect")
_LISTING = ("os.listdir", "os.scandir")


@dataclass(eq=False)
class _Watch:
    hashes: dict[str, str] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)


_watches: list[_Watch] = []
_this_thread = threading.local()


@contextmanager
def watch_files() -> Iterator[dict[str, str]]:
    """Give a dict that fills with the hash of each file that Python opens to read, and of each folder that it lists.

    Code and libraries' own files are left out, since a result's key covers those. So are files that were just written.
    """
    _install_hook()
    watch = _Watch()
    _watches.append(watch)
    try:
        yield watch.hashes
    finally:
        _watches.remove(watch)


def content_hash(path: str) -> str:
    """Return the hash of a file's bytes or of a folder's names, or nothing if it cannot be read."""
    try:
        if Path(path).is_dir():
            return hashlib.sha256(repr(sorted(Path(path).iterdir())).encode()).hexdigest()
        if Path(path).is_file():  # Reading a pipe would take its bytes from the method.
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        pass
    return ""


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)  # Python cannot remove a hook, so there is one, which idles between watches.


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches or (event not in _READING and event not in _LISTING) or getattr(_this_thread, "is_busy", False):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):  # A file that is open already.
        return
    _this_thread.is_busy = True  # Hashing a file opens it too.
    try:
        _note(os.fsdecode(arguments[0]), event, arguments)
    finally:
        _this_thread.is_busy = False


def _note(path: str, event: str, arguments: tuple[Any, ...]) -> None:
    whole = Path(path).absolute()
    if path.endswith(_CODE) or any(whole.is_relative_to(folder) for folder in system_folders()):
        return
    if whole in (Path(entry).absolute() for entry in sys.path) or whole.parent.suffix in _PACKAGE_RECORDS:
        return  # Python looks for a module or an entry point.
    if event == "open" and Path(path).is_dir():  # It is opened to be removed or listed, which has its own event.
        return
    is_replaced = event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
    for watch in _watches:
        if is_replaced:
            watch.written.add(path)
        elif path not in watch.written and path not in watch.hashes:
            watch.hashes[path] = content_hash(path)


@cache
def system_folders() -> list[Path]:
    """Return where Python, its libraries and the system keep their own files."""
    libraries = [Path(os.__file__).parent, *map(Path, [*site.getsitepackages(), site.getusersitepackages()])]
    return [*libraries, Path("/proc"), Path("/sys"), Path(os.devnull)]
