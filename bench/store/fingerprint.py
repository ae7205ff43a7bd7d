"""A hash of the code behind a result, so that the store never answers for code that has changed."""

import ast
import hashlib
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import cloudpickle

from evenhand.bench.store.files_read import content_hash
from evenhand.bench.store.pickling import snapshot
from evenhand.datasets import InputError
from evenhand.metrics.declaration import Metric, metric

_INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("purelib", "platlib"))
_FIRST_SEEN: dict[str, tuple[object, str]] = {}


class Fingerprints:
    """Hashes of modules with all that they import, by source for own code and by version for libraries.

    It reads import statements, those inside functions too, and runs none. One instance serves one run.
    """

    def __init__(self) -> None:
        self.libraries: dict[str, str] = {}
        self._read = cache(_read)
        self.of_module = cache(self._of_module)

    def of_value(self, value: Any) -> str:
        """Return the hash of a class or a parameter's value with all the code in it, such as a pipeline's steps."""
        if isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113 (it takes text of any length)
            return digest(str(value), content_hash(str(value)))  # A library may open it without Python's knowing.
        if isinstance(value, str | int | float | None):
            return repr(value)
        if isinstance(value, list | tuple | dict):
            return digest([self.of_value(part) for part in (value.items() if isinstance(value, dict) else value)])
        state, modules = snapshot(value)
        return digest(state, [self.of_module(module) for module in sorted(modules)])

    def _of_module(self, start: str) -> str:
        parts: dict[str, str] = {}
        seen: set[tuple[str, str | None]] = set()
        waiting: list[tuple[str, str | None]] = [(start, None)]
        while waiting:
            module, wanted = step = waiting.pop()
            top = module.partition(".")[0]
            if step in seen or top in sys.stdlib_module_names:
                continue
            seen.add(step)
            if top != "evenhand" and (version := _library_version(top)):
                parts[top] = self.libraries[top] = version
            elif path := _source_file(module):
                code, imports = self._read(module, path)
                # Of a package's re-exports, follow only the one that was asked for.
                named = [(source, name) for source, name in imports if name == wanted and path.stem == "__init__"]
                if not (named and top == "evenhand"):  # Our own packages do nothing but re-export.
                    parts[module] = code
                waiting += named or imports
                if wanted and path.stem == "__init__" and not named:
                    waiting += [(f"{module}.{wanted}", None), *_lazy_export(module, wanted)]
            elif wanted:  # A folder without an __init__.py.
                waiting.append((f"{module}.{wanted}", None))
        return digest(sorted(parts.items()))


def digest(*parts: Any) -> str:
    """Return a short hash of plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _read(module: str, path: Path) -> tuple[str, list[tuple[str, str | None]]]:
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    # Only a plugin file's classes are hashed with all that they use, which takes in a metric that a method calls.
    is_plugin = module in sys.modules and module in cloudpickle.list_registry_pickle_by_value()
    names = vars(sys.modules[module]) if is_plugin else {}
    metrics = frozenset(name for name, value in names.items() if isinstance(value, Metric))
    decorators = frozenset(name for name, value in names.items() if value is metric)
    code, imports = _parse(path.read_bytes(), package, metrics, decorators)
    if spec := getattr(sys.modules.get(module), "__spec__", None):  # Reloading a module gives it a new spec.
        if _FIRST_SEEN.get(module, (None,))[0] is not spec:
            _FIRST_SEEN[module] = spec, code
        elif _FIRST_SEEN[module][1] != code:
            raise InputError(f"{path.name} has changed since Python imported it. Reload it or restart Python.")
    return code, imports


@cache
def _parse(
    source: bytes, package: str, metrics: frozenset[str], decorators: frozenset[str]
) -> tuple[str, list[tuple[str, str | None]]]:
    """Return the hash of some code, and its imports. A plugin's ``metrics`` are left out: they come after the store."""

    def is_metric(step: ast.stmt) -> bool:
        return isinstance(step, ast.FunctionDef) and step.name in metrics

    def is_decorator(step: ast.stmt) -> bool:
        return isinstance(step, ast.ImportFrom) and all(name.name in decorators for name in step.names)

    tree = ast.parse(source)
    tree.body = [step for step in tree.body if not (is_metric(step) or is_decorator(step))]
    code = digest(ast.dump(_without_docstrings(tree)))
    imports: list[tuple[str, str | None]] = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [(alias.name, None) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imports += [(origin, alias.name) for alias in node.names]
    return code, imports


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what ``ast.walk`` does but for expressions, which are most of a tree and hold no statement."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _without_docstrings(tree: ast.Module) -> ast.Module:
    """Remove each statement that is nothing but a text. Comments and layout are not in the tree to begin with."""
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [step for step in node.body if not (isinstance(step, ast.Expr) and _is_text(step.value))]
    return tree


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _lazy_export(package: str, name: str) -> Iterator[tuple[str, None]]:
    """Yield the home of a name that a package finds on demand, as ``evenhand.methods`` does with its classes."""
    if home := inspect.getmodule(getattr(sys.modules.get(package), name, None)):
        yield home.__name__, None


def _source_file(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


@cache
def _library_version(top: str) -> str | None:
    """Return the version of an installed library, or None for code that is edited in place."""
    path = _source_file(top)
    if path is not None and not _is_installed(path):
        return None
    try:
        return metadata.version({"sklearn": "scikit-learn"}.get(top, top))
    except metadata.PackageNotFoundError:
        return " ".join(metadata.version(name) for name in _distributions().get(top, [])) or None


def _is_installed(path: Path) -> bool:
    """Whether an installer put a top-level module here: in this environment, or as with ``pip install --user``."""
    if any(path.is_relative_to(folder) for folder in _INSTALLED):
        return True
    folder = path.parent.parent if path.stem == "__init__" else path.parent
    line = f"\n{path.relative_to(folder).as_posix()},".encode()
    return any(line in b"\n" + record.read_bytes() for record in folder.glob("*.dist-info/RECORD"))


_distributions = cache(metadata.packages_distributions)
