"""What a refitted model's card may say. Its values come from that very model's answers about the test rows."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise

import numpy as np

from evenhand.bench.analysis.evidence import lead
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.winner import budget_outcome
from evenhand.bench.deciding.choice import Choice
from evenhand.bench.deciding.decider import Decider
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Place
from evenhand.datasets import Dataset
from evenhand.methods.rows.draws import drawing_lots, telling_rows_apart
from evenhand.metrics.catalog import RATES
from evenhand.metrics.changes import arbitrariness_by_group, gains_and_losses
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.groups import count_people
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.predictions import Predictions
from evenhand.metrics.registry import METRICS
from evenhand.metrics.watching import watched_gaps
from evenhand.reports.findings import Standing
from evenhand.reports.pages.card.findings import Band, Compared, GroupValues, Tested

MOST_BANDS = 5
FEWEST_IN_BAND = 20
_STANDINGS: dict[str, Standing] = {"narrower": "better", "wider": "worse", "undecided": "undecided"}


def measure_model(task: Task, choice: Choice, decider: Decider, test: Dataset) -> Tested | None:
    """Return how a model does on the test rows, or None if those are not the ones that the study held out."""
    context, cell, leaderboard = task.context, choice.cell, choice.leaderboard
    stored = _stored(task, cell, "test")
    if not np.array_equal(np.asarray(stored.positions), np.asarray(test.positions)):
        return None
    with drawing_lots() as were_drawn:
        own = redrawn = _shown(task, _answers(decider, test, stored))
    if were_drawn():
        with drawing_lots(again=1):
            redrawn = _shown(task, _answers(decider, test, stored))
    if not len(own):
        return None
    rival = _rival(task, choice)
    before = None if rival is None else _shown(task, _stored(task, rival, "test"))

    first = leaderboard.criterion if leaderboard else (context.ranked_criteria or context.measured_criteria)[0]
    beside = context.registry["rmse" if context.outcome.is_number else "precision"]
    gaps = [_compare(one, own, before) for one in dict.fromkeys([first, *context.ranked_criteria])]
    same_setting = [one for one in _predicting(task) if one.setting_id == cell.setting_id]
    same_setting = [one for one in same_setting if task.records[one.key].predictions]
    by_seed = [_shown(task, _stored(task, one, "test")) for one in same_setting]
    groups = _by_group(own, before, by_seed)
    everyone = _by_group(own.pooled, None if before is None else before.pooled, [one.pooled for one in by_seed])
    return Tested(
        against=rival.classifier if rival else None,
        quality=[_compare(one, own, before) for one in dict.fromkeys([context.objective_metric, beside])],
        gaps=gaps,
        watched=list(_watched(task, first, own, before)),
        outcome=budget_outcome(gaps[0].own, first, leaderboard.budget) if leaderboard else None,
        groups={name: values for name, values in groups.items() if name not in own.too_few},
        everyone=everyone["all"],
        withheld=len(own.too_few),
        bands=list(_bands(own)),
        cutoff=None if context.outcome.is_number else _cutoff(own),
        by_lot=_share_changed(own, redrawn),
        near_constant=own.is_near_constant(context.objective),
    )


def _answers(decider: Decider, test: Dataset, stored: Predictions) -> Predictions:
    """With no key to tell them apart, a saved model draws one lot for all rows that have the same features."""
    alike = telling_rows_apart(lambda: np.zeros(len(test), dtype=np.uint64))
    with nullcontext() if decider.reader_.identifiers else alike:
        decisions, scores = decider.method_.predict_with_scores(test.X, sensitive_features=test.groups)
    return replace(stored, decisions=decisions, scores=scores)


def _share_changed(own: Predictions, redrawn: Predictions) -> float:
    """A lot that only breaks ties moves a predicted number by far less than anyone could notice."""
    is_same = np.isclose(own.decisions, redrawn.decisions, rtol=0, atol=own.decisions.std() / 1000)
    return float(np.average(~is_same, weights=own.weights))


def _predicting(task: Task) -> list[CellInfo]:
    return [cell for cell in task.cells if cell.contents == "predictions" and not cell.failed]


def _stored(task: Task, cell: CellInfo, split: str) -> Predictions:
    return task.records[cell.key].predictions[Place(task.context.methods[cell.method].real_scenario, split)]


def _shown(task: Task, predictions: Predictions) -> Predictions:
    """Leave out the groups that the study's report does, so that comparing the two pages gives nobody away."""
    return predictions.without_small_groups(also=[*task.small_groups, *task.withheld.get("test", ())])


