"""Finding methods by id, through the entry-point group ``evenhand.methods``. Each is imported only when used."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from evenhand.datasets import InputError
from evenhand.datasets.entry_points import load_entry_point
from evenhand.datasets.errors import unknown
from evenhand.methods.base import Method
from evenhand.metrics.objective import OutcomeKind


@cache
def _installed() -> dict[str, set[EntryPoint]]:
    found: dict[str, set[EntryPoint]] = {}
    for entry in entry_points(group="evenhand.methods"):
        found.setdefault(entry.name, set()).add(entry)
    return found


def method_ids(outcome: OutcomeKind | None = None) -> list[str]:
    """Return the id of every installed method, or of those that handle ``"yes-or-no"`` or ``"number"`` labels."""
    return [name for name in sorted(_installed()) if outcome is None or outcome in get_method(name).outcomes]


def get_method(method_id: str, plugins: Mapping[str, type[Method]] | None = None) -> type[Method]:
    """Return the class of an installed method, or of one among ``plugins``.

    Examples
    --------
    >>> get_method("reweighing").kind
    'preprocessor'
    """
    if plugins and method_id in plugins:
        return plugins[method_id]
    if method_id not in _installed():
        raise unknown("method", method_id, [*(plugins or ()), *method_ids()])
    method, address = load_entry_point("method", _installed()[method_id])
    if not (isinstance(method, type) and issubclass(method, Method) and method.id == method_id):
        raise InputError(f"{address} must be a subclass of one of the four kinds, with id = {method_id!r}.")
    return method


def plain_method() -> type[Method]:
    """Return the built-in method that ``is_plain``."""
    return get_method("baseline")


def find_class(name: str) -> type[Method] | None:
    """Return the installed method whose class has this name, if there is one."""
    for method_id, entries in _installed().items():
        if any(entry.attr == name for entry in entries):
            return get_method(method_id)
    return None
