"""MGraph: remove direct discrimination from a causal model, and sample from it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning
from evenhand.datasets.sharing import shared
from evenhand.methods.kinds import Generator
from evenhand.methods.solvers.causal_graph import GROUP, CausalRepair, cell_counts, learn_graph, refined, strata_of


class CausalMGraph(CausalRepair, Generator):
    """Generate rows from a causal graph in which the group has little direct effect on the label.

    Sample from a Bayesian network whose table for the decision is changed least to have no gap above τ in any cell.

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
    The paper learns its graph by the PC algorithm on binary attributes, for two groups. Here the nodes are the group,
    the binned features in the table's order, and the decision, and each takes its parents from the earlier ones by
    grow-shrink G-tests. So the arrows between features model their distribution and are no claim about causes. The
    group always counts as a parent of the decision. The change is measured on the joint distribution of the group, Q
    and the decision, not of all attributes. A node gets no parent that would leave its table fewer than ten rows per
    occupied cell, so on a small table Q can lack a true parent.

    It removes direct discrimination only, and a gap that passes through Q counts as explained. On Adult the gaps
    within cells shrink and the overall gap stays, because Q includes ``relationship``, which nearly gives sex away.
    """

    id = "causal-mgraph"
    title = "Causal MGraph"

    def learn(self, train: Dataset) -> None:
        self.nodes_, self.block_set_ = self.learn_block_set(train)
        self.graph_ = learn_graph(self.nodes_[:, :-1])
        self.cells_ = strata_of(self.nodes_, self.block_set_)
        self.chances_ = least_change(*cell_counts(train, self.cells_), self.tau)
        self.schema_ = train.take([])

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        seed = int(rng.integers(2**63))
        X, groups, like = _draw_features(self.nodes_, self.graph_, self.block_set_, self.binning_, rows, seed)
        return replace(
            self.schema_,
            X=X,
            y=pd.Series(rng.binomial(1, self.chances_[self.cells_[like], groups])),
            groups=pd.Series(pd.Categorical.from_codes(groups, dtype=self.schema_.groups.dtype)),
        )


@shared
def _draw_features(
    nodes: np.ndarray, graph: list[list[int]], block_set: list[int], binning: Binning, rows: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return new rows' features and groups, which τ does not affect, and for each a training row with the same Q."""
    rng = np.random.default_rng(seed)
    drawn = np.zeros((rows, len(graph)), dtype=np.intp, order="F")
    for node, parents in enumerate(graph):
        drawn[:, node] = nodes[_matches(nodes, drawn, parents, rng), node]
    return binning.decode(drawn[:, 1:], rng), drawn[:, GROUP].copy(), _matches(nodes, drawn, block_set, rng)


def _matches(nodes: np.ndarray, drawn: np.ndarray, parents: list[int], rng: np.random.Generator) -> np.ndarray:
    """Draw for each new row a training row with the same parents, or failing that the same first few."""
    known = len(nodes)
    matches = rng.integers(known, size=len(drawn))
    cells = np.zeros(known + len(drawn), dtype=np.intp)
    for parent in parents:
        cells = refined(cells, np.concatenate([nodes[:, parent], drawn[:, parent]]))
        sizes = np.bincount(cells[:known], minlength=cells.max() + 1)
        seen = sizes[cells[known:]] > 0
        wanted = cells[known:][seen]
        short = cells[:known].astype(np.min_scalar_type(len(sizes)))  # NumPy sorts short numbers in linear time.
        by_cell, starts = np.argsort(short, kind="stable"), sizes.cumsum() - sizes
        matches[seen] = by_cell[starts[wanted] + rng.integers(sizes[wanted])]
    return matches


def least_change(sizes: np.ndarray, favorable: np.ndarray, tau: float) -> np.ndarray:
    """Return the P′(y | s, q) that minimizes Σ P(s, q)²·(P′ − P)², with no two groups of a cell more than τ apart.

    The quadratic program splits by cell, and its solution clips a cell's rates to a window of width τ. Bisection
    finds where the pulls on the window's two ends balance. A group absent from a cell starts at the cell's rate.
    """
    pooled = favorable.sum(axis=1, keepdims=True) / sizes.sum(axis=1, keepdims=True)
    rates = np.where(sizes > 0, favorable / sizes.clip(min=1), pooled)
    low, high = np.zeros_like(pooled), np.ones_like(pooled)
    for _ in range(50):
        start = (low + high) / 2
        too_high = (sizes**2 * (rates.clip(start, start + tau) - rates)).sum(axis=1, keepdims=True) > 0
        low, high = np.where(too_high, low, start), np.where(too_high, start, high)
    return np.asarray(rates.clip(low, low + tau))
