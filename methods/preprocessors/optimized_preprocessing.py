"""Optimized pre-processing: a random map of coarse rows, from a linear program."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import tree_center
from evenhand.datasets.errors import unknown
from evenhand.methods.base import Strength
from evenhand.methods.inputs import Unsupported, group_codes
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import TwoOrMore
from evenhand.methods.rows.weights import row_weights

MOST_CELLS = 256
"""The most combinations of levels. The map has a number for each group and each pair of them."""
RARE_BELOW = 10
"""The rate of a category with fewer rows would do little but repeat their labels."""


@dataclass(kw_only=True, eq=False, repr=False)
class OptimizedPreprocessing(Preprocessor):
    """Map coarse rows at random, keeping their distribution within bounds on discrimination and distortion.

    The map p(x̂, ŷ | s, x, y) minimizes the total variation between the distributions of (x̂, ŷ) and (x, y). New rows
    go through p(x̂ | s, x). The classifier sees the mapped features and the group.

    Parameters
    ----------
    epsilon : float
        ε, the bound on |p(ŷ | s) / p(ŷ | s′) − 1| for both labels and every two groups.
    distortion : float
        c, the bound on the expected distortion of every (s, x, y).
    features : int or list of str
        The features to keep, or how many of the most informative.
    levels : int
        The most levels of a feature.

    Notes
    -----
    The paper picks features, levels and a distortion for each dataset by hand. Here the first two are learned, and the
    distortion is the number of values changed, the label included; no feature moves by more than one level. Among
    equally good maps it takes the one that distorts least. Bounds that no map meets are reported as unsupported.
    The bound is on the labels, and a classifier's decisions can be further apart.

    The map balances labels between groups and leaves the features telling, so the classifier is given the group, which
    the paper's table keeps. Without it most of Adult's gap returns. The attacker gets the mapped features alone.
    """

    title = "Optimized pre-processing"
    citation = "Calmon, Wei, Vinzamuri, Natesan Ramamurthy and Varshney (2017), NeurIPS"
    strength = Strength("epsilon", grid=(0.01, 0.05, 0.1, 0.5))
    tune: ClassVar = {"distortion": (0.5, 1, 3)}
    needs_group = True
    takes_weights = True

    epsilon: NonNegativeFloat = 0.05
    distortion: NonNegativeFloat = 0.5
    features: int | list[str] = 3
    levels: TwoOrMore = 4

    def check_params(self) -> None:
        count = self.features if isinstance(self.features, int) else len(self.features)
        self.require("features", count >= 1, "1 or more")
        self.require("features", self.levels**count <= MOST_CELLS, f"so few that levels^features ≤ {MOST_CELLS}")

    def repair(self, train: Dataset) -> Dataset:
        for name in set() if isinstance(self.features, int) else set(self.features) - set(train.X):
            raise unknown("feature", name, train.X.columns)
        self.coarsening_ = Coarsening(train, self.features, self.levels)
        cells = self.coarsening_.cells(train.X)
        counts = np.zeros((len(self.groups_), np.prod(self.coarsening_.shape), 2))
        np.add.at(counts, (train.group_codes, cells, train.y), row_weights(train))
        self.map_ = optimal_map(counts, self.coarsening_.shape, self.epsilon, self.distortion)

        # p(x̂ | s, x) = Σ p(y | s, x)·p(x̂, ŷ | s, x, y). An (s, x) that training did not see stays as it is.
        moved = np.einsum("sxy,sxyuv->sxu", counts, self.map_)
        seen = counts.sum(axis=2, keepdims=True)
        self.feature_map_ = np.where(seen > 0, moved / np.where(seen > 0, seen, 1), np.eye(counts.shape[1]))

        chances = self.map_[train.group_codes, cells, train.y].reshape(len(train), -1)
        cells, y = np.divmod(_draw(chances, self.row_draws(train.X, train.groups, "repair")), 2)
        return replace(train, X=self._table(cells), y=pd.Series(y, name=train.y.name))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        chances = self.feature_map_[group_codes(groups), self.coarsening_.cells(X)]
        return self._table(_draw(chances, self.row_draws(X, groups, "transform")))

    def finish(self, train: Dataset) -> None:
        self._train_classifier(replace(self.repaired_, X=self.repaired_.X.assign(group=self.repaired_.groups)), train)

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(self.transform_rows(X, groups).assign(group=groups), groups)

    def _table(self, cells: np.ndarray) -> pd.DataFrame:
        return self.coarsening_.table(cells).add_suffix(" level")


def _draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one column's position for each row of chances."""
    ends = chances.cumsum(axis=1)
    return np.asarray((ends <= rng.random((len(ends), 1)) * ends[:, -1:]).sum(axis=1))


