"""The reference frontiers: the best accuracy that thresholds on a boosted model reach at each gap."""

from contextlib import suppress
from typing import get_args

import numpy as np

from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method, Unsupported
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.solvers.teacher import Teacher, TeacherConstraint
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts

GAPS = (0, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 1)


class Frontier(Method):
    """The boosted models behind both frontiers. It is the yardstick, so it is not in the registry."""

    kind = "reference"
    citation = "Cruz and Hardt (2024), ICLR"
    control = True

    def __init__(self, *, random_state: int | None = None) -> None:
        self.random_state = random_state

    def prepare(self, train: Dataset) -> None:
        self.teacher_ = Teacher(train, self.seed_)


def frontier_record(model: Method, data: Dataset, split: Split) -> Record:
    """Fit each rule on out-of-fold scores of the training rows, and return its count table on the test rows.

    The arrays are ``frontier/CONSTRAINT/aware`` and ``…/unaware``, with one table for each of ``frontier/gaps``.
    """
    teacher: Teacher = model.teacher_
    train, test = data.take(split.train), data.take(split.test)
    y, groups = test.y.to_numpy(), test.group_codes
    known = teacher.label_model.out_of_fold[:, 1], train.y.to_numpy(), train.group_codes
    scores = teacher.label_model.chances(teacher.encoding.dense(test.X))[:, 1]
    arrays = {"frontier/gaps": np.array(GAPS)}
    for constraint in get_args(Constraint):
        with suppress(Unsupported):  # That frontier is then absent, and regrets say so.
            if constraint != "demographic-parity":
                require_both_labels(train, "it has no error rates")
            rules = best_thresholds(*known, constraint=constraint, gaps=GAPS)
            arrays[f"frontier/{constraint}/aware"] = rules.counts(scores, y, groups)
            if constraint in get_args(TeacherConstraint):
                decided = teacher.decisions(test.X, constraint, GAPS)
                tables = [Counts.of(y, decisions, groups, data.group_names).table for decisions in decided]
                arrays[f"frontier/{constraint}/unaware"] = np.array(tables)
    return Record(arrays)
