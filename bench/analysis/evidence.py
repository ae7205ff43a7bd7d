"""What the rows say about the settings that validation chose, one for each seed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Estimate, Intervals
from evenhand.metrics.intervals.spread import Errors, Spread

BESIDE = ("accuracy",)
"""The metrics that a leaderboard gives beside any objective, if the predictions have them."""


class Evidence(NamedTuple):
    """Estimates for one choice in each seed, and the errors that pair them with another method's.

    ``unfairness_errors`` are those of the gap's distance from fairness. An own method or incumbent needs them.
    """

    objective: Estimate
    gap: Estimate
    beside: dict[str, Estimate]
    objective_errors: Errors
    unfairness_errors: Errors | None


def weigh_evidence(task: Task, chosen: Sequence[SettingResult], criterion: Criterion, split: str) -> Evidence:
    """Return the evidence on a split's rows."""
    context, intervals = task.context, _intervals(task, chosen, criterion, split)
    named = [context.registry[name] for name in (*BESIDE, *context.objective.beside)]
    beside = [metric for metric in named if metric.can_measure(intervals.predictions[0])]
    intervals.measure([context.objective_metric, criterion.metric, *beside])
    compares_gaps = context.own_method or context.incumbent
    return Evidence(
        objective=intervals.estimate(context.objective_metric),
        gap=intervals.estimate(criterion.metric),
        beside={metric.id: intervals.estimate(metric) for metric in beside},
        objective_errors=intervals.errors(context.objective_metric),
        unfairness_errors=intervals.errors(criterion.metric).distance_from(criterion.fair) if compares_gaps else None,
    )


def constant_errors(task: Task, chosen: Sequence[SettingResult], split: str) -> Errors:
    """Return the objective's errors for the rule that gives everyone the decision that is best on validation rows."""
    pairs = zip(task.read(chosen, split), task.read(chosen, "validation"), strict=True)
    constant = [rows.constant(task.context.objective, validation) for rows, validation in pairs]
    return Intervals(constant).errors(task.context.objective_metric)


def constant_values(task: Task, anchor: SettingResult) -> tuple[float, float]:
    """Return that rule's objective on the validation rows and on the test rows of a result."""
    return task.constants[anchor.cell.seed]


def lead(first: Errors, second: Errors) -> Estimate:
    """Return how far one value is above another on the same rows."""
    return Spread.of([first, second]).differences([0], [1]).estimates()[0]


def noise_floor(task: Task, chosen: Sequence[SettingResult], criterion: Criterion, split: str) -> float:
    """Return how far from fairness these decisions would look, on average, if groups were assigned at random."""
    return float(criterion.unfairness(_intervals(task, chosen, criterion, split).noise_floor(criterion.metric)))


def group_levels(chosen: Sequence[SettingResult], criterion: Criterion) -> np.ndarray:
    """Return each group's mean, on test rows, of what people want to be high."""
    return np.asarray(np.mean([result.test.levels[criterion.id] for result in chosen], axis=0))


def why_undefined(task: Task, chosen: Sequence[SettingResult], criterion: Criterion) -> str:
    """Return why some seed has no gap on its validation or test rows, or nothing if all have one."""
    reasons = (criterion.measure(one)[1] for split in ("validation", "test") for one in task.read(chosen, split))
    return next(filter(None, reasons), "")


def count_rows(task: Task, chosen: Sequence[SettingResult], split: str) -> int:
    """Return how many rows of a split are measured in the first seed."""
    return len(task.read(chosen, split)[0])


def _intervals(task: Task, chosen: Sequence[SettingResult], criterion: Criterion, split: str) -> Intervals:
    predictions = [criterion.orient(one) for one in task.read(chosen, split)]
    return Intervals(predictions, seeds=[result.cell.seed for result in chosen])
