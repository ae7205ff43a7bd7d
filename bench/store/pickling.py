"""Objects as bytes, with the code that has no module to import: plugin files' and notebooks'."""

import dis
import inspect
import io
import threading
import weakref
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pickle import PicklingError
from types import CodeType
from typing import Any

import cloudpickle

from evenhand.datasets import InputError

_CACHED_FUNCTION = type(cache(print))
_HOLD_NO_RESULT = (type(threading.Lock()), type(threading.RLock()), weakref.WeakKeyDictionary)


def _travels_by_value(defined: Any) -> bool:
    """Whether a class or function cannot be found by its name in another process."""
    without_file = {"__main__", None, *cloudpickle.list_registry_pickle_by_value()}
    return defined.__module__ in without_file or "<" in getattr(defined, "__qualname__", "<")


class _Packer(cloudpickle.Pickler):
    """cloudpickle would send a cached function by name alone, and refuses a cached property."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and _travels_by_value(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def pack(value: Any) -> bytes:
    """Return bytes that ``cloudpickle.loads`` turns back into the value, in any process."""
    written = io.BytesIO()
    _Packer(written).dump(value)
    return written.getvalue()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def snapshot(value: Any) -> tuple[bytes, set[str]]:
    """Return a value's state with any code in it that has no file, and the modules that hold the rest of its code.

    The bytes are for hashing: they are the same in every process, and cannot be loaded.
    """
    written = io.BytesIO()
    pickler = _Snapshotter(written)
    try:
        pickler.dump(value)
    except (TypeError, PicklingError) as error:
        name = getattr(value, "__name__", type(value).__name__)
        raise InputError(f"{name} uses an object that cannot be copied ({error}). Make it while fitting.") from error
    return written.getvalue(), pickler.modules


class _Snapshotter(_Packer):
    """cloudpickle finds the globals that code uses. This leaves out what differs between runs of the same code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> str | None:
        if type(value) in (set, frozenset) and all(isinstance(part, str) for part in value):
            return repr(sorted(value))
        return type(value).__name__ if isinstance(value, _HOLD_NO_RESULT) else None

    def reducer_override(self, value: Any) -> Any:
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return str, (value.__name__,)
        if inspect.iscode(value):  # Without its file's name, which a notebook makes up.
            self.modules.update(imports_in(value))
            return list, ([value.co_code, value.co_exceptiontable, value.co_consts, value.co_names, value.co_varnames],)
        if callable(value) and hasattr(value, "__qualname__") and getattr(value, "__module__", None):
            self.modules |= {value.__module__} - {"__main__"}
        if inspect.isclass(value) and _travels_by_value(value):  # Without the random id that cloudpickle gives it.
            body = {
                name: part
                for name, part in vars(value).items()
                if callable(part) or not name.startswith(("__", "_abc_"))
            }
            return str, (value.__qualname__,), (value.__bases__, body)
        return super().reducer_override(value)


def imports_in(code: CodeType) -> Iterator[str]:
    """Yield what the import statements inside a function name."""
    package = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (package := step.argval):
            yield package
        elif step.opname == "IMPORT_FROM" and package:
            yield f"{package}.{step.argval}"
