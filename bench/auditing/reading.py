"""From a user's table to the rows of an audit, with their decisions or scores, labels, groups, people and weights."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.bench.auditing.disclosure import ShownGroups, decide_what_to_show, rows_of_the_median
from evenhand.bench.auditing.label_checks import check_decisions, check_scores
from evenhand.bench.auditing.left_out import count_left_out_rows
from evenhand.bench.auditing.references import find_references
from evenhand.bench.auditing.request import Request
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.bench.auditing.scores import Scores, Selection
from evenhand.datasets.dataset import LeftOut
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.cells.missing import without_missing
from evenhand.datasets.reading.groups import (
    LOG,
    column_of,
    form_groups,
    name_values,
    parse_attribute,
    require_two_groups,
)
from evenhand.datasets.reading.notes import describe_roles, describe_small_groups
from evenhand.datasets.reading.options import Options, as_list, two_roles_error
from evenhand.datasets.reading.outcomes import code_decisions, code_label, code_outcomes, label_numbers, label_outcome
from evenhand.datasets.reading.people import find_people
from evenhand.datasets.reading.questions import Question
from evenhand.datasets.reading.rows import SelectedRows, read_weights, select_rows
from evenhand.datasets.reading.spelling import fold, looks_like, value_key
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.outcome import YES_OR_NO, Outcome

MOST_STRATA = 100


@dataclass(frozen=True, eq=False)
class Reading:
    """A table as an audit understands it.

    Attributes
    ----------
    sample : Sample
        With the decisions of the first selection.
    shown : list of ShownGroups
        The groups of each attribute and, if there are several, then their intersection.
    references, left_out : dict
        The reference group that the user named, and the rows that do not count, by the title of their grouping.
    members : Series
        Each row's group in the last grouping, indexed by position in the table.
    outcome_columns : list of str
        The column of labels, if there is one, and then that of decisions or scores.
    """

    sample: Sample
    selections: list[Selection]
    scores: Scores | None
    shown: list[ShownGroups]
    strata: Grouping | None
    references: dict[str, str]
    left_out: dict[str, tuple[LeftOut, ...]]
    members: pd.Series
    outcome_columns: list[str]
    outcome: Outcome
    warnings: list[str]
    notes: list[str]


def read_audit(table: RawTable, request: Request) -> Reading:
    """Return every row. One that lacks a decision, a label or a group counts wherever it can."""
    options = request.options
    *label, column = outcome_columns = [column_of(name, table.names) for name in request.outcome_columns]
    rows = _select_rows(table, request)
    columns = rows.columns
    strata = None if request.by is None else _read_strata(columns, request.by, request)
    weights = _read_weights(table, options, columns, column)
    if weights is not None:
        columns[column] = columns[column].where(weights > 0)
    has_decision = columns[column].notna().to_numpy()
    attributes = _form_groups(columns, list(options.protected), column)
    groupings = [Grouping.of(groups, columns.index) for groups in attributes]
    groupings[-1] = replace(groupings[-1], is_attribute=len(groupings) == 1)
    members = pd.Series(pd.Categorical(groupings[-1].codes), index=columns.index)
    outcome = label_outcome(columns[label[0]], options) if label else YES_OR_NO
    coded, warnings, numbers = {}, [], None
    scores = _read_scores(columns[column], request, outcome) if request.thresholds else None
    if outcome.is_number and scores is None:
        raise InputError("A numeric label goes with predicted numbers. Name them with --score, not --prediction.")
    if outcome.is_number and scores is not None:
        numbers = np.column_stack([label_numbers(columns[label[0]], outcome), scores.values])
    elif label:
        coded["Label"] = _code_labels(columns[label[0]], columns[column], request)
    if scores:
        sides = columns[column].dropna() > columns[column].median()
    else:
        coded["Decision"] = _code_decisions(columns[outcome_columns], request)
        sides = coded["Decision"].dropna()
        warnings = _check_refusals(columns[column][coded["Decision"] == 0], request)
    people = _find_people(table, options, members, list(columns), sides)
    favorable_high = None if scores is None else scores.favorable_high
    sample = Sample(
        decisions=np.where(has_decision, 0, UNKNOWN),  # What may be shown depends only on who has one.
        labels=_codes(coded["Label"]) if "Label" in coded else None,
        scores=favorable_high,
        by_score=None if favorable_high is None else favorable_high.argsort(),
        weights=None if weights is None else weights.to_numpy(),
        people=None if people is None else people.to_numpy(),
        numbers=numbers,
    )
    shown = decide_what_to_show(sample, groupings, request)
    if scores is None:
        selections = [Selection(_codes(coded["Decision"]))]
    else:
        in_median = rows_of_the_median(sample, shown)
        selections = [scores.cut(threshold, sample.weights, in_median) for threshold in request.thresholds]
    sample = replace(sample, decisions=selections[0].decisions)
    if not request.selected and scores is None:
        check_decisions(sample, column, listed(options.favorable))
    elif not request.selected and numbers is None:
        check_scores(sample, column)
    notes = [
        f"Rows: {has_decision.sum():,} with a {'score' if scores else 'decision'}.",
        *describe_roles(columns, coded, people, options.label),
        *[f"Label: the number {outcome.name!r}. Favorable: {outcome.favorable} values."] * outcome.is_number,
        *(f"Selected: {selection.words}." for selection in selections if selection.words),
        *([] if weights is None else [f"Weights: {weights.name!r}. Counts of rows and people are not weighted."]),
        *describe_small_groups(attributes[-1], attributes[:-1] or attributes),
        *(typed.note for typed in rows.typed.values() if typed.note),
        *table.describe(),
    ]
    return Reading(
        sample=sample,
        selections=selections,
        scores=scores,
        shown=shown,
        strata=strata,
        references=find_references(groupings, request.references, options.privileged),
        left_out={one.listed.title: count_left_out_rows(sample, one, outcome_columns) for one in shown},
        members=members,
        outcome_columns=outcome_columns,
        outcome=outcome,
        warnings=warnings,
        notes=notes,
    )


def _select_rows(table: RawTable, request: Request) -> SelectedRows:
    options = request.options
    # A marker such as NA is a group if an option names it as one.
    references = [text.partition("=")[2] for text in request.references]
    types = {column_of(request.column, table.names): "number"} if request.thresholds else {}
    protected = [*options.protected, *as_list(request.by)]
    options = replace(options, type=types | options.types_of(table.names), protected=protected)
    return select_rows(
        table, options, request.outcome_columns, named_outcomes=request.selected, named_groups=references
    )


def _read_strata(columns: pd.DataFrame, by: str, request: Request) -> Grouping:
    """Take the column of ``--by`` out of the ``columns``, and return its values: numbers and dates in their order."""
    name, sign, _ = parse_attribute(by, list(columns))
    if name in (column_of(other, columns) for other in request.options.protected):
        raise two_roles_error(name)
    values = columns.pop(name).dropna()
    codes, distinct = pd.factorize(form_groups(values.to_frame(), [by])[0] if sign else values)
    if not 2 <= len(distinct) <= MOST_STRATA:
        way_out = " Join some, such as days into months, or cut them, as in --by 'COL>10'." * (len(distinct) > 2)
        raise InputError(f"--by takes from 2 to {MOST_STRATA} values, and {by!r} has {len(distinct):,}.{way_out}")
    names = pd.Series(name_values(distinct))
    keys = pd.to_numeric(names, errors="coerce"), pd.to_datetime(names, errors="coerce", format="mixed", utc=True)
    in_order = names[next(key for key in (*keys, names) if not key.hasnans).argsort(kind="stable")]
    groups = pd.Series(pd.Categorical(names, in_order).take(codes), index=values.index, name=by if sign else name)
    return Grouping.of(groups, columns.index)


def _read_weights(table: RawTable, options: Options, columns: pd.DataFrame, decisions: str) -> pd.Series | None:
    """Return each row's weight. A row with neither a decision nor a weight gets the mean."""
    is_weighed = columns[decisions].notna()
    if options.weight is not None:
        is_weighed |= without_missing(table.column(table.find(options.weight)), options.missing)[columns.index].notna()
    weights = read_weights(table, options, pd.Series("all rows", index=columns.index[is_weighed]), list(columns))
    return None if weights is None else weights.reindex(columns.index, fill_value=weights.mean())


