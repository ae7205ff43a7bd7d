"""One ranking across tasks, from their trade-off scores. Tasks on one dataset count as one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from evenhand.bench.analysis.tradeoff import Scored, TaskScores
from evenhand.metrics.intervals import LEVEL
from evenhand.metrics.intervals.spread import Estimate, holm
from evenhand.reports.context import Context
from evenhand.reports.ranking import FEWEST_DATASETS, RankedMethods, Ranking, RankingRow, Wins

_DRAWS = 4000


def rank_across_tasks(tasks: Sequence[TaskScores], context: Context) -> Ranking:
    """Return one criterion's ranking of every method and classifier. Where one has no result, it scores 0."""
    counted, left_out = [], []
    for task in tasks:
        is_undefined = np.isnan(list(task.means.values())).any()
        if reason := task.why_not_counted or ("its score is undefined in some splits" if is_undefined else ""):
            left_out.append((task.dataset, reason))
        else:
            counted.append(task)
    scored = dict.fromkeys(key for task in tasks for key in task.means)
    contenders = [key for key in scored if not context.methods[key.method].control]
    by_task = pd.DataFrame(
        [[task.means.get(key, np.nan) for key in contenders] for task in counted],
        index=[task.dataset.id for task in counted],
        columns=range(len(contenders)),
        dtype=float,
    )
    without_group = [at for at, key in enumerate(contenders) if not context.uses_group(key.method, key.classifier)]
    return Ranking(
        criterion=tasks[0].criterion,
        datasets=[task.dataset for task in counted],
        left_out=left_out,
        everyone=RankedMethods(*_rank(by_task, contenders)),
        without_group=RankedMethods(
            *_rank(by_task[without_group], contenders), "-without-group", "methods that do not use the group"
        ),
    )


def _rank(by_task: pd.DataFrame, contenders: Sequence[Scored]) -> tuple[list[RankingRow], list[Wins]]:
    """Rank the contenders that are the columns of a table, whose index is each task's dataset."""
    filled = by_task.fillna(0).round(12)
    scores = filled.groupby(level=0).mean()
    ranks = filled.rank(axis="columns", ascending=False).groupby(level=0).mean()
    order = scores.mean().sort_values(ascending=False, kind="stable").index
    is_in = pd.Series(could_be_best(scores.to_numpy()), index=scores.columns)
    rows = [
        RankingRow(
            **contenders[at]._asdict(),
            by_task=by_task[at].tolist(),
            score=_mean_over_datasets(scores[at].to_numpy()),
            mean_rank=float(ranks[at].mean()),
            could_be_best=bool(is_in[at]),
        )
        for at in order
    ]
    return rows, _wins(rows, scores[order].to_numpy())


def could_be_best(scores: np.ndarray) -> np.ndarray:
    """Return which columns could have the highest mean on datasets like these, which are the rows.

    One is ruled out if any rival is ahead of it by a one-sided paired t-test, with Bonferroni's correction for its
    rivals (Gupta's subset selection). The leaderboards' test would need more datasets than methods. Wilcoxon's cannot
    serve either: among fifty methods, not even winning on every dataset outlasts the correction for all pairs.
    """
    datasets, methods = scores.shape
    if datasets < FEWEST_DATASETS or methods < 2:
        return np.ones(methods, dtype=bool)
    leads = scores[:, :, np.newaxis] - scores[:, np.newaxis, :]  # By dataset, rival and method.
    errors = leads.std(axis=0, ddof=1) / np.sqrt(datasets)
    critical = stdtrit(datasets - 1, 1 - (1 - LEVEL) / (methods - 1))
    return np.asarray((leads.mean(axis=0) <= critical * errors).all(axis=0))


def _mean_over_datasets(scores: np.ndarray) -> Estimate:
    """Resample datasets. Percentiles of so few are too close, so they are stretched as Student's t would."""
    size = len(scores)
    if size < 2:
        return Estimate(float(scores[0]) if size else np.nan, np.nan, np.nan)
    means = np.random.default_rng(0).choice(scores, (_DRAWS, size)).mean(axis=1)
    upper = (1 + LEVEL) / 2
    stretch = np.sqrt(size / (size - 1)) * stdtrit(size - 1, upper) / ndtri(upper)
    mean = scores.mean()
    low, high = mean + stretch * (np.quantile(means, [1 - upper, upper]) - mean)
    return Estimate(float(mean), float(np.clip(low, 0, mean)), float(np.clip(high, mean, max(1, scores.max()))))


def _wins(rows: Sequence[RankingRow], scores: np.ndarray) -> list[Wins]:
    """Count each pair's wins over the datasets, with Wilcoxon's signed-rank test."""
    if not len(scores):
        return []
    ahead, behind = np.triu_indices(len(rows), k=1)
    leads = (scores[:, ahead] - scores[:, behind]).T
    p_values = _wilcoxon(leads)
    outcomes = (leads > 0).sum(axis=1), (leads < 0).sum(axis=1), p_values, holm(p_values)
    columns = zip(combinations(rows, 2), *(outcome.tolist() for outcome in outcomes), strict=True)
    return [Wins(*pair, *outcome) for pair, *outcome in columns]


def _wilcoxon(leads: np.ndarray) -> np.ndarray:
    """Return the exact p-value of each row without its ties. Rows with equally many ties are tested at once."""
    from scipy.stats import wilcoxon

    p_values, untied = np.ones(len(leads)), np.count_nonzero(leads, axis=1)
    for size in np.unique(untied[untied > 0]):
        alike = leads[untied == size]
        p_values[untied == size] = wilcoxon(alike[alike != 0].reshape(-1, size), method="exact", axis=1).pvalue
    return p_values
