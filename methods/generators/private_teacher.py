"""The generator behind ``generate --epsilon``, as a study runs it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.generators.private.gate import DELTA, Budget, Gate, require_opendp
from evenhand.methods.generators.private.model import TEACHER_ROWS, PrivateModel
from evenhand.methods.kinds import Generator
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.teacher import GAP, GAPS
from evenhand.methods.solvers.teacher.problem import Goal


@dataclass(kw_only=True, eq=False, repr=False)
class PrivateTeacher(Generator):
    """Generate rows from noisy counts alone, and label them by a fair rule that is found on those rows.

    Parameters
    ----------
    epsilon, delta : float
        The guarantee that the noise is sized for.
    most_rows : int
        How many of a person's rows count.
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates.
    teacher_rows : int
        How many made-up rows the rule is found on.

    Notes
    -----
    In a study or in ``fit``, the noise comes from the seed and the table is read as usual. That shows what privacy
    would cost, and guarantees nothing: only ``generate --epsilon`` makes a table for release. It needs the extra
    ``private``.
    """

    title = "Private teacher (seeded, not for release)"
    citation = "After McKenna, Mullins, Sheldon and Miklau (2022), VLDB, and Menon and Williamson (2018), FAT*"
    strength = Strength("gap", grid=GAPS)
    labels_by_rule = True
    quick_params: ClassVar[dict[str, Any]] = {"epsilon": 10, "teacher_rows": 500}

    epsilon: float = 1.0
    delta: float = DELTA
    most_rows: int = 1
    constraint: Constraint = "demographic-parity"
    gap: Share = GAP
    teacher_rows: PositiveInt = TEACHER_ROWS

    @property
    def budget(self) -> Budget:
        return Budget(self.epsilon, self.delta, self.most_rows)

    def check_params(self) -> None:
        self.require("teacher_rows", self.teacher_rows >= 500, "500 or more")
        _ = self.budget

    def learn(self, train: Dataset) -> None:
        require_opendp()
        noise, rng = np.random.default_rng(self.seed_).spawn(2)
        gate = Gate(train, self.budget, seeded=noise)
        are_numbers = {name: dtype != "category" for name, dtype in self.feature_types_.items()}
        self.model_ = PrivateModel(gate, are_numbers, self.groups_, rng)
        share = self._study_objective.share
        goal = Goal(self.constraint, keep_share=bool(share), break_even=self.break_even_, share=share)
        self.level_rule_ = self.model_.fair_rule(gate, goal, self.gap, self.model_.sample(self.teacher_rows, rng))

    @property
    def is_useless(self) -> bool:
        return self.level_rule_.is_useless

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        made = self.model_.sample(rows, rng)
        cells = self.model_.decode(made.X, rng)
        X = pd.DataFrame({name: self._as_trained(name, column, rng) for name, column in cells.items()})
        return Dataset(X, self.level_rule_.labels(made.X), made.groups.cat.set_categories(self.groups_))

    def _as_trained(self, name: str, cells: pd.Series, rng: np.random.Generator) -> pd.Series:
        """Return a column in its training type. For ``RARE``, that takes any of the categories that were not found."""
        dtype = self.feature_types_[name]
        if dtype != "category":
            return (cells.fillna(0) if cells.isna().all() else cells).astype(dtype)
        texts = dtype.categories.astype("str")
        codes = pd.Series(range(len(texts)), index=texts).groupby(level=0).first().reindex(cells).to_numpy(copy=True)
        unfound = np.flatnonzero(~texts.isin(self.model_.levels[name].counts.index))
        is_rare = np.isnan(codes) & cells.notna().to_numpy()
        codes[is_rare] = rng.choice(unfound if len(unfound) else len(texts), is_rare.sum())
        return pd.Series(pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), dtype=dtype))
