"""What the teacher is asked for, stated over cells. A cell is a group and a label, numbered 2·group + label.

A rule is a *payoff* for each cell. A row's *margin* is its expected payoff. A *step* accepts the rows with a positive
margin. A *ramp* draws lots for those whose margin is near 0.
"""

from dataclasses import dataclass

import numpy as np

from evenhand.methods.constraints import COUNTED_LABELS, Constraint

LEAST_SPREAD = 1e-3
ENOUGH_PEOPLE = 50  # A rate that rests on so many gets no leeway.


@dataclass(frozen=True)
class Goal:
    """All that is asked of a rule, but for the gap. ``Teacher.rule`` explains each field."""

    constraint: Constraint
    keep_share: bool = False
    break_even: float = 0.5
    share: float | None = None


@dataclass(frozen=True, eq=False)
class RowChances:
    """Rows as a rule sees them: each one's chances of being in each cell, and any nudge that breaks ties."""

    joint: np.ndarray
    nudges: np.ndarray | float = 0

    def margins(self, payoffs: np.ndarray) -> np.ndarray:
        return np.asarray(self.joint @ payoffs + self.nudges)


def acceptance(margins: np.ndarray, width: float) -> np.ndarray:
    """Return the chance of a favorable decision: a ramp of this width around a margin of 0, or a step if it is 0."""
    return np.asarray((margins / width + 0.5).clip(0, 1) if width else margins > 0, dtype=float)


class Problem:
    """A goal on the training rows.

    Attributes
    ----------
    rows : RowChances
        Each row's chances are from models that did not see it.
    cells, shares : arrays
        Each row's true cell, and its share of the total weight.
    gain : array
        The payoffs of the rule with no constraint.
    spread : float
        The standard deviation of that rule's margins, which is the unit of every width.
    to_rates : array of shape (cells, rates)
        Turns the accepted share in each cell into rates: one for each kind and group, and last the overall rate.
    slack : float
        Decisions come in whole rows, so a rule may miss its gap by 1/(8√n), where n counts the rows behind the
        rate that has fewest, of those without leeway. That is at most a quarter of the standard error of a rate of one
        half.
    leeways : array of shape (kinds of rate, groups)
        How much further than the gap each rate may lie from the others.
    """

    def __init__(
        self, goal: Goal, rows: RowChances, cells: np.ndarray, weights: np.ndarray, leeways: np.ndarray
    ) -> None:
        self.goal, self.rows, self.cells, self.shares = goal, rows, cells, weights / weights.sum()
        self.groups, self.leeways = rows.joint.shape[1] // 2, leeways
        self.cell_shares = self.by_cell(1)
        self.favorable_share = goal.share or float(self.cell_shares[1::2].sum())
        self.gain = np.tile([-2 * goal.break_even, 2 * (1 - goal.break_even)], self.groups)
        variance = np.cov(rows.joint @ self.gain, aweights=self.shares, ddof=0)
        self.spread = max(float(np.sqrt(variance)), LEAST_SPREAD)
        by_kind = [np.kron(np.eye(self.groups), labels) for labels in COUNTED_LABELS[goal.constraint]]
        counted = np.vstack([*by_kind, np.ones(2 * self.groups)]).T
        behind_rates = (self.cell_shares @ counted).clip(min=1e-100)  # A group may have no row for a rate.
        self.to_rates = counted * (self.cell_shares @ counted > 0) / behind_rates
        # Kish's effective number of rows, which is their number when they weigh the same.
        self.effective_rows = behind_rates**2 / (self.by_cell(self.shares) @ counted).clip(min=1e-200)
        self.slack = float(1 / (8 * np.sqrt(self.effective_rows[np.append(leeways, 0) == 0].min())))

    def by_cell(self, accepted: np.ndarray | float) -> np.ndarray:
        """Return the share of all rows that are accepted and in each cell."""
        return np.bincount(self.cells, self.shares * accepted, minlength=2 * self.groups)

    def rates(self, payoffs: np.ndarray, width: float) -> np.ndarray:
        """Return a rule's rates in the true groups."""
        return np.asarray(self.by_cell(acceptance(self.rows.margins(payoffs), width)) @ self.to_rates)


def leeways_for(people: np.ndarray) -> np.ndarray:
    """Return how much further than the gap each rate may lie, from the people behind it: (kinds of rate, groups).

    A few people's rate is mostly chance, and holding everyone else to it would leave a near-constant rule. The leeway
    shrinks with the rate's standard error, to 0 at 50 people. The two largest groups never get any.

    Examples
    --------
    >>> leeways_for(np.array([[900, 400, 50, 20, 2]])).round(2)
    array([[0.  , 0.  , 0.  , 0.16, 1.  ]])
    """
    enough = np.minimum(np.sort(people)[:, -2:][:, :1], ENOUGH_PEOPLE)
    with np.errstate(divide="ignore"):
        return np.asarray((2 / np.sqrt(people) - 2 / np.sqrt(enough)).clip(0, 1))


def largest_gap(rates: np.ndarray, leeways: np.ndarray) -> np.ndarray:
    """Return the largest difference between two groups' rates of one kind, less their leeways."""
    by_kind = rates[..., :-1].reshape(*rates.shape[:-1], *leeways.shape)
    return np.asarray(((by_kind - leeways).max(axis=-1) - (by_kind + leeways).min(axis=-1)).max(axis=-1))
