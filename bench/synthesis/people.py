"""Which rows may be about one person, whether or not a column says so.

Rows of one group are taken for one person's if they share what different people hardly ever do: a value in a column
whose values hardly repeat, or two values that otherwise do not go together. Where that is wrong, a few rows are
left out and a value is withheld. Were one person taken for many, her values would be handed out as common ones.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, permutations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

from evenhand.bench.synthesis.originals import read_originals
from evenhand.datasets import Dataset, InputError
from evenhand.metrics.groups import FEWEST_PEOPLE

FEWEST_TO_HIDE_IN = 50
"""A table needs so many people."""
TIMES_CHANCE = 10
"""Two values must go together this many times as often as chance would have it, or the root of their rows if more."""
HARDLY_REPEATS = 0.75
"""A column hardly repeats if this share of its values are in one row each."""
TIMES_TYPICAL = 2
"""A person keeps at most this many times the rows of the median person."""
RESTATES = 0.9
"""A column restates a protected number, as a year of birth does an age, if their ranks correlate this much."""


class _Column:
    """A column's values as codes, with -1 for an empty cell, and who else holds them.

    Attributes
    ----------
    holders, in_group : arrays
        For each row, how many rows have its value: in the table, and in its own group.
    may_be_own : array
        Which rows have a value that could be one person's, as that of half a group cannot.
    strangers : array of shape (2, pairs)
        Pairs of rows that share a value but not a group, and so are not one person's.
    """

    def __init__(self, codes: np.ndarray, groups: np.ndarray) -> None:
        self.codes, self.holders, self.in_group = codes, _rows_like(codes), _rows_like(codes, groups)
        self.may_be_own = (codes >= 0) & (self.holders > 1) & (2 * self.in_group < _rows_like(groups))
        order = np.lexsort([groups, codes])
        first, second = pairs = np.array([order[:-1], order[1:]])
        self.strangers = pairs[
            :, (codes[first] >= 0) & (codes[first] == codes[second]) & (groups[first] != groups[second])
        ]
        self.sizes = np.unique_counts(codes[codes >= 0]).counts
        self.is_detailed = len(self.sizes) >= FEWEST_TO_HIDE_IN
        self.hardly_repeats = self.is_detailed and np.mean(self.sizes == 1) >= HARDLY_REPEATS

    def within_one_group(self) -> np.ndarray:
        """Return the code of each value that several rows hold, all in one group."""
        is_linked = self.may_be_own & (self.holders == self.in_group) & (self.holders >= FEWEST_PEOPLE)
        return np.where(is_linked, self.codes, -1)

    def goes_along(self, key: Self) -> bool:
        """Whether most strangers who share a key also share this beyond chance, as townspeople do their region."""
        first, second = self.codes[key.strangers]
        by_chance = self.holders.mean() / len(self.codes)
        return bool(np.count_nonzero(first == second) > len(first) * (1 + by_chance) / 2 + 1)


def by_person(data: Dataset, rng: np.random.Generator) -> tuple[Dataset, list[str]]:
    """Return the rows with their presumed people, of whom none has far more rows than is typical, and notes on that."""
    people = presumed_people(data)
    sizes = np.bincount(people)
    notes = []
    if len(sizes) <= data.person_codes.max():
        joined = pd.Series(data.person_codes).groupby(people).transform("nunique") > 1
        notes.append(
            f"{joined.sum():,} rows share values as only one person's rows usually do, so the number of people "
            f"behind them is taken to be {len(np.unique(people[joined])):,}."
        )
        data = replace(data, people=pd.Series(people))
    if len(sizes) < FEWEST_TO_HIDE_IN:
        cause = f"The table has {len(sizes)} people. Hiding each among others takes {FEWEST_TO_HIDE_IN} or more."
        way_out = ["If those are different people, leave out a column that only restates another, with --drop."]
        raise InputError(" ".join([cause, *notes, *(way_out if notes else [])]))
    most = TIMES_TYPICAL * int(np.median(sizes))
    if surplus := int((sizes - most).clip(min=0).sum()):
        notes.append(f"Nobody may outweigh the others, so {surplus:,} rows beyond {most} of one person were left out.")
        data = few_rows_each(data, most, rng)
    return data, notes


def presumed_people(data: Dataset) -> np.ndarray:
    """Return a number for each row's person. Rows that ``data.people`` joins stay joined."""
    assert data.layout is not None
    groups = data.group_codes
    dropped = [_Column(codes.loc[data.positions].to_numpy(), groups) for _, codes in data.layout.dropped_codes.items()]
    columns = [_Column(codes, groups) for codes in _kept_columns(data)]
    columns += [column for column in dropped if column.is_detailed]
    links = chain(
        [data.person_codes],
        (column.codes for column in dropped if column.hardly_repeats and not column.strangers.size),  # Identifiers.
        (column.within_one_group() for column in columns if column.hardly_repeats),
        _share_two_values(columns, groups),
    )
    return _join(links, len(data))