def _find_people(
    table: RawTable, options: Options, members: pd.Series, used: list[str], outcome: pd.Series
) -> pd.Series | None:
    """Return each row's person. Only rows with a decision can show that people repeat, so the others count singly."""
    people = find_people(table, options, members if options.person else members[outcome.index], used, outcome)
    if people is None:
        return None
    others = pd.Series(len(people) + np.arange(len(members)), index=members.index)
    return people.reindex(members.index).fillna(others).astype("int64")


def _form_groups(columns: pd.DataFrame, protected: list[str], decisions: str) -> list[pd.Series]:
    """Return the groups of each attribute and of their intersection, each in the rows where they are known."""
    found = {}
    for attributes in [*([attribute] for attribute in protected), *([protected] if len(protected) > 1 else [])]:
        names = list(dict.fromkeys(column_of(attribute, columns) for attribute in attributes))
        known = columns[names].dropna()
        if columns[decisions][known.index].isna().all():
            raise InputError(f"No row has a decision and a value in {listed(names)}.")
        groups = form_groups(known, attributes)[0]
        require_two_groups(groups)
        found[groups.name] = groups
    return list(found.values())


def _code_labels(labels: pd.Series, decisions: pd.Series, request: Request) -> pd.Series:
    options = request.options
    if labels.nunique() < 2:
        held = f"only one class, {listed(labels.dropna().unique())}" if labels.count() else "no outcome"
        raise InputError(
            f"Column {labels.name!r} has {held}. Error rates need both. Leave out --label to audit selection alone."
        )
    if options.unfavorable and request.selected and not request.thresholds:  # Some may name refusals, and no outcome.
        outcomes = set(map(value_key, labels.unique() if options.favorable else ()))
        refusals = set(map(value_key, decisions.unique())) - (outcomes - set(map(value_key, options.favorable)))
        options = replace(options, unfavorable=[one for one in options.unfavorable if value_key(one) not in refusals])
    return code_label(labels, options)


