"""The reference frontiers: the best objective that thresholds on a boosted model reach at each gap."""

from contextlib import suppress
from functools import partial
from typing import get_args

import numpy as np

from evenhand.bench.running.recorders.shown_rows import only_groups, shown_groups
from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method, Unsupported
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.teacher import Teacher
from evenhand.methods.solvers.teacher.models import joint_chances
from evenhand.methods.solvers.teacher.problem import RowChances
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts

GAPS = (0, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 1)


class Frontier(Method):
    """The boosted models behind both frontiers. It is the yardstick, so it is not in the registry."""

    kind = "reference"
    citation = "Cruz and Hardt (2024), ICLR"
    control = True
    takes_weights = True

    def __init__(self, *, random_state: int | None = None) -> None:
        self.random_state = random_state

    def prepare(self, train: Dataset) -> None:
        shown = shown_groups(train, np.arange(len(train)))
        if len(shown) < 2:
            raise Unsupported("No two groups have enough people to compare.")
        self.teacher_ = Teacher(only_groups(train, shown), self.seed_)


def frontier_record(model: Method, data: Dataset, split: Split) -> Record:
    """Fit each rule on out-of-fold scores of the training rows, and return its expected count table on the test rows.

    The arrays are ``frontier/CONSTRAINT/aware`` and ``…/unaware``, with one table for each of ``frontier/gaps``.
    A group with too few people to show, among the training rows or the test rows, has only zeros there.
    """
    teacher: Teacher = model.teacher_
    train, labels = teacher.train, teacher.labels()
    test = only_groups(data.take(split.test), train.group_names)
    y, groups = test.y.to_numpy(), test.group_codes
    weights = row_weights(test)
    scores = labels.model(test.X)
    rows = RowChances(joint_chances(scores, teacher.groups.model(test.X)))  # Rules that may draw lots need no nudges.
    known = labels.out_of_fold, train.y.to_numpy(), train.group_codes
    count = partial(Counts.of, y, groups=groups, names=train.group_names)

    def expected_table(chances: np.ndarray) -> np.ndarray:
        accepted = count(np.ones_like(y), weights=weights * chances)
        rejected = count(np.zeros_like(y), weights=weights * (1 - chances))
        return np.asarray(accepted.table + rejected.table)

    arrays = {}
    for constraint in get_args(Constraint):
        with suppress(Unsupported):  # That frontier is then absent, and regrets say so.
            if constraint != "demographic-parity":
                require_both_labels(train, "it has no error rates")
            aware = best_thresholds(
                *known, constraint=constraint, gaps=GAPS, weights=teacher.weights, break_even=model.break_even_
            )
            arrays[f"frontier/{constraint}/aware"] = aware.counts(scores, y, groups, weights)
            rules = [teacher.rule(constraint, gap, break_even=model.break_even_, randomize=True) for gap in GAPS]
            unaware = [rule.chances(rows) for rule in rules]
            arrays[f"frontier/{constraint}/unaware"] = np.array([expected_table(chances) for chances in unaware])
    shown = shown_groups(data, split.test)
    places = np.array([[name == own and name in shown for own in train.group_names] for name in data.group_names])
    by_group = {name: np.einsum("gh,rhyd->rgyd", places, tables) for name, tables in arrays.items()}
    return Record({"frontier/gaps": np.array(GAPS), **by_group})
