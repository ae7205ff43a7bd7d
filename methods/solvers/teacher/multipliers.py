"""Tracing the multipliers λ as the gap closes, against the true groups of the training rows.

The decision is softened to a ramp, which makes the dual problem convex and smooth even where scores are tied. Its
slope is the rates, and Newton's method is given the true ones, so a rough model of the group costs accuracy and not
fairness. No solve has to succeed: every rule found is only a candidate, which is then measured.
"""

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import brentq, nnls

from evenhand.methods.solvers.teacher.problem import Problem, acceptance, largest_gap

RUNGS = np.linspace(1, 0, 13)[1:] ** 1.5  # The gaps that are solved for, as shares of the unconstrained rule's.
MOST_MOVES = 8  # Moves of Newton's method for one gap.
GAP_TOLERANCE, SHARE_TOLERANCE = 2e-3, 2e-4  # How near is near enough, for a rule that is only a candidate.
LONGEST_MOVE = 0.5  # How far a move may move the margins, as a root mean square in units of the spread.
DAMPING = 1e-3  # Keeps a move finite where no row is on the ramp.
BALANCE = 1e3  # The penalty that holds the sum of each kind's multipliers at 0, since only differences matter.


def trace(problem: Problem, width: float) -> np.ndarray:
    """Return the payoffs of rules with a ramp of this width, from one that allows any gap to one that allows none."""
    dual = _Dual(problem, width)
    if problem.goal.keep_share:
        for _ in range(3):  # The cut-off can be many moves from the break-even point.
            dual.settle(gap=1)
    path = [dual.payoffs()]
    for gap in RUNGS * largest_gap(problem.rates(path[0], width), problem.leeways):
        dual.settle(gap)
        path.append(dual.payoffs())
    return np.array(path)


class _Dual:
    """The dual problem and a point in it. Each rate has a push down and a push up, and λ is their difference."""

    def __init__(self, problem: Problem, width: float) -> None:
        self.problem, self.width, self.spread = problem, width, problem.spread
        kinds = len(problem.leeways)
        size = kinds * problem.groups + problem.goal.keep_share
        self.to_rates = problem.to_rates[:, :size]
        self.is_share = np.arange(size) == kinds * problem.groups
        self.pushes = np.zeros(2 * size)
        self.moments = self._moments(slice(None))
        same_kind = block_diag(*np.ones((kinds, problem.groups, problem.groups)), 0)[:size, :size]
        self.balance = BALANCE / self.spread * same_kind

    def payoffs(self) -> np.ndarray:
        return np.asarray(self.problem.gain - self.to_rates @ _net(self.pushes))

    def settle(self, gap: float) -> None:
        """Move to the multipliers of the best rule within this gap."""
        problem = self.problem
        before = np.full(problem.to_rates.shape[1], np.inf)
        for _ in range(MOST_MOVES):
            margins = problem.rows.margins(self.payoffs())
            rates = problem.by_cell(acceptance(margins, self.width)) @ problem.to_rates
            meets_gap = largest_gap(rates, problem.leeways) < gap + min(GAP_TOLERANCE, problem.slack / 2)
            meets_share = not problem.goal.keep_share or abs(rates[-1] - problem.favorable_share) < SHARE_TOLERANCE
            if meets_gap and meets_share and np.abs(rates - before).max() < GAP_TOLERANCE:
                break
            before = rates
            slope = self._slope(rates[: len(self.is_share)], gap)
            move = self._newton_move(margins, slope)
            self.pushes = self.pushes + self._move_length(margins, slope, move) * move

    def _slope(self, rates: np.ndarray, gap: float) -> np.ndarray:
        """Return how far each rate is inside the upper and the lower end of its window."""
        centers = np.where(self.is_share, self.problem.favorable_share, self.balance @ _net(self.pushes))
        half_widths = np.append(gap / 2 + self.problem.leeways, 0)[: len(rates)]
        return np.concatenate([centers + half_widths - rates, rates - centers + half_widths])

    def _newton_move(self, margins: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Minimize the dual's quadratic model over pushes of 0 or more."""
        on_ramp = np.abs(margins) < self.width / 2
        damping = DAMPING / self.spread * np.diag(self.moments.diagonal() + 1)
        curvature = self._moments(on_ramp) / self.width + self.balance
        hessian = np.kron([[1, -1], [-1, 1]], curvature) + np.kron(np.eye(2), damping)
        root = cholesky(hessian)
        target = root @ self.pushes - solve_triangular(root, slope, trans="T")
        return np.asarray(nnls(root, target, maxiter=30 * len(target))[0] - self.pushes)

    def _move_length(self, margins: np.ndarray, slope: np.ndarray, move: np.ndarray) -> float:
        """Return the share of the move at which the dual stops falling."""
        change = _net(move)
        shifts = self.problem.rows.joint @ (self.to_rates @ change)
        weighted = self.problem.shares * shifts
        at_start = weighted @ acceptance(margins, self.width)

        def derivative(length: float) -> float:
            lost = at_start - weighted @ acceptance(margins - length * shifts, self.width)
            return float(slope @ move + lost + length * change @ self.balance @ change)

        longest = LONGEST_MOVE * self.spread / max(np.sqrt(weighted @ shifts), LONGEST_MOVE * self.spread)
        if derivative(0) >= 0:
            return 0
        if derivative(longest) <= 0.1 * -derivative(0):
            return float(longest)
        return float(brentq(derivative, 0, longest, rtol=0.05))

    def _moments(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return the weighted sum of w·wᵀ over these rows."""
        w = self.problem.rows.joint[rows] @ self.to_rates
        return np.asarray(w.T * self.problem.shares[rows] @ w)


def _net(pushes: np.ndarray) -> np.ndarray:
    down, up = np.split(pushes, 2)
    return np.asarray(down - up)
