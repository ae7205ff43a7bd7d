"""Rankings across datasets, as tables and as CSV files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.findings import RankedMethods, Ranking, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.glossary import TRADEOFF_SCORE
from evenhand.reports.labels import ACCESS, classifier_label, title_column
from evenhand.reports.ranking import omissions, which_methods
from evenhand.reports.tables.annotations import NEEDS_GROUP, RAN_HERE
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number

LEADERS = 3
TASKS_IN_A_TABLE = 20
_COULD_BE_BEST = "Could be the best on datasets like these. The rows without this mark are ruled out."
_SCORE = "A trade-off score of 0 is no better than mixing plain and constant decisions; 1 closes the gap at no cost."
_MEAN_RANK = "A method's place by trade-off score, averaged over datasets. 1 is best."
_COUNTS = (
    "Wins is the share of its matches won, against each rival on each dataset. Beats counts the rivals that it is "
    "significantly above (Wilcoxon's test, Holm's correction). It may be above others too: that test cannot tell."
)
_RAN_ON = "Ran on counts tasks: where a method did not run, it scores 0."


def leaders_table(rankings: Sequence[Ranking], context: Context) -> Table | None:
    """Return each criterion's first few group-blind methods, and its first few that use the group."""
    rankings, notes, sections = [ranking for ranking in rankings if ranking.subsets], Notes(), []
    datasets = list(dict.fromkeys(title for ranking in rankings for title in _own_columns(ranking)))
    for ranking in rankings:
        for uses_group, kind in ACCESS.items():
            highest: dict[tuple[str, str], RankingRow] = {}
            for row in ranking.everyone.rows:
                if row.uses_group == uses_group:
                    highest.setdefault((row.method, row.title), row)
            rows = [
                [
                    *_name_cells(row, context, notes, marks_group=False),
                    interval_cell(row.score, 2),
                    *_dataset_cells(row, ranking, datasets),
                ]
                for place, row in enumerate(highest.values())
                if place < LEADERS or context.is_in_focus(row.method)
            ]
            sections += [Section(f"{kind}: {ranking.criterion.title}", rows)] if rows else []
    if not sections:
        return None
    score = TableCell("Trade-off score ↑", meaning=TRADEOFF_SCORE)
    return Table(
        name="leaders",
        caption=f"The leading methods, each with its highest-ranked classifier: {_describe_scores(rankings)}",
        header=[[TableCell("Method"), TableCell("Classifier"), score, *map(TableCell, datasets)]],
        sections=sections,
        stub=2,
        title="The leading methods",
        notes=list(notes),
    )


def overall_table(ranking: Ranking, subset: RankedMethods, context: Context) -> Table:
    """Return each method's mean score and mean rank, with its wins or, on too few datasets, its score on each."""
    notes, datasets, (which, suffix) = Notes(), _own_columns(ranking), which_methods(subset)
    rules_out = not all(row.could_be_best for row in subset.rows)
    rows = []
    for row in subset.rows:
        names = _name_cells(row, context, notes)
        score = replace(
            interval_cell(row.score, 2), marks=notes.marks({_COULD_BE_BEST: row.could_be_best and rules_out})
        )
        wins = [] if ranking.too_few else [f"{row.won:.0%}" if len(subset.rows) > 1 else "–", str(row.beats)]
        counts = [number(row.mean_rank, 1), *wins, f"{row.tasks}/{len(ranking.tasks)}"]
        rows.append([*names, score, *_dataset_cells(row, ranking, datasets), *map(TableCell, counts)])
    header = [
        *map(TableCell, ["Method", "Classifier"]),
        TableCell("Trade-off score ↑", meaning=TRADEOFF_SCORE),
        *map(TableCell, datasets),
        TableCell("Mean rank ↓", meaning=_MEAN_RANK),
        *map(TableCell, ["Ran on"] if ranking.too_few else ["Wins ↑", "Beats ↑", "Ran on"]),
    ]
    return Table(
        name=file_stem(f"ranking-{ranking.criterion.id}{suffix}"),
        caption=f"Ranking for {ranking.criterion.title}, {which}: {_describe_scores([ranking])} Tasks on one dataset "
        f"count as one. {_SCORE}",
        header=[header],
        sections=[Section("", rows)],
        stub=2,
        title=f"Ranking: {ranking.criterion.title}, {which}",
        notes=[*notes, Note(_RAN_ON if ranking.too_few else f"{_COUNTS} {_RAN_ON}"), *map(Note, omissions(ranking))],
        is_compact=True,
    )


