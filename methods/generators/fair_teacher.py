"""A generator whose fairness carries over to real people: realistic features, labeled by a fair rule."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.binning import even_draws
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.constraints import Constraint
from evenhand.methods.generators.trees.model import BINS, ColumnTrees
from evenhand.methods.kinds import Generator
from evenhand.methods.parameters import Share, TwoOrMore
from evenhand.methods.solvers.teacher import GAP, GAPS, Teacher, TeacherRule

ROWS_FOR_THE_SHARE = 10_000


@dataclass(kw_only=True, eq=False, repr=False)
class FairTeacher(Generator):
    """Generate rows like the real ones, and label them by the most accurate fair rule that does not see the group.

    Generate (s, x) as they really are, and label x with the most accurate fair rule that does not see s.

    A classifier trained on these rows learns that rule, so it meets the constraint on real rows too. The
    features are drawn one after another, each from a tree over the group and the features before it.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    gap : float
        The largest difference allowed between two groups' rates.
    keep_share : bool
        Whether the rule must also give the favorable label to as large a share of rows as the real table does.
        Otherwise it is the most accurate rule, which makes the rarer label rarer still.
    bins : int
        How many quantile bins of a numeric column the trees of later columns can tell apart.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("german")
    >>> model = FairTeacher(random_state=0).fit(data.X, data.y, sensitive_features=data.groups)
    >>> data.restore(model.sample(100))["amount"].dtype
    dtype('int64')
    """

    citation = "After Menon and Williamson (2018), FAT*, and Nowok, Raab and Dibben (2016), JSS"
    strength = Strength("gap", grid=GAPS)
    counts_people = True
    labels_by_rule = True

    constraint: Constraint = "demographic-parity"
    gap: Share = GAP
    keep_share: bool = False
    bins: TwoOrMore = BINS

    def learn(self, train: Dataset) -> None:
        self.group_sizes_ = np.bincount(train.group_codes, minlength=len(train.group_names))
        self.trees_ = _grow_trees(train, self.bins, self.seed_)
        share = self._study_objective.share
        self.rule_ = Teacher(train, self.seed_).rule(
            self.constraint, self.gap, keep_share=self.keep_share, break_even=self.break_even_, share=share
        )
        if self.keep_share or share:
            self.rule_ = _RuleAtShare.of(self.rule_, self.sample(ROWS_FOR_THE_SHARE, random_state=self.seed_).X)

    def generate(self, rows: int, rng: np.random.Generator) -> Dataset:
        groups = pd.Series(pd.Categorical.from_codes(even_draws(self.group_sizes_, rows, rng), self.groups_))
        X = _draw_features(self.trees_, groups, seed=int(rng.integers(2**63)))
        return Dataset(X, self.rule_.labels(X), groups)


@shared
def _grow_trees(train: Dataset, bins: int, seed: int) -> ColumnTrees:
    people = None if train.people is None else train.person_codes
    return ColumnTrees(train.groups.to_frame(), train.X, people=people, bins=bins, seed=seed)


@shared
def _draw_features(trees: ColumnTrees, groups: pd.Series, seed: int) -> pd.DataFrame:
    """Return a row of features for each group. They are the same for every goal and gap."""
    return trees.sample(groups.to_frame(), np.random.default_rng(seed))


@dataclass(frozen=True, eq=False)
class _RuleAtShare(TeacherRule):
    """A rule that accepts as large a share of new rows as it did of the training rows.

    Those were scored by one fold's model each, and new rows are by the mean of all. That varies less, so on a small
    table fewer rows would reach the rarer label.
    """

    cutoff: float

    @classmethod
    def of(cls, rule: TeacherRule, X: pd.DataFrame) -> Self:
        margins, counts = np.unique(rule.margins(rule.read(X)), return_counts=True)
        cutoffs = np.append(0, (margins[:-1] + margins[1:]) / 2)
        accepted = np.append(counts[margins > 0].sum(), len(X) - counts.cumsum()[:-1]) / len(X)
        nearest = np.abs(accepted - rule.counts.pooled.selection_rate).argmin()
        return cls(**{field.name: getattr(rule, field.name) for field in fields(TeacherRule)}, cutoff=cutoffs[nearest])

    def labels(self, X: pd.DataFrame) -> pd.Series:
        return pd.Series(self.margins(self.read(X)) > self.cutoff, dtype="int64")
