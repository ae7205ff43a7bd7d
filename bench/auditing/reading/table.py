"""The rows of a table that have a decision or a score, with their labels, groups, people and weights."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.disclosure import ShownGroups, decide_what_to_show, rows_of_the_median
from evenhand.bench.auditing.reading.label_checks import check_decisions, check_scores
from evenhand.bench.auditing.reading.references import find_references
from evenhand.bench.auditing.reading.request import Request
from evenhand.bench.auditing.reading.rules import Rule, Scores, code_predictions
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import column_of, form_groups, require_two_groups
from evenhand.datasets.reading.notes import describe_roles, describe_small_groups
from evenhand.datasets.reading.options import as_list
from evenhand.datasets.reading.outcomes import code_outcomes
from evenhand.datasets.reading.person_column import find_people
from evenhand.datasets.reading.rows import SelectedRows, select_rows
from evenhand.datasets.reading.spelling import fold
from evenhand.datasets.reading.table import Table
from evenhand.datasets.reading.weight_column import read_weights


@dataclass(frozen=True, eq=False)
class Reading:
    """A table as an audit understands it.

    Attributes
    ----------
    sample : Sample
        With the decisions of the first rule.
    shown : list of ShownGroups
        The groups of each attribute and, if there are several, then their intersection.
    references : dict
        The reference groups that the user named, by the title of their grouping.
    members : Series
        Each row's group in the last grouping, indexed by position in the table.
    """

    sample: Sample
    rules: list[Rule]
    scores: Scores | None
    shown: list[ShownGroups]
    references: dict[str, str]
    members: pd.Series
    rows_without_decision: int
    left_out: list[str]
    notes: list[str]


def read_audit(table: Table, request: Request) -> Reading:
    """Return the rows to audit. One without a label or a group stays, and counts wherever it can."""
    options = request.options
    *label, column = map(table.find, request.outcome_columns)
    rows = _select_rows(table, request)
    columns = rows.columns
    weights = read_weights(table, options, pd.Series("all rows", index=columns.index), list(columns))
    weightless = 0 if weights is None else int((weights == 0).sum())
    if weights is not None:
        columns, weights = columns[weights > 0], weights[weights > 0]
    attributes = _form_groups(columns, list(options.protected))
    groupings = [Grouping.of(groups, columns.index) for groups in attributes]
    groupings[-1] = replace(groupings[-1], is_attribute=len(groupings) == 1)
    members = pd.Series(pd.Categorical(groupings[-1].codes), index=columns.index)
    people = find_people(table, options, members, list(columns))
    coded = {"Label": _code_labels(columns[label], request)} if label else {}
    scores = _read_scores(columns[column], request) if request.thresholds else None
    favorable_high = None if scores is None else scores.favorable_high
    sample = Sample(
        decisions=np.zeros(len(columns), dtype=np.int8),  # What may be shown does not depend on them.
        labels=coded["Label"].fillna(UNKNOWN).to_numpy(dtype=np.int8) if label else None,
        scores=favorable_high,
        by_score=None if favorable_high is None else favorable_high.argsort(),
        weights=None if weights is None else weights.to_numpy(),
        people=None if people is None else people.to_numpy(),
    )
    shown, in_no_table = decide_what_to_show(sample, groupings)
    if scores is None:
        coded["Decision"] = code_predictions(columns[[*label, column]], request)
        rules = [Rule(coded["Decision"].to_numpy(dtype=np.int8))]
    else:
        in_median = rows_of_the_median(sample, shown)
        rules = [scores.cut(threshold, sample.weights, in_median) for threshold in request.thresholds]
    sample = replace(sample, decisions=rules[0].decisions)
    if not request.selected and scores is None:
        check_decisions(sample, column, listed(options.favorable))
    elif not request.selected:
        check_scores(sample, column)
    coded = {role: values.reindex(rows.columns.index) for role, values in coded.items()}
    notes = [
        f"Rows: {len(sample):,} with a {'score' if scores else 'decision'}.",
        *describe_roles(rows.columns, coded, people),
        *(f"Selected: {rule.words}." for rule in rules if rule.words),
        *([] if weights is None else [f"Weights: {weights.name!r}. Counts of rows and people are not weighted."]),
        *describe_small_groups(attributes[-1], attributes[:-1] or attributes),
        *(typed.note for typed in rows.typed.values() if typed.note),
        *table.notes,
    ]
    left_out = {f"Rows without a value in {column!r}": rows.left_out, "Rows with a weight of 0": weightless}
    in_nothing = [f"{which}, left out of everything: {count:,}." for which, count in left_out.items() if count]
    return Reading(
        sample=sample,
        rules=rules,
        scores=scores,
        shown=shown,
        references=find_references(groupings, request.references, options.privileged),
        members=members,
        rows_without_decision=rows.left_out + weightless,
        left_out=[*in_nothing, *in_no_table],
        notes=notes,
    )


def _select_rows(table: Table, request: Request) -> SelectedRows:
    options = request.options
    # A marker such as NA is a group if an option names it as one.
    references = [text.partition("=")[2] for text in request.references]
    types = {table.find(request.column): "number"} if request.thresholds else {}
    options = replace(options, type=types | options.types_of(table.names))
    optional = [*as_list(options.label), *(column_of(attribute, table.names) for attribute in options.protected)]
    return select_rows(
        table,
        options,
        request.outcome_columns,
        optional=optional,
        named_outcomes=request.selected,
        named_groups=references,
    )


def _form_groups(columns: pd.DataFrame, protected: list[str]) -> list[pd.Series]:
    """Return the groups of each attribute and of their intersection, each in the rows where they are known."""
    found = {}
    for attributes in [*([attribute] for attribute in protected), *([protected] if len(protected) > 1 else [])]:
        names = list(dict.fromkeys(column_of(attribute, columns) for attribute in attributes))
        known = columns[names].dropna()
        if known.empty:
            raise InputError(f"No row has a decision and a value in {listed(names)}.")
        groups = form_groups(known, attributes)[0]
        require_two_groups(groups)
        found[groups.name] = groups
    return list(found.values())


def _code_labels(labels: pd.DataFrame, request: Request) -> pd.Series:
    name, options = labels.columns[0], request.options
    if labels[name].nunique() < 2:
        held = f"only one class, {listed(labels[name].dropna().unique())}" if labels[name].count() else "no outcome"
        raise InputError(
            f"Column {name!r} has {held}. Error rates need both. Leave out --label to audit selection rates alone."
        )
    return code_outcomes(labels, options.favorable, options.unfavorable)[name]


def _read_scores(column: pd.Series, request: Request) -> Scores:
    if column.dtype.kind not in "iuf":
        raise InputError(f"--score needs numbers, but --type gives column {column.name!r} another type.")
    values = column.to_numpy(dtype="float32" if "float32" in str(column.dtype).lower() else "float64")
    return Scores(str(column.name), values, low_is_favorable="low" in map(fold, request.selected))
