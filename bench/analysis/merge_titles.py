"""The titles of result folders that are joined. Each must still stand for one method or one classifier."""

import json
from collections.abc import Iterable, Mapping, Sequence

from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.study.title_checks import check_distinct
from evenhand.datasets import InputError
from evenhand.reports.context import ClassifierInfo, Context, EntryInfo, MethodInfo

_Entry = tuple[str, str]
"""A method's id, and its entry's title or nothing."""


def join_entries(
    contexts: Iterable[Context], cells: Sequence[CellInfo], methods: Mapping[str, MethodInfo]
) -> list[EntryInfo]:
    """Return the titled entries. Where folders name the same results differently, cells keep only the first title."""
    entries: dict[str, EntryInfo] = {}
    for entry in (entry for context in contexts for entry in context.entries):
        entries.setdefault(entry.title, entry)
    if not entries:
        return []
    kept = _distinct_entries(cells)
    for cell in cells:
        cell.contenders = [own for own in cell.contenders if (cell.method, own.title) in kept]

    titles, every_seed = [], {cell.seed for cell in cells}
    for (method, title), own_cells in kept.items():
        if {cell.seed for cell in own_cells} != every_seed:
            raise InputError(f"The folders have different titles for {method}. Run them again with the same ones.")
        fixed = entries[title].fixed if title else []
        meanings = {json.dumps([json.loads(cell.params).get(name) for name in fixed]) for cell in own_cells}
        titles += [title or methods[method].title] * len(meanings)
    check_distinct(titles, "methods")
    return list(entries.values())


def join_classifiers(contexts: Iterable[Context]) -> dict[str, ClassifierInfo]:
    """Return the classifiers, each with the first title that a folder gives it."""
    classifiers: dict[str, ClassifierInfo] = {}
    for context in contexts:
        for name, classifier in context.classifiers.items():
            known = classifiers.setdefault(name, classifier)
            known.title = known.title or classifier.title
            known.needs_group |= classifier.needs_group
    check_distinct([known.title or name for name, known in classifiers.items() if name == known.untuned], "classifiers")
    return classifiers


def _distinct_entries(cells: Sequence[CellInfo]) -> dict[_Entry, list[CellInfo]]:
    """Return each entry's cells. Of entries with the same cells, the first with a title stays."""
    by_entry: dict[_Entry, list[CellInfo]] = {}
    for cell in cells:
        for title in dict.fromkeys(own.title for own in cell.contenders):
            by_entry.setdefault((cell.method, title), []).append(cell)
    first: dict[tuple[str, ...], _Entry] = {}
    for entry in sorted(by_entry, key=lambda entry: not entry[1]):
        first.setdefault(tuple(cell.key for cell in by_entry[entry]), entry)
    return {entry: by_entry[entry] for entry in first.values()}
