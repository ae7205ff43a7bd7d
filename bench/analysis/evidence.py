"""What the rows say about the settings that validation chose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.bench.analysis.values.small_groups import SmallGroups
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals import Intervals
from evenhand.metrics.intervals.over_seeds import SHUFFLES, OverSeeds
from evenhand.metrics.intervals.spread import Errors, Estimate, Spread
from evenhand.metrics.predictions import Predictions


class Evidence(NamedTuple):
    """Estimates for one choice in each seed, and the errors that pair them with another method's.

    ``unfairness_errors`` are those of the gap's distance from fairness. An own method or incumbent needs them.
    """

    objective: Estimate
    accuracy: Estimate
    gap: Estimate
    objective_errors: Errors
    unfairness_errors: Errors | None


def weigh_evidence(task: Task, chosen: Sequence[SettingResult], criterion: Criterion, split: str) -> Evidence:
    """Return the evidence on a split's rows."""
    context = task.context
    seeds = OverSeeds([criterion.orient(predictions) for predictions in task.read(chosen, split)])
    metrics = [context.objective_metric, context.registry["accuracy"], criterion.metric]
    measured = seeds.measure(list(dict.fromkeys(metrics)))
    objective, accuracy, gap = (measured[metric][0].estimate for metric in metrics)
    is_withheld = any(SmallGroups(predictions).names for predictions in seeds.predictions)
    if is_withheld:
        gap = Estimate(np.nan, np.nan, np.nan)
    unfairness = None
    if context.own_method or context.incumbent:
        errors = seeds.errors(criterion.metric)
        sign = 1.0 if gap.mean >= criterion.fair else -1.0
        if is_withheld:
            sign = np.nan  # Its differences from other methods' gaps are withheld too.
        unfairness = Errors(sign * (errors.by_seed - criterion.fair), sign * errors.parts, errors.unseen)
    return Evidence(objective, accuracy, gap, seeds.errors(context.objective_metric), unfairness)


def constant_errors(task: Task, chosen: Sequence[SettingResult], split: str) -> Errors:
    """Return the objective's errors for the rule that gives everyone the decision that is best on validation rows."""
    decisions = [task.context.objective.constant_decision(result.validation.counts) for result in chosen]
    constant = [
        replace(predictions, decisions=np.full_like(predictions.decisions, decision))
        for predictions, decision in zip(task.read(chosen, split), decisions, strict=True)
    ]
    return OverSeeds(constant).errors(task.context.objective_metric)


def lead(first: Errors, second: Errors) -> Estimate:
    """Return how far one value is above another on the same rows."""
    return Spread.of([first, second]).differences([0], [1]).estimates()[0]


def noise_floor(predictions: Sequence[Predictions], criterion: Criterion) -> float:
    """Return how far from fairness these decisions would look, on average, if groups were assigned at random."""
    floors = [Intervals(one, draws=SHUFFLES).noise_floor(criterion.metric) for one in predictions]
    return float(criterion.unfairness(np.mean(floors)))
