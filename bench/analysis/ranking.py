"""One ranking across tasks, from their trade-off scores. Tasks on one dataset count as one.

Every interval and test here is Student's t over datasets. When a reader of the web page picks other datasets,
``ranking.js`` repeats the means and the comparisons, with the critical values from here.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from evenhand.bench.analysis.tradeoff import Attained, Entrant, TaskScores
from evenhand.metrics.intervals import LEVEL, Estimate, holm
from evenhand.reports.context import Context
from evenhand.reports.findings import Lead, RankedMethods, Ranking, RankingRow, Wins

FEWEST_DATASETS = 5
"""Fewer say too little about the spread between datasets to give an interval, or to rule any method out."""


def rank_across_tasks(tasks: Sequence[TaskScores], context: Context) -> Ranking:
    """Return one criterion's ranking. Where a method has no result, it does as the plain classifier and scores 0."""
    counted = [task for task in tasks if not task.why_left_out]
    entrants = dict.fromkeys(entrant for task in tasks for entrant in task.attained)
    timed = [task for task in counted if not any(np.isnan(_attained(task, one).seconds) for one in entrants)]
    rows = [_row(entrant, counted, timed, context) for entrant in entrants] if counted else []
    titles = {task.dataset.id: task.dataset.title for task in counted}
    if len(set(titles.values())) < len(titles):
        titles = {name: name for name in titles}
    ids = [task.dataset.id for task in counted]
    return Ranking(
        criterion=tasks[0].criterion,
        tasks=[task.dataset for task in counted],
        timed=[task.dataset for task in timed],
        datasets=titles,
        too_few=len(titles) < FEWEST_DATASETS,
        interval_factors=critical_values(len(titles), (1 - LEVEL) / 2),
        left_out=[(task.dataset, task.why_left_out) for task in tasks if task.why_left_out],
        everyone=_rank(rows, ids, is_group_blind=False),
        without_group=_rank([row for row in rows if not row.uses_group], ids, is_group_blind=True),
    )


def critical_values(datasets: int, chance: float) -> list[float]:
    """Return what Student's t passes with some chance, for each number of datasets from 0. Too few have NaN."""
    sizes = np.arange(datasets + 1)
    return list(np.where(sizes < FEWEST_DATASETS, np.nan, stdtrit(sizes - 1, 1 - chance)).tolist())


def could_be_best(scores: np.ndarray) -> np.ndarray:
    """Return which columns could have the highest mean on datasets like these, which are the rows.

    One is ruled out if any rival is ahead of it by a one-sided paired t-test, with Bonferroni's correction for its
    rivals (Gupta's subset selection). The leaderboards' test would need more datasets than methods.
    """
    leads = scores[:, :, np.newaxis] - scores[:, np.newaxis, :]  # By dataset, rival and method.
    return np.asarray(~(leads.mean(axis=0) > _test_factors(*scores.shape)[-1] * _error(leads)).any(axis=0))


def _test_factors(datasets: int, methods: int) -> list[float]:
    return critical_values(datasets, (1 - LEVEL) / max(methods - 1, 1))


def _attained(task: TaskScores, entrant: Entrant) -> Attained:
    return task.attained.get(entrant) or Attained(np.nan, task.plain_gap)