def few_rows_each(rows: Dataset, most: int, rng: np.random.Generator) -> Dataset:
    """Return at most so many rows of each person, drawn at random."""
    people = pd.Series(rows.person_codes).iloc[rng.permutation(len(rows))]
    return rows.take(np.sort(people.groupby(people).head(most).index))


def _kept_columns(data: Dataset) -> list[np.ndarray]:
    """Return the codes of the features and of protected numbers, with -1 for an empty cell."""
    assert data.layout is not None
    protected = read_originals(data).drop(columns=data.layout.label).select_dtypes("number")
    features = data.X
    for _, column in protected.items():
        ranks = features.select_dtypes("number").rank().loc[:, lambda ranks: ranks.nunique() > 1]
        features = features.drop(columns=ranks.columns[ranks.corrwith(column.rank()).abs() > RESTATES])
    return [pd.factorize(column)[0] for _, column in features.join(protected).items()]


def _share_two_values(columns: list[_Column], groups: np.ndarray) -> Iterator[np.ndarray]:
    """Yield codes for the rows that make up half of a value's holders in a group, and share a second by no chance."""
    group_sizes = _rows_like(groups)
    unlikely = 0.1 / (len(groups) * len(columns) ** 2)  # So that luck links no rows in nine tables of ten.
    for key, other in permutations(columns, 2):
        rows = np.flatnonzero(key.may_be_own & other.may_be_own)
        if not len(rows) or other.goes_along(key):
            continue
        cells = _combine(key.codes[rows], other.codes[rows], groups[rows])
        alike, holders, fellows = _rows_like(cells), key.holders[rows], key.in_group[rows]
        in_other_groups = _rows_like(key.codes[rows], other.codes[rows]) - alike
        # A few rows that share an income may be one account though their groups differ, so they excuse nothing.
        in_other_groups[key.hardly_repeats & (holders <= max(FEWEST_TO_HIDE_IN, len(groups) / 100))] = 0
        chances = [  # Of the second value, among:
            (other.holders[rows] - alike) / len(groups),  # all other rows,
            (other.in_group[rows] - alike) / group_sizes[rows],  # those of the group,
            in_other_groups / (holders - fellows + 1),  # those of other groups that have the first value,
            np.minimum(other.holders[rows] / len(groups), 1 / len(other.sizes)),  # and the column's values.
        ]
        chance = np.max(chances, axis=0)
        times = (alike - 1) / (holders - 1) / chance
        is_linked = (2 * alike >= fellows) & (times >= np.sqrt(alike).clip(min=TIMES_CHANCE))
        is_linked[is_linked] = binom.sf(alike[is_linked] - 2, holders[is_linked] - 1, chance[is_linked]) < unlikely
        if is_linked.any():
            link = np.full(len(groups), -1)
            link[rows[is_linked]] = cells[is_linked]
            yield link


def _combine(*columns: np.ndarray) -> np.ndarray:
    """Return a code for each combination of these codes."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        combined = combined * (int(codes.max()) + 2) + codes + 1
    return np.asarray(pd.factorize(combined)[0])


def _rows_like(*columns: np.ndarray) -> np.ndarray:
    """Return, for each row, how many rows have the same codes."""
    combined = _combine(*columns)
    return np.asarray(np.bincount(combined)[combined])


def _join(links: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Number the people. Rows that share a code in any of the links are one person's, and -1 is no code."""
    starts, ends = [], []
    for link in links:
        linked = np.flatnonzero(link >= 0)
        _, first, codes = np.unique(link[linked], return_index=True, return_inverse=True)
        starts.append(linked)
        ends.append(linked[first[codes]])
    edges = np.concatenate(starts), np.concatenate(ends)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1])
