"""Leaderboards and their comparisons, as tables and as CSV files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate
from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow, Outcome, PairedTest, Verdict
from evenhand.reports.formats.files import file_stem
from evenhand.reports.formats.plain import capitalized, plain
from evenhand.reports.labels import ACCESS, classifier_label, metric_cell, row_label, row_name, task_stem, title_column
from evenhand.reports.run_info import parameters
from evenhand.reports.tables.annotations import LEVELS_DOWN, NEAR_CONSTANT, NEEDS_GROUP, SECTIONS
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number
from evenhand.reports.verdict import caveats

_COULD_BE_BEST = "Could be the best: the test rows cannot tell these apart. That does not make them equal."
_TEST_COLUMNS = ["difference", "p_holm", "detectable", "difference_low", "difference_high"]
_BEST_FIRST = ("better", "undecided", "worse", "undefined")
_WHERE = ["dataset", "protected", "criterion", "budget"]


def best_table(leaderboards: Sequence[Leaderboard], context: Context) -> Table:
    """Return for each of a task's budgets the best method with the group, the best without it, and no method."""
    notes, sections = Notes(), []
    for leaderboard in leaderboards:
        rows = [
            _best_cells(kind, row, leaderboard, context, notes) for kind, row in _choices(leaderboard.verdict).items()
        ]
        sections.append(Section(_best_title(leaderboard), rows))
    dataset = leaderboards[0].dataset
    gap = _gap_heading("Test", [leaderboard.criterion for leaderboard in leaderboards])
    names = map(TableCell, ["Method", "Classifier", "Kind"])
    return Table(
        name=file_stem(f"best-{task_stem(dataset, context)}"),
        caption=f"{dataset.label}. For each budget, the best in {context.objective.title} of the methods that meet it "
        "on validation rows. Values are on test rows, with 95% intervals. Others may be as good: see the findings.",
        header=[[*names, *_objective_headings(context), gap, _budget_heading()]],
        sections=sections,
        stub=3,
        title="The best method for each budget",
        notes=list(notes),
    )


def leaderboard_table(leaderboard: Leaderboard, context: Context) -> Table:
    """Return one budget's ranking."""
    dataset, notes = leaderboard.dataset, Notes()
    has_regret = any(not np.isnan(row.regret) for row in leaderboard.rows)
    sections: dict[str, list[list[TableCell]]] = {title: [] for title in SECTIONS}
    for row in leaderboard.rows:
        cells = _cells(row, leaderboard, context, notes)
        sections[_section(row, context)].append([*cells, TableCell(number(row.regret, 3))] if has_regret else cells)

    measure, mean = ("ratio", "mean ratio") if leaderboard.criterion.is_ratio else ("gap", "mean absolute gap")
    gaps = [_gap_heading(rows, [leaderboard.criterion]) for rows in ("Validation", "Test")]
    headings = [TableCell("Method"), TableCell("Classifier"), *_objective_headings(context), *gaps, _budget_heading()]
    remarks = list(caveats(leaderboard))
    if leaderboard.verdict.why_too_small:
        remarks.append(f"The data is too small to rank: {leaderboard.verdict.why_too_small}.")
    if has_regret:
        headings.append(TableCell("Regret ↓"))
        remarks.append(
            f"Regret is the {context.objective.title} given up against the frontier, at the same gap and the same "
            "access to the group."
        )
    rule = "The ratio is the lowest group's over the highest's." if leaderboard.criterion.is_ratio else dataset.gap_rule
    return Table(
        name=_name("leaderboard", leaderboard, context),
        caption=f"{dataset.label}. Leaderboard for {leaderboard.title}. Each seed chooses a method's setting on its "
        f"validation rows; the validation {measure} is the {mean} there. The rest is on test rows: means over seeds "
        f"with 95% intervals. {rule}",
        header=[headings],
        sections=[Section(title, rows) for title, rows in sections.items() if rows],
        stub=2,
        title=f"Leaderboard: {leaderboard.title}",
        notes=[*notes, *map(Note, remarks)],
    )


