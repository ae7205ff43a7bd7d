"""One ranking across tasks, from their trade-off scores. Tasks on one dataset count as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from evenhand.bench.analysis.tradeoff import Scored, TaskScores
from evenhand.metrics.intervals import LEVEL, Estimate, holm
from evenhand.reports.context import Context
from evenhand.reports.findings import RankedMethods, Ranking, RankingRow, Wins

FEWEST_DATASETS = 5
"""Fewer say too little about the spread between datasets to give an interval, or to rule any method out."""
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
    datasets = [task.dataset for task in counted]
    scored = dict.fromkeys(key for task in tasks for key in task.means)
    uses_group = {
        key: context.uses_group(key.method, key.classifier, datasets)
        for key in scored
        if not context.methods[key.method].control
    }
    titles = {dataset.id: dataset.title for dataset in datasets}
    if len(set(titles.values())) < len(titles):
        titles = {name: name for name in titles}
    return Ranking(
        criterion=tasks[0].criterion,
        tasks=datasets,
        datasets=[titles[name] for name in sorted(titles)],
        too_few=len(titles) < FEWEST_DATASETS,
        left_out=left_out,
        everyone=_rank(counted, uses_group, group_blind=False),
        without_group=_rank(counted, uses_group, group_blind=True),
    )


def _rank(tasks: Sequence[TaskScores], uses_group: Mapping[Scored, bool], *, group_blind: bool) -> RankedMethods:
    """Rank the contenders that are the keys of ``uses_group``, or only the group-blind ones."""
    contenders = [key for key, uses in uses_group.items() if not (group_blind and uses)]
    by_task = pd.DataFrame(
        [[task.means.get(key, np.nan) for key in contenders] for task in tasks],
        index=[task.dataset.id for task in tasks],
        columns=range(len(contenders)),
        dtype=float,
    )
    filled = by_task.fillna(0).round(12)
    scores = filled.groupby(level=0).mean()
    scores = scores[scores.mean().sort_values(ascending=False, kind="stable").index]
    mean_ranks = filled.rank(axis="columns", ascending=False).groupby(level=0).mean().mean()
    won = (scores.rank(axis="columns").mean() - 1) / (len(contenders) - 1)
    table = scores.to_numpy()
    ahead, behind = np.triu_indices(len(contenders) if tasks else 0, k=1)
    leads = (table[:, ahead] - table[:, behind]).T  # By pair and dataset.
    p_values = _wilcoxon(leads)
    p_holm = holm(p_values)
    significant = p_holm < 1 - LEVEL
    # Wilcoxon's test goes by signed ranks, so it can favor the one with the lower mean.
    signed_ranks = pd.DataFrame(np.abs(leads)).rank(axis="columns").to_numpy() * np.sign(leads)
    winners = np.where(signed_ranks.sum(axis=1) > 0, ahead, behind)
    rows = [
        RankingRow(
            **contenders[at]._asdict(),
            uses_group=uses_group[contenders[at]],
            by_task=by_task[at].tolist(),
            tasks=int(by_task[at].count()),
            by_dataset=scores[at].tolist(),
            score=_score(scores[at].to_numpy()),
            mean_rank=float(mean_ranks[at]),
            won=float(won[at]),
            beats=int(np.count_nonzero(winners[significant] == place)),
            could_be_best=bool(is_in),
        )
        for place, (at, is_in) in enumerate(zip(scores.columns, could_be_best(table), strict=True))
    ]
    outcomes = (leads > 0).sum(axis=1), (leads < 0).sum(axis=1), p_values, p_holm, significant
    pairs = zip(ahead, behind, *(outcome.tolist() for outcome in outcomes), strict=True)
    wins = [Wins(rows[first], rows[second], *outcome) for first, second, *outcome in pairs]
    return RankedMethods(rows, wins, _mean_over_datasets(leads[0]) if len(leads) else None, group_blind)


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


def _score(scores: np.ndarray) -> Estimate:
    """Return a mean score, with an interval that stays among the scores that there can be."""
    mean = _mean_over_datasets(scores)
    return replace(mean, low=float(np.maximum(mean.low, 0)), high=float(np.minimum(mean.high, scores.max(initial=1))))


def _mean_over_datasets(values: np.ndarray) -> Estimate:
    """Resample datasets. Percentiles of so few are too close, so they are stretched as Student's t would."""
    size = len(values)
    mean = float(values.mean()) if size else np.nan
    if size < FEWEST_DATASETS:
        return Estimate(mean, np.nan, np.nan)
    means = np.random.default_rng(0).choice(values, (_DRAWS, size)).mean(axis=1)
    upper = (1 + LEVEL) / 2
    stretch = np.sqrt(size / (size - 1)) * stdtrit(size - 1, upper) / ndtri(upper)
    low, high = (mean + stretch * (np.quantile(means, [1 - upper, upper]) - mean)).tolist()
    return Estimate(mean, min(low, mean), max(high, mean))


def _wilcoxon(leads: np.ndarray) -> np.ndarray:
    """Return the exact p-value of each row without its ties. Rows with equally many ties are tested at once."""
    from scipy.stats import wilcoxon

    p_values, untied = np.ones(len(leads)), np.count_nonzero(leads, axis=1)
    for size in np.unique(untied[untied > 0]):
        alike = leads[untied == size]
        p_values[untied == size] = wilcoxon(alike[alike != 0].reshape(-1, size), method="exact", axis=1).pvalue
    return p_values