def _rival(task: Task, choice: Choice) -> CellInfo | None:
    """Return the same seed's incumbent, or else its classifier with no fairness method, unless that is the model."""
    cell, context = choice.cell, task.context
    plain = [one for one in _predicting(task) if one.seed == cell.seed and context.methods[one.method].is_plain]
    if choice.leaderboard and choice.row:
        rows = [row for row in choice.leaderboard.rows if row.classifier == choice.row.against]
        plain = [one for one in plain if any(one.setting_id in row.chosen for row in rows)]
    else:
        plain = [one for one in plain if one.classifier == (context.incumbent or cell.classifier)]
    return next((one for one in plain if one.key != cell.key and task.records[one.key].predictions), None)


def _compare(measure: Metric | Criterion, own: Predictions, before: Predictions | None) -> Compared:
    metric = measure.metric if isinstance(measure, Criterion) else measure
    rules = [own] if before is None else [own, before]
    intervals = [Intervals(measure.orient(one) if isinstance(measure, Criterion) else one) for one in rules]
    values = [one.estimate(metric) for one in intervals]
    if before is None or not all(value.is_defined for value in values):
        return _compared(measure, values, Estimate.undefined(""), "undefined")
    errors = [one.errors(metric) for one in intervals]
    if isinstance(measure, Criterion):
        errors = [one.distance_from(measure.fair) for one in errors]
    change = lead(*errors)
    is_better = (change.value > 0) == (metric.better == "higher")
    is_clear = change.low > 0 or change.high < 0
    return _compared(measure, values, change, ("better" if is_better else "worse") if is_clear else "undecided")


def _compared(
    measure: Metric | Criterion, values: Sequence[Estimate], change: Estimate, standing: Standing
) -> Compared:
    """Give a gap as its size, and turn a change in the distance from fairness into a change in what is shown."""
    if isinstance(measure, Criterion) and measure.is_ratio:
        change = Estimate(-change.value, -change.high, -change.low)
    elif isinstance(measure, Criterion):
        values = [value.size if value.is_defined else value for value in values]
    return Compared(measure, values[0], values[-1], change, standing)


def _watched(task: Task, criterion: Criterion, own: Predictions, before: Predictions | None) -> Iterator[Compared]:
    for gap in watched_gaps([own], None if before is None else [before], criterion, task.watched):
        found = _compared(criterion, [gap.gap, gap.before], gap.widening, _STANDINGS.get(gap.finding, "undefined"))
        yield found._replace(attribute=gap.attribute, left_out=gap.left_out, is_feature=gap.is_feature)


def _by_group(own: Predictions, before: Predictions | None, by_seed: list[Predictions]) -> dict[str, GroupValues]:
    level = METRICS["group_mean"] if own.kind == "number" else RATES["selection_rate"]
    columns = {"own": Intervals(own).by_group(level)}
    if before is not None:
        columns["before"] = Intervals(before).by_group(level)
    if own.kind == "number":
        columns["error"] = Intervals(own).by_group(METRICS["group_error"])
    else:
        if before is not None:
            changes = gains_and_losses([own], [before])
            columns["gained"] = {name: change.gained for name, change in changes.items()}
            columns["lost"] = {name: change.lost for name, change in changes.items()}
        if len(by_seed) > 1 and all(one.group_names == own.group_names for one in by_seed):
            columns["retrained"] = arbitrariness_by_group(by_seed)
    sizes = np.bincount(own.groups, minlength=len(own.group_names)).tolist()
    return {
        name: GroupValues(size, {column: values[name] for column, values in columns.items()})
        for name, size in zip(own.group_names, sizes, strict=True)
    }


def _bands(own: Predictions) -> Iterator[Band]:
    """Yield about equal parts of the rows by score, as many as have enough people each. Their edges are rounded."""
    scores, weights = np.asarray(own.scores), own.row_weights
    decimals = 1 - int(np.log10(max(scores.std(), 1e-9)) // 1)
    for parts in range(MOST_BANDS, 0, -1):
        edges = np.unique(np.quantile(scores, np.arange(1, parts) / parts).round(decimals))
        edges = edges[(edges > scores.min()) & (edges <= scores.max())]
        places = np.searchsorted(edges, scores, side="right")
        if count_people(places, len(edges) + 1, own.people, own.weights).min() >= FEWEST_IN_BAND:
            break
    for place, ends in enumerate(pairwise([None, *edges.tolist(), None])):
        rows = places == place
        means = (float(np.average(one[rows], weights=weights[rows])) for one in (scores, own.labels, own.decisions))
        yield Band(*ends, int(rows.sum()), *means)


def _cutoff(own: Predictions) -> float | None:
    """Return a score that parts the accepted rows from the refused, if there is one."""
    accepted, refused = (np.asarray(own.scores)[own.decisions == decision] for decision in (1, 0))
    if not len(accepted) or not len(refused) or accepted.min() <= refused.max():
        return None
    middle = (accepted.min() + refused.max()) / 2
    shortest = (round(middle, digits) for digits in range(1, 17))
    return float(next((score for score in shortest if refused.max() <= score < accepted.min()), middle))
