"""What a run is judged by: its metrics, its criteria and their budgets, and any shipped results beside it."""

from collections.abc import Sequence

from evenhand.bench.store.count_tables import CountTables
from evenhand.metrics.criteria import WITH_FRONTIERS, Criterion
from evenhand.metrics.registry import METRICS, Registry, noise_floor_id
from evenhand.reports.context import Context, Shipment
from evenhand.reports.run_info import RunInfo

USUAL_CEILING, USUAL_FLOOR = 0.05, 0.8


def context_of(run: RunInfo, registry: Registry = METRICS, shipped: CountTables | None = None) -> Context:
    """Return a run with its names looked up. A method that ran takes the place of the shipped one with its id."""
    registry = registry.with_objective(run.objective)
    ranked = list(dict.fromkeys(map(registry.criterion, run.criteria)))
    named = set(run.metrics).union(*(table.metrics for table in run.tables), *(plot.metrics for plot in run.plots))
    scored = [criterion for criterion in registry.criteria.values() if criterion.tradeoff_score in named]
    floored = {metric.id for metric in registry.declared if noise_floor_id(metric) in named}
    usual = [criterion for criterion in WITH_FRONTIERS.values() if criterion.metric.suits(run.outcome.kind)]
    measured = list(dict.fromkeys([*usual, *ranked, *scored]))
    budgets = {criterion.id: _budgets(criterion, run.budgets, ranked) for criterion in measured}

    stored, shipment = dict(run), None
    if shipped is not None:
        theirs = shipped.about.context
        stored |= {"methods": theirs.methods | run.methods, "classifiers": theirs.classifiers | run.classifiers}
        shipment = Shipment(shipped.commits, theirs.environment, ran_here=list(run.methods))
    return Context(
        **stored,
        registry=registry,
        named_metrics=named | floored | {criterion.metric.id for criterion in [*ranked, *scored]},
        ranked_criteria=ranked,
        measured_criteria=measured,
        budgets_of=budgets,
        main_budget=_widest(ranked[0], budgets[ranked[0].id]) if ranked else None,
        shipment=shipment,
    )


def _budgets(criterion: Criterion, budgets: list[float], ranked: Sequence[Criterion]) -> list[float]:
    """Return a criterion's budgets. In a study with a ratio, those above 0.5 are its floors and no ceilings."""
    if not budgets or not any(one.is_ratio for one in ranked):
        return budgets
    own = [budget for budget in budgets if (budget > 0.5) == criterion.is_ratio]
    return own or [USUAL_FLOOR if criterion.is_ratio else USUAL_CEILING]


def _widest(criterion: Criterion, budgets: list[float]) -> float | None:
    return max(budgets, key=lambda budget: float(criterion.unfairness(budget)), default=None)
