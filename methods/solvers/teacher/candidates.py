"""Finding rules along the paths of the multipliers, and choosing the best of them or their best mixture.

The rules are found before any gap is named. A wider gap admits every choice that a narrower one does, so it never
does worse.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import linprog

from evenhand.methods.solvers.teacher.multipliers import trace
from evenhand.methods.solvers.teacher.problem import Problem, acceptance, largest_gap

SHARE_TOLERANCE = 0.002  # How far a step may miss the share for free.
PRICE_OF_MISSING = 2  # What a step pays for missing the gap or the share. Accepting a row never gains as much.
TRIAL_GAPS = (0, 0.01, 0.025, 0.05, 0.1, 0.2)
LEAST_BENEFIT = 0.02  # The share of the unconstrained rule's lead that lots must save, at one of those gaps.
# Widths are in units of the problem's spread.
RAMPS = (0.2, 0.04)  # Wide enough that their rates carry over to new rows, whose scores differ a little.
NARROW_RAMPS = (0.004, 0.0004)  # Only a way to find steps, where the wider ramps lead to none that closes the gap.
FINEST_SPACING = 0.002  # Steps whose rates are closer than this, or than the slack, get none between them.
MOST_HALVINGS = 10
OVERSHOOTS = (1.05, 1.2, 1.5, 2)  # Many equal rows can straddle the last ramp, and must then be pushed over it.
MOST_ON_RAMP = 0.05  # With more of a rate's rows on a ramp, a step's rates would not carry over to new rows.


class Candidates:
    """The rules for one goal. It holds totals, and no training row.

    Attributes
    ----------
    payoffs, widths : arrays
        Each rule, and the width of its ramp. A width of 0 is a step, which draws no lots.
    accepted, rates : arrays
        The share of all rows that each accepts in each cell, and the rates that follow.
    leads : array
        Each one's expected gain over the best rule that ignores the features.
    """

    def __init__(self, problem: Problem) -> None:
        self.goal, self.leeways, self.slack, self.spread = problem.goal, problem.leeways, problem.slack, problem.spread
        self.cell_shares, self.favorable_share = problem.cell_shares, problem.favorable_share
        self.effective_rows = float(problem.effective_rows[-1])
        search = RuleSearch(problem)
        mixable = [search.nobody, search.everybody, search.unconstrained, *search.ramps]
        rules = [*mixable, *search.steps]
        self.mixable, self.is_crowded = len(mixable), search.is_crowded
        self.payoffs = np.array([rule.payoffs for rule in rules])
        self.widths = np.array([rule.width for rule in rules])
        self.accepted = np.array([rule.accepted for rule in rules])
        self.rates = self.accepted @ problem.to_rates
        for_all = search.everybody.gain
        blind = self.favorable_share * for_all if self.goal.keep_share else max(for_all, 0)
        self.leads = np.array([rule.gain for rule in rules]) - blind

    @cached_property
    def needs_lots(self) -> bool:
        """Whether steps would cost accuracy at some gap, or hang on small differences among many rows."""
        benefits = (self.leads @ (self.best_mixture(gap) - self.best_step(gap + self.slack)) for gap in TRIAL_GAPS)
        least = LEAST_BENEFIT * (self.leads @ self.best_step(1))
        return self.is_crowded or any(benefit > max(least, 1e-9) for benefit in benefits)

    def best_step(self, gap: float) -> np.ndarray:
        """Return 1 for the best step and 0 for the other rules. It uses the slack only to avoid a large loss."""
        over_gap = (largest_gap(self.rates, self.leeways) - gap).clip(min=0)
        off_share = (np.abs(self.rates[:, -1] - self.favorable_share) - SHARE_TOLERANCE).clip(min=0)
        merits = self.leads - PRICE_OF_MISSING * (over_gap + off_share * self.goal.keep_share)
        is_allowed = (self.widths == 0) & (over_gap <= self.slack)
        best = np.where(is_allowed, merits, -np.inf).argmax()
        return np.asarray(np.arange(len(merits)) == best, dtype=float)

    def best_mixture(self, gap: float) -> np.ndarray:
        """Return each rule's chance in the best mixture within the gap, or within the slack if that is wider.

        The linear program's other unknowns are the lowest rate of each kind. The constant rules always solve it.
        """
        by_group, overall = self.rates[: self.mixable, :-1].T, self.rates[: self.mixable, -1]
        kinds, groups = self.leeways.shape
        above_lowest = np.hstack([by_group, -np.repeat(np.eye(kinds), groups, axis=0)])
        totals = np.array([np.ones(self.mixable), overall])[: 1 + self.goal.keep_share]
        solution = linprog(
            np.append(-self.leads[: self.mixable], np.zeros(kinds)),
            A_ub=np.vstack([above_lowest, -above_lowest]),
            b_ub=np.append(max(gap, self.slack) + self.leeways, self.leeways),
            A_eq=np.pad(totals, [(0, 0), (0, kinds)]),
            b_eq=[1, self.favorable_share][: len(totals)],
        )
        chances = solution.x[:-kinds].clip(min=0)
        return np.pad(chances / chances.sum(), (0, len(self.leads) - self.mixable))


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
