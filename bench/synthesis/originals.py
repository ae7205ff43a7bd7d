"""The user's own protected columns and label, of which a generator knows only the group and the 0 or 1."""

import numpy as np
import pandas as pd

from evenhand.bench.synthesis.rare_values import cap_extremes, is_rare, replace_by_common
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.dataset import as_features
from evenhand.methods.generators.trees.model import ColumnTrees
from evenhand.metrics.groups import FEWEST_PEOPLE


def read_originals(rows: Dataset) -> pd.DataFrame:
    """Return the rows' protected columns and label as features would be. A label that is no cut is categories."""
    assert rows.layout is not None
    originals = rows.layout.originals.loc[rows.positions]
    return as_features(originals if rows.layout.label_is_cut else originals.astype({rows.layout.label: "category"}))


class OriginalValues:
    """Draws the values that a group or a label stands for, such as each age in ``age>25``, to fit the features.

    Parameters
    ----------
    values : DataFrame
        The training rows' protected columns, or their label column.
    classes : Series
        Each training row's group, or its 0 or 1. Each class has its own trees, so no value leaves its class.
    """

    def __init__(self, train: Dataset, values: pd.DataFrame, classes: pd.Series, rng: np.random.Generator) -> None:
        self.empty = values.head(0)
        self.constants: dict[object, pd.DataFrame] = {}
        self.trees: dict[object, ColumnTrees] = {}
        all_people = train.person_codes
        for name, rows in values.groupby(classes.to_numpy()).indices.items():
            people = all_people[rows]
            own = values.iloc[rows].reset_index(drop=True)
            own = pd.DataFrame({title: _without_rare(column, people, name, rng) for title, column in own.items()})
            varies = own.nunique() > 1
            self.constants[name] = own.loc[:0, ~varies]
            if varies.any():
                seed = int(rng.integers(2**31))
                self.trees[name] = ColumnTrees(train.X.iloc[rows], own.loc[:, varies], people=people, seed=seed)

    def draw(self, X: pd.DataFrame, classes: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
        """Return the values for new rows."""
        parts = [self.empty]
        for name, rows in X.groupby(classes.to_numpy()).indices.items():
            part = self.constants[name].iloc[np.zeros(len(rows), dtype=int)].reset_index(drop=True)
            if name in self.trees:
                part = part.join(self.trees[name].sample(X.iloc[rows], rng))
            parts.append(part.set_axis(rows))
        return pd.concat(parts).sort_index()


def _without_rare(column: pd.Series, people: np.ndarray, name: object, rng: np.random.Generator) -> pd.Series:
    """Return a class's values without rare categories. The trees see to rare numbers, if there are enough to blend."""
    rare = is_rare(column, people)
    is_label = not isinstance(name, str)
    is_named = column.dtype == "category" if is_label else str(column.iloc[0]).removesuffix(".0") in str(name)
    is_the_class = column.nunique() == 1 and is_named
    can_blend = column.dtype != "category" and len(np.unique(people)) >= FEWEST_PEOPLE
    if is_the_class or not rare.any():
        return column
    if can_blend:
        return cap_extremes(column, people)
    if rare.all():
        where = "Among the rows of one outcome" if is_label else f"In group {name!r}"
        raise InputError(
            f"{where}, every value of {column.name!r} is held by fewer than {FEWEST_PEOPLE} training people, so a "
            "synthetic table would give them away. Join those values into one."
        )
    return replace_by_common(column, rare, rng)
