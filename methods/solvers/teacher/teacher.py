"""The teacher of one training set, which fits each model and traces each goal once for all the rules asked of it."""

from dataclasses import replace

import cloudpickle
import numpy as np

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import shared
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import COUNTED_LABELS, Constraint, cell_numbers
from evenhand.methods.inputs import Unsupported
from evenhand.methods.rows.folds import CrossFit, TrainingFolds
from evenhand.methods.rows.weights import normalize_weights, row_weights
from evenhand.methods.solvers.teacher.candidates import Candidates
from evenhand.methods.solvers.teacher.models import estimate_groups, estimate_labels, joint_chances
from evenhand.methods.solvers.teacher.problem import Goal, Problem, RowChances, leeways_for
from evenhand.methods.solvers.teacher.rule import TeacherRule, TieBreaker
from evenhand.metrics.groups import count_people

GAP = 0.01
"""The gap that every user of the teacher allows by default."""
GAPS = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2)
"""The gaps that a sweep tries."""
NUDGE = 0.3  # The range of the nudges that break ties, in units of the spread of the margins.


class Teacher:
    """The source of fair rules that do not see the group. It holds the training rows, and its rules do not.

    Folds keep a person's rows together. Row weights count in the models and the rates, and their scale does not.
    With ``blends``, its own models are the classifier ``blend``. Otherwise they are boosting alone, which is faster.

    Examples
    --------
    >>> from evenhand.datasets import load
    >>> data = load("german")
    >>> rule = Teacher(data, seed=0).rule("equalized-odds", gap=0.05)
    >>> rule.labels(data.X.head(5)).shape
    (5,)
    """

    def __init__(self, train: Dataset, seed: int, *, blends: bool = False) -> None:
        train = normalize_weights(train)
        if train.weights is not None:  # The last bits depend on the weights' scale, and could change a tree.
            train = replace(train, weights=train.weights.astype("float32").astype("float64"))
        self.train, self.weights, self.seed = train, row_weights(train), seed
        self.folds, self.blends = TrainingFolds(self.train, seed), blends
        self.groups = estimate_groups(self.folds, seed, blends)
        self._tie_breakers: dict[tuple[CrossFit, Goal], TieBreaker] = {}
        self._labels: dict[bytes, CrossFit] = {}
        self._candidates: dict[tuple[CrossFit, Goal, TieBreaker | None], Candidates] = {}

    def labels(self, classifier: Classifier | None = None) -> CrossFit:
        """Return the estimate of P(y=1 | x) by this classifier, or by the teacher's own."""
        if classifier is None and self.blends:
            classifier = Classifier("blend", self.seed)
        key = cloudpickle.dumps(classifier)  # Each rule is given an equal one, made anew.
        if key not in self._labels:
            self._labels[key] = estimate_labels(self.folds, self.seed, classifier)
        return self._labels[key]

    def rule(
        self,
        constraint: Constraint,
        gap: float,
        *,
        keep_share: bool = False,
        break_even: float = 0.5,
        share: float | None = None,
        randomize: bool = False,
        classifier: Classifier | None = None,
    ) -> TeacherRule:
        """Return the best rule whose rates differ by at most ``gap`` between the true groups of the training rows.

        A third or further group of under 50 people may differ by more, as far as its rate could by chance.

        Parameters
        ----------
        keep_share : bool
            Whether it must also accept as large a share of all rows as have the favorable label.
        break_even : float
            The chance of a favorable label at which accepting a row pays. One half maximizes accuracy.
        share : float, optional
            The share of all rows that it must accept, whatever ``keep_share`` says.
        randomize : bool
            Whether it may draw lots. It then does so, at every gap, only if rules that draw none fall short.
        classifier : Classifier, optional
            The model of the label, not yet trained. The model of the group is always its own.
        """
        labels, goal = self.labels(classifier), Goal(constraint, keep_share or bool(share), break_even, share)
        candidates, tie_breaker = self._candidates_for(labels, goal, None), None
        draws_lots = randomize and candidates.needs_lots
        if candidates.is_crowded and not draws_lots:
            if (labels, goal) not in self._tie_breakers:
                self._tie_breakers[labels, goal] = TieBreaker(self.train, NUDGE * candidates.spread)
            tie_breaker = self._tie_breakers[labels, goal]
        return TeacherRule(
            label_model=labels.model,
            group_model=self.groups.model,
            tie_breaker=tie_breaker,
            candidates=self._candidates_for(labels, goal, tie_breaker),
            group_names=self.train.group_names,
            group_sizes=self.train.cell_sizes.sum(axis=1),
            gap=gap,
            draws_lots=draws_lots,
        )

    def _candidates_for(self, labels: CrossFit, goal: Goal, tie_breaker: TieBreaker | None) -> Candidates:
        key = labels, goal, tie_breaker
        if key not in self._candidates:
            leeways = leeways_for(self._people_behind_rates(goal.constraint))
            joint = joint_chances(labels.out_of_fold, self.groups.out_of_fold)
            rows = RowChances(joint, tie_breaker(self.train.X) if tie_breaker else 0)
            problem = Problem(goal, rows, cell_numbers(self.train), self.weights, leeways)
            self._candidates[key] = _find_candidates(problem)
        return self._candidates[key]

    def _people_behind_rates(self, constraint: Constraint) -> np.ndarray:
        """Return how many people count toward each kind of rate in each group. Two groups must have some."""
        train = self.train
        groups, size = train.group_codes, len(train.group_names)
        counted = (np.take(labels, train.y) for labels in COUNTED_LABELS[constraint])
        people = np.array([count_people(groups, size, train.person_codes, weights=kind) for kind in counted])
        for of_kind in people:
            if np.count_nonzero(of_kind) < 2:
                name = train.group_names[of_kind.argmin()]
                raise Unsupported(f"Group {name!r} has no training row for a rate that {constraint} compares.")
        return people


@shared
def _find_candidates(problem: Problem) -> Candidates:
    return Candidates(problem)
