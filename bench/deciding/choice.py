"""Which method and setting to put to work. Only the validation rows of the saved seed have a say."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.analysis.leaderboard import leaderboards
from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.winner import best_on_validation
from evenhand.bench.store.manifest import CellInfo
from evenhand.datasets import InputError
from evenhand.datasets.errors import listed
from evenhand.reports.context import Context
from evenhand.reports.findings import Leaderboard, LeaderboardRow
from evenhand.reports.labels import row_name
from evenhand.reports.pages.card.page import setting_name
from evenhand.reports.run_info import DatasetInfo, SettingId

_Item = TypeVar("_Item")


@dataclass(frozen=True, kw_only=True)
class Wish:
    """What a user asks for. ``Results.refit`` explains each field, and None leaves one open."""

    method: str | None = None
    criterion: str | None = None
    budget: float | None = None
    classifier: str | None = None
    dataset: str | None = None
    protected: str | None = None
    seed: int | None = None


class Choice(NamedTuple):
    """The result to train again, sentences on why, and its seed's leaderboard and row if the study has one.

    ``report_recommends`` says whether the leaderboard of all seeds, which the report shows, has a winner.
    """

    cell: CellInfo
    notes: list[str]
    leaderboard: Leaderboard | None = None
    row: LeaderboardRow | None = None
    report_recommends: bool = False


def choose(analysis: Analysis, wish: Wish) -> Choice:
    """Return what the wish leaves, or the best of that."""
    context, dataset = analysis.context, _dataset(analysis.context, wish)
    cells = [cell for cell in analysis.manifest.cells if cell.contents == "predictions"]
    cells = [cell for cell in cells if (cell.dataset, cell.protected) == (dataset.name, dataset.protected)]
    seeds = sorted({cell.seed for cell in cells})
    cells = _keep_matching(cells, "method", wish.method, lambda cell: cell.method)
    seed = min(seeds, default=0) if wish.seed is None else wish.seed
    cells = _keep_matching(cells, "seed", seed, lambda cell: cell.seed)
    leaderboard = _leaderboard([one for one in analysis.leaderboards if one.dataset == dataset], context, wish)
    if leaderboard is None:
        cells = _keep_matching(cells, "classifier", wish.classifier, lambda cell: cell.classifier)
        if wish.method is None or len(cells) > 1:
            raise InputError(
                "The study has no leaderboard to choose by, which needs validation rows and a budget. "
                "Name a method that has one setting with --method."
            )
        return Choice(cells[0], [f"{context.methods[wish.method].title} decides."])
    own = _of_one_seed(leaderboard, analysis.tasks[dataset.name, dataset.protected], seed)
    row = _row(own, wish, seed)
    (setting,) = row.chosen
    cell = next(cell for cell in cells if cell.setting_id == setting)
    return Choice(cell, _describe(row, setting, leaderboard, context, wish), own, row, leaderboard.best is not None)


def _of_one_seed(leaderboard: Leaderboard, task: Task, seed: int) -> Leaderboard:
    """Rank again without the other seeds, which train and choose on this one's test rows."""
    cells = [cell for cell in task.cells if cell.seed == seed]
    results = [result for result in task.results if result.cell.seed == seed]
    found = leaderboards(replace(task, cells=cells, results=results))
    return next(one for one in found if (one.criterion, one.budget) == (leaderboard.criterion, leaderboard.budget))


def _dataset(context: Context, wish: Wish) -> DatasetInfo:
    datasets = [data for data in context.datasets if data.name == wish.dataset]
    datasets = datasets or _keep_matching(context.datasets, "dataset", wish.dataset, lambda data: data.id)
    datasets = _keep_matching(datasets, "protected attribute", wish.protected, lambda data: data.protected)
    # Tasks that differ only in their test rows make the same choice and the same model.
    if len({(data.name_without(["tested_on"]), data.protected, data.split) for data in datasets}) > 1:
        tasks = listed(f"{data.name} by {data.protected}" for data in datasets)
        raise InputError(f"The study has {tasks}. Say which, with --dataset and --protected.")
    return datasets[0]


def _leaderboard(among: list[Leaderboard], context: Context, wish: Wish) -> Leaderboard | None:
    """Return the leaderboard that is asked for, or else that of the study's first criterion at its widest budget."""
    if not among:
        return None
    ids = {name: criterion.id for name, criterion in zip(context.criteria, context.ranked_criteria, strict=False)}
    criterion = ids.get(wish.criterion or "", wish.criterion)
    if criterion is None:
        criterion = next((one for one in among if one.budget == wish.budget), among[0]).criterion.id
    among = _keep_matching(among, "criterion", criterion, lambda one: one.criterion.id)
    among = _keep_matching(among, "budget", wish.budget, lambda one: one.budget)
    return max(among, key=lambda one: float(one.criterion.unfairness(one.budget)))


def _row(leaderboard: Leaderboard, wish: Wish, seed: int) -> LeaderboardRow:
    if wish.method in leaderboard.absent and all(row.method != wish.method for row in leaderboard.rows):
        raise InputError(f"{wish.method} failed or was skipped in this study, so it has no setting to choose.")
    rows = _keep_matching(leaderboard.rows, "ranked method", wish.method, lambda row: row.method)
    rows = _keep_matching(rows, "classifier", wish.classifier, lambda row: row.classifier)
    if wish.method is None:
        qualified = [row for row in rows if row.qualifies]
        rows = [row for row in qualified if not row.uses_group]
        if not rows:
            names = listed(sorted({row.method for row in qualified}))
            others = f" These do, by using it: {names}." if qualified else ""
            raise InputError(
                f"For {leaderboard.title}, no method qualifies without using the group on the validation rows of seed "
                f"{seed}.{others} Name a method with --method, or choose another --budget."
            )
    return best_on_validation(rows)


def _describe(
    row: LeaderboardRow, setting: SettingId, leaderboard: Leaderboard, context: Context, wish: Wish
) -> list[str]:
    name, best = setting_name(setting, row.title, context), leaderboard.best
    reason = "as asked" if wish.method else "the best on validation rows of those that do not use the group"
    notes = [f"For {leaderboard.title}, {name} decides: {reason}."]
    if not row.meets_budget:
        notes.append("It does not meet that budget on validation rows.")
    if wish.method is None and best is not None and row_name(best, context) != row_name(row, context):
        notes.append(f"The report, which ranks all methods by test rows, has {row_name(best, context)} first.")
    return notes


def _keep_matching(items: Iterable[_Item], kind: str, wanted: object, value: Callable[[_Item], object]) -> list[_Item]:
    """Return the items with the wanted value, or all if none is wanted."""
    items = list(items)
    found = [item for item in items if wanted is None or value(item) == wanted]
    if not found:
        known = listed(dict.fromkeys(map(value, items))) or "none"
        raise InputError(f"The study has no {kind} {str(wanted)!r} to choose here. It has {known}.")
    return found