def own_method_table(leaderboard: Leaderboard, context: Context) -> Table:
    """Return the study's own method against each of the others."""
    notes = Notes()
    by_other: dict[LeaderboardRow, list[TableCell]] = {}
    for pair in leaderboard.own_comparisons:
        standing = TableCell(pair.standing, rank=_BEST_FIRST.index(pair.standing))
        by_other.setdefault(pair.second, []).extend([interval_cell(pair.difference, 3), standing])
    sections: dict[str, list[list[TableCell]]] = {}
    for other, cells in by_other.items():
        sections.setdefault(_section(other, context), []).append([*_name_cells(other, context, notes), *cells])
    own = row_name(leaderboard.own_comparisons[0].first, context)
    own_is = TableCell("Own is", meaning="Better or worse if that is significant. Undecided does not mean equal.")
    names = map(TableCell, ["Against", "Classifier"])
    headings = [*names, metric_cell(context.objective_metric), own_is, TableCell("Unfairness ↓"), own_is]
    return Table(
        name=_name("own-method", leaderboard, context),
        caption=f"{leaderboard.dataset.label}. {own} minus each other method, at their settings for "
        f"{leaderboard.title}: paired differences on test rows, with 95% intervals. Unfairness is how far the "
        f"{leaderboard.criterion.noun} is from {leaderboard.criterion.fair:g}. Better and worse are significant at "
        "5% over the whole table (Holm's correction).",
        header=[headings],
        sections=[Section(title, sections[title]) for title in SECTIONS if title in sections],
        stub=2,
        title=f"Own method: {leaderboard.title}",
        notes=list(notes),
    )


def leaderboard_frame(leaderboards: Sequence[Leaderboard], context: Context) -> pd.DataFrame:
    """Return every row of every leaderboard, as in ``leaderboard.csv``."""
    return pd.DataFrame(
        {
            **dict(zip(_WHERE, _where(leaderboard), strict=True)),
            "method": row.method,
            "classifier": row.classifier,
            "params_by_seed": json.dumps([dict(parameters(setting.params)) for setting in row.chosen]),
            "validation_gap": leaderboard.validation_gap(row),
            **_columns(row.beside),
            **_columns({"gap": row.gap}),
            "outcome": row.outcome,
            "regret": row.regret,
            "near_constant": row.near_constant,
            "levels_down": row.levels_down,
            "eligible": row.eligible,
            "best": row is leaderboard.best,
            "could_be_best": row.could_be_best,
            "classifier_by_seed": json.dumps([setting.classifier for setting in row.chosen]),
            **_columns({context.objective.id: row.objective}),
            **title_column(row, context),
        }
        for leaderboard in leaderboards
        for row in leaderboard.rows
    )


def comparisons_frame(leaderboards: Sequence[Leaderboard], context: Context) -> pd.DataFrame:
    """Return the test of every pair of eligible contenders, as in ``comparisons.csv``."""
    rows = []
    for leaderboard in leaderboards:
        names = {row: plain(row_name(row, context)) for row in leaderboard.rows}
        for pair in leaderboard.comparisons:
            rows.append((*_where(leaderboard), names[pair.first], names[pair.second], *_test_values(pair)))
    return pd.DataFrame(rows, columns=[*_WHERE, "ahead", "behind", *_TEST_COLUMNS])


def own_method_frame(leaderboards: Sequence[Leaderboard], context: Context) -> pd.DataFrame:
    """Return the tests of the study's own method, as in ``own-method.csv``."""
    rows = []
    for leaderboard in leaderboards:
        for pair in leaderboard.own_comparisons:
            measure = context.objective.id if pair.measure == "objective" else pair.measure
            names = [plain(row_name(row, context)) for row in (pair.first, pair.second)]
            rows.append((*_where(leaderboard), *names, measure, *_test_values(pair)))
    return pd.DataFrame(rows, columns=[*_WHERE, "own", "other", "measure", *_TEST_COLUMNS])


def _test_values(pair: PairedTest) -> tuple[float, ...]:
    return pair.difference.value, pair.p_value, pair.detectable, pair.difference.low, pair.difference.high


def _cells(row: LeaderboardRow, leaderboard: Leaderboard, context: Context, notes: Notes) -> list[TableCell]:
    is_best = row is leaderboard.best
    names = _name_cells(row, context, notes, bold=is_best)
    is_close = row.could_be_best and sum(one.could_be_best for one in leaderboard.rows) > 1
    objective = replace(interval_cell(row.objective, 3), marks=notes.marks({_COULD_BE_BEST: is_close}), bold=is_best)
    gaps = [TableCell(number(leaderboard.validation_gap(row), 3)), interval_cell(row.gap, 3)]
    return [*names, objective, *_beside_cells(row, context), *gaps, _outcome_cell(row)]


