"""Gathering a task's settings into contenders."""

from collections.abc import Callable
from dataclasses import dataclass

from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.bench.store.manifest import ContenderId
from evenhand.metrics.criteria import Criterion
from evenhand.reports.run_info import parameters


@dataclass(frozen=True)
class Contender:
    """The settings of a method among which validation rows choose, for each seed in turn.

    Those of an entry with a ``title`` are never pooled with the method's others.
    """

    method: str
    classifier: str
    settings: list[list[SettingResult]]
    title: str = ""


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
    return parameters(result.cell.params).get("constraint")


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
