"""Dividing a table's rows at random. Every function here keeps a person's rows together."""

from dataclasses import dataclass

import numpy as np

from evenhand.datasets.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Split:
    """Positions of the training, validation and test rows."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def hold_out(data: Dataset, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the rows kept and of those held out, stratified by label and group.

    Each (group, label) cell gives its share of people, to within one. A person counts in the cell of their first
    row, and a cell of one person stays with the rows kept.
    """
    people, cells = _people_and_cells(data)
    sizes = np.bincount(cells, minlength=2 * len(data.group_names))
    held = np.diff(np.round(share * sizes.cumsum()), prepend=0).clip(max=(sizes - 1).clip(min=0))
    shuffled = np.random.default_rng(seed).permutation(len(cells))
    order = shuffled[np.argsort(cells[shuffled], kind="stable")]
    rank_in_cell = np.arange(len(cells)) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_held = np.empty(len(cells), dtype=bool)
    is_held[order] = rank_in_cell < np.repeat(held, sizes)
    return np.flatnonzero(~is_held[people]), np.flatnonzero(is_held[people])


def three_way(data: Dataset, *, test: float, validation: float, seed: int) -> Split:
    """Hold out a share of all people for testing, then a share of the rest for validation."""
    rest, test_rows = hold_out(data, test, seed)
    train, validation_rows = hold_out(data.take(rest), validation, seed)
    return Split(rest[train], rest[validation_rows], test_rows)


def assign_folds(data: Dataset, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold. People are dealt out cell by cell, so each fold has its share of groups and labels."""
    people, cells = _people_and_cells(data)
    dealt = np.lexsort([np.random.default_rng(seed).random(len(cells)), cells])
    return np.asarray((np.argsort(dealt) % folds)[people])


def sample_rows(data: Dataset, rows: int, seed: int) -> np.ndarray:
    """Return the positions of at most so many rows, drawn whole people at a time, in the table's order."""
    people = data.person_codes
    sizes = np.bincount(people)
    order = np.random.default_rng(seed).permutation(len(sizes))
    is_drawn = np.empty(len(sizes), dtype=bool)
    is_drawn[order] = sizes[order].cumsum() <= rows
    return np.flatnonzero(is_drawn[people])


def _people_and_cells(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's person, and each person's (group, label) cell."""
    people = data.person_codes
    cells = 2 * data.group_codes + data.sides.to_numpy()
    if data.people is None:
        return people, cells
    first_rows = np.unique(people, return_index=True)[1]
    return people, cells[first_rows]
