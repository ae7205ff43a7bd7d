"""Leaderboards as tables."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from evenhand.metrics.criteria import CRITERIA
from evenhand.reports.board import Board, Estimate
from evenhand.reports.context import Context
from evenhand.reports.formats.files import file_stem
from evenhand.reports.labels import classifier_label, metric_label, standing_label, standing_name
from evenhand.reports.tables.annotations import LEVELS_DOWN, NEAR_CONSTANT, NEEDS_GROUP
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

_NOT_TOLD_APART = "Cannot be told from the best at this number of seeds. That does not make them equal."
_SECTIONS = ("Within the budget on validation rows", "Not within it, or near-constant", "Controls")


def leaderboard_table(board: Board, context: Context) -> Table:
    """Return one budget's ranking."""
    criterion, notes = CRITERIA[board.criterion], Notes()
    has_regret = any(not np.isnan(standing.regret) for standing in board.standings)
    sections: dict[str, list[list[TableCell]]] = {title: [] for title in _SECTIONS}
    for standing in board.standings:
        entrant = standing.chosen[0]
        method, pair = context.methods[entrant.method], board.against_best.get(standing)
        flags = {
            NEEDS_GROUP: method.needs_group,
            NEAR_CONSTANT: standing.near_constant,
            LEVELS_DOWN: standing.levels_down,
        }
        is_best = standing is board.best
        row = [
            TableCell(standing_label(standing, context), bold=is_best, marks=notes.marks(flags)),
            TableCell(classifier_label(entrant.classifier, method)),
            TableCell(
                number(standing.accuracy.mean, 3),
                "" if np.isnan(standing.accuracy.low) else number(standing.accuracy.high - standing.accuracy.mean, 3),
                marks=notes.marks({_NOT_TOLD_APART: pair is not None and not pair.significant}),
                bold=is_best,
            ),
            TableCell(number(standing.validation_gap, 3)),
            _with_interval(standing.gap),
            TableCell(standing.outcome(board.budget)),
            *([TableCell(number(standing.regret, 3))] if has_regret else []),
        ]
        sections[_SECTIONS[2 if method.control else 0 if standing.eligible else 1]].append(row)
    headings = ["Method", "Classifier", metric_label("accuracy"), "Val. gap", "Test gap", "Budget"]
    regret = "Regret is the accuracy given up against the frontier, at the same gap and the same access to the group."
    return Table(
        name=file_stem(f"leaderboard-{context.stem(board.dataset)}-{board.criterion}-{board.budget:g}"),
        caption=f"{board.dataset.label}. Leaderboard for {criterion.title} within {board.budget:g}. Each seed "
        "chooses a method's setting on its validation rows; Val. gap is the mean absolute gap there. The rest is on "
        f"test rows: means over seeds with 95% intervals. {board.dataset.gap_rule}",
        header=[[TableCell(text) for text in [*headings, *([metric_label("frontier_regret")] if has_regret else [])]]],
        sections=[Section(title, rows) for title, rows in sections.items() if rows],
        stub=2,
        title=f"Leaderboard: {criterion.title} within {board.budget:g}",
        notes=[*notes, *map(Note, board.caveats), *([Note(regret)] if has_regret else [])],
    )


def leaderboard_frame(boards: Sequence[Board]) -> pd.DataFrame:
    """Return every standing as a row, as in ``leaderboard.csv``."""
    return pd.DataFrame(
        {
            **_where(board),
            "method": standing.chosen[0].method,
            "classifier": standing.chosen[0].classifier,
            "params_by_seed": json.dumps([json.loads(entrant.params) for entrant in standing.chosen]),
            "validation_gap": standing.validation_gap,
            **dict(zip(("accuracy", "accuracy_low", "accuracy_high"), standing.accuracy, strict=True)),
            **dict(zip(("gap", "gap_low", "gap_high"), standing.gap, strict=True)),
            "outcome": standing.outcome(board.budget),
            "regret": standing.regret,
            "near_constant": standing.near_constant,
            "levels_down": standing.levels_down,
            "eligible": standing.eligible,
            "best": standing is board.best,
        }
        for board in boards
        for standing in board.standings
    )


def comparisons_frame(boards: Sequence[Board], context: Context) -> pd.DataFrame:
    """Return every paired test as a row, as in ``comparisons.csv``."""

    name = partial(standing_name, context=context)
    rows = [
        (*_where(board).values(), name(pair.ahead), name(pair.behind), pair.difference, pair.p_value, pair.detectable)
        for board in boards
        for pair in board.comparisons
    ]
    return pd.DataFrame(rows, columns=[*_where(boards[0]), "ahead", "behind", "difference", "p_holm", "detectable"])


def _where(board: Board) -> dict[str, object]:
    dataset = board.dataset
    return {
        "dataset": dataset.name,
        "protected": dataset.protected,
        "criterion": board.criterion,
        "budget": board.budget,
    }


def _with_interval(estimate: Estimate) -> TableCell:
    mean, low, high = (number(value, 3) for value in estimate)
    return TableCell(mean, aside="" if np.isnan(estimate.low) else f"[{low}, {high}]")
