"""A whole scan: split the people, search one half, and test what was found on the other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.comparisons import compare, correct_by_holm, p_value
from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.reading.labels import why_errors_are_unknown
from evenhand.bench.auditing.reading.request import Request
from evenhand.bench.auditing.reading.table import Reading
from evenhand.bench.auditing.sample import Grouping, Sample
from evenhand.bench.auditing.scan.columns import Column, cut_into_levels
from evenhand.bench.auditing.scan.search import Conditions, Menu, Search
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.features import read_features
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.table import Table
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.pages.audit import SIGNIFICANCE, Harm, Scan, Subgroup

MOST_COLUMNS = 100
MOST_SEARCHED = 150_000
"""The search takes half the people, or so many rows if that is less. All the others confirm."""

_GUESSES = 3
_STRONG = 10
"""Noise hardly ever scores this much. Such a subgroup is set aside, and the search is run again without it."""

_RESTATES = 0.97
"""A column restates the decisions or the labels if it alone gives them with this balanced accuracy."""


@dataclass(frozen=True, eq=False)
class _Target:
    """Which rows can suffer a harm, and which do."""

    harm: Harm
    at_risk: np.ndarray
    is_harmed: np.ndarray


def scan_for_subgroups(table: Table, request: Request, reading: Reading) -> Scan:
    """Return the subgroups that the table's other columns, and the protected ones, describe."""
    sample, options = reading.sample, request.options
    people = None if sample.people is None else pd.Series(sample.people, index=reading.members.index)
    features, dropped = read_features(
        table, options, reading.members, people, list(map(table.find, request.outcome_columns))
    )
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


def find_subgroups(sample: Sample, columns: list[Column]) -> Scan:
    """Return the subgroups that are found on one half of the people and confirmed on the other."""
    people = np.arange(len(sample)) if sample.people is None else sample.people
    share = min(0.5, MOST_SEARCHED / len(sample))
    is_searched = (np.random.default_rng(0).permutation(people.max() + 1) < share * (people.max() + 1))[people]
    subgroups: list[Subgroup] = []
    guesses = []
    if columns:
        menu = Menu.of(columns)
        guesses = [(target, one) for target in _targets(sample) for one in _guess(menu, sample, target, is_searched)]
        subgroups = _confirm(menu, sample, guesses, ~is_searched)
    names = [column.name for column in columns]
    return Scan(subgroups, names, int(is_searched.sum()), int((~is_searched).sum()), len(guesses))


def _restated(column: Column, sample: Sample) -> str:
    for outcome, values in (("decisions", sample.decisions), ("labels", sample.labels)):
        if values is not None:
            table = np.bincount(3 * column.codes + values + 1, minlength=3 * column.levels).reshape(-1, 3)[:, 1:]
            if table.sum(axis=0).all() and (table / table.sum(axis=0)).max(axis=1).sum() / 2 >= _RESTATES:
                return outcome
    return ""


def _targets(sample: Sample) -> Iterator[_Target]:
    is_refused = sample.decisions == 0
    yield _Target("refused", np.ones(len(sample), dtype=bool), is_refused)
    if sample.labels is not None and not why_errors_are_unknown(sample, sample.everyone):
        yield _Target("wrongly refused", sample.labels == 1, is_refused)
        yield _Target("wrongly selected", sample.labels == 0, ~is_refused)
        yield _Target("misjudged", sample.has_outcome, sample.decisions != sample.labels)


def _guess(menu: Menu, sample: Sample, target: _Target, is_searched: np.ndarray) -> list[Conditions]:
    """Return a few subgroups that hardly overlap, from the searched rows alone."""
    rows = np.flatnonzero(is_searched & target.at_risk)
    guesses: list[Conditions] = []
    while len(guesses) < _GUESSES and 0 < target.is_harmed[rows].sum() < len(rows):
        found = Search(menu, rows, target.is_harmed[rows], _worth(sample, rows, target.is_harmed[rows])).subgroups()
        if found and found[0][0] >= _STRONG:
            guesses.append(found[0][1])
            rows = rows[~menu.members(found[0][1])[rows]]
            continue
        taken: list[np.ndarray] = []
        for _, conditions in found:
            members = menu.members(conditions)[rows]
            if len(guesses) < _GUESSES and not any(_overlap(members, other) for other in taken):
                guesses.append(conditions)
                taken.append(members)
        break
    return guesses


def _worth(sample: Sample, rows: np.ndarray, is_harmed: np.ndarray) -> np.ndarray:
    """Return weights that add up to the number of independent rows. The heaviest are capped, or they would be all."""
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    weights = weights.clip(max=np.quantile(weights, 0.98)) / weights.mean()
    rate = np.average(is_harmed, weights=weights)
    errors = weights * (is_harmed - rate)
    variance = max(
        (errors**2).sum(), 0 if sample.people is None else (np.bincount(sample.people[rows], errors) ** 2).sum()
    )
    return np.asarray(weights * weights.sum() * rate * (1 - rate) / variance)


def _overlap(first: np.ndarray, second: np.ndarray) -> bool:
    return bool((first & second).sum() > 0.5 * min(first.sum(), second.sum()))


def _confirm(menu: Menu, sample: Sample, guesses: list[tuple[_Target, Conditions]], rows: np.ndarray) -> list[Subgroup]:
    """Return the guesses that hold in the other rows, after allowing for their number."""
    members = [menu.members(conditions) for _, conditions in guesses]
    tests = [_test(sample, target, own, rows) for (target, _), own in zip(guesses, members, strict=True)]
    corrected = correct_by_holm([chance for _, chance in tests], len(tests))
    subgroups: list[Subgroup] = []
    confirmed: list[tuple[Harm, np.ndarray]] = []
    for (target, conditions), own, (estimator, _), chance in zip(guesses, members, tests, corrected, strict=True):
        if chance >= SIGNIFICANCE:
            continue
        # It must hold beyond the subgroups that are already reported. Errors of one kind explain errors of any.
        explains = ("wrongly refused", "wrongly selected", "misjudged") if target.harm == "misjudged" else [target.harm]
        if earlier := [other for harm, other in confirmed if harm in explains]:
            is_new = ~np.any(earlier, axis=0)
            if is_new[own].mean() < 0.5 or _test(sample, target, own, rows & is_new)[1] * len(guesses) >= SIGNIFICANCE:
                continue
        confirmed.append((target.harm, own))
        inside, outside = estimator.rate_by_group("selection_rate").values()
        words = [menu.columns[one.column].describe(np.array(one.chosen)) for one in sorted(conditions)]
        share = float(np.average(own, weights=sample.weights))
        comparison = compare(inside, outside, chance)
        subgroups.append(
            Subgroup(target.harm, words, int(own.sum()), share, inside, outside, comparison.difference, chance)
        )
    return subgroups


def _test(sample: Sample, target: _Target, is_member: np.ndarray, rows: np.ndarray) -> tuple[Estimator, float]:
    """Return the harm in a subgroup and in the rest, and the p-value, which is 1 unless the subgroup is worse off."""
    sides = Grouping("", ("subgroup", "rest"), (~is_member).astype(np.intp)).among(rows & target.at_risk)
    harms = Sample(target.is_harmed.astype(np.int8), weights=sample.weights, people=sample.people)
    estimator = Estimator(harms.predictions(sides))
    if harms.count_people(sides).min() < FEWEST_PEOPLE:
        return estimator, 1.0
    fraction = estimator.intervals.fraction("selection_rate")
    return estimator, p_value(fraction, 0, 1) if fraction.rates[0] > fraction.rates[1] else 1.0