def _own_columns(ranking: Ranking) -> list[str]:
    """Return the datasets whose scores stand beside their mean, in place of an interval."""
    return ranking.datasets if ranking.too_few and len(ranking.datasets) > 1 else []


def _dataset_cells(row: RankingRow, ranking: Ranking, datasets: Sequence[str]) -> list[TableCell]:
    """Return a row's score on each of some datasets. It has none on one that does not count."""
    scores = dict(zip(ranking.datasets, row.by_dataset, strict=True))
    return [TableCell(number(scores.get(title, np.nan), 2)) for title in datasets]


def _describe_scores(rankings: Sequence[Ranking]) -> str:
    """Return the end of a caption that says what the scores are."""
    if all(ranking.too_few for ranking in rankings):
        return "the mean trade-off score over datasets. They are too few to give it an interval."
    where = " where enough datasets count" if any(ranking.too_few for ranking in rankings) else ""
    return f"the mean trade-off score over datasets, with its 95% interval{where}."


def score_tables(ranking: Ranking, context: Context) -> Iterator[Table]:
    """Yield each method's score on each task, in as many tables as it takes to keep them legible."""
    names = [data.name for data in ranking.tasks]
    labels = [data.name if names.count(data.name) == 1 else f"{data.name}/{data.protected}" for data in ranking.tasks]
    highest = np.nan_to_num([row.by_task for row in ranking.everyone.rows]).round(2).max(axis=0)
    for start in range(0, len(labels), TASKS_IN_A_TABLE):
        shown, notes = range(len(labels))[start : start + TASKS_IN_A_TABLE], Notes()
        sections: dict[bool, list[list[TableCell]]] = {False: [], True: []}
        for row in ranking.everyone.rows:
            scores = [_score_cell(row.by_task[task], highest[task]) for task in shown]
            cells = [
                *_name_cells(row, context, notes, marks_group=False),
                *scores,
                _score_cell(row.score.value, np.nan),
            ]
            sections[row.uses_group].append(cells)
        yield Table(
            name=file_stem(f"scores-{ranking.criterion.id}" + (f"-{start // TASKS_IN_A_TABLE + 1}" if start else "")),
            caption=f"Trade-off scores for {ranking.criterion.title} on each task, as means over seeds. {_SCORE} Bold "
            "is a task's highest. A dash is a method that did not run, and counts as 0.",
            header=[list(map(TableCell, ["Method", "Classifier", *(labels[task] for task in shown), "Mean"]))],
            sections=[Section(ACCESS[uses_group], rows) for uses_group, rows in sections.items() if rows],
            stub=2,
            title=f"Scores by task: {ranking.criterion.title}",
            notes=[*notes, *map(Note, omissions(ranking))],
            is_compact=True,
        )


def ranking_frame(rankings: Sequence[Ranking], context: Context) -> pd.DataFrame:
    """Return each criterion's ranking of all methods, as in ``ranking.csv``."""
    rows = []
    for ranking in rankings:
        for row in ranking.everyone.rows:
            whose = (ranking.criterion.id, row.method, row.classifier, row.uses_group)
            rows.append(
                (
                    *whose,
                    row.score.value,
                    row.score.low,
                    row.score.high,
                    row.mean_rank,
                    row.tasks,
                    *title_column(row, context).values(),
                )
            )
    columns = ["criterion", "method", "classifier", "needs_group", "score", "low", "high", "mean_rank", "tasks"]
    return pd.DataFrame(rows, columns=[*columns, "title"] if context.entries else columns)


def wins_frame(rankings: Sequence[Ranking], context: Context) -> pd.DataFrame:
    """Return every pair's wins, as in ``wins.csv``."""
    rows = []
    for ranking in rankings:
        for ahead, behind, *outcome, _ in ranking.everyone.wins:
            pair = (ranking.criterion.id, ahead.method, ahead.classifier, behind.method, behind.classifier)
            titles = [title for row in (ahead, behind) for title in title_column(row, context).values()]
            rows.append((*pair, *outcome, *titles))
    whose = ["criterion", "method", "classifier", "rival", "rival_classifier"]
    titled = ["title", "rival_title"] if context.entries else []
    return pd.DataFrame(rows, columns=[*whose, "wins", "losses", "p_value", "p_holm", *titled])


def _name_cells(row: RankingRow, context: Context, notes: Notes, *, marks_group: bool = True) -> list[TableCell]:
    """Return the cells of a row's method and classifier."""
    method = context.method(row.method, row.title)
    flags = {
        NEEDS_GROUP: marks_group and row.uses_group,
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
