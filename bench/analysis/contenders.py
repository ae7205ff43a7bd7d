"""Contenders, and how each seed chooses one of a contender's settings. Nothing here looks at a test row."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.bench.store.manifest import ContenderId
from evenhand.metrics.criteria import Criterion


@dataclass(frozen=True)
class Contender:
    """The settings of a method among which validation rows choose, for each seed in turn.

    Those of an entry with a ``title`` are never pooled with the method's others.
    """

    method: str
    classifier: str
    settings: list[list[SettingResult]]
    title: str = ""

    def choose(self, criterion: Criterion, budget: float | None) -> tuple[SettingResult, ...]:
        """Return each seed's setting. Each chooses for itself, because its validation rows are another's test rows."""
        return tuple(choose_setting(own, criterion, budget) for own in self.settings)


def choose_setting(settings: Sequence[SettingResult], criterion: Criterion, budget: float | None) -> SettingResult:
    """Return the setting with the best objective within the budget, or else the one that comes nearest.

    One that is near-constant is chosen only if all are.
    """
    limit = np.inf if budget is None else criterion.unfairness(budget)

    def rank(result: SettingResult) -> tuple[bool, float, float]:
        unfairness = criterion.unfairness(result.validation.gaps[criterion.id])
        excess = 0 if budget is None or is_within(unfairness, limit) else np.nan_to_num(unfairness, nan=np.inf)
        return result.collapsed, float(excess), -result.validation.objective

    return min(settings, key=rank)


def is_within(unfairness: np.ndarray | float, limit: np.ndarray | float) -> bool:
    """Whether a gap meets a budget. One that equals it does, whatever the last bit of their subtraction."""
    return bool(unfairness <= limit + 1e-12)


def leaderboard_contenders(task: Task, criterion: Criterion) -> list[Contender]:
    """Return one contender for each method, classifier and point of a grid. Strengths and tuned values are settings."""
    return _gather(task, criterion, lambda own: (own.classifier, own.params))


def by_method_and_classifier(task: Task, criterion: Criterion) -> list[Contender]:
    """Return one contender for each method and classifier, with all points of a grid as its settings."""
    return _gather(task, criterion, lambda own: (own.classifier, ""))


def by_method(task: Task, criterion: Criterion) -> list[Contender]:
    """Return one contender for each method, with its classifiers among its settings too."""
    return _gather(task, criterion, lambda own: ("", ""))


def aim(result: SettingResult) -> str | None:
    """Return the constraint that a setting aims at, if the method has a choice of them."""
    return _constraint(result.cell.params)


def _gather(task: Task, criterion: Criterion, key: Callable[[ContenderId], tuple[str, str]]) -> list[Contender]:
    """Return the contenders that have a result in every seed, without settings that aim at another criterion.

    A method with no setting that aims at this one keeps all that it has.
    """
    members = dict.fromkeys(
        (result, (result.cell.method, own.title), key(own)) for result in task.results for own in result.cell.contenders
    )
    aiming = {entry for result, entry, _ in members if aim(result) == criterion.constraint}
    found: dict[tuple[str, str, str, str], dict[int, list[SettingResult]]] = {}
    for result, entry, shared in members:
        if entry not in aiming or aim(result) == criterion.constraint:
            found.setdefault((*entry, *shared), {}).setdefault(result.cell.seed, []).append(result)
    seeds = task.seeds
    return [
        Contender(method, classifier, [by_seed[seed] for seed in seeds], title)
        for (method, title, classifier, _), by_seed in found.items()
        if len(by_seed) == len(seeds)
    ]


@lru_cache(maxsize=4096)
def _constraint(params: str) -> str | None:
    constraint = json.loads(params).get("constraint")
    return constraint if isinstance(constraint, str) else None
