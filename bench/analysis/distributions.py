"""Each group's distribution of predictions, from the plain model and from the methods that lead."""

from collections.abc import Sequence

import numpy as np

from evenhand.bench.analysis.task import Task
from evenhand.metrics.predictions import Predictions
from evenhand.reports.findings import Distribution, Leaderboard, LeaderboardRow

_MOST_BINS = 30
_ROWS_IN_A_BIN = 20  # Of the smallest group, on average. Fewer would draw noise.


def trace_distributions(task: Task, leaderboards: Sequence[Leaderboard]) -> list[Distribution]:
    """Return them at the main budget, on the test rows of all seeds, if the first criterion is about more than cuts."""
    main = next((one for one in leaderboards if one.budget == task.context.main_budget), None)
    if main is None or main.criterion.metric.follows_from_counts:
        return []
    verdict = main.verdict
    rows = [row for row in dict.fromkeys([verdict.plain, verdict.first, verdict.first_blind]) if row]
    by_row = [_on_test_rows(task, row) for row in rows]
    if not rows or not all(len(one) for seeds in by_row for one in seeds):
        return []
    everyone = np.concatenate([one.rows("scores").scores for seeds in by_row for one in seeds])
    bins = int(np.clip(by_row[0][0].people_by_group.min() // _ROWS_IN_A_BIN, 8, _MOST_BINS))
    edges = np.histogram_bin_edges(everyone, bins, range=tuple(np.quantile(everyone, [0.005, 0.995])))
    return [Distribution(row, edges, _shares(seeds, edges)) for row, seeds in zip(rows, by_row, strict=True)]


def _on_test_rows(task: Task, row: LeaderboardRow) -> list[Predictions]:
    results = {(result.cell.setting_id, result.cell.seed): result for result in task.results}
    return task.read([results[key] for key in zip(row.chosen, task.seeds, strict=True)], "test")


def _shares(seeds: Sequence[Predictions], edges: np.ndarray) -> dict[str, np.ndarray]:
    """Return each group's share in each bin. The outer bins take in the tails."""
    names = seeds[0].group_names
    totals = np.zeros((len(names), len(edges) - 1))
    for one in seeds:
        np.add.at(totals, (one.groups, np.searchsorted(edges[1:-1], one.rows("scores").scores)), one.row_weights)
    return {name: own / own.sum() for name, own in zip(names, totals, strict=True) if own.any()}
