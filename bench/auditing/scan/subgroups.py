"""A whole scan: split the people, search one half, and test what was found on the other."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.reading.request import Request
from evenhand.bench.auditing.reading.table import Reading
from evenhand.bench.auditing.sample import Sample
from evenhand.bench.auditing.scan.columns import LeveledColumn, cut_into_levels
from evenhand.bench.auditing.scan.confirm import confirm_guesses
from evenhand.bench.auditing.scan.guess import guess_subgroups
from evenhand.bench.auditing.scan.search import Conditions, Menu
from evenhand.bench.auditing.scan.targets import Target, list_targets
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.features import read_features
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.table import Table
from evenhand.reports.pages.audit import Scan, Subgroup

MOST_COLUMNS = 100
MOST_SEARCHED = 150_000
"""The search takes half the people, or so many rows if that is less. All the others confirm."""

_RESTATES = 0.97
"""A column restates the decisions or the labels if it alone gives them with this balanced accuracy."""


def scan_for_subgroups(table: Table, request: Request, reading: Reading) -> Scan:
    """Return the subgroups that the table's other columns, and the protected ones, describe."""
    sample, options = reading.sample, request.options
    people = None if sample.people is None else pd.Series(sample.people, index=reading.members.index)
    outcomes = list(map(table.find, request.outcome_columns))
    features, dropped = read_features(table, options, reading.members, people, outcomes)
    if len(features) > MOST_COLUMNS:
        raise InputError(f"--scan searches at most {MOST_COLUMNS} columns, not {len(features):,}. Use --drop.")
    kept = {*map(table.find, options.keep), *(column_of(attribute, table.names) for attribute in options.protected)}
    columns = []
    for name, typed in features.items():
        column = cut_into_levels(typed.values, sample.people)
        if not column.labels or not np.ptp(column.codes):
            dropped[name] = "it has no common value that sets some rows apart"
        elif name not in kept and (outcome := _restated(column, sample)):
            dropped[name] = f"it restates the {outcome}; --keep overrules this"
        else:
            columns.append(column)
    return replace(find_subgroups(sample, columns), columns_left_out=dropped)


def find_subgroups(sample: Sample, columns: list[LeveledColumn]) -> Scan:
    """Return the subgroups that are found on one half of the people and confirmed on the other."""
    people = np.arange(len(sample)) if sample.people is None else sample.people
    share = min(0.5, MOST_SEARCHED / len(sample))
    is_searched = (np.random.default_rng(0).permutation(people.max() + 1) < share * (people.max() + 1))[people]
    subgroups: list[Subgroup] = []
    guesses: list[tuple[Target, Conditions]] = []
    if columns:
        menu = Menu.of(columns)
        for target in list_targets(sample):
            guesses += [(target, one) for one in guess_subgroups(menu, sample, target, is_searched)]
        subgroups = confirm_guesses(menu, sample, guesses, ~is_searched)
    names = [column.name for column in columns]
    return Scan(subgroups, names, int(is_searched.sum()), int((~is_searched).sum()), len(guesses))


def _restated(column: LeveledColumn, sample: Sample) -> str:
    for outcome, values in (("decisions", sample.decisions), ("labels", sample.labels)):
        if values is not None:
            table = np.bincount(3 * column.codes + values + 1, minlength=3 * column.levels).reshape(-1, 3)[:, 1:]
            if table.sum(axis=0).all() and (table / table.sum(axis=0)).max(axis=1).sum() / 2 >= _RESTATES:
                return outcome
    return ""
