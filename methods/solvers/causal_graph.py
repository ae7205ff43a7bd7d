"""What the two causal repairs share: a table of bins, and each column's parents in a graph over it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import chdtri, xlogy

from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning
from evenhand.datasets.errors import unknown
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Method, Strength
from evenhand.methods.parameters import Share, TwoOrMore

GROUP = 0
"""The group's column in the table of nodes. The features follow, and the decision is last."""

SIGNIFICANCE = 0.01
ROWS_PER_CELL = 10
"""A node gets no further parent that would leave its table fewer rows per occupied cell than this, on average."""


@dataclass(kw_only=True, eq=False, repr=False)
class CausalRepair(Method):
    """The settings of Zhang, Wu and Wu's two repairs, and the graph that both start from."""

    citation = "Zhang, Wu and Wu (2017), KDD"
    strength = Strength("tau", grid=(0, 0.05, 0.1))
    tune: ClassVar = {"bins": (4, 2)}

    tau: Share = 0.05
    parents: list[str] | None = None
    bins: TwoOrMore = 4
    classifier: Any = "logistic"
    random_state: int | None = None

    def learn_block_set(self, train: Dataset) -> tuple[np.ndarray, list[int]]:
        """Return the table of nodes, and the columns of Q: the decision's parents other than the group.

        It leaves Q's names in ``parents_`` and the features' bins in ``binning_``.
        """
        self.binning_ = Binning(train.X, bins=self.bins)
        nodes = np.asfortranarray(np.column_stack([train.group_codes, self.binning_.encode(train.X), train.y]))
        if self.parents is None:
            block_set = shared(learn_parents)(nodes, nodes.shape[1] - 1, given=[GROUP])
        else:
            for name in set(self.parents) - set(train.X):
                raise unknown("feature", name, train.X.columns)
            block_set = [1 + train.X.columns.get_loc(name) for name in self.parents]
        self.parents_ = [train.X.columns[node - 1] for node in block_set]
        return nodes, block_set


@shared
def learn_graph(nodes: np.ndarray) -> list[list[int]]:
    """Return the parents of every column."""
    return [learn_parents(nodes, node) for node in range(nodes.shape[1])]


def learn_parents(nodes: np.ndarray, child: int, given: Sequence[int] = ()) -> list[int]:
    """Return the earlier columns, besides those given, that make a column independent of all other earlier ones.

    This is the grow-shrink search (Margaritis and Thrun 1999), with the strongest dependence first.
    """
    parents: list[int] = []
    while True:
        strata = strata_of(nodes, [*given, *parents])
        candidates = [node for node in range(child) if node not in (*given, *parents)]
        evidence = [_dependence(nodes[:, child], nodes[:, node], strata) for node in candidates]
        if max(evidence, default=0) <= 0:
            break
        parents.append(candidates[np.argmax(evidence)])
    for node in parents[:-1]:
        others = [other for other in parents if other != node]
        if _dependence(nodes[:, child], nodes[:, node], strata_of(nodes, [*given, *others])) <= 0:
            parents = others
    return parents


def strata_of(nodes: np.ndarray, columns: Iterable[int]) -> np.ndarray:
    """Number the rows from 0, with the same number for rows that agree in these columns."""
    cells = np.zeros(len(nodes), dtype=np.intp)
    for column in columns:
        cells = refined(cells, nodes[:, column])
    return cells


def refined(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the cell numbers after each cell is split by one more column."""
    return np.asarray(pd.factorize(cells * (values.max() + 1) + values)[0])


def cell_counts(train: Dataset, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how many rows, and how many favorable rows, each cell has of each group."""
    counts = np.zeros((cells.max() + 1, len(train.group_names), 2), dtype=np.intp)
    np.add.at(counts, (cells, train.group_codes, train.y.to_numpy()), 1)
    return counts.sum(axis=2), counts[:, :, 1]


def _dependence(a: np.ndarray, b: np.ndarray, strata: np.ndarray) -> float:
    """Return by how much the G statistic of a and b within strata exceeds its critical value, or 0 with no test."""
    shape = (strata.max() + 1, a.max() + 1, b.max() + 1)
    occupied, sizes = np.unique((strata * shape[1] + a) * shape[2] + b, return_counts=True)
    if len(occupied) * ROWS_PER_CELL > len(a):
        return 0
    strata, a, b = np.unravel_index(occupied, shape)  # From here on, one entry stands for all rows of a cell.
    with_a, with_b = refined(strata, a), refined(strata, b)
    a_values, b_values = (np.bincount(strata, 1 / np.bincount(cells)[cells]).round() for cells in (with_a, with_b))
    freedom = (a_values - 1) @ (b_values - 1)
    if not freedom:
        return 0
    counts = [sizes, *(np.bincount(cells, sizes) for cells in (with_a, with_b, strata))]
    both, only_a, only_b, neither = (xlogy(count, count).sum() for count in counts)
    return float(2 * (both - only_a - only_b + neither) - chdtri(freedom, SIGNIFICANCE))