def optimal_map(counts: np.ndarray, shape: tuple[int, ...], epsilon: float, distortion: float) -> np.ndarray:
    """Return p(x̂, ŷ | s, x, y), indexed [s, x, y, x̂, ŷ], from the rows' counts indexed [s, x, y]."""
    groups, outcomes = len(counts), counts[0].size  # An outcome is an (x, y), and a source an (s, x, y) that occurs.
    group, before = np.nonzero(counts.reshape(groups, outcomes))
    mass = counts[counts > 0] / counts.sum()
    levels = np.array(list(np.ndindex(*shape, 2)), dtype=np.int16)
    steps = np.abs(levels[before, np.newaxis] - levels)
    source, after = np.nonzero(steps.max(axis=2) <= 1)  # One variable for each move that is allowed.
    delta = steps[source, after].sum(axis=1)

    def sums(index: np.ndarray, weights: np.ndarray, size: int) -> sparse.csr_array:
        return sparse.csr_array((weights, (index, np.arange(len(index)))), shape=(size, len(index)))

    label_rates = sums(2 * group[source] + after % 2, (mass / np.bincount(group, mass)[group])[source], 2 * groups)
    pairs = np.array([(2 * s + y, 2 * other + y) for s, other in permutations(range(groups), 2) for y in (0, 1)])
    # Further variables bound how much mass each outcome gains. Their sum is the total variation.
    inequalities = sparse.block_array(
        [
            [sums(after, mass[source], outcomes), -sparse.eye_array(outcomes)],
            [sums(source, delta, len(mass)), None],
            [label_rates[pairs[:, 0]] - (1 + epsilon) * label_rates[pairs[:, 1]], None],
        ]
    )
    limits = [np.bincount(before, mass, outcomes), np.full(len(mass), distortion), np.zeros(len(pairs))]
    totals = sparse.hstack([sums(source, np.ones(len(source)), len(mass)), sparse.csr_array((len(mass), outcomes))])
    costs = counts.sum() * np.append(1e-3 * mass[source] * delta, np.ones(outcomes))
    found = linprog(costs, inequalities, np.concatenate(limits), totals, np.ones(len(mass)))
    if found.status == 2:
        raise Unsupported(f"No map meets epsilon={epsilon:g} with a distortion of {distortion:g}. Raise one of them.")
    if not found.success:
        raise RuntimeError(f"The linear program was not solved: {found.message}")
    chances = np.zeros((groups, outcomes, outcomes))
    chances[group[source], before[source], after] = found.x[: len(source)].clip(min=0)
    return chances.reshape(*counts.shape, *counts.shape[1:])


class Coarsening:
    """The features that together say most about the label, each cut where that says most.

    Numbers keep their order, and a missing one counts as the median. Categories are ordered by their favorable rate,
    and one that is rare or unseen in training has the overall rate.

    Attributes
    ----------
    shape : tuple of int
        The number of levels of each of ``columns``.
    """

    def __init__(self, train: Dataset, features: int | list[str], levels: int) -> None:
        self.rates: dict[str, pd.Series] = {}
        self.fillers: dict[str, float] = {}
        self.centers: dict[str, float] = {}
        self.cuts: dict[str, np.ndarray] = {}
        weights = row_weights(train)
        outcomes = pd.DataFrame({"favorable": weights * train.y, "total": weights})
        for name in train.X if isinstance(features, int) else features:
            column = train.X[name]
            if column.dtype == "category":
                by_category = outcomes.groupby(column.astype(object), dropna=False, sort=False)
                sums = by_category.sum()[by_category.size() >= RARE_BELOW]
                self.rates[name] = sums["favorable"] / sums["total"]
                self.fillers[name] = float(np.average(train.y, weights=weights))
            else:
                self.fillers[name] = column.median() if column.count() else 0
            self.centers[name] = tree_center(self._filled(column).to_numpy())
            tree = DecisionTreeClassifier(
                criterion="entropy", max_leaf_nodes=levels, min_samples_leaf=0.02, random_state=0
            )
            splits = tree.fit(self._numbers(column)[:, np.newaxis], train.y, sample_weight=weights).tree_
            self.cuts[name] = np.sort(splits.threshold[splits.feature == 0])
        self.columns = self._most_informative(train, features) if isinstance(features, int) else features
        self.shape = tuple(len(self.cuts[name]) + 1 for name in self.columns)

    def cells(self, X: pd.DataFrame) -> np.ndarray:
        """Return each row's combination of levels, as a flat index into ``shape``."""
        return np.asarray(np.ravel_multi_index([self._levels(X[name]) for name in self.columns], self.shape))

    def table(self, cells: np.ndarray) -> pd.DataFrame:
        """Return one categorical column of levels for each feature."""
        parts = zip(self.columns, np.unravel_index(cells, self.shape), self.shape, strict=True)
        return pd.DataFrame({name: pd.Categorical(levels, range(size)) for name, levels, size in parts})

    def _filled(self, column: pd.Series) -> pd.Series:
        numbers = column.astype(object).map(self.rates[column.name]) if column.name in self.rates else column
        return numbers.astype(float).fillna(self.fillers[column.name])

    def _numbers(self, column: pd.Series) -> np.ndarray:
        """Return single precision, as trees have it."""
        return np.asarray(self._filled(column) - self.centers[column.name], dtype=np.float32)

    def _levels(self, column: pd.Series) -> np.ndarray:
        return np.asarray(np.searchsorted(self.cuts[column.name], self._numbers(column)))

    def _most_informative(self, train: Dataset, count: int) -> list[str]:
        levels = {name: self._levels(column) for name, column in train.X.items()}
        cells = np.zeros(len(train), dtype=np.intp)
        chosen = []
        for _ in range(min(count, len(levels))):
            finer = {name: cells * (len(self.cuts[name]) + 1) + levels[name] for name in levels if name not in chosen}
            entropy = {name: _label_entropy(split, train) for name, split in finer.items()}
            chosen.append(min(entropy, key=entropy.__getitem__))
            cells = finer[chosen[-1]]
        return chosen


def _label_entropy(cells: np.ndarray, train: Dataset) -> float:
    weights = row_weights(train)
    sizes, by_label = np.bincount(cells, weights), np.bincount(2 * cells + train.y, weights)
    return float(xlogy(sizes, sizes).sum() - xlogy(by_label, by_label).sum())
