"""The fairness criteria by which methods are ranked. Any gap can be one."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from evenhand.metrics.catalog import BUILT_IN
from evenhand.metrics.counts import Counts
from evenhand.metrics.declaration import Metric
from evenhand.metrics.predictions import Predictions

NAMED = {
    "demographic-parity": "risk_difference",
    "equal-opportunity": "equal_opportunity",
    "equalized-odds": "equalized_odds",
    "impact-ratio": "disparate_impact",
}
"""The criteria that have a name of their own, with their metrics. Any other is named after its metric."""

_CONSTRAINTS = dict.fromkeys(["impact-ratio", "score-distance", "mean-gap"], "demographic-parity")


@dataclass(frozen=True)
class Criterion:
    """A gap with budgets. A difference's budget is a ceiling on its size, and a ratio's is a floor, such as 0.8."""

    id: str
    metric: Metric

    @property
    def title(self) -> str:
        """What it is called within a sentence. An acronym keeps its capitals, and so does a plugin's title."""
        if self.id in NAMED:
            return self.id.replace("-", " ")
        title = self.metric.title
        return title[0].lower() + title[1:] if self.id in _BUILT_IN and title[1].islower() else title

    @property
    def noun(self) -> str:
        """What sentences call its value. For a gap, that is its metric's title."""
        return f"{self.title} gap" if self.id in NAMED and not self.is_ratio else self.title

    @property
    def shown(self) -> Metric:
        """Its metric as tables name it. A ratio's values are read in a way of its own, so it has its own name too."""
        if self.id != "impact-ratio":
            return self.metric
        meaning = "The lowest group's share of favorable decisions over the highest group's."
        return replace(self.metric, title="Impact ratio", meaning=meaning)

    @property
    def fair(self) -> float:
        """The value of perfect fairness."""
        return 1.0 if self.is_ratio else 0.0

    @property
    def is_ratio(self) -> bool:
        return self.metric.better == "one"

    @property
    def constraint(self) -> str:
        """The ``constraint`` of the settings that aim at it."""
        return _CONSTRAINTS.get(self.id, self.id)

    @property
    def rate(self) -> str:
        """What people care about under it, for ``Predictions.levels``."""
        if self.id == "error-gap":
            return "group_error"
        return "tpr" if "tpr" in self.metric.rates else "selection_rate"

    @property
    def regret(self) -> str:
        """The id of its regret, which only the criteria ``WITH_FRONTIERS`` have."""
        return f"frontier_regret{self._suffix}"

    @property
    def tradeoff_score(self) -> str:
        """The id of its trade-off score."""
        return f"tradeoff_score{self._suffix}"

    @property
    def _suffix(self) -> str:
        return "" if self.id == "demographic-parity" else f"_{self.id.replace('-', '_')}"

    def orient(self, predictions: Predictions) -> Predictions:
        """Return the predictions as it reads them. A ratio is the lowest rate over the highest, whoever has those."""
        return replace(predictions, privileged=None) if self.is_ratio else predictions

    def measure(self, data: Counts | Predictions) -> tuple[float, str]:
        """Return the gap and, if that is NaN, the reason."""
        return self.metric.measure(replace(data, privileged=None) if self.is_ratio else data)

    def unfairness(self, values: ArrayLike) -> np.ndarray:
        """Return how far gaps or budgets are from perfect fairness.

        Examples
        --------
        >>> from evenhand.metrics import METRICS
        >>> METRICS.criterion("impact-ratio").unfairness(0.75), METRICS.criterion("equal-opportunity").unfairness(-0.1)
        (array(0.25), array(0.1))
        """
        return np.asarray(np.abs(np.asarray(values) - self.fair))

    def describe(self, budget: float) -> str:
        """Return the criterion with a budget, for a sentence."""
        return f"{self.title} of at least {budget:g}" if self.is_ratio else f"{self.title} within {budget:g}"


def criterion_of(metric: Metric) -> Criterion:
    """Return the criterion that ranks by a gap."""
    names = {gap: name for name, gap in NAMED.items()}
    return Criterion(names.get(metric.id, metric.id.replace("_", "-")), metric)


_BUILT_IN = {criterion.id: criterion for criterion in map(criterion_of, BUILT_IN)}
WITH_FRONTIERS = {name: _BUILT_IN[name] for name in ("demographic-parity", "equal-opportunity", "equalized-odds")}
"""The criteria that methods can aim at, and that have frontiers."""
