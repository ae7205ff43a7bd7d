"""Solving for the teacher's multipliers λ, against the true groups of the training rows."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import entr, expit

SOFTNESS = 0.1 / 2 ** np.arange(10)  # The solver softens the decision less and less.
SHORTEST_STRIDE, LONGEST_STRIDE, MOST_STRIDES = 0.005, 0.07, 30  # How much of the gap one solve closes.
REACH = 3  # How far λ may move in one stride, in units of the softness.


def best_weights(terms: np.ndarray, shares: np.ndarray, gap: float) -> np.ndarray:
    """Return the weights of the most accurate rule whose rates, ``shares @ decisions``, are within ``gap``.

    Decisions come in whole rows, so the rates may miss by a further 1/(8√n), for a smallest group of n rows: at most
    a quarter of the standard error of a rate of one half. If no rule is found, everyone gets the same decision.
    """
    gain, w = terms[:, 0], terms[:, 1:-1]
    multipliers = np.zeros(len(shares))
    if np.ptp(shares @ (gain > 0)) <= gap:
        return np.concatenate([[1], multipliers, [0]])
    found = [np.concatenate([[0], multipliers, [1 if gain.sum() > 0 else -1]])]
    slack = np.sqrt(shares.max()) / 8
    for softness in SOFTNESS:
        multipliers = _approach(gain, w, shares, gap, softness, multipliers)
        # Many equal rows can straddle a soft boundary, and must then be pushed over it.
        shift = w @ multipliers
        for scale in np.geomspace(1, 2, 40):
            if (reached := np.ptp(shares @ (gain > scale * shift))) <= gap + slack:
                found.append(np.concatenate([[1], -scale * multipliers, [0]]))
                break
        if scale == 1 and reached >= gap - slack:
            break
    return found[int(np.argmax([gain @ (terms @ weights > 0) for weights in found]))]


def _approach(
    gain: np.ndarray, w: np.ndarray, shares: np.ndarray, gap: float, softness: float, multipliers: np.ndarray
) -> np.ndarray:
    """Close the gap in strides that keep λ within reach. A leap would end where everyone gets the same decision."""

    def soft_gap(multipliers: np.ndarray) -> float:
        return float(np.ptp(shares @ expit((gain - w @ multipliers) / softness)))

    stride = LONGEST_STRIDE
    for _ in range(MOST_STRIDES):
        before = soft_gap(multipliers)
        target = max(gap, before - stride)
        moved = _soft_multipliers(gain, w, shares, target, softness, multipliers)
        is_within_reach = np.abs(moved - multipliers).max() < 0.99 * REACH * softness
        if not is_within_reach and stride > SHORTEST_STRIDE:
            stride /= 2
            continue
        multipliers = moved
        is_stuck = before > gap and soft_gap(moved) > before - SHORTEST_STRIDE / 10
        if is_stuck or (is_within_reach and target == gap):
            break
    return multipliers


def _soft_multipliers(
    gain: np.ndarray, w: np.ndarray, shares: np.ndarray, gap: float, softness: float, start: np.ndarray
) -> np.ndarray:
    """Solve for λ with the decision softened to d = σ((gain − w·λ) / softness). The last unknown is the lowest rate.

    It maximizes the mean of gain·d + softness·entropy(d), whose peak without the constraint is at λ = 0.
    """

    def soft(point: np.ndarray) -> np.ndarray:
        return np.asarray(expit((gain - w @ point[:-1]) / softness))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        d = soft(point)
        slopes = (w @ point[:-1] * d * (1 - d)) @ w / softness / len(d)
        return -np.mean(gain * d + softness * (entr(d) + entr(1 - d))), np.r_[slopes, 0]

    def room(point: np.ndarray) -> np.ndarray:
        above = shares @ soft(point) - point[-1]
        return np.concatenate([above, gap - above])

    def room_slopes(point: np.ndarray) -> np.ndarray:
        d = soft(point)
        above = np.c_[(shares * (d * (d - 1) / softness)) @ w, -np.ones(len(shares))]
        return np.concatenate([above, -above])

    point = np.r_[start, (shares @ (gain > w @ start)).mean()]
    constraints = {"type": "ineq", "fun": room, "jac": room_slopes}
    bounds = [*(start[:, np.newaxis] + REACH * softness * np.array([-1, 1])), (-1, 1)]
    # A solve that can succeed takes a few iterations. One that cannot would use up as many as it is given.
    options = {"maxiter": 12}
    found = minimize(loss, point, jac=True, bounds=bounds, constraints=constraints, method="SLSQP", options=options)
    return np.asarray(found.x[:-1])
