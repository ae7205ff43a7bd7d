"""Answering at once when ``evenhand run`` is given again and nothing has changed.

There is one rule: the command and its environment are the same, and so is every file that the last run opened or
left in its folder. That takes in the data, the study, the store, the reports, and the code with its libraries.
This module imports none of those, which is what saves the time.
"""

import hashlib
import json
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from datetime import date
from importlib.util import source_from_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from platformdirs import user_cache_path

from evenhand.bench.store.files_read import content_hash, system_folders
from evenhand.bench.store.writing import write_together

if TYPE_CHECKING:
    from evenhand.bench.results.results import Results

_SCREEN = ".screen.json"
"""What was printed. It stays in the result folder, and the list of paths stays out, since folders get passed around."""
_NOT_COMPARED = ("__pycache__", ".lock")
_NO_INPUT = ("/proc/", "/sys/", os.devnull)


class LastRun:
    """Make it before anything is read. In a process that has already read things, it does nothing."""

    def __init__(self) -> None:
        # On Windows a copy can keep every part of a file's stamp.
        self._is_fresh = os.name == "posix" and "evenhand.datasets" not in sys.modules
        self._file = user_cache_path("evenhand") / "last-run.json"
        environment = sorted((os.environ | {"PYTHONHASHSEED": ""}).items())  # tox draws that one anew each time.
        screen = sys.stdout.isatty(), sys.stdout.encoding, shutil.get_terminal_size()
        asked = sys.orig_argv, sys.argv, sys.version, sys.path, Path.cwd(), environment, screen, date.today()
        self._command = hashlib.sha256(repr(asked).encode()).hexdigest()
        self._stamps: dict[str, Any] = {}
        self._written: set[str] = set()
        self._is_watching = False

    def repeat(self) -> bool:
        """Print the last run's answer if it still stands, and return whether it does."""
        try:
            last = json.loads(self._file.read_bytes())
            if not self._is_fresh or last["command"] != self._command:
                return False
            if any(_stamp(path) != known for path, known in last["stamps"].items()):
                return False
            notes, answer = json.loads(Path(last["screen"]).read_bytes())
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return False
        sys.stderr.write(f"{notes}Nothing has changed since this command last ran.\n")
        sys.stdout.write(answer)
        return True

    def watch(self) -> None:
        """From now on, note the state of each file just before it is first read."""
        if self._is_fresh:
            loaded = [vars(module).get("__file__") for module in list(sys.modules.values()) if module]
            self._stamps = {path: _stamp(path) for path in map(os.path.abspath, [*sys.path, *filter(None, loaded)])}
            self._is_watching = True
            sys.addaudithook(self._on_event)

    @contextmanager
    def keeping(self, results: "Results") -> Iterator[None]:
        """Keep what is printed about some results, if the command ends well and depends on nothing but files."""
        printed = _Copy()
        try:
            with redirect_stdout(printed):
                yield
        except typer.Exit as end:
            if self._is_watching and end.exit_code == 0 and results.files_read is not None:
                # Hashing what the workers read also stamps it.
                is_current = all(content_hash(path) == known for path, known in results.files_read)
                self._is_watching = False
                if is_current and not self._ran_other_code():
                    with suppress(OSError):  # The next run then takes the long way.
                        self._keep(results, printed.text)
            raise

    def _keep(self, results: "Results", answer: str) -> None:
        from evenhand.bench.store.folder import claim_folder

        folder = os.path.abspath(results.folder)  # noqa: PTH100 (as the stamps spell it)
        with claim_folder(results.folder) as manifest:
            if manifest is None or manifest.to_json() != results.manifest.to_json():
                return  # Another run has taken the folder since.
            screen = Path(folder, _SCREEN)
            write_together({screen: json.dumps([results.notes, answer])})
            inside = [folder, *(str(path) for path in Path(folder).rglob("*") if path.name not in _NOT_COMPARED)]
            inside += [path for path in self._stamps if path.startswith(folder + os.sep)]
            stamps = self._stamps | {path: _stamp(path) for path in inside}
        write_together({self._file: json.dumps({"command": self._command, "screen": str(screen), "stamps": stamps})})

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or not self._is_watching:
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):  # A file that is open already.
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
        if path.endswith(".pyc"):
            with suppress(ValueError):
                path = source_from_cache(path)
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT):
            self._written.add(path)
        elif path not in self._stamps and path not in self._written and not f"{path}/".startswith(_NO_INPUT):
            self._stamps[path] = None  # Stamping a folder lists it, which comes here again.
            self._stamps[path] = _stamp(path)

    def _ran_other_code(self) -> bool:
        """Whether a plugin or a user's module took part. Those may depend on anything, such as a database."""
        from importlib.metadata import distributions

        ours = [sys.modules[f"evenhand.{name}"] for name in ("bench", "datasets", "methods", "metrics", "reports")]
        folders = tuple(f"{folder}{os.sep}" for folder in [*system_folders(), *(one.__path__[0] for one in ours)])
        code = [path for path, stamp in self._stamps.items() if stamp and path.endswith(".py")]
        offers = [one for found in distributions() for one in found.entry_points if one.group.startswith("evenhand.")]
        is_ours = all(path.startswith(folders) for path in code)
        return not (is_ours and all(one.value.startswith("evenhand.") for one in offers))


class _Copy:
    """Standard output, with a copy of what is written to it."""

    def __init__(self) -> None:
        self._stream, self.text = sys.stdout, ""

    def write(self, text: str) -> int:
        self.text += text
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _stamp(path: str) -> Any:
    """Return what changes whenever a file does, a folder's names, or None if there is nothing at the path."""
    try:
        found = os.stat(path)  # noqa: PTH116 (there are thousands)
        if stat.S_ISDIR(found.st_mode):
            return sorted(name for name in os.listdir(path) if name not in _NOT_COMPARED)  # noqa: PTH208
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(found.st_mode):
        return time.time_ns()  # A pipe is never the same twice.
    return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
