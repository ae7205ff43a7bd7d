"""The grid-search reduction."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.constraints import Constraint
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.parameters import Share
from evenhand.methods.solvers.reductions import Oracle, Response


@dataclass(kw_only=True, eq=False, repr=False)
class GridSearch(Inprocessor):
    """Train one classifier for each point of a grid of Lagrange multipliers, and keep the best single one.

    Parameters
    ----------
    constraint : {"demographic-parity", "equal-opportunity", "equalized-odds"}
    constraint_weight : float
        The best classifier has the least (1 − weight)·error + weight·violation on the training rows.
    grid_size : int
        The number of multipliers, and so the most classifiers.
    grid_limit : float
        The largest multiplier.

    Notes
    -----
    The grid grows exponentially with the number of constraints, so it is offered for two groups only. It has no
    guarantee of meeting the constraint, and nearby weights often choose the same classifier. The grid is fairlearn's,
    scaled by the group of the first training row, so the order of the rows can change the result.

    Outward along a ray of the grid, the error rises and the rates move one way. So where a point has already erred or
    overshot too much to be the best, those beyond it are not trained.
    """

    citation = "Agarwal, Beygelzimer, Dudík, Langford and Wallach (2018), ICML"
    strength = Strength("constraint_weight", grid=(0.1, 0.25, 0.5, 0.9))
    tune: ClassVar = {"grid_limit": (1, 2)}
    max_groups = 2
    takes_weights = True
    solves_rule = True

    constraint: Constraint = "demographic-parity"
    constraint_weight: Share = 0.5
    grid_size: Annotated[int, Field(ge=5)] = 13
    grid_limit: PositiveFloat = 1
    classifier: Any = "logistic"
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        self.classifier_ = Classifier.of(self)
        oracle = Oracle(self.classifier_, train, self.constraint)
        best = self._search(train, oracle)
        self.classifier_.estimator, self.classifier_.break_even = best.estimator, 0.5

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.classifier_.scores(X)

    def _break_even_score(self) -> float:
        return 0.5  # The weights that the classifier trained with hold the costs of errors.

    def _search(self, train: Dataset, oracle: Oracle) -> Response:
        # With two groups, one multiplier for each kind of rate is enough. It is that of the first row's group.
        own = np.arange(train.group_codes[0], oracle.to_differences.shape[1], 2)
        if train.y.iloc[0]:
            own = own[::-1]  # The first row's kind of rate leads, which tells in a grid that is cut short.
        axes = oracle.to_differences[:, own]
        points, spacing = _grid(self.grid_size, axes.shape[1])
        best = plain = oracle.respond(oracle.gains)
        outermost: dict[tuple[int, ...], Response] = {}  # On each ray from 0.
        for point in sorted(points[points.any(axis=1)], key=lambda point: np.abs(point).sum()):
            ray = tuple(point // np.gcd.reduce(point))
            inner = outermost.get(ray, plain)
            overshoot = -point @ inner.differences[own] / np.abs(point).sum()
            if self._loss(inner.error, max(overshoot, 0)) < self._loss_of(best):
                outermost[ray] = oracle.respond(oracle.gains - axes @ point * spacing * self.grid_limit)
                best = min(best, outermost[ray], key=self._loss_of)
        return best

    def _loss_of(self, response: Response) -> float:
        return self._loss(response.error, np.abs(response.differences).max())

    def _loss(self, error: float, violation: float) -> float:
        return (1 - self.constraint_weight) * error + self.constraint_weight * violation


def _grid(size: int, dimensions: int) -> tuple[np.ndarray, float]:
    """Return the first so many whole points of the least L1 ball that has enough, and the spacing for a radius of 1."""
    steps, points = 0, list[tuple[int, ...]]()
    while len(points) < size:
        steps += 1
        square = product(range(-steps, steps + 1), repeat=dimensions)
        points = [point for point in square if sum(map(abs, point)) <= steps]
    return np.array(points[:size]), 1 / steps
