"""An object as bytes that are the same in every process, for hashing. They are never loaded again."""

import dis
import inspect
import io
from collections.abc import Iterator
from types import CodeType
from typing import Any

import cloudpickle


def snapshot(value: Any) -> tuple[bytes, set[str]]:
    """Return a value's state with any code in it that has no file, and the modules that hold the rest of its code."""
    written = io.BytesIO()
    pickler = _Pickler(written)
    pickler.dump(value)
    return written.getvalue(), pickler.modules


class _Pickler(cloudpickle.Pickler):
    """cloudpickle finds the globals that code uses. This leaves out its random class ids and the cells' file names."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return str, (value.__name__,)
        if inspect.iscode(value):
            self.modules.update(_imported(value))
            # A set's order differs between processes.
            constants = [sorted(map(repr, part)) if isinstance(part, frozenset) else part for part in value.co_consts]
            return list, ([value.co_code, value.co_exceptiontable, constants, value.co_names, value.co_varnames],)
        if (inspect.isclass(value) or inspect.isfunction(value)) and value.__module__ != "builtins":
            if value.__module__ not in ("__main__", None) and "<" not in value.__qualname__:
                self.modules.add(value.__module__)
                if value.__module__ in cloudpickle.list_registry_pickle_by_value():  # A plugin file's.
                    return str, (value.__qualname__,)
            elif inspect.isclass(value):
                body = {
                    name: part
                    for name, part in vars(value).items()
                    if callable(part) or not name.startswith(("__", "_abc_"))
                }
                return str, (value.__qualname__,), (value.__bases__, body)
        return super().reducer_override(value)


def _imported(code: CodeType) -> Iterator[str]:
    """Yield what the import statements inside a function name."""
    package = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (package := step.argval):
            yield package
        elif step.opname == "IMPORT_FROM" and package:
            yield f"{package}.{step.argval}"
