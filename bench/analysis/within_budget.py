"""Which methods meet a study's main budget. It needs no rows, so it also serves the results that ship."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from evenhand.bench.analysis.task import Task
from evenhand.bench.analysis.winner import is_within
from evenhand.reports.findings import ChosenMethod
from evenhand.reports.run_info import SettingId


def within_budget(task: Task, choices: Sequence[tuple[str, Mapping[int, SettingId]]]) -> list[ChosenMethod]:
    """Return the chosen methods that qualify on validation rows, and the plain classifier, the best first."""
    context, found = task.context, []
    results = {(result.cell.seed, result.cell.setting_id): result for result in task.results}
    for title, by_seed in choices:
        criterion, chosen = context.ranked_criteria[0], [results[key] for key in by_seed.items()]
        method, name = task.method(chosen[0]), chosen[0].cell.method
        unfairness = criterion.unfairness([one.validation.gaps[criterion.id] for one in chosen]).mean()
        qualifies = is_within(unfairness, criterion.unfairness(context.main_budget or 0))
        if method.is_plain or (qualifies and not method.control and not any(one.collapsed for one in chosen)):
            uses_group = any(context.uses_group(name, one.cell.classifier, [task.dataset]) for one in chosen)
            objective, gap = np.mean([(one.test.objective, one.test.gaps[criterion.id]) for one in chosen], axis=0)
            found.append(ChosenMethod(name, title, uses_group, float(objective), float(gap)))
    return sorted(found, key=lambda one: -np.nan_to_num(one.objective, nan=-np.inf))


def marked_within(values: pd.DataFrame, within: Mapping[tuple[str, str], Sequence[ChosenMethod]]) -> pd.DataFrame:
    """Return some values with the flag ``within_budget``, from the methods that are so in each task."""
    flagged = {(*task, one.method, one.title) for task, methods in within.items() for one in methods}
    whose = values[["dataset", "protected", "method", "title"]].itertuples(index=False, name=None)
    return values.assign(within_budget=[one in flagged for one in whose])
