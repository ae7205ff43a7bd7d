"""Spoiling the rows that a method learns from, in a known way, to see whether it recovers the truth."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset
from evenhand.datasets.splits import Split

BiasKind = Literal["labels", "selection", "groups"]


def spoil(data: Dataset, split: Split, *, kind: BiasKind, group: str, rate: float, seed: int) -> tuple[Dataset, Split]:
    """Return the data and the split with one group's training and validation rows spoiled. Test rows stay clean.

    Each person is hit with the chance ``rate``, and one who is hit at some rate is hit at every higher one.

    Parameters
    ----------
    kind : {"labels", "selection", "groups"}
        Whether their favorable labels turn unfavorable, their favorable rows are left out, or they are recorded in
        another group, drawn by the groups' sizes.
    """
    rng = np.random.default_rng([seed, 1])  # Not the stream that drew the split.
    people, own = data.person_codes, data.group_names.index(group)
    is_learned_from = np.zeros(len(data), dtype=bool)
    is_learned_from[np.concatenate([split.train, split.validation])] = True
    is_hit = is_learned_from & (data.group_codes == own) & (rng.random(len(data))[people] < rate)

    if kind == "labels":
        return replace(data, y=data.y.mask(is_hit, 0)), split
    if kind == "selection":
        is_kept = ~(is_hit & (data.y.to_numpy() == 1))
        train, validation = (rows[is_kept[rows]] for rows in (split.train, split.validation))
        return data, replace(split, train=train, validation=validation)
    others = data.group_codes[is_learned_from & (data.group_codes != own)]
    codes = np.where(is_hit, rng.choice(others, len(data))[people], data.group_codes)
    groups = pd.Series(pd.Categorical.from_codes(codes, dtype=data.groups.dtype), name=data.groups.name)
    return replace(data, groups=groups), split