def _code_decisions(outcomes: pd.DataFrame, request: Request) -> pd.Series:
    """Return 1 for each favorable decision. The decisions are the last column, after any labels."""
    decisions, options = outcomes.iloc[:, -1], request.options
    if parse_attribute(request.column, list(outcomes))[1]:
        raise InputError(f"--prediction takes a column, not {request.column!r}. See --selected, or --score.")
    if not request.selected and not options.favorable:
        raise InputError(
            f"Column {decisions.name!r} holds {listed(decisions.dropna().unique())}. Name the decision that is good "
            "for the person with --selected VALUE."
        )
    try:
        if request.selected:
            return code_decisions(decisions, request.selected)
        return code_outcomes(outcomes, options.favorable, options.unfavorable)[decisions.name]
    except InputError as error:
        way_out = "" if request.selected else " Decisions with a coding of their own take --selected VALUE."
        raise InputError(f"{error}{way_out} Scores take --score in place of --prediction.") from error


def _check_refusals(refused: pd.Series, request: Request) -> list[str]:
    """Return a warning if refusals have several values and not all are named. One may mean a good decision.

    A requirement must not rest on that, and nothing may rest on a value that looks like a good one.
    """
    values = {value_key(value): value for value in sorted(refused.unique(), key=str)}
    named = set(map(value_key, request.options.unfavorable))
    unnamed = [str(value) for key, value in values.items() if key not in named]
    good, holds = request.selected or request.options.favorable, f"Column {refused.name!r} holds"
    way_out = "Name each with --selected if it is good for the person, or with --unfavorable if it is a refusal."
    if near := [value for value in unnamed if any(looks_like(value, other) for other in good)]:
        raise InputError(f"{holds} {listed(near)}, which may be another way to write {listed(good)}. {way_out}")
    if len(values) < 2 or not unnamed:
        return []
    if request.require:
        doubt = f"{holds} {listed(unnamed)}, and a requirement needs the meaning of each."
        raise Question(f"{doubt} Name refusals with --unfavorable, and good ones with --selected.", unfavorable=unnamed)
    return [f"{holds} {listed(unnamed)}, which no option names. Here that counts as a refusal. {way_out}"]


def _codes(coded: pd.Series) -> np.ndarray:
    return np.asarray(coded.fillna(UNKNOWN), dtype=np.int8)


def _read_scores(column: pd.Series, request: Request, outcome: Outcome) -> Scores:
    if column.dtype.kind not in "iuf":
        raise InputError(f"--score needs numbers, but --type gives column {column.name!r} another type.")
    name = str(column.name)
    if (sign := parse_attribute(request.column, [name])[1]) == LOG:
        name = f"{LOG}({name})"
        column = label_numbers(column, Outcome("number", name=name))
    elif sign:
        raise InputError(f"--score takes a column, not {request.column!r}. Cut the scores with --threshold.")
    values = column.to_numpy(dtype="float32" if "float32" in str(column.dtype).lower() else "float64", na_value=np.nan)
    return Scores(name, values, low_is_favorable="low" in map(fold, request.selected or [outcome.favorable]))
