"""Ranking the contenders at each budget, and choosing a winner where the rows can tell one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from evenhand.bench.analysis.comparisons import (
    compare_all_pairs,
    compare_own_method,
    compare_with_incumbent,
    why_too_small,
)
from evenhand.bench.analysis.contenders import Contender, aim, by_method, is_within, leaderboard_contenders
from evenhand.bench.analysis.evidence import Evidence, constant_errors, lead, noise_floor, weigh_evidence
from evenhand.bench.analysis.summary import Choice
from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.bench.analysis.values.small_groups import SmallGroups
from evenhand.metrics.criteria import Criterion
from evenhand.metrics.intervals.spread import Spread
from evenhand.reports.leaderboard import Leaderboard, LeaderboardRow

MOVED = 0.005
"""A group's rate must change by more than this to count as raised or lowered."""

Chosen = tuple[SettingResult, ...]


def leaderboards(task: Task) -> Iterator[Leaderboard]:
    """Yield a leaderboard for each criterion and budget. A task without validation rows has none."""
    for criterion in task.context.ranked_criteria:
        contenders, budgets = leaderboard_contenders(task, criterion), task.context.budgets_of[criterion.id]
        if contenders and budgets:
            yield from map(_Ranker(task, criterion, contenders).leaderboard, budgets)


def settings_by_method(task: Task) -> list[Choice]:
    """Return each method's one setting in each seed, for the main table of a study with sweeps. Others have none."""
    context = task.context
    if not task.results or context.main_budget is None:
        return []
    criterion = context.ranked_criteria[0]
    if all(len(own) == 1 for contender in leaderboard_contenders(task, criterion) for own in contender.settings):
        return []
    budgets = {name: None if method.control else context.main_budget for name, method in context.methods.items()}
    choices = []
    for contender in by_method(task, criterion):
        chosen = contender.choose(criterion, budgets[contender.method])
        choices.append(Choice(contender.title, {result.cell.seed: result.cell.setting_id for result in chosen}))
    return choices


class _Ranker:
    def __init__(self, task: Task, criterion: Criterion, contenders: Sequence[Contender]) -> None:
        self.task, self.criterion, self.contenders = task, criterion, contenders
        self.evidence = cache(lambda chosen: weigh_evidence(task, chosen, criterion, "test"))
        self.plain = {
            contender.classifier: contender.choose(criterion, None)
            for contender in contenders
            if task.context.methods[contender.method].is_plain
        }
        # What a perfectly fair rule shows on so few rows is the reason that small data can check no budget.
        choices = [*self.plain.values(), *(contender.choose(criterion, None) for contender in contenders)]
        self.example = min(choices, key=lambda chosen: any(result.collapsed for result in chosen))
        self.validation, self.test = (task.read(self.example, split) for split in ("validation", "test"))
        self.noise_floor = noise_floor(self.validation, criterion)
        self.constant = constant_errors(task, self.example, "test")

    def leaderboard(self, budget: float) -> Leaderboard:
        ranked = sorted(
            (self._row(contender, budget) for contender in self.contenders), key=lambda pair: _order(pair[0])
        )
        rows, evidence = [row for row, _ in ranked], [found for _, found in ranked]
        eligible = sum(row.eligible for row in rows)
        comparisons = []
        if eligible:
            spread = Spread.of([found.objective_errors for found in evidence[:eligible]])
            could_be_best = spread.could_be_highest().tolist()
            rows[:eligible] = [
                replace(row, could_be_best=could) for row, could in zip(rows, could_be_best, strict=False)
            ]
            comparisons = compare_all_pairs(rows[:eligible], spread)
        leaderboard = Leaderboard(
            dataset=self.task.dataset,
            criterion=self.criterion,
            budget=budget,
            rows=rows,
            comparisons=comparisons,
            own_comparisons=compare_own_method(rows, evidence, self.task.context),
            alternatives=compare_with_incumbent(rows, evidence, self.task.context),
            validation_rows=len(self.validation[0]),
            test_rows=len(self.test[0]),
            noise_floor=self.noise_floor,
            absent=list(self.task.methods_without_results),
            why_undefined=self._why_undefined(),
        )
        return replace(leaderboard, why_too_small=why_too_small(leaderboard, self.task.context))

    def _row(self, contender: Contender, budget: float) -> tuple[LeaderboardRow, Evidence]:
        method, criterion = self.task.context.methods[contender.method], self.criterion
        chosen = contender.choose(criterion, None if method.is_plain else budget)
        evidence = self.evidence(chosen)
        validation_gap = float(criterion.unfairness([result.validation.gaps[criterion.id] for result in chosen]).mean())
        meets_budget = is_within(validation_gap, criterion.unfairness(budget))
        collapsed = any(result.collapsed for result in chosen)
        near_constant = collapsed or any(result.test.near_constant for result in chosen)
        plain_classifier = contender.classifier if contender.classifier in self.plain else next(iter(self.plain), None)
        plain = None if plain_classifier is None else self.plain[plain_classifier]
        row = LeaderboardRow(
            method=contender.method,
            classifier=contender.classifier,
            title=contender.title,
            chosen=[result.cell.setting_id for result in chosen],
            other_aim=next((found for found in map(aim, chosen) if found not in (None, criterion.constraint)), None),
            validation_objective=float(np.mean([result.validation.objective for result in chosen])),
            validation_gap=1 - validation_gap if criterion.is_ratio else validation_gap,
            meets_budget=meets_budget,
            objective=evidence.objective,
            accuracy=evidence.accuracy,
            gap=evidence.gap,
            gaps={name: float(np.mean([result.test.gaps[name] for result in chosen])) for name in chosen[0].test.gaps},
            regret=float(np.mean([result.regrets.get(criterion.regret, np.nan) for result in chosen])),
            over_constant=lead(evidence.objective_errors, self.constant),
            plain_classifier=plain_classifier,
            cost=lead(self.evidence(plain).objective_errors, evidence.objective_errors) if plain else None,
            near_constant=near_constant,
            levels_down=plain is not None and not near_constant and _levels_down(chosen, plain, criterion),
            qualifies=meets_budget and not collapsed and not method.control,
        )
        return row, evidence

    def _why_undefined(self) -> str:
        for predictions in [*self.validation, *self.test]:
            if reason := SmallGroups(predictions).gap(self.criterion).note:
                return reason
        return ""


def _order(row: LeaderboardRow) -> tuple[bool, float]:
    return not row.eligible, -np.nan_to_num(row.objective.mean, nan=-np.inf)


def _levels_down(chosen: Chosen, plain: Chosen, criterion: Criterion) -> bool:
    """Whether the gap shrank because the favored group's rate fell, while no group's rose."""
    after = np.mean([getattr(result.test.counts, criterion.rate) for result in chosen], axis=0)
    before = np.mean([getattr(result.test.counts, criterion.rate) for result in plain], axis=0)
    change = after - before
    has_shrunk = np.ptp(after) < np.ptp(before) - 2 * MOVED
    return bool(has_shrunk and change[before.argmax()] < -MOVED and change.max() <= MOVED)
