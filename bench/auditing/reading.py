"""From a user's table to the rows of an audit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.bench.auditing.labels import check_decisions
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import form_groups, privileged_group
from evenhand.datasets.reading.notes import describe_groups, describe_rows
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.outcomes import code_decisions, code_outcomes
from evenhand.datasets.reading.people import find_people
from evenhand.datasets.reading.rows import read_weights, select_rows
from evenhand.datasets.reading.table import Table


@dataclass(frozen=True, eq=False)
class Reading:
    """A table as an audit understands it. ``notes`` say how."""

    sample: Sample
    grouping: Grouping
    privileged: str | None
    dropped_rows: int
    notes: list[str]


def read_decisions(table: Table, options: Options, prediction: str, selected: Sequence[object]) -> Reading:
    """Return the rows that have a decision and a group."""
    label = [] if options.label is None else [table.find(options.label)]
    prediction = table.find(prediction)
    rows = select_rows(table, options, [*label, prediction], optional=label, named=selected)
    columns = rows.columns
    coded = {"Label": code_outcomes(columns[label], options.favorable, options.unfavorable)[label[0]]} if label else {}
    coded["Decision"] = _code_decisions(columns[[*label, prediction]], options, selected)
    members = form_groups(columns, options.protected)[0]
    privileged = privileged_group(members, options.privileged)
    people = find_people(table, options, members, list(columns))
    weights = read_weights(table, options, members, list(columns))
    sample = Sample(
        decisions=coded["Decision"].to_numpy(dtype=np.int8),
        labels=coded["Label"].fillna(UNKNOWN).to_numpy(dtype=np.int8) if label else None,
        weights=None if weights is None else weights.to_numpy(),
        people=None if people is None else people.to_numpy(),
    )
    if not selected:
        check_decisions(sample, prediction, listed(options.favorable))
    attributes = [form_groups(columns, [attribute])[0] for attribute in options.protected]
    notes = [
        *describe_rows(rows, coded, people),
        *describe_groups(members, privileged, attributes),
        *(column.note for column in rows.typed.values() if column.note),
        *table.notes,
    ]
    grouping = Grouping.of(members, columns.index)
    if sample.weights is not None:
        grouping = grouping.among(sample.weights > 0)
    return Reading(sample, grouping, privileged, rows.left_out, notes)


def _code_decisions(outcomes: pd.DataFrame, options: Options, selected: Sequence[object]) -> pd.Series:
    """Return 1 for each favorable decision. The decisions are the last column, after any labels."""
    decisions = outcomes.iloc[:, -1]
    if selected:
        return code_decisions(decisions, selected)
    way_out = "Name the decision that is good for the person with --selected VALUE."
    if not options.favorable:
        raise InputError(f"Column {decisions.name!r} holds {listed(decisions.unique())}. {way_out}")
    try:
        return code_outcomes(outcomes, options.favorable, options.unfavorable)[decisions.name]
    except InputError as error:
        raise InputError(f"{error} Or, if the decisions have a coding of their own, use --selected VALUE.") from error
