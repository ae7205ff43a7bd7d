"""The small tables that open a report, and each task's part of it."""

from collections.abc import Sequence

from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow, Ranking, RankingRow, Verdict
from evenhand.reports.formats.files import file_stem
from evenhand.reports.glossary import TRADEOFF_SCORE
from evenhand.reports.labels import ACCESS, row_label, task_stem
from evenhand.reports.tables.annotations import LEVELS_DOWN, NEAR_CONSTANT
from evenhand.reports.tables.leaderboard import (
    budget_heading,
    classifier_cell,
    gap_heading,
    objective_heading,
    outcome_cell,
)
from evenhand.reports.tables.ranking import dataset_cells, describe_scores, name_cells, own_columns
from evenhand.reports.tables.table import Notes, Section, Table, TableCell, interval_cell

LEADERS = 3


def leaders_table(rankings: Sequence[Ranking], context: Context) -> Table | None:
    """Return each criterion's first few group-blind methods, and its first few that use the group."""
    rankings, notes, sections = [ranking for ranking in rankings if ranking.subsets], Notes(), []
    datasets = list(dict.fromkeys(title for ranking in rankings for title in own_columns(ranking)))
    for ranking in rankings:
        for uses_group, kind in ACCESS.items():
            highest: dict[tuple[str, str], RankingRow] = {}
            for row in ranking.everyone.rows:
                if row.uses_group == uses_group:
                    highest.setdefault((row.method, row.title), row)
            rows = [
                [
                    *name_cells(row, context, notes, marks_group=False),
                    interval_cell(row.score, 2),
                    *dataset_cells(row, ranking, datasets),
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
        caption=f"The leading methods, each with its highest-ranked classifier: {describe_scores(rankings)}",
        header=[[TableCell("Method"), TableCell("Classifier"), score, *map(TableCell, datasets)]],
        sections=sections,
        stub=2,
        title="The leading methods",
        notes=list(notes),
    )


def best_table(leaderboards: Sequence[Leaderboard], context: Context) -> Table:
    """Return for each of a task's budgets the best method with the group, the best without it, and no method."""
    notes, sections = Notes(), []
    for leaderboard in leaderboards:
        rows = [_cells(kind, row, leaderboard, context, notes) for kind, row in _choices(leaderboard.verdict).items()]
        sections.append(Section(_title(leaderboard), rows))
    dataset = leaderboards[0].dataset
    gap = gap_heading("Test", [leaderboard.criterion for leaderboard in leaderboards])
    names = map(TableCell, ["Method", "Classifier", "Kind"])
    return Table(
        name=file_stem(f"best-{task_stem(dataset, context)}"),
        caption=f"{dataset.label}. For each budget, the best in {context.objective.title} of the methods that meet it "
        "on validation rows. Values are on test rows, with 95% intervals. Others may be as good: see the findings.",
        header=[[*names, objective_heading(context), gap, budget_heading()]],
        sections=sections,
        stub=3,
        title="The best method for each budget",
        notes=list(notes),
    )


def _title(leaderboard: Leaderboard) -> str:
    title = leaderboard.title[0].upper() + leaderboard.title[1:]
    if leaderboard.verdict.why_none == "too small":
        return f"{title}: too few rows to recommend anything"
    if leaderboard.verdict.plain_within:
        return f"{title}: met with no method on validation rows"
    return title if leaderboard.best else f"{title}: nothing is recommended"


def _choices(verdict: Verdict) -> dict[str, LeaderboardRow]:
    """Where nothing is recommended, only the plain classifier is left."""
    plain = verdict.plain_within or verdict.plain
    return {ACCESS[row.uses_group]: row for row in verdict.leaders} | ({"No method": plain} if plain else {})


def _cells(kind: str, row: LeaderboardRow, leaderboard: Leaderboard, context: Context, notes: Notes) -> list[TableCell]:
    marks = notes.marks({NEAR_CONSTANT: row.near_constant, LEVELS_DOWN: row.levels_down})
    label = row_label(row, context, without=[] if row.other_aim else ["constraint"])  # The section names that.
    return [
        TableCell(label, marks=marks, bold=row is leaderboard.best, method=row.method),
        classifier_cell(row, context),
        TableCell(kind),
        interval_cell(row.objective, 3),
        interval_cell(row.gap, 3),
        outcome_cell(row),
    ]
