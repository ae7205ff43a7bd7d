"""The reference frontiers: the best objective that thresholds on a boosted model reach at each gap."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import get_args

import numpy as np

from evenhand.bench.running.recorders.shown_rows import only_groups, shown_groups
from evenhand.bench.store.record import Record
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Method, Unsupported
from evenhand.methods.constraints import Constraint
from evenhand.methods.inputs import require_both_labels
from evenhand.methods.places import EVERYONE, NOBODY, mixture_at_share, set_aside
from evenhand.methods.rows.weights import row_weights
from evenhand.methods.solvers.teacher import Teacher
from evenhand.methods.solvers.teacher.models import joint_chances
from evenhand.methods.solvers.teacher.problem import RowChances
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts

GAPS = (0, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 1)
_AtBreakEven = Callable[[float], np.ndarray]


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
    train, share = teacher.train, model._study_objective.share
    test = _Tables(teacher, data.take(split.test))
    if share:
        held = _Tables(teacher, data.take(split.train[set_aside(data.take(split.train), share, model.seed_)[1]]))

    arrays = {}
    for constraint in get_args(Constraint):
        with suppress(Unsupported):  # That frontier is then absent, and regrets say so.
            if constraint != "demographic-parity":
                require_both_labels(train, "it has no error rates")
            for access in ("aware", "unaware"):
                on_test = partial(test.of_rules, constraint, access)
                arrays[f"frontier/{constraint}/{access}"] = (
                    _at_share(partial(held.of_rules, constraint, access), on_test, share)
                    if share
                    else on_test(model.break_even_)
                )
    shown = shown_groups(data, split.test)
    places = np.array([[name == own and name in shown for own in train.group_names] for name in data.group_names])
    by_group = {name: np.einsum("gh,rhyd->rgyd", places, tables) for name, tables in arrays.items()}
    return Record({"frontier/gaps": np.array(GAPS), **by_group})


class _Tables:
    """The tables of counts that the frontiers' rules expect on some new rows."""

    def __init__(self, teacher: Teacher, rows: Dataset) -> None:
        self.teacher, rows = teacher, only_groups(rows, teacher.train.group_names)
        self.y, self.groups, self.weights = rows.y.to_numpy(), rows.group_codes, row_weights(rows)
        self.scores = teacher.labels().model(rows.X)
        # Rules that may draw lots need no nudges.
        self.rows = RowChances(joint_chances(self.scores, teacher.groups.model(rows.X)))

    def of_rules(self, constraint: Constraint, access: str, break_even: float) -> np.ndarray:
        """Return a table for each gap."""
        teacher, train = self.teacher, self.teacher.train
        if break_even in (EVERYONE, NOBODY):
            return np.array([self._expected(float(break_even == EVERYONE))] * len(GAPS))
        if access == "unaware":
            rules = [teacher.rule(constraint, gap, break_even=break_even, randomize=True) for gap in GAPS]
            return np.array([self._expected(rule.chances(self.rows)) for rule in rules])
        known = teacher.labels().out_of_fold, train.y.to_numpy(), train.group_codes
        aware = best_thresholds(
            *known, constraint=constraint, gaps=GAPS, weights=teacher.weights, break_even=break_even
        )
        return aware.counts(self.scores, self.y, self.groups, self.weights)

    def _expected(self, chances: np.ndarray | float) -> np.ndarray:
        count = partial(Counts.of, self.y, groups=self.groups, names=self.teacher.train.group_names)
        accepted = count(np.ones_like(self.y), weights=self.weights * chances)
        rejected = count(np.zeros_like(self.y), weights=self.weights * (1 - chances))
        return np.asarray(accepted.table + rejected.table)


def _at_share(on_held: _AtBreakEven, on_test: _AtBreakEven, share: float) -> np.ndarray:
    """Return each gap's table for the mixture of rules that fills the places, found as a method's is."""
    on_held, on_test = cache(on_held), cache(on_test)

    def accepted_at(gap: int, break_even: float) -> float:
        table = on_held(break_even)[gap]
        return float(table[..., 1].sum() / table.sum())

    tables = []
    for gap in range(len(GAPS)):
        mixture = mixture_at_share(partial(accepted_at, gap), share)
        tables.append(sum(chance * on_test(break_even)[gap] for break_even, chance in mixture.items()))
    return np.array(tables)