def _row(entrant: Entrant, tasks: Sequence[TaskScores], timed: Sequence[TaskScores], context: Context) -> RankingRow:
    """Return a method's values on each dataset and over them all. They do not depend on its rivals."""
    found = [_attained(task, entrant) for task in tasks]
    ids = [task.dataset.id for task in tasks]
    on_tasks = {
        "score": np.nan_to_num([one.score for one in found]).round(12),
        "gap": [one.smallest_gap for one in found],
        "seconds": [one.seconds if task in timed else np.nan for task, one in zip(tasks, found, strict=True)],
    }
    values = pd.DataFrame(on_tasks, index=ids).groupby(level=0, sort=False).mean()
    names = sorted({name for one in found for name in one.classifiers}) or [""]
    chosen = [[one.classifiers.count(name) for name in names] for one in found]
    choices = pd.DataFrame(chosen, index=ids, columns=names).groupby(level=0, sort=False).sum()
    commonest = str(choices.sum().idxmax())
    scores = values["score"].to_numpy()
    score = _mean(scores)
    return RankingRow(
        method=entrant.method,
        title=entrant.title,
        uses_group=entrant.uses_group or context.uses_group(entrant.method, "", [task.dataset for task in tasks]),
        classifier=commonest,
        classifier_share=float(choices[commonest].sum() / max(choices.to_numpy().sum(), 1)),
        choices={name: choices[name].tolist() for name in names},
        aim=next((one.aim for one in found if one.classifiers), "fixed"),
        by_task=[one.score for one in found],
        tasks=sum(bool(one.classifiers) for one in found),
        by_dataset={str(name): own.tolist() for name, own in values.items()},
        score=replace(score, low=float(np.maximum(score.low, 0)), high=float(np.minimum(score.high, max(1, *scores)))),
        smallest_gap=float(values["gap"].mean()),
        seconds=float(values["seconds"].mean()),
    )


def _rank(rows: Sequence[RankingRow], ids: Sequence[str], *, is_group_blind: bool) -> RankedMethods:
    """Rank some rows among themselves. ``ids`` has the dataset of each task."""
    if not rows:
        return RankedMethods([], [], Estimate(np.nan, np.nan, np.nan), "alone", [], is_group_blind)
    rows = sorted(rows, key=lambda row: -round(row.score.value, 12))
    scores = np.transpose([row.by_dataset["score"] for row in rows])
    places = pd.Series([row.score.value for row in rows]).round(12).rank(method="min", ascending=False)
    by_task = pd.DataFrame([row.by_task for row in rows], columns=ids).T.fillna(0).round(12)
    mean_ranks = by_task.rank(axis="columns", ascending=False).groupby(level=0).mean().mean()
    rows = [
        replace(row, place=int(place), mean_rank=float(mean_rank), could_be_best=bool(is_in))
        for row, place, mean_rank, is_in in zip(rows, places, mean_ranks, could_be_best(scores), strict=True)
    ]
    lead = _mean(scores[:, 0] - scores[:, min(1, len(rows) - 1)])
    factors = _test_factors(*scores.shape)
    return RankedMethods(rows, _wins(rows, scores), lead, _kind_of_lead(rows, lead), factors, is_group_blind)


def _kind_of_lead(rows: Sequence[RankingRow], lead: Estimate) -> Lead:
    if len(rows) < 2:
        return "alone"
    if rows[1].place == 1:
        return "tie"
    if np.isnan(lead.low):
        return "too few"
    if not rows[1].could_be_best:
        return "real"
    return "one of many" if lead.low > 0 else "unsure"


def _wins(rows: Sequence[RankingRow], scores: np.ndarray) -> list[Wins]:
    """Return each pair's wins, with the two-sided p-value of its paired t-test."""
    ahead, behind = np.triu_indices(len(rows), k=1)
    leads = scores[:, ahead] - scores[:, behind]
    with np.errstate(all="ignore"):
        p_values = 2 * stdtr(len(scores) - 1, -np.abs(leads.mean(axis=0)) / _error(leads))
    p_holm = p_values
    if len(scores) >= FEWEST_DATASETS:
        p_values = np.nan_to_num(p_values, nan=1)  # They tie on every dataset.
        p_holm = holm(p_values)
    outcomes = (leads > 0).sum(axis=0).tolist(), (leads < 0).sum(axis=0).tolist(), p_values.tolist(), p_holm.tolist()
    return [Wins(*pair, *outcome) for pair, *outcome in zip(combinations(rows, 2), *outcomes, strict=True)]


def _mean(values: np.ndarray) -> Estimate:
    mean, margin = float(values.mean()), float(critical_values(len(values), (1 - LEVEL) / 2)[-1] * _error(values))
    return Estimate(mean, mean - margin, mean + margin)


def _error(values: np.ndarray) -> np.ndarray:
    """Return the standard error of the mean over the first axis, which is that of the datasets."""
    if len(values) < FEWEST_DATASETS:
        return np.full(values.shape[1:], np.nan)
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))
