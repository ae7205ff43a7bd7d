"""The files beside a plugin, which it can import as a script would."""

import importlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import cloudpickle

from evenhand.datasets import InputError

_FOLDERS: list[str] = []
_IMPORTED: dict[str, ModuleType] = {}


def forget_imports() -> None:
    """Drop what earlier plugins imported from their folders, so that the next ones get their own files as they are."""
    for name, module in _IMPORTED.items():
        if name in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.unregister_pickle_by_value(module)
        sys.modules.pop(name, None)
    sys.path[:] = [folder for folder in sys.path if folder not in _FOLDERS]
    _IMPORTED.clear()
    _FOLDERS.clear()


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let the block import from a folder, and send what it imports to workers along with the plugin.

    The folder comes last, so that no file in it hides a library, and it stays, for imports inside functions.
    """
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _FOLDERS.append(str(folder))
    importlib.invalidate_caches()
    before, wrote_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # Python's cache misses an edit of the same size within the same second.
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            if top not in before and _is_at(sys.modules.get(top), folder / top):
                _IMPORTED[name] = sys.modules[name]
                cloudpickle.register_pickle_by_value(sys.modules[name])


def require_distinct_imports(folders: Iterable[Path]) -> None:
    """Refuse two folders that both have a file which a plugin imported. All plugins would get the same one."""
    for folder in folders:
        for name, module in _IMPORTED.items():
            is_there = (folder / f"{name}.py").is_file() or (folder / name / "__init__.py").is_file()
            if is_there and not _is_at(module, folder / name):
                raise InputError(f"The plugins' folders hold two modules named {name!r}. Rename the one in {folder}.")


def _is_at(module: ModuleType | None, place: Path) -> bool:
    """Return whether a module is the file, or the package, at a path without its suffix."""
    spec = getattr(module, "__spec__", None)
    return spec is not None and (spec.origin == f"{place}.py" or str(place) in (spec.submodule_search_locations or ()))
