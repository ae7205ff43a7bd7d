"""A record that is measured in the job keeps out the groups that analysis keeps out of the predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from evenhand.bench.store.record import Measurement
from evenhand.datasets import Dataset
from evenhand.metrics.groups import FEWEST_PEOPLE, count_people, is_too_few


def shown_groups(data: Dataset, *parts: np.ndarray) -> list[str]:
    """Return the groups that have enough people to show in each of some parts of a table, such as those of a split.

    To be few in one part is enough: the whole table's base rate, less the other parts', would give that part's.
    """
    groups, people = data.group_codes, data.person_codes
    weights = np.ones(len(data)) if data.weights is None else data.weights.to_numpy()
    counted = [count_people(groups[at], len(data.group_names), people[at], weights[at]) for at in parts if len(at)]
    return list(compress(data.group_names, ~is_too_few(np.min(counted, axis=0))))


def only_groups(rows: Dataset, names: Sequence[str]) -> Dataset:
    """Return the rows of these groups, which become the only ones. A gap without a sign does not gain one."""
    if set(rows.group_names) <= set(names):
        return rows
    kept = rows.take(np.flatnonzero(rows.groups.isin(names)))
    return replace(kept, groups=kept.groups.cat.set_categories(names), privileged=None)


def too_few_to_compare(metrics: Iterable[str], data: Dataset, shown: Sequence[str]) -> list[Measurement]:
    """Return empty values that say why, for a table of which under two groups can be shown."""
    small = next(name for name in data.group_names if name not in shown)
    reason = f"group {small} has fewer than {FEWEST_PEOPLE} people in a part of the split"
    return [Measurement(metric, np.nan, reason) for metric in metrics]
