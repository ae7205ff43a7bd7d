"""A run as its analysis and its report see it."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import InstanceOf

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.registry import Registry
from evenhand.reports.run_info import DatasetInfo, RunInfo

MANY_TASKS = 8


class Shipment(NamedTuple):
    """What made the shipped results that stand beside a run's, and the ids of the methods that ``ran_here``."""

    commits: str
    environment: dict[str, str]
    ran_here: list[str]


class Context(RunInfo):
    """What is stored about a run, with its names looked up. ``bench/analysis/framing.py`` makes it, once.

    Attributes
    ----------
    named_metrics : set of str
        The metrics that the study asks for, as values or as criteria.
    ranked_criteria : list of Criterion
        The criteria of the leaderboards and rankings.
    measured_criteria : list of Criterion
        The criteria of the trade-off scores and charts: those with frontiers, and any that the study names.
    budgets_of : dict
        Each measured criterion's budgets, by its id.
    main_budget : float or None
        The widest budget of the first criterion, at which the main table shows a sweep.
    shipment : Shipment or None
        It is there if ``methods`` and ``classifiers`` include those of shipped results.
    """

    registry: InstanceOf[Registry]
    named_metrics: set[str]
    ranked_criteria: list[InstanceOf[Criterion]]
    measured_criteria: list[InstanceOf[Criterion]]
    budgets_of: dict[str, list[float]]
    main_budget: float | None
    shipment: Shipment | None

    @property
    def objective_metric(self) -> Metric:
        return self.registry[self.objective.id]

    @property
    def main_requirement(self) -> str:
        """The first criterion with the main budget, for a sentence."""
        return self.ranked_criteria[0].describe(self.main_budget or 0)

    def shown(self, metric_id: str) -> Metric:
        """Return a metric as tables name it. Where its values are a criterion's, so is its name."""
        same = [criterion for criterion in self.ranked_criteria if self.stores_values_of(criterion)]
        return next((one.shown for one in same if one.metric.id == metric_id), self.registry[metric_id])

    def stores_values_of(self, criterion: Criterion) -> bool:
        """Return whether its metric has a criterion's values. With a privileged group, a ratio may be their inverse."""
        return not criterion.is_ratio or all(data.privileged is None for data in self.datasets)

    @property
    def is_large(self) -> bool:
        """Whether there are so many tasks that the report leaves each one's finer tables and figures out."""
        return len(self.datasets) > MANY_TASKS

    def uses_group(self, method_id: str, classifier: str, datasets: Iterable[DatasetInfo] = ()) -> bool:
        """Return whether decisions use the group: by the method, the classifier, or any of the datasets' features."""
        method, stacked = self.methods[method_id], self.classifiers.get(classifier)
        has_features = method.is_plain or not method.control
        by_feature = has_features and any(data.gives_group_away for data in datasets)
        return method.needs_group or by_feature or (stacked is not None and stacked.needs_group)

    def ran_beside_shipped(self, method_id: str) -> bool:
        """Return whether a method was run, in a report whose other results are shipped."""
        return self.shipment is not None and method_id in self.shipment.ran_here

    def is_in_focus(self, method_id: str) -> bool:
        """Return whether a reader looks for this method, so that short tables and crowded figures must have it."""
        return method_id == self.own_method or self.ran_beside_shipped(method_id)
