"""Loading a dataset, a method, a split or a study that an installed package offers."""

from collections.abc import Iterable
from importlib.metadata import EntryPoint
from typing import Any

from evenhand.datasets.errors import InputError, listed


def refuse_rival_claims(kind: str, name: str, claims: Iterable[str]) -> None:
    """Refuse an id that several packages claim. Which of them is found first would differ between machines."""
    if len(rivals := sorted(set(claims))) > 1:
        raise InputError(f"The {kind} id {name!r} is claimed by {listed(rivals)}. Uninstall or rename one.")


def load_entry_point(kind: str, entries: Iterable[EntryPoint]) -> tuple[Any, str]:
    """Return the object that the entry points of one name lead to, and its address. There must be at least one."""
    entries = list(entries)
    entry = entries[0]
    refuse_rival_claims(kind, entry.name, (rival.value for rival in entries))
    try:
        return entry.load(), entry.value
    except Exception as error:
        raise InputError(f"The {kind} {entry.name!r} failed to import: {type(error).__name__}: {error}") from error
