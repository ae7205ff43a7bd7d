"""Packing a job for another process, with the code that it cannot import: plugin files' and notebooks'."""

import io
from functools import cache, cached_property, lru_cache
from typing import Any

import cloudpickle

_CACHED_FUNCTION = type(cache(print))


def travels_by_value(defined: Any) -> bool:
    """Whether a class or function cannot be found by its name in another process."""
    without_file = {"__main__", None, *cloudpickle.list_registry_pickle_by_value()}
    return defined.__module__ in without_file or "<" in getattr(defined, "__qualname__", "<")


class Packer(cloudpickle.Pickler):
    """cloudpickle would send a cached function by name alone, and refuses a cached property."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and travels_by_value(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def pack(value: Any) -> bytes:
    """Return bytes that ``cloudpickle.loads`` turns back into the value, in any process."""
    written = io.BytesIO()
    Packer(written).dump(value)
    return written.getvalue()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
