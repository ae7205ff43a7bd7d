"""Features and a fair rule from a gate's answers. All that is done with those costs no further privacy."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.reading.spelling import fold
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import COUNTED_LABELS, cell_numbers
from evenhand.methods.generators.private.gate import Gate
from evenhand.methods.generators.private.levels import CLEAR, Bins, Categories, Levels
from evenhand.methods.generators.private.mixture import Mixture
from evenhand.methods.inputs import Unsupported
from evenhand.methods.solvers.teacher import TeacherRule
from evenhand.methods.solvers.teacher.candidates import Candidates
from evenhand.methods.solvers.teacher.problem import Goal, Problem, RowChances, leeways_for
from evenhand.methods.solvers.teacher.rule import TieBreaker
from evenhand.methods.solvers.teacher.teacher import NUDGE

FOR_CELLS, FOR_LEVELS, FOR_THE_RULE = 0.02, 0.3, 0.05  # Shares of the budget. The mixture gets all that is left.
NUMBERS_NEED = 2  # Times what a column of categories gets to find its levels.
LIKELY_ERROR = 0.03  # How far a rule's rate on made-up rows tends to be from that on real ones.
TEACHER_ROWS = 30_000

Labeler = Callable[[TeacherRule, Dataset], pd.Series]


class TooFewPeople(Unsupported):
    """The noise hides the groups or a label."""


class PrivateModel:
    """Spends what is left of a gate's budget.

    Parameters
    ----------
    are_numbers : mapping
        For each feature, whether it holds numbers.
    groups : sequence of str
        The groups to look for. Those that the noise hides are left out, with their rows.

    Attributes
    ----------
    cells : array
        The noisy count of each group with each label.
    """

    def __init__(
        self, gate: Gate, are_numbers: Mapping[Any, bool], groups: Sequence[str], rng: np.random.Generator
    ) -> None:
        gate.recode(partial(_in_groups, groups))
        cells = gate.count(cell_numbers, 2 * len(groups), FOR_CELLS).reshape(-1, 2)
        is_clear = cells.sum(axis=1) > CLEAR * gate.noise(FOR_CELLS)
        self.groups, self.cells = [groups[place] for place in np.flatnonzero(is_clear).tolist()], cells[is_clear]
        if len(self.groups) < 2 or self.cells.sum(axis=0).min() < CLEAR * gate.noise(FOR_CELLS):
            raise TooFewPeople(f"At ε = {gate.budget.epsilon:g}, noise hides the groups or one of the two outcomes.")
        gate.recode(partial(_in_groups, self.groups))
        needs = {name: NUMBERS_NEED if is_number else 1 for name, is_number in are_numbers.items()}
        self.levels: dict[Hashable, Levels] = {}
        for name, need in needs.items():
            find = Bins.find if are_numbers[name] else Categories.find
            share = FOR_LEVELS * need / sum(needs.values())
            self.levels[name] = find(gate, partial(_feature, name), share, self.cells.sum())
        gate.recode(lambda real: replace(real, X=self._encode(real.X)))
        self.mixture = Mixture(gate, list(self.levels.values()), self.cells, gate.left - FOR_THE_RULE, rng)

    def fair_rule(self, gate: Gate, goal: Goal, gap: float, made: Dataset, label: Labeler | None = None) -> TeacherRule:
        """Return the teacher's rule for made-up rows, with the chances that the mixture gives them.

        The model is never quite right. So the gate counts the rule's decisions on the real rows, the made-up rows are
        weighed to match those, and the rule is found again. If rows get a noisy ``label``, a classifier learns a
        blurred rule, so it is then a classifier's decisions that are counted.
        """
        rule = self._solve(goal, gap, made, np.ones(len(made)))
        student = label and Classifier("boosting", 0).fit(replace(made, X=self._typed(made.X), y=label(rule, made)))

        def outcome(real: Dataset) -> np.ndarray:
            decisions = student.scores(self._typed(real.X)) > 0.5 if student else rule.labels(real.X).to_numpy()
            return np.asarray(2 * cell_numbers(real) + decisions)

        real = gate.count(outcome, 2 * self.cells.size, FOR_THE_RULE).reshape(-1, 2)
        outcomes = 2 * cell_numbers(made) + rule.labels(made.X).to_numpy()
        expected = np.bincount(outcomes, minlength=real.size).reshape(-1, 2) * self.cells.sum() / len(made)
        variance = (LIKELY_ERROR * expected.sum(axis=1, keepdims=True)) ** 2
        likely = expected + (real - expected) * variance / (variance + gate.noise(FOR_THE_RULE) ** 2 / 2)
        return self._solve(goal, gap, made, (likely.ravel()[outcomes] / expected.ravel()[outcomes]).clip(0.25, 4))

    def sample(self, rows: int, rng: np.random.Generator) -> Dataset:
        """Return rows whose features are levels, with labels as unfair as the real ones."""
        cells, levels = self.mixture.sample(rows, rng)
        groups = pd.Series(pd.Categorical.from_codes(cells // 2, self.groups))
        return Dataset(pd.DataFrame(levels), pd.Series(cells % 2), groups)

    def decode(self, X: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Return numbers and texts for levels."""
        columns = enumerate(self.levels.items())
        return pd.DataFrame({name: levels.decode(X[place].to_numpy(int), rng) for place, (name, levels) in columns})

    def _encode(self, X: pd.DataFrame) -> pd.DataFrame:
        columns = enumerate(self.levels.items())
        return pd.DataFrame({place: levels.encode(X[name]) for place, (name, levels) in columns})

    def _typed(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = {place: levels for place, levels in enumerate(self.levels.values()) if isinstance(levels, Categories)}
        return X.astype({place: pd.CategoricalDtype(range(len(levels.counts))) for place, levels in texts.items()})

    def _solve(self, goal: Goal, gap: float, made: Dataset, weights: np.ndarray) -> TeacherRule:
        rows, cells = RowChances(self.mixture.chances(made.X).reshape(len(made), -1)), cell_numbers(made)
        leeways = leeways_for(np.array(COUNTED_LABELS[goal.constraint]) @ self.cells.clip(min=1).T)
        candidates, tie_breaker = Candidates(Problem(goal, rows, cells, weights, leeways)), None
        if candidates.is_crowded:
            tie_breaker = TieBreaker(made, NUDGE * candidates.spread)
            candidates = Candidates(Problem(goal, replace(rows, nudges=tie_breaker(made.X)), cells, weights, leeways))
        return TeacherRule(
            label_model=self._label_chances,
            group_model=self._group_chances,
            tie_breaker=tie_breaker,
            candidates=candidates,
            group_names=made.group_names,
            group_sizes=self.cells.sum(axis=1),
            gap=gap,
            draws_lots=False,
        )

    def _label_chances(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.mixture.chances(X)[..., 1].sum(axis=1))

    def _group_chances(self, X: pd.DataFrame) -> np.ndarray:
        chances = self.mixture.chances(X) + 1e-100
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _feature(name: Hashable, real: Dataset) -> pd.Series:
    return real.X[name]


def _in_groups(groups: Sequence[str], real: Dataset) -> Dataset:
    codes = pd.Index(map(fold, groups)).get_indexer(list(map(fold, real.group_names)))[real.group_codes]
    return replace(real, groups=pd.Series(pd.Categorical.from_codes(codes, groups))).take(np.flatnonzero(codes >= 0))
