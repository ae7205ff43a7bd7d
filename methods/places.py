"""Filling a fixed number of places: a cut-off for scores, and a mixture for methods that solve for a rule.

Both are set on training rows that the model never saw. A model may score its own rows quite unlike new ones, and a
cut-off from other folds' models would not carry over to it.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from evenhand.datasets import Dataset
from evenhand.datasets.splits import hold_out
from evenhand.methods.inputs import Unsupported
from evenhand.methods.rows.weights import row_weights
from evenhand.metrics.objective import top_cutoff

SET_ASIDE = 0.25
FEWEST_ROWS = 5  # Of those set aside, on each side of the cut-off.
TIE = 1e-12  # Equal rows' scores may differ in the last bits, by their place in a batch.
MOST_RULES = 9
NEAR_ENOUGH = 0.1  # Two rules may be mixed once they differ by this share of the places.
EVERYONE, NOBODY = 0.0, 1.0
"""The break-even chances that stand for the two constant rules."""


def set_aside(train: Dataset, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the rows to learn from, and of those that set the cut-off. A person is in one part."""
    kept, held = hold_out(train, SET_ASIDE, seed)
    counted = np.count_nonzero(row_weights(train)[held])
    if counted * min(share, 1 - share) < FEWEST_ROWS - 1e-9:
        raise Unsupported(
            f"Too few rows to accept {100 * share:g}%: the cut-off is set on {counted:,} training rows, and needs "
            f"{FEWEST_ROWS} on each side of it. Give more rows, or a share nearer one half."
        )
    return kept, held


class Cut(NamedTuple):
    """Accepts the rows above a ``score``, and those that have just that score with a ``chance``.

    Examples
    --------
    >>> Cut.of(np.array([0.9, 0.6, 0.6, 0.2]), share=0.5)
    Cut(score=0.6, chance=0.5)
    """

    score: float
    chance: float

    @classmethod
    def of(cls, scores: np.ndarray, share: float, weights: np.ndarray | None = None) -> Self:
        """Return the cut that accepts a share of these rows."""
        score = top_cutoff(scores, share, weights)
        above, at_least = (np.average(cls(score, chance).chances(scores), weights=weights) for chance in (0, 1))
        return cls(score, float(min((share - above) / (at_least - above), 1)))

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's chance of a place."""
        return np.where(np.isclose(scores, self.score, rtol=TIE, atol=0), self.chance, scores > self.score)

    def decide(self, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.random(len(scores)) < self.chances(scores)


def mixture_at_share(accepted_at: Callable[[float], float], share: float) -> dict[float, float]:
    """Return two break-even chances, each with how often its rule must decide so that a share of rows is accepted.

    The best rule for a number of places is the most profitable one at some break-even chance, which is the places'
    Lagrange multiplier. Bisection finds a rule on either side of the share. A group's rates under their mixture are
    a mean of theirs, so it is within any gap that both are.

    Examples
    --------
    >>> mixture = mixture_at_share(lambda break_even: 0.4 if break_even < 0.7 else 0, share=0.1)
    >>> {round(break_even, 3): chance for break_even, chance in mixture.items()}
    {0.697: 0.25, 0.701: 0.75}
    """
    low, wide, of_wide = 0.0, EVERYONE, 1.0
    high, narrow, of_narrow = 1.0, NOBODY, 0.0
    for _ in range(MOST_RULES):
        middle = (low + high) / 2
        # The steps are finest near 0 and 1. They miss one half, which methods take for plain accuracy.
        break_even = float(expit(2 * logit(middle) + 0.01))
        if (accepted := accepted_at(break_even)) >= share:
            low, wide, of_wide = middle, break_even, accepted
        else:
            high, narrow, of_narrow = middle, break_even, accepted
        if of_wide - of_narrow <= NEAR_ENOUGH * min(share, 1 - share):
            break
    chance = (share - of_narrow) / (of_wide - of_narrow)
    return {wide: chance, narrow: 1 - chance}
