"""Measuring a task's contenders at each budget."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from evenhand.bench.analysis.comparisons import compare_all_pairs, compare_own_method, compare_with_incumbent
from evenhand.bench.analysis.contenders import Contender, aim, leaderboard_contenders
from evenhand.bench.analysis.evidence import (
    Evidence,
    constant_errors,
    count_rows,
    group_levels,
    lead,
    noise_floor,
    weigh_evidence,
    why_undefined,
)
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.winner import (
    Chosen,
    budget_outcome,
    choose_settings,
    in_order,
    is_within,
    judge,
    why_budget_is_noise,
)
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals.spread import Spread
from evenhand.metrics.watching import WatchedGap, watched_gaps
from evenhand.reports.findings import Leaderboard, LeaderboardRow

MOVED = 0.005
"""A group's rate must change by more than this to count as raised or lowered."""


def leaderboards(task: Task) -> Iterator[Leaderboard]:
    """Yield a leaderboard for each criterion and budget. A task without validation rows has none."""
    for criterion in task.context.ranked_criteria:
        contenders, budgets = leaderboard_contenders(task, criterion), task.context.budgets_of[criterion.id]
        if contenders and budgets:
            yield from map(_Contest(task, criterion, contenders).leaderboard, budgets)


class _Contest:
    """What the leaderboards of one criterion share."""

    def __init__(self, task: Task, criterion: Criterion, contenders: Sequence[Contender]) -> None:
        self.task, self.criterion, self.contenders = task, criterion, contenders
        self.evidence = cache(lambda chosen: weigh_evidence(task, chosen, criterion, "test"))
        self.watched = cache(self._watched)
        self.plain = {
            contender.classifier: choose_settings(contender, criterion, None)
            for contender in contenders
            if task.context.methods[contender.method].is_plain
        }
        # One ordinary rule shows what these rows can measure, and how far from fairness chance alone would put it.
        choices = [*self.plain.values(), *(choose_settings(contender, criterion, None) for contender in contenders)]
        example = min(choices, key=self._oddness)
        self.noise_floor = noise_floor(task, example, criterion, "validation")
        self.constant = constant_errors(task, example, "test")
        self.why_undefined = why_undefined(task, example, criterion)
        self.validation_rows, self.test_rows = (count_rows(task, example, split) for split in ("validation", "test"))

    def leaderboard(self, budget: float) -> Leaderboard:
        context = self.task.context
        rows = in_order(self._row(contender, self._choose(contender, budget), budget) for contender in self.contenders)
        if eligible := [row for row in rows if row.eligible]:
            could = Spread.of([self._weigh(row).objective_errors for row in eligible]).could_be_highest().tolist()
            rows[: len(eligible)] = [replace(row, could_be_best=one) for row, one in zip(eligible, could, strict=True)]
        comparisons = compare_all_pairs(rows[: len(eligible)], self._weigh)
        why_noise = why_budget_is_noise(self.noise_floor, self.validation_rows, self.criterion, budget)
        return Leaderboard(
            dataset=self.task.dataset,
            criterion=self.criterion,
            budget=budget,
            rows=rows,
            verdict=judge(
                rows,
                comparisons,
                context,
                has_gap=not self.why_undefined,
                why_noise=why_noise,
                test_rows=self.test_rows,
            ),
            comparisons=comparisons,
            own_comparisons=compare_own_method(rows, self._weigh, context),
            alternatives=compare_with_incumbent([*rows, *self._fairest(budget)], self._weigh, context),
            absent=list(self.task.methods_without_results),
            why_undefined=self.why_undefined,
        )

    def _choose(self, contender: Contender, budget: float) -> Chosen:
        is_plain = self.task.context.methods[contender.method].is_plain
        return choose_settings(contender, self.criterion, None if is_plain else budget)

    def _fairest(self, budget: float) -> Iterator[LeaderboardRow]:
        """Yield each contender at its fairest too, or a wide budget would hide what is fairer than the incumbent."""
        for contender in self.contenders if self.task.context.incumbent else ():
            fairest = self._choose(contender, self.criterion.fair)
            if fairest != self._choose(contender, budget):
                yield self._row(contender, fairest, budget)

    def _weigh(self, row: LeaderboardRow) -> Evidence:
        return self.evidence(self.task.chosen(row.chosen))

    def _watched(self, chosen: Chosen, against: str | None) -> list[WatchedGap]:
        task = self.task
        before = None if against is None else task.read(self.plain[against], "test")
        return watched_gaps(task.read(chosen, "test"), before, self.criterion, task.watched)

    def _plain_classifier(self, contender: Contender) -> str | None:
        """Return what a contender's cost is counted against: its own sort of model, or else the best on validation."""
        own = contender.classifier or self.task.context.methods[contender.method].own_model
        totals = {name: sum(one.validation.objective for one in chosen) for name, chosen in self.plain.items()}
        return own if own in self.plain else max(totals, key=totals.__getitem__, default=None)

    def _oddness(self, chosen: Chosen) -> tuple[bool, bool]:
        gaps = [result.validation.gaps[self.criterion.id] for result in chosen]
        return any(result.collapsed for result in chosen), bool(np.isnan(gaps).any())

    def _row(self, contender: Contender, chosen: Chosen, budget: float) -> LeaderboardRow:
        context, criterion, evidence = self.task.context, self.criterion, self.evidence(chosen)
        unfairness = float(criterion.unfairness([result.validation.gaps[criterion.id] for result in chosen]).mean())
        meets_budget = is_within(unfairness, criterion.unfairness(budget))
        collapsed = any(result.collapsed for result in chosen)
        near_constant = collapsed or any(result.test.near_constant for result in chosen)
        qualifies = meets_budget and not collapsed and not context.methods[contender.method].control
        plain_classifier = self._plain_classifier(contender)
        plain = None if plain_classifier is None else self.plain[plain_classifier]
        against = context.incumbent if context.incumbent in self.plain else plain_classifier
        return LeaderboardRow(
            method=contender.method,
            classifier=contender.classifier,
            title=contender.title,
            uses_group=context.uses_group(contender.method, contender.classifier, [self.task.dataset]),
            chosen=[result.cell.setting_id for result in chosen],
            other_aim=next((found for found in map(aim, chosen) if found not in (None, criterion.constraint)), None),
            validation_objective=float(np.mean([result.validation.objective for result in chosen])),
            validation_unfairness=unfairness,
            meets_budget=meets_budget,
            objective=evidence.objective,
            gap=evidence.gap,
            outcome=budget_outcome(evidence.gap, criterion, budget),
            beside=evidence.beside,
            gaps={name: float(np.mean([result.test.gaps[name] for result in chosen])) for name in chosen[0].test.gaps},
            regret=float(np.mean([result.regrets.get(criterion.regret, np.nan) for result in chosen])),
            over_constant=lead(evidence.objective_errors, self.constant),
            plain_classifier=plain_classifier,
            cost=lead(self.evidence(plain).objective_errors, evidence.objective_errors) if plain else None,
            against=against,
            watched=self.watched(chosen, against) if self.task.watched else [],
            near_constant=near_constant,
            levels_down=plain is not None and not near_constant and _levels_down(chosen, plain, criterion),
            qualifies=qualifies,
            eligible=qualifies and evidence.objective.is_defined,
        )


def _levels_down(chosen: Chosen, plain: Chosen, criterion: Criterion) -> bool:
    """Whether the gap shrank because the favored group's rate fell, while no group's rose."""
    after, before = group_levels(chosen, criterion), group_levels(plain, criterion)
    change = after - before
    has_shrunk = np.ptp(after) < np.ptp(before) - 2 * MOVED
    return bool(has_shrunk and change[before.argmax()] < -MOVED and change.max() <= MOVED)
