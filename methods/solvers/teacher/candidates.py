"""Choosing the best of the rules that were found, or the best mixture of them.

The rules are found before any gap is named. A wider gap admits every choice that a narrower one does, so it never
does worse.
"""

from functools import cached_property

import numpy as np
from scipy.optimize import linprog

from evenhand.methods.solvers.teacher.problem import Problem, largest_gap
from evenhand.methods.solvers.teacher.search import RuleSearch

SHARE_TOLERANCE = 0.002  # How far a step may miss the share for free.
PRICE_OF_MISSING = 2  # What a step pays for missing the gap or the share. Accepting a row never gains as much.
TRIAL_GAPS = (0, 0.01, 0.025, 0.05, 0.1, 0.2)
LEAST_BENEFIT = 0.02  # The share of the unconstrained rule's lead that lots must save, at one of those gaps.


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
