"""Rankings across datasets, as tables and as CSV files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.formats.files import file_stem
from evenhand.reports.glossary import TRADEOFF_SCORE
from evenhand.reports.labels import ACCESS, classifier_label, title_column
from evenhand.reports.ranking import RankedMethods, Ranking, RankingRow
from evenhand.reports.shipment import RAN_HERE
from evenhand.reports.tables.annotations import NEEDS_GROUP
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number

TASKS_IN_A_TABLE = 20
_COULD_BE_BEST = "Could be the best on datasets like these. The rows without this mark are ruled out."
_SCORE = "A trade-off score of 0 is no better than mixing plain and constant decisions; 1 closes the gap at no cost."
_OVERALL = {
    "Method": "",
    "Classifier": "",
    "Trade-off score ↑": TRADEOFF_SCORE,
    "Mean rank ↓": "A method's place by trade-off score, averaged over datasets. 1 is best.",
    "Wins ↑": "",
    "Beats ↑": "",
    "Ran on": "",
}
_COUNTS = (
    "Wins is the share of its matches won, against each rival on each dataset. Beats counts the rivals that it is "
    "significantly above (Wilcoxon's test, Holm's correction). Ran on counts tasks: where it did not run, it scores 0."
)


def overall_table(ranking: Ranking, subset: RankedMethods, context: Context) -> Table:
    """Return each method's mean score, mean rank and wins."""
    notes, datasets = Notes(), ranking.independent_datasets
    won = dict.fromkeys(subset.rows, 0.0)
    beaten = dict.fromkeys(subset.rows, 0)
    for pair in subset.wins:
        ties = datasets - pair.wins - pair.losses
        won[pair.ahead] += pair.wins + ties / 2
        won[pair.behind] += pair.losses + ties / 2
        beaten[pair.ahead] += pair.significant
    rules_out = not all(row.could_be_best for row in subset.rows)
    matches = datasets * (len(subset.rows) - 1)
    rows = [
        [
            *name_cells(row, context, notes),
            replace(interval_cell(row.score, 2), marks=notes.marks({_COULD_BE_BEST: row.could_be_best and rules_out})),
            TableCell(number(row.mean_rank, 1)),
            TableCell(f"{won[row] / matches:.0%}" if matches else "–"),
            TableCell(str(beaten[row])),
            TableCell(f"{row.tasks}/{len(ranking.datasets)}"),
        ]
        for row in subset.rows
    ]
    return Table(
        name=file_stem(f"ranking-{ranking.criterion.id}{subset.suffix}"),
        caption=f"Ranking for {ranking.criterion.title}, {subset.which}: the mean trade-off score over datasets, with "
        f"its 95% interval. Tasks on one dataset count as one. {_SCORE}",
        header=[[TableCell(text, meaning=meaning) for text, meaning in _OVERALL.items()]],
        sections=[Section("", rows)],
        stub=2,
        title=f"Ranking: {ranking.criterion.title}, {subset.which}",
        notes=[*notes, Note(_COUNTS), *map(Note, ranking.omissions)],
        is_compact=True,
    )


def score_tables(ranking: Ranking, context: Context) -> Iterator[Table]:
    """Yield each method's score on each task, in as many tables as it takes to keep them legible."""
    names = [dataset.name for dataset in ranking.datasets]
    labels = [
        data.name if names.count(data.name) == 1 else f"{data.name}/{data.protected}" for data in ranking.datasets
    ]
    highest = np.nan_to_num([row.by_task for row in ranking.everyone.rows]).round(2).max(axis=0)
    for start in range(0, len(labels), TASKS_IN_A_TABLE):
        shown, notes = range(len(labels))[start : start + TASKS_IN_A_TABLE], Notes()
        sections: dict[bool, list[list[TableCell]]] = {False: [], True: []}
        for row in ranking.everyone.rows:
            scores = [_score_cell(row.by_task[task], highest[task]) for task in shown]
            cells = [*name_cells(row, context, notes, marks_group=False), *scores, _score_cell(row.score.mean, np.nan)]
            sections[context.uses_group(row.method, row.classifier)].append(cells)
        yield Table(
            name=file_stem(f"scores-{ranking.criterion.id}" + (f"-{start // TASKS_IN_A_TABLE + 1}" if start else "")),
            caption=f"Trade-off scores for {ranking.criterion.title} on each task, as means over seeds. {_SCORE} Bold "
            "is a task's highest. A dash is a method that did not run, and counts as 0.",
            header=[list(map(TableCell, ["Method", "Classifier", *(labels[task] for task in shown), "Mean"]))],
            sections=[Section(ACCESS[uses_group], rows) for uses_group, rows in sections.items() if rows],
            stub=2,
            title=f"Scores by task: {ranking.criterion.title}",
            notes=[*notes, *map(Note, ranking.omissions)],
            is_compact=True,
        )


def ranking_frame(rankings: Sequence[Ranking], context: Context) -> pd.DataFrame:
    """Return each criterion's ranking of all methods, as in ``ranking.csv``."""
    rows = []
    for ranking in rankings:
        for row in ranking.everyone.rows:
            whose = (ranking.criterion.id, row.method, row.classifier, context.uses_group(row.method, row.classifier))
            rows.append((*whose, *row.score, row.mean_rank, row.tasks, *title_column(row, context).values()))
    columns = ["criterion", "method", "classifier", "needs_group", "score", "low", "high", "mean_rank", "tasks"]
    return pd.DataFrame(rows, columns=[*columns, "title"] if context.entries else columns)


def wins_frame(rankings: Sequence[Ranking], context: Context) -> pd.DataFrame:
    """Return every pair's wins, as in ``wins.csv``."""
    rows = []
    for ranking in rankings:
        for ahead, behind, *outcome in ranking.everyone.wins:
            pair = (ranking.criterion.id, ahead.method, ahead.classifier, behind.method, behind.classifier)
            titles = [title for row in (ahead, behind) for title in title_column(row, context).values()]
            rows.append((*pair, *outcome, *titles))
    whose = ["criterion", "method", "classifier", "rival", "rival_classifier"]
    titled = ["title", "rival_title"] if context.entries else []
    return pd.DataFrame(rows, columns=[*whose, "wins", "losses", "p_value", "p_holm", *titled])


def name_cells(row: RankingRow, context: Context, notes: Notes, *, marks_group: bool = True) -> list[TableCell]:
    """Return the cells of a row's method and classifier."""
    method = context.method(row.method, row.title)
    flags = {
        NEEDS_GROUP: marks_group and context.uses_group(row.method, row.classifier),
        RAN_HERE: context.ran_beside_shipped(row.method),
    }
    marks = notes.marks(flags)
    return [
        TableCell(method.title, marks=marks, method=row.method),
        TableCell(classifier_label(row.classifier, method, context)),
    ]


def _score_cell(score: float, highest: float) -> TableCell:
    """Without its leading zero, a score is narrow enough for twenty to fit across a page."""
    return TableCell(number(score, 2).removeprefix("0"), bold=bool(np.round(score, 2) == highest > 0))
