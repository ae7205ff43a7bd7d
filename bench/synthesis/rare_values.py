"""Keeping rare categories and protected values out of a synthetic table. ``Binning`` sees to features' numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.binning import Binning
from evenhand.datasets.dataset import as_features
from evenhand.datasets.layout import tally
from evenhand.datasets.number_curve import SHARED_BY

CATEGORY_SHARED_BY = 5
"""A category is handed out only when at least this many training people hold it."""


def without_rare_values(train: Dataset, rng: np.random.Generator) -> tuple[Dataset, list[str]]:
    """Return the rows with each rare category replaced by a common one, and notes on what was done.

    The same happens to the values that a label or a group stands for, such as each age in ``age>25``.
    """
    assert train.layout is not None
    layout, notes = train.layout, []
    if train.people is not None:
        train = one_row_each(train, rng)
        notes.append("The generator learned from one row of each person, so that a value's rarity counts people.")
    X = train.X.copy()
    for name, column in train.X.select_dtypes("category").items():
        rare = _is_rare(column)
        if rare.sum() > column.count() / 2:
            raise InputError(
                f"Most values of column {name!r} occur fewer than {CATEGORY_SHARED_BY} times, like names or dates, "
                "so a synthetic table would give real people away. Leave it out with --drop, or join values."
            )
        if rare.any():
            X[name] = _with_common(column, rng)
            notes.append(
                f"In {name!r}, categories that fewer than {CATEGORY_SHARED_BY} training people hold are not written "
                f"({rare.sum():,} of {len(rare):,} rows)."
            )
    notes += [
        f"Group {name!r} has only {size} training rows, so its synthetic rows may point to real people."
        for name, size in zip(train.group_names, train.cell_sizes.sum(axis=1), strict=True)
        if size < SHARED_BY
    ]
    originals = layout.originals.loc[train.positions].reset_index(drop=True)
    protected = tally(originals.drop(columns=layout.label), train.groups)
    members = {group: _blurred(group, counts, rng) for group, counts in protected.items()}
    outcomes = {
        label: counts[counts >= min(CATEGORY_SHARED_BY, counts.max())]
        for label, counts in tally(originals[[layout.label]], train.y).items()
    }
    return replace(train, X=X, layout=replace(layout, members=members, outcomes=outcomes)), notes


def one_row_each(rows: Dataset, rng: np.random.Generator) -> Dataset:
    """Return one row of each person, drawn at random."""
    shuffled = rng.permutation(len(rows))
    return rows.take(np.sort(shuffled[np.unique(rows.person_codes[shuffled], return_index=True)[1]]))


def _is_rare(column: pd.Series) -> pd.Series:
    counts = column.value_counts()
    return column.isin(counts.index[counts < CATEGORY_SHARED_BY])


def _with_common(column: pd.Series, rng: np.random.Generator) -> pd.Series:
    rare = _is_rare(column)
    rows = np.arange(len(column))
    rows[rare] = rng.choice(rows[~rare & column.notna()], rare.sum())
    return column.iloc[rows].set_axis(column.index)


def _blurred(group: str, counts: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Return a group's tally of protected values, with numbers drawn anew and rare categories replaced."""
    people = as_features(counts.index.repeat(counts).to_frame(index=False))
    for name, column in people.loc[:, people.nunique() > 1].items():
        if column.dtype != "category":
            binning = Binning(column.to_frame(), bins=2)
            people[name] = binning.decode(binning.encode(people), rng)[name]
        elif _is_rare(column).all():
            raise InputError(
                f"In group {group!r}, every value of {name!r} occurs fewer than {CATEGORY_SHARED_BY} times, so a "
                "synthetic table would give real people away. Join those values into one."
            )
        else:
            people[name] = _with_common(column, rng)
    return people.value_counts()[lambda n: n > 0]
