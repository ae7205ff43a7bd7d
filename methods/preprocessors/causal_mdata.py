"""MData: remove direct discrimination by changing labels."""

from dataclasses import replace

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.solvers.causal_graph import CausalRepair, cell_counts, strata_of


class CausalMData(CausalRepair, Preprocessor):
    """Change training labels until the group has little direct effect on them in a causal graph.

    Flip random labels of the worse-off group until the gap is at most τ in every cell of the decision's parents.

    Parameters
    ----------
    tau : float
        τ, the bound on |P(y | s, q) − P(y | s′, q)| for each value q of the decision's other parents Q.
    parents : list of str, optional
        Q, from a causal graph that you know. By default it is learned.
    bins : int
        The number of quantile bins for a numeric feature.

    Notes
    -----
    The paper learns its graph by the PC algorithm on binary attributes. Here Q comes from grow-shrink G-tests on binned
    features, and the group always counts as a parent. Where a cell is too small for any number of flips to meet τ, it
    gets the number that comes nearest. A node gets no parent that would leave its table fewer than ten rows per
    occupied cell, so on a small table Q can lack a true parent.

    It removes direct discrimination only, and a gap that passes through Q counts as explained. On Adult the gaps
    within cells shrink and the overall gap stays, because Q includes ``relationship``, which nearly gives sex away.
    """

    id = "causal-mdata"
    title = "Causal MData"
    max_groups = 2

    def repair(self, train: Dataset) -> Dataset:
        cells = strata_of(*self.learn_block_set(train))
        sizes, favorable = cell_counts(train, cells)
        protected = np.argmin(favorable.sum(axis=0) / sizes.sum(axis=0))
        rng = np.random.default_rng(self.seed_)
        y = train.y.to_numpy(copy=True)
        in_protected = train.group_codes == protected
        for cell in np.flatnonzero(sizes.all(axis=1)):
            size, other_rate = sizes[cell, protected], favorable[cell, 1 - protected] / sizes[cell, 1 - protected]
            possible = np.arange(size + 1)
            excess = (np.abs(possible / size - other_rate) - self.tau).clip(min=0).round(12)
            changes = possible[excess == excess.min()] - favorable[cell, protected]
            if change := changes[np.abs(changes).argmin()]:
                candidates = np.flatnonzero((cells == cell) & in_protected & (y == (change < 0)))
                y[rng.choice(candidates, abs(change), replace=False)] = change > 0
        return replace(train, y=train.y.where(train.y == y, y))
