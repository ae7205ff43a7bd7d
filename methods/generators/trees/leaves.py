"""One column's tree, whose leaves hold the levels that training rows like a new one have."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

FEWEST_IN_LEAF = 10
"""A cell is drawn from the cells of at least this many people."""
SPLIT_COST, SMALL_LEAF_COST, SMALL_TABLE_COST = 1, 50, 100
"""How many times its node's variance a split must explain: the first number, plus the second over the rows of its
smaller side, plus the third over the root of all rows. A split on noise memorizes more, the fewer rows it leaves."""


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
