"""Finding rules along the paths of the multipliers, and measuring each on the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evenhand.methods.solvers.teacher.multipliers import trace
from evenhand.methods.solvers.teacher.problem import Problem, acceptance, largest_gap

# Widths are in units of the problem's spread.
RAMPS = (0.2, 0.04)  # Wide enough that their rates carry over to new rows, whose scores differ a little.
NARROW_RAMPS = (0.004, 0.0004)  # Only a way to find steps, where the wider ramps lead to none that closes the gap.
FINEST_SPACING = 0.002  # Steps whose rates are closer than this, or than the slack, get none between them.
MOST_HALVINGS = 10
OVERSHOOTS = (1.05, 1.2, 1.5, 2)  # Many equal rows can straddle the last ramp, and must then be pushed over it.
MOST_ON_RAMP = 0.05  # With more of a rate's rows on a ramp, a step's rates would not carry over to new rows.


@dataclass(frozen=True, eq=False)
class Candidate:
    """A rule, the share of all rows that it accepts in each cell, and its mean expected gain."""

    payoffs: np.ndarray
    width: float
    accepted: np.ndarray
    gain: float


class RuleSearch:
    """The rules found for one problem.

    Attributes
    ----------
    nobody, everybody, unconstrained : Candidate
    ramps, steps : lists of Candidate
        The rules along the paths that draw lots, and those that draw none.
    is_crowded : bool
        Whether much of the rows behind some rate lies on one ramp.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.gains = problem.rows.joint @ problem.gain
        ones = np.ones(len(problem.gain))
        self.nobody, self.everybody, self.unconstrained = map(self._measure, (-ones, ones, problem.gain))
        self.ramps: list[Candidate] = []
        self.steps: list[Candidate] = []
        for width in problem.spread * np.array(RAMPS):
            path = trace(problem, width)
            self.ramps += [self._measure(payoffs, width) for payoffs in path]
            self.steps += self._steps_along(path)
        self.is_crowded = any(self._is_crowded(payoffs, width) for payoffs in path)
        for width in problem.spread * np.array(NARROW_RAMPS):
            if largest_gap(problem.rates(path[-1], 0), problem.leeways) > problem.slack:
                path = trace(problem, width)
                self.steps += self._steps_along(path)

    def _is_crowded(self, payoffs: np.ndarray, width: float) -> bool:
        problem = self.problem
        on_ramp = problem.by_cell(np.abs(problem.rows.margins(payoffs)) < width / 2) @ problem.to_rates
        by_chance = 1 / np.sqrt(problem.effective_rows)
        return bool((on_ramp > MOST_ON_RAMP + by_chance).any())

    def _steps_along(self, path: np.ndarray) -> Iterator[Candidate]:
        beyond = [path[0] + overshoot * (path[-1] - path[0]) for overshoot in OVERSHOOTS]
        steps = [self._measure(payoffs) for payoffs in [*path, *beyond]]
        yield from steps
        for first, second in pairwise(steps[: len(path) + 1]):
            margins = self.problem.rows.margins(first.payoffs), self.problem.rows.margins(second.payoffs)
            yield from self._steps_between(first, second, margins, MOST_HALVINGS)

    def _steps_between(
        self, first: Candidate, second: Candidate, margins: tuple[np.ndarray, np.ndarray], halvings: int
    ) -> Iterator[Candidate]:
        """Yield steps between two others, until neighbors have nearly the same rates.

        Margins are linear in the payoffs, so a step's follow from its neighbors', however many groups there are.
        """
        distance = np.abs((first.accepted - second.accepted) @ self.problem.to_rates).max()
        if halvings and distance > max(self.problem.slack, FINEST_SPACING):
            halfway = (margins[0] + margins[1]) / 2
            middle = self._measure((first.payoffs + second.payoffs) / 2, margins=halfway)
            yield middle
            yield from self._steps_between(first, middle, (margins[0], halfway), halvings - 1)
            yield from self._steps_between(middle, second, (halfway, margins[1]), halvings - 1)

    def _measure(self, payoffs: np.ndarray, width: float = 0, margins: np.ndarray | None = None) -> Candidate:
        chances = acceptance(self.problem.rows.margins(payoffs) if margins is None else margins, width)
        gain = float(self.problem.shares @ (self.gains * chances))
        return Candidate(payoffs, width, self.problem.by_cell(chances), gain)
