"""The sequence of trees. A tree's leaves hold the levels that training rows like a new one have."""

import math

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from evenhand.methods.generators.trees.columns import Categories, Column, Numbers
from evenhand.methods.generators.trees.predictors import Regressions

BINS = 255
# One row each of a share of the people shapes the trees. The others then show how much new rows vary in a leaf.
SHAPING_SHARE, MOST_SHAPING = 0.6, 12_000
MOST_ROWS = 100_000  # So many rows fill their leaves.
AT_ONCE = 20_000  # Rows that are drawn together.
FEWEST_IN_LEAF = 10
"""A cell is drawn from the cells of at least this many people."""
SPLIT_COST, SMALL_LEAF_COST, SMALL_TABLE_COST = 1, 50, 100
"""How many times its node's variance a split must explain: the first number, plus the second over the rows of its
smaller side, plus the third over the root of all rows. A split on noise memorizes more, the fewer rows it leaves."""


class ColumnTrees:
    """P(table | given) = Π_j P(column j | given, the columns before j), each factor from a regression tree.

    A cell is drawn from the training cells in its row's leaf, as in synthpop (Nowok, Raab and Dibben 2016). A number
    that only a few people hold is replaced by one nearby.

    Parameters
    ----------
    given, table : DataFrame
        Columns of the same rows, each numeric or categorical.
    people : array, optional
        Who each row is about. By default every row is another person.
    bins : int
        How many quantile bins of a numeric column the later trees can tell apart.

    Examples
    --------
    >>> given = pd.DataFrame({"town": pd.Categorical(["Ely", "Rye"] * 100)})
    >>> trees = ColumnTrees(given, pd.DataFrame({"height": [26, 8] * 100}))
    >>> trees.sample(given.head(3), np.random.default_rng(0))["height"].tolist()
    [26, 8, 26]
    """

    def __init__(
        self,
        given: pd.DataFrame,
        table: pd.DataFrame,
        *,
        people: np.ndarray | None = None,
        bins: int = BINS,
        seed: int = 0,
    ) -> None:
        self.names = list(table)
        self.order = sorted(table, key=lambda name: -_detail(table[name]))
        cells = [*(column for _, column in given.items()), *(table[name] for name in self.order)]
        self.columns: list[Column] = [
            Categories(column) if column.dtype == "category" else Numbers(column, people, bins) for column in cells
        ]
        self.starts = np.cumsum([0, *(column.terms.shape[1] for column in self.columns)])

        rows, shaping = _one_row_each_first(len(table), people, np.random.default_rng(seed))
        levels = np.array([column.training_levels(own)[rows] for column, own in zip(self.columns, cells, strict=True)])
        terms = np.hstack([column.terms[own] for column, own in zip(self.columns, levels, strict=True)])
        regressions = Regressions(self.columns, levels[:, :shaping], terms[:shaping], self.starts)
        self.trees = {}
        for position in range(given.shape[1], len(cells)):
            targets = regressions.targets(position)
            predictors = regressions.predictors(position, targets)
            self.trees[position] = predictors, Leaves(predictors.of(terms, levels), targets, levels[position], seed)

    def sample(self, given: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Return a new row of the table for each given row, numbered from 0."""
        parts = [self._sample(given.iloc[start : start + AT_ONCE], rng) for start in range(0, len(given), AT_ONCE)]
        return pd.concat(parts, ignore_index=True)[self.names]

    def _sample(self, given: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        levels = np.empty((len(self.columns), len(given)), dtype=np.intp)
        terms = np.empty((len(given), self.starts[-1]), dtype=np.float32, order="F")
        drawn = []
        for position, column in enumerate(self.columns):
            if position in self.trees:
                predictors, leaves = self.trees[position]
                levels[position] = leaves.draw(predictors.of(terms, levels), rng)
                drawn.append(column.values(levels[position], rng))
            else:
                levels[position] = column.levels(given.iloc[:, position])
            terms[:, self.starts[position] : self.starts[position + 1]] = column.terms[levels[position]]
        return pd.DataFrame(dict(zip(self.order, drawn, strict=True)))


def _detail(column: pd.Series) -> int:
    """Columns with many values go first, since a town tells its region more easily than a region its towns.

    The scale is coarse, so that columns which are alike stay in the table's order.
    """
    return int(column.nunique()).bit_length() // 2


def _one_row_each_first(rows: int, people: np.ndarray | None, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Return the rows to use, and how many of the first shape the trees. Those are each about another person."""
    used = rng.permutation(rows)[:MOST_ROWS]
    is_repeat = pd.Series(used if people is None else people[used]).duplicated().to_numpy()
    shaping = min(math.ceil(SHAPING_SHARE * np.count_nonzero(~is_repeat)), MOST_SHAPING)
    return used[np.argsort(is_repeat, kind="stable")], shaping


class Leaves:
    """A pruned regression tree, and the levels of the training rows in each of its leaves.

    Parameters
    ----------
    predictors, levels : arrays
        One entry for each training row.
    targets : array
        What the tree predicts, for the first rows, which are each about another person. Only those shape it.
    """

    def __init__(self, predictors: np.ndarray, targets: np.ndarray, levels: np.ndarray, seed: int) -> None:
        self.tree = DecisionTreeRegressor(min_samples_leaf=FEWEST_IN_LEAF, random_state=seed)
        self.tree.fit(predictors[: len(targets)], targets)
        self.leaf_of = _prune(self.tree)
        leaves = self._leaves(predictors)
        self.sizes = np.bincount(leaves)
        self.starts = self.sizes.cumsum() - self.sizes
        self.levels = levels[np.lexsort([levels, leaves])].astype(np.int32)  # Sorted, so no row can be put together.

    def draw(self, predictors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a level for each row, at its rate in the row's leaf."""
        leaves = self._leaves(predictors)
        return np.asarray(self.levels[self.starts[leaves] + rng.integers(self.sizes[leaves])])

    def _leaves(self, predictors: np.ndarray) -> np.ndarray:
        return np.asarray(self.leaf_of[self.tree.apply(predictors)])


def _prune(tree: DecisionTreeRegressor) -> np.ndarray:
    """Return, for each node, the leaf that it is part of once every branch that does not pay its way is cut."""
    nodes = tree.tree_
    left, right = nodes.children_left, nodes.children_right
    sizes = nodes.n_node_samples
    squares = nodes.impurity * sizes
    costs = SPLIT_COST + SMALL_LEAF_COST / np.minimum(sizes[left], sizes[right]) + SMALL_TABLE_COST / np.sqrt(sizes[0])
    gains = (squares - squares[left] - squares[right]) / nodes.impurity.clip(min=1e-12) - costs
    splits = [(node, left[node], right[node]) for node in np.flatnonzero(left >= 0).tolist()]
    worth = np.zeros(nodes.node_count)
    for node, first, second in reversed(splits):  # Children come after their parent.
        worth[node] = max(gains[node] + worth[first] + worth[second], 0)
    leaf_of = np.arange(nodes.node_count)
    for node, first, second in splits:
        if leaf_of[node] != node or not worth[node]:
            leaf_of[first] = leaf_of[second] = leaf_of[node]
    return leaf_of
