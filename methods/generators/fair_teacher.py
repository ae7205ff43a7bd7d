"""A generator whose fairness carries over to real people: realistic features, labeled by a fair rule."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.binning import Binning, even_draws
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Generator
from evenhand.methods.solvers.teacher import GAP, GAPS, Teacher, TeacherConstraint


class FairTeacher(Generator):
    """Generate (s, x) as they really are, and label x with the most accurate fair rule that does not see s.

    A classifier trained on these rows learns that rule, so it meets the constraint on real rows too.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates.
    keep_share : bool
        Whether the rule must also give the favorable label to as large a share of rows as the real table does.
        Otherwise it is the most accurate rule, which makes the rarer label rarer still.
    bins : int
        How many quantile bins each numeric column gets.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("german")
    >>> model = FairTeacher(random_state=0).fit(data.X, data.y, sensitive_features=data.groups)
    >>> data.restore(model.sample(100))["amount"].dtype
    dtype('int64')
    """

    citation = "After Menon and Williamson (2018), FAT*, and Germain, Gregor, Murray and Larochelle (2015), ICML"
    strength = Strength("gap", grid=GAPS)

    def __init__(
        self,
        *,
        constraint: TeacherConstraint = "demographic-parity",
        gap: float = GAP,
        keep_share: bool = False,
        bins: int = 24,
        classifier: Any = "logistic",
        random_state: int | None = None,
    ) -> None:
        self.constraint = constraint
        self.gap = gap
        self.keep_share = keep_share
        self.bins = bins
        self.classifier = classifier
        self.random_state = random_state

    def check_params(self) -> None:
        self.require("gap", 0 <= self.gap <= 1, "from 0 to 1")
        self.require("bins", self.bins >= 2, "2 or more")

    @classmethod
    def prepare_many(cls, models: Sequence[Self], train: Dataset) -> None:
        """Fit one teacher and one network for all settings that differ only in what the rule must meet."""
        from evenhand.methods.networks.made import train_made  # Loads torch.

        group_sizes = np.bincount(train.group_codes)
        for seed, bins in {(model.seed_, model.bins) for model in models}:
            teacher, binning = Teacher(train, seed), Binning(train.X, bins=bins)
            codes = np.column_stack([train.group_codes, binning.encode(train.X)])
            network, history = train_made(codes, [len(group_sizes), *binning.sizes], seed)
            for model in (model for model in models if (model.seed_, model.bins) == (seed, bins)):
                model.rule_ = teacher.rule(model.constraint, model.gap, keep_share=model.keep_share)
                model.group_sizes_, model.binning_ = group_sizes, binning
                model.network_, model.history_ = network, history

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        groups = even_draws(self.group_sizes_, rows, rng)
        codes = self.network_.sample(groups, seed=int(rng.integers(2**63)))
        X = self.binning_.decode(codes[:, 1:], rng)
        return Dataset(X, self.rule_.labels(X), pd.Series(pd.Categorical.from_codes(groups, self.groups_)))
