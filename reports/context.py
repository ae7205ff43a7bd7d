"""A run as its analysis and its report see it."""

from typing import NamedTuple

from pydantic import Field, InstanceOf

from evenhand.metrics.criteria import Criterion
from evenhand.metrics.declaration import Metric
from evenhand.metrics.registry import Registry
from evenhand.reports.run_info import (  # noqa: F401  MOVED
    ClassifierInfo,
    DatasetInfo,
    GroupInfo,
    MethodInfo,
    PublishedValue,
    RunInfo,
    gap_rule,
)

MANY_TASKS = 8


class Shipment(NamedTuple):
    """What made the shipped results that stand beside a run's, and the ids of the methods that ``ran_here``."""

    commit: str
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

    registry: InstanceOf[Registry] = Field(default_factory=Registry, exclude=True)  # MOVED
    named_metrics: set[str] = Field(set(), exclude=True)
    ranked_criteria: list[InstanceOf[Criterion]] = Field([], exclude=True)
    measured_criteria: list[InstanceOf[Criterion]] = Field([], exclude=True)
    budgets_of: dict[str, list[float]] = Field({}, exclude=True)
    main_budget: float | None = Field(None, exclude=True)
    shipment: Shipment | None = Field(None, exclude=True)

    @property
    def objective_metric(self) -> Metric:
        return self.registry[self.objective.id]

    @property
    def is_large(self) -> bool:
        """Whether there are so many tasks that the report leaves each one's finer tables and figures out."""
        return len(self.datasets) > MANY_TASKS

    def uses_group(self, method_id: str, classifier: str) -> bool:
        """Return whether a result's decisions use the group, through its method or through its classifier."""
        stacked = self.classifiers.get(classifier)
        return self.methods[method_id].needs_group or (stacked is not None and stacked.needs_group)

    def ran_beside_shipped(self, method_id: str) -> bool:
        """Return whether a method was run, in a report whose other results are shipped."""
        return self.shipment is not None and method_id in self.shipment.ran_here

    def is_in_focus(self, method_id: str) -> bool:
        """Return whether a reader looks for this method, so that short tables and crowded figures must have it."""
        return method_id == self.own_method or self.ran_beside_shipped(method_id)
