"""Rankings across datasets, as tables and as CSV files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.findings import Aim, RankedMethods, Ranking, RankingRow
from evenhand.reports.formats.files import file_stem
from evenhand.reports.glossary import TRADEOFF_SCORE
from evenhand.reports.labels import ACCESS, classifier_label, score_scale, title_column
from evenhand.reports.ranking import method_name, omissions, table_name
from evenhand.reports.tables.annotations import NEEDS_GROUP, RAN_HERE
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, interval_cell, number

TASKS_IN_A_TABLE = 20
_PARTLY = "Did not run on every task. Where it did not, it scores 0 and has the plain classifier's gap."
_CLASSIFIER = "Validation rows choose it in each task and seed. This is the commonest choice, with its share."
_TEST = (
    "Could be best: no, if a rival is ahead by a paired t-test over datasets, with Bonferroni's correction. A star "
    "marks a yes below a no: the higher method trails some rival steadily, and this one by amounts that vary too much."
)
_SMALLEST_GAP = (
    "How far from fair the test rows find the setting that is fairest on validation rows. Near-constant settings do "
    "not count."
)
_AIMED = (
    "Whether it was pointed at this criterion. Fixed means that it offers no choice, and pursues its paper's own aim."
)


def overall_table(ranking: Ranking, subset: RankedMethods, context: Context) -> Table:
    """Return each method's place and score. Too few datasets give no test, so it has the score on each instead."""
    notes, rows, is_below_ruled_out = Notes(), [], False
    titles = list(ranking.datasets.values()) if ranking.too_few and len(ranking.datasets) > 1 else []
    for row in subset.rows:
        is_below_ruled_out |= not row.could_be_best
        answer = "no" if not row.could_be_best else "yes*" if is_below_ruled_out else "yes"
        tested = [] if ranking.too_few else [TableCell(answer, rank=int(not row.could_be_best), shows="best")]
        cells = [
            TableCell(str(row.place), shows="place"),
            _name_cell(row, ranking, context, notes),
            _classifier_cell(row, context),
            replace(interval_cell(row.score, 2), shows="score"),
            *(TableCell(number(score, 2)) for score in row.by_dataset["score"][: len(titles)]),
            *tested,
            TableCell(number(row.smallest_gap, 3), shows="gap"),
            *[TableCell(number(row.seconds, 2), shows="seconds")] * bool(ranking.timed),
            TableCell(row.aim, rank=get_args(Aim).index(row.aim)),
        ]
        rows.append(cells)
    header = [
        *map(TableCell, ["Place", "Method"]),
        TableCell("Classifier", meaning=_CLASSIFIER),
        TableCell("Trade-off score ↑", meaning=TRADEOFF_SCORE),
        *map(TableCell, titles),
        *[TableCell("Could be best")] * (not ranking.too_few),
        TableCell("Smallest gap ↓", meaning=_SMALLEST_GAP),
        *[TableCell("Fit (s) ↓")] * bool(ranking.timed),
        TableCell("Aimed at it", meaning=_AIMED),
    ]
    title = ranking.criterion.title + ", methods that do not use the group" * subset.is_group_blind
    interval = "They are too few for an interval." if ranking.too_few else "Five or more give a 95% interval."
    remarks = [*[_TEST] * (not ranking.too_few), *timing(ranking, context), *omissions(ranking)]
    return Table(
        name=table_name(ranking, subset),
        caption=f"Ranking for {title}. Values are means over datasets. {interval} {score_scale(context)}",
        header=[header],
        sections=[Section("", rows)],
        stub=3,
        title=f"Ranking: {title}",
        notes=[*notes, *map(Note, remarks)],
        is_compact=True,
    )


def timing(ranking: Ranking, context: Context) -> list[str]:
    """Return a sentence on what the times are, if there are any."""
    where = ""
    if len(ranking.timed) < len(ranking.tasks):
        labels = "; ".join(data.label for data in ranking.timed)
        where = f" It is over only the tasks on which every method has a time: {labels}."
    if context.shipment and context.shipment.ran_here:
        where += " The shipped times are another machine's."
    text = "Fit is the mean time for one setting, in seconds. Work that it shares with others counts in full."
    return [text + where] if ranking.timed else []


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
                _name_cell(row, ranking, context, notes, marks_group=False),
                *scores,
                _score_cell(row.score.value, np.nan),
            ]
            sections[row.uses_group].append(cells)
        yield Table(
            name=file_stem(f"scores-{ranking.criterion.id}" + (f"-{start // TASKS_IN_A_TABLE + 1}" if start else "")),
            caption=f"Trade-off scores for {ranking.criterion.title} on each task, as means over seeds. "
            f"{score_scale(context)} Bold is a task's highest. A dash is a method that did not run, and counts as 0.",
            header=[list(map(TableCell, ["Method", *(labels[task] for task in shown), "Mean"]))],
            sections=[Section(ACCESS[uses_group], rows) for uses_group, rows in sections.items() if rows],
            title=f"Scores by task: {ranking.criterion.title}",
            notes=[*notes, *map(Note, omissions(ranking))],
            is_compact=True,
        )


def ranking_frame(rankings: Sequence[Ranking], context: Context) -> pd.DataFrame:
    """Return each criterion's ranking of all methods, as in ``ranking.csv``."""
    rows = []
    for ranking in rankings:
        for row in ranking.everyone.rows:
            whose = ranking.criterion.id, row.method, row.classifier, row.uses_group
            score = row.score.value, row.score.low, row.score.high, row.mean_rank, row.tasks
            further = row.place, row.could_be_best, row.smallest_gap, row.seconds
            rows.append((*whose, *score, *further, *title_column(row, context).values()))
    columns = ["criterion", "method", "classifier", "needs_group", "score", "low", "high", "mean_rank", "tasks"]
    columns += ["place", "could_be_best", "smallest_gap", "fit_seconds"]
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


def _name_cell(
    row: RankingRow, ranking: Ranking, context: Context, notes: Notes, *, marks_group: bool = True
) -> TableCell:
    flags = {
        NEEDS_GROUP: marks_group and row.uses_group,
        RAN_HERE: context.ran_beside_shipped(row.method),
        _PARTLY: marks_group and row.tasks < len(ranking.tasks),
    }
    return TableCell(method_name(row, ranking, context), marks=notes.marks(flags), method=row.method)


def _classifier_cell(row: RankingRow, context: Context) -> TableCell:
    label = classifier_label(row.classifier, context.methods[row.method], context)
    percent = int(100 * row.classifier_share + 0.5)
    return TableCell(f"{label} ({percent}%)" if 0 < percent < 100 else label, shows="classifier")


def _score_cell(score: float, highest: float) -> TableCell:
    """Without its leading zero, a score is narrow enough for twenty to fit across a page."""
    return TableCell(number(score, 2).removeprefix("0"), bold=bool(np.round(score, 2) == highest > 0))
