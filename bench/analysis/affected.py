"""Who is affected by a task's methods: who gains and loses, and whose decision is a matter of chance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evenhand.bench.analysis.task import SettingResult, Task
from evenhand.bench.store.record import Place, Record
from evenhand.metrics.changes import arbitrariness_by_group, decided_otherwise, gains_and_losses, seeds_disagree
from evenhand.metrics.intervals import Estimate
from evenhand.metrics.intervals.interface import Measured
from evenhand.metrics.predictions import Predictions
from evenhand.reports.findings import Affected, FeaturePath, Leaderboard, LeaderboardRow
from evenhand.reports.run_info import parameters


def who_is_affected(task: Task, leaderboards: Sequence[Leaderboard]) -> list[Affected]:
    """Return it for the first criterion's widest budget: the methods that qualify, or else the nearest, and no method.

    Gains and losses are there for those that the verdict names. A large study has no others.
    """
    context = task.context
    main = [one for one in leaderboards if one.budget == context.main_budget]
    if not main or context.outcome.is_number:
        return []
    rows, verdict = main[0].rows, main[0].verdict
    named = verdict.leaders or list(filter(None, [verdict.first]))
    others = [] if context.is_large else [row for row in rows if row.eligible or row is verdict.plain]
    return [_affected(task, main[0], row, row in named) for row in rows if row in named or row in others]


def measure_arbitrariness(task: Task, records: Mapping[int, Record], place: Place, rows: list[Predictions]) -> Measured:
    """Return it across seeds, which counts lots too. Where seeds cannot be compared, lots alone are counted."""
    across = seeds_disagree([one.pooled for one in rows])["all"]
    if across.estimate.is_defined or (lots := _by_lot(task, records, place, rows)) is None:
        return across
    return lots._replace(estimate=replace(lots.estimate, note=f"only lots are counted, since {across.estimate.note}"))


def by_lot(task: Task, chosen: Sequence[SettingResult]) -> Estimate | None:
    """Return the share of test rows whose decision changes when lots are drawn again, or None if none is known to."""
    lots = _by_lot(task, *_stored(task, chosen))
    return None if lots is None else lots.estimate


def feature_paths(task: Task) -> Iterator[FeaturePath]:
    """Yield the order in which each method that drops features does so, once for each criterion that it aims at.

    A path's gaps are between all groups, so a task with one that is too few to show has none. Nor has a large study.
    """
    keys: dict[tuple[str, str], dict[int, str]] = {}
    for cell in task.cells:
        if cell.key in task.with_paths and not task.context.is_large:
            aim = parameters(cell.params).get("constraint", task.context.criteria[0])
            keys.setdefault((cell.method, aim), {}).setdefault(cell.seed, cell.key)
    for (method, aim), by_seed in keys.items():
        stored = [task.records[by_seed[seed]].arrays for seed in sorted(by_seed)]
        features, orders = stored[0]["path/feature"].tolist(), [arrays["path/feature"].tolist() for arrays in stored]
        yield FeaturePath(
            method=method,
            criterion=task.context.registry.criterion(aim),
            features=features,
            gaps=stored[0]["path/gap"].tolist(),
            objectives=stored[0]["path/objective"].tolist(),
            steps_by_seed=[[_step(order, name) for order in orders] for name in features],
        )


def _step(order: list[str], feature: str) -> int:
    """The one feature that is never dropped comes after all others."""
    return 1 + (order.index(feature) if feature in order else len(order))


def _affected(task: Task, leaderboard: Leaderboard, row: LeaderboardRow, is_named: bool) -> Affected:
    records, place, rows = _stored(task, task.chosen(row.chosen))
    lots = _by_lot(task, records, place, rows)
    found = Affected(row, measure_arbitrariness(task, records, place, rows).estimate, lots and lots.estimate, {}, {})
    plain = [one for one in leaderboard.rows if task.context.methods[one.method].is_plain]
    before = next((one for one in plain if one.classifier == row.against), None)
    if before is None or not is_named:
        return found
    old = task.read(task.chosen(before.chosen), "test")
    retrained = arbitrariness_by_group(old)
    if (known := task.context.classifiers.get(before.classifier)) and known.is_frozen:
        retrained = dict.fromkeys(retrained, Estimate.undefined("the study does not retrain this model"))
    return found._replace(changes=gains_and_losses(rows, old), retrained=retrained)


def _stored(task: Task, chosen: Sequence[SettingResult]) -> tuple[dict[int, Record], Place, list[Predictions]]:
    records = {one.cell.seed: task.records[one.cell.key] for one in chosen}
    place = Place(task.method(chosen[0]).real_scenario, "test")
    return records, place, task.predictions(records, place)


def _by_lot(task: Task, records: Mapping[int, Record], place: Place, rows: list[Predictions]) -> Measured | None:
    if not any("redrawn" in record.arrays for record in records.values()):
        return None
    again = {}
    for seed, record in records.items():
        first = record.predictions[place]
        decisions = np.asarray(record.arrays.get("redrawn", first.decisions))
        again[seed] = Record(predictions={place: replace(first, decisions=decisions)})
    return decided_otherwise(rows, task.predictions(again, place))
