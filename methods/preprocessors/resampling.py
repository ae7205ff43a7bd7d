"""Sampling: reweighing by repeating and dropping rows, for classifiers that take no weights."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.rows.weights import cell_weights, count_nearest, row_weights
from evenhand.methods.solvers.balancing import Power, borderline_first, parity_cell_sizes, raised, rows_of_cell


@dataclass(kw_only=True, eq=False, repr=False)
class Resampling(Preprocessor):
    """Repeat and drop training rows until every group has the same share of favorable labels.

    Repeat and drop rows until each group and label has the n·P(s)·P(y) rows that independence would give it.

    Parameters
    ----------
    sampling : {"preferential", "uniform"}
        Whether the rows to repeat or drop are those nearest a ranker's boundary, or drawn at random.
    power : float
        The power to which the factor on each group's and label's number of rows is raised. The paper has 1.
    ranker : str or classifier
        The model whose scores say which rows are borderline.

    Notes
    -----
    The paper has two groups; this takes any number. The ranker does not see the group. Under either kind of sampling,
    a row gets a further copy only when all rows of its group and label have had as many. Rows keep any
    weights that they have, and it is then their total that is brought to n·P(s)·P(y).

    The power is Evenhand's addition, as in ``Reweighing``.
    """

    citation = "Kamiran and Calders (2012), Knowledge and Information Systems"
    strength = Strength("power", grid=(1, 2, 3, 4))
    tune: ClassVar = {"sampling": ("preferential", "uniform"), "ranker": ("logistic", "boosting")}
    takes_weights = True

    sampling: Literal["preferential", "uniform"] = "preferential"
    power: Power = 1
    ranker: Any = "logistic"

    def check_params(self) -> None:
        make_estimator(self.ranker)

    def repair(self, train: Dataset) -> Dataset:
        require_both_labels(train, "no sample can balance it")
        if self.sampling == "preferential":
            order = borderline_first(train, self.ranker, self.seed_)
        else:
            order = np.random.default_rng(self.seed_).permutation(len(train))
        chosen, weights = [], row_weights(train)
        cells = cell_weights(train)
        totals = cells * raised(parity_cell_sizes(train) / cells, cells, self.power)
        for (group, label), total in np.ndenumerate(totals):
            rows = rows_of_cell(train, order, group, label)
            copies = int(np.ceil(total / weights[rows].sum()))
            size = count_nearest(weights[np.tile(rows, copies) if copies > 1 else rows[::-1]], total)
            chosen.append(rows[len(rows) - size :] if size < len(rows) else np.resize(rows, size))
        return train.take(np.sort(np.concatenate(chosen)))
