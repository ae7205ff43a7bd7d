"""Methods and metrics from a Python file, with no package around it. It can import the files beside it."""

import importlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import cloudpickle

from evenhand.datasets import InputError
from evenhand.methods.base import Method
from evenhand.methods.registry import method_ids
from evenhand.metrics.declaration import Metric, MetricError
from evenhand.metrics.registry import METRICS, Registry

_FOLDERS: list[str] = []
_IMPORTED: dict[str, ModuleType] = {}


class Plugins(dict[str, type[Method]]):
    """The methods that plugin files define, by id. ``metrics`` has their metrics, along with all the others."""

    metrics: Registry = METRICS


def load_plugins(plugins: Iterable[str | Path | Metric]) -> Plugins:
    """Run each file and return what it defines. Names that start with ``_`` are left out. Nothing is registered.

    A metric that is given in place of a file, as from a notebook, is taken as it is.
    """
    found = Plugins()
    _add_metrics(found, [], "In an installed package")
    plugins = list(plugins)
    _add_metrics(found, [given for given in plugins if isinstance(given, Metric)], "In plugins")
    paths = list(dict.fromkeys(Path(file).resolve() for file in plugins if not isinstance(file, Metric)))
    if paths:
        _forget_imports()
    for path in paths:
        # They would be one module, and the store would miss an edit to the first.
        if sum(_module_name(other) == _module_name(path) for other in paths) > 1:
            raise InputError(f"Two plugin files are named {path.name}. Rename one.")
        module = _run(path)
        _require_distinct_imports(other.parent for other in paths)
        public = [value for name, value in vars(module).items() if not name.startswith("_")]
        classes = [value for value in public if isinstance(value, type) and value.__module__ == module.__name__]
        methods = [value for value in classes if issubclass(value, Method)]
        metrics = [value for value in public if isinstance(value, Metric) and value not in found.metrics.values()]
        if not methods and not metrics:
            raise InputError(
                f"{path.name} defines no method and no metric. Subclass Generator, Preprocessor, Inprocessor or "
                "Postprocessor, or put @metric(...) on a function."
            )
        _add_metrics(found, dict.fromkeys(metrics), f"In {path.name}")
        for method in methods:
            if method.id in found or method.id in method_ids():
                raise InputError(f"The id {method.id!r} in {path.name} is taken. Rename the class, or set its id.")
            found[method.id] = method
    return found


def _add_metrics(plugins: Plugins, metrics: Iterable[Metric], where: str) -> None:
    try:
        plugins.metrics = plugins.metrics.including(metrics)
    except MetricError as error:
        raise InputError(f"{where}: {error}") from error


def _module_name(path: Path) -> str:
    return f"evenhand_plugin_{path.stem.replace('.', '_')}"


def _run(path: Path) -> ModuleType:
    spec = spec_from_file_location(_module_name(path), path)
    if spec is None or not path.is_file():
        raise InputError(f"The plugin {path} is not a Python file.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        with _importing_from(path.parent):
            # Compiled here, because Python's bytecode cache misses an edit of the same size within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent == path.parent
        ]
        where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}," if frames else path.name
        raise InputError(f"The plugin {where} failed to import: {type(error).__name__}: {error}") from error
    cloudpickle.register_pickle_by_value(module)  # Workers get the code itself, so they need no shared disk.
    return module


def _forget_imports() -> None:
    """Drop what earlier plugins imported from their folders, so that the next ones get their own files as they are."""
    for name, module in _IMPORTED.items():
        if name in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.unregister_pickle_by_value(module)
        sys.modules.pop(name, None)
    sys.path[:] = [folder for folder in sys.path if folder not in _FOLDERS]
    _IMPORTED.clear()
    _FOLDERS.clear()


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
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


def _require_distinct_imports(folders: Iterable[Path]) -> None:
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
