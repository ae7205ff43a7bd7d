"""A whole scan: split the people, search one half, and test what was found on the other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.reading import Reading
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.bench.auditing.scan.columns import LeveledColumn, cut_into_levels
from evenhand.bench.auditing.scan.search import Conditions, Menu, guess_subgroups
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.features import read_features
from evenhand.datasets.reading.groups import column_of
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.catalog import RATES
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.metrics.intervals import LEVEL, Intervals, holm
from evenhand.reports.pages.audit.values import Harm, Scan, Subgroup

MOST_COLUMNS = 100
MOST_SEARCHED = 150_000
"""The search takes half the people, or so many rows if that is less. All the others confirm."""

_RESTATES = 0.97
"""A column restates the decisions or the labels if it alone gives them with this balanced accuracy."""


@dataclass(frozen=True, eq=False)
class _Target:
    """Which rows can suffer a harm, and which do."""

    harm: Harm
    at_risk: np.ndarray
    is_harmed: np.ndarray


def scan_for_subgroups(table: RawTable, options: Options, reading: Reading) -> Scan:
    """Return the subgroups that the table's columns describe, among the rows with a decision that is not withheld."""
    is_withheld = [(one.listed.codes != UNKNOWN) & (one.decided.codes == UNKNOWN) for one in reading.shown]
    rows = np.flatnonzero(reading.sample.has_decision & ~np.any(is_withheld, axis=0))
    if not len(rows):
        return Scan([], [], 0, 0, 0)
    sample, members = reading.sample.take(rows), reading.members.iloc[rows]
    people = None if sample.people is None else pd.Series(sample.people, index=members.index)
    decisions = pd.Series(sample.decisions, index=members.index)
    features, dropped = read_features(table, options, members, people, reading.outcome_columns, decisions)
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
    guesses: list[tuple[_Target, Conditions]] = []
    if columns:
        menu = Menu.of(columns)
        for target in _list_targets(sample):
            rows = np.flatnonzero(is_searched & target.at_risk)
            guesses += [(target, one) for one in guess_subgroups(menu, sample, rows, target.is_harmed)]
        subgroups = _confirm(menu, sample, guesses, ~is_searched)
    names = [column.name for column in columns]
    return Scan(subgroups, names, int(is_searched.sum()), int((~is_searched).sum()), len(guesses))


def _list_targets(sample: Sample) -> Iterator[_Target]:
    """Yield being refused and, where outcomes are known on both sides, each kind of error."""
    is_refused = sample.decisions == 0
    yield _Target("refused", np.ones(len(sample), dtype=bool), is_refused)
    if sample.labels is not None and not why_errors_are_unknown(sample, sample.everyone):
        yield _Target("wrongly refused", sample.labels == 1, is_refused)
        yield _Target("wrongly selected", sample.labels == 0, ~is_refused)
        yield _Target("misjudged", sample.has_outcome, sample.decisions != sample.labels)


def _confirm(menu: Menu, sample: Sample, guesses: list[tuple[_Target, Conditions]], rows: np.ndarray) -> list[Subgroup]:
    """Return the guesses that hold in the other rows, after allowing for their number."""
    members = [menu.members(conditions) for _, conditions in guesses]
    p_values = [_p_value(sample, target, own, rows) for (target, _), own in zip(guesses, members, strict=True)]
    subgroups: list[Subgroup] = []
    confirmed: list[tuple[Harm, np.ndarray]] = []
    for (target, conditions), own, p_value in zip(guesses, members, holm(p_values).tolist(), strict=True):
        if p_value >= 1 - LEVEL:
            continue
        # It must hold beyond the subgroups that are already reported. Errors of one kind explain errors of any.
        explains = ("wrongly refused", "wrongly selected", "misjudged") if target.harm == "misjudged" else [target.harm]
        if earlier := [other for harm, other in confirmed if harm in explains]:
            is_new = ~np.any(earlier, axis=0)
            if is_new[own].mean() < 0.5 or _p_value(sample, target, own, rows & is_new) * len(guesses) >= 1 - LEVEL:
                continue
        confirmed.append((target.harm, own))
        harms = _harms(sample, target, own, rows)
        rate, rest = harms.by_group(RATES["selection_rate"]).values()
        spared = _harms(sample, replace(target, is_harmed=~target.is_harmed), own, rows)
        in_all = _harms(sample, target, own, target.at_risk).by_group(RATES["selection_rate"])
        subgroups.append(
            Subgroup(
                harm=target.harm,
                conditions=[menu.columns[one.column].describe(np.array(one.chosen)) for one in sorted(conditions)],
                rows=int(own.sum()),
                share=float(np.average(own, weights=sample.weights)),
                rate_in_all=in_all["subgroup"].value,
                rest_in_all=in_all["rest"].value,
                rate=rate,
                rest=rest,
                difference=harms.contrast("selection_rate", "subgroup", "rest").difference,
                ratio=spared.contrast("selection_rate", "subgroup", "rest").ratio,
                p_value=p_value,
            )
        )
    return subgroups


def _harms(sample: Sample, target: _Target, is_member: np.ndarray, rows: np.ndarray) -> Intervals:
    """Return a subgroup and the rest among some rows, with the harm in the place of the decision."""
    sides = Grouping("", ("subgroup", "rest"), (~is_member).astype(np.intp)).among(rows & target.at_risk)
    harms = Sample(target.is_harmed.astype(np.int8), weights=sample.weights, people=sample.people)
    return Intervals(harms.predictions(sides))


def _p_value(sample: Sample, target: _Target, is_member: np.ndarray, rows: np.ndarray) -> float:
    """Return the p-value of a subgroup against the rest, which is 1 unless the subgroup is worse off."""
    is_tested = rows & target.at_risk
    if min(sample.count_people_among(is_tested & side) for side in (is_member, ~is_member)) < FEWEST_PEOPLE:
        return 1.0
    contrast = _harms(sample, target, is_member, rows).contrast("selection_rate", "subgroup", "rest")
    return contrast.p_value if contrast.difference.value > 0 else 1.0


def _restated(column: LeveledColumn, sample: Sample) -> str:
    for outcome, values in (("decisions", sample.decisions), ("labels", sample.labels)):
        if values is not None:
            table = np.bincount(3 * column.codes + values + 1, minlength=3 * column.levels).reshape(-1, 3)[:, 1:]
            if table.sum(axis=0).all() and (table / table.sum(axis=0)).max(axis=1).sum() / 2 >= _RESTATES:
                return outcome
    return ""