def _objective_headings(context: Context) -> list[TableCell]:
    return [metric_cell(context.registry[name]) for name in (context.objective.id, *context.objective.beside)]


def _beside_cells(row: LeaderboardRow, context: Context) -> list[TableCell]:
    return [TableCell(number(row.beside[name].value, 3)) for name in context.objective.beside]


def _best_title(leaderboard: Leaderboard) -> str:
    title = capitalized(leaderboard.title)
    if leaderboard.verdict.why_none == "too small":
        return f"{title}: too few rows to recommend anything"
    if leaderboard.verdict.plain_within:
        return f"{title}: met with no method on validation rows"
    return title if leaderboard.best else f"{title}: nothing is recommended"


def _choices(verdict: Verdict) -> dict[str, LeaderboardRow]:
    """Where nothing is recommended, only the plain classifier is left."""
    plain = verdict.plain_within or verdict.plain
    return {ACCESS[row.uses_group]: row for row in verdict.leaders} | ({"No method": plain} if plain else {})


def _best_cells(
    kind: str, row: LeaderboardRow, leaderboard: Leaderboard, context: Context, notes: Notes
) -> list[TableCell]:
    marks = notes.marks({NEAR_CONSTANT: row.near_constant, LEVELS_DOWN: row.levels_down})
    label = row_label(row, context, without=[] if row.other_aim else ["constraint"])  # The section names that.
    return [
        TableCell(label, marks=marks, bold=row is leaderboard.best, method=row.method),
        _classifier_cell(row, context),
        TableCell(kind),
        interval_cell(row.objective, 3),
        *_beside_cells(row, context),
        interval_cell(row.gap, 3),
        _outcome_cell(row),
    ]


def _name_cells(row: LeaderboardRow, context: Context, notes: Notes, *, bold: bool = False) -> list[TableCell]:
    flags = {NEEDS_GROUP: row.uses_group, NEAR_CONSTANT: row.near_constant, LEVELS_DOWN: row.levels_down}
    if row.other_aim:
        flags[f"Aims at {row.other_aim.replace('-', ' ')}: the study has no setting of it for this criterion."] = True
    label = TableCell(row_label(row, context), bold=bold, marks=notes.marks(flags), method=row.method)
    return [label, _classifier_cell(row, context)]


def _name(kind: str, leaderboard: Leaderboard, context: Context) -> str:
    task = task_stem(leaderboard.dataset, context)
    return file_stem(f"{kind}-{task}-{leaderboard.criterion.id}-{leaderboard.budget:g}")


def _where(leaderboard: Leaderboard) -> tuple[object, ...]:
    return leaderboard.dataset.name, leaderboard.dataset.protected, leaderboard.criterion.id, leaderboard.budget


def _section(row: LeaderboardRow, context: Context) -> str:
    within, outside, controls = SECTIONS
    return controls if context.methods[row.method].control else within if row.eligible else outside


def _columns(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, estimate in estimates.items():
        columns |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return columns


def _gap_heading(rows: str, criteria: Sequence[Criterion]) -> TableCell:
    """Return the heading of some criteria's values, on ``Test`` or on ``Validation`` rows."""
    kinds = {"ratio →1" if criterion.is_ratio else "gap →0" for criterion in criteria}
    meaning = f"The criterion's value on {rows.lower()} rows, such as the demographic parity gap."
    return TableCell(f"{rows} {kinds.pop() if len(kinds) == 1 else 'gap or ratio'}", meaning=meaning)


def _budget_heading() -> TableCell:
    meaning = (
        "The limit on the gap. It held if the whole 95% interval on test rows is within it, and broke if all is "
        "outside. Otherwise it is undecided: the test rows are too few to tell."
    )
    return TableCell("Budget", meaning=meaning)


def _classifier_cell(row: LeaderboardRow, context: Context) -> TableCell:
    return TableCell(classifier_label(row.classifier, context.methods[row.method], context))


def _outcome_cell(row: LeaderboardRow) -> TableCell:
    return TableCell(row.outcome, rank=get_args(Outcome).index(row.outcome))
