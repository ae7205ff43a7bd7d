"""Everything that an audit measures for the groups of one attribute, or of an intersection."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.four_fifths import apply_four_fifths_rule
from evenhand.bench.auditing.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.sample import UNKNOWN, Grouping, Sample
from evenhand.datasets.errors import InputError
from evenhand.metrics import Metric
from evenhand.metrics.catalog import RATES
from evenhand.metrics.intervals import LEVEL, Contrast, Estimate, holm
from evenhand.metrics.predictions import Predictions
from evenhand.reports.pages.audit.values import RATE_TITLES, Breakdown, GroupRates

_COMPARED_RATES = ("selection_rate", "tpr", "fpr", "precision")


@dataclass(frozen=True)
class _Estimators:
    """Some groups' rows with a decision, and those that have an outcome too. ``of_numbers`` has both as numbers."""

    decided: Estimator
    labeled: Estimator
    of_numbers: "_Estimators | None" = None

    @classmethod
    def of(cls, sample: Sample, shown: ShownGroups, names: list[str], privileged: str | None) -> "_Estimators":
        decided, labeled = shown.decided.only(names), shown.labeled.only(names)
        is_complete = np.array_equal(decided.codes, labeled.codes)  # Then one set of draws serves both.
        one_sided = {} if is_complete else why_errors_are_unknown(sample, decided)

        def pair(take: Callable[[Sample, Grouping, str | None], Predictions]) -> "_Estimators":
            with_outcome = Estimator(take(sample, labeled, privileged), shown.outcomes_withheld, one_sided)
            if is_complete:
                return cls(with_outcome, with_outcome)
            return cls(Estimator(take(replace(sample, labels=None), decided, privileged)), with_outcome)

        of_numbers = None if sample.numbers is None else pair(Sample.numeric_predictions)
        return replace(pair(Sample.predictions), of_numbers=of_numbers)

    def of_metric(self, metric: Metric) -> Estimator:
        own = self.of_numbers if self.of_numbers and metric.reads == "numbers" else self
        return own.labeled if metric.uses_labels else own.decided


def measure_breakdown(sample: Sample, shown: ShownGroups, metrics: list[Metric], reference: str | None) -> Breakdown:
    """Return the groups' rates, the metrics, and each group against the ``reference`` or else the most selected."""
    listed, compared = shown.listed, shown.compared
    if reference in shown.not_compared and listed.is_attribute and len(compared) > 1:
        raise InputError(f"{reference!r} cannot be the reference: {shown.not_compared[reference]}. See --reference.")
    reference = reference if reference in compared else None

    if not any(metric.reads == "scores" for metric in metrics):
        sample = replace(sample, scores=None)
    visible = _Estimators.of(sample, shown, list(shown.decided.names), reference)
    compares_all = len(compared) == len(shown.decided.names)
    comparable = visible if compares_all else _Estimators.of(sample, shown, compared, reference)
    rates = [RATES[rate] for rate in (["selection_rate"] if sample.labels is None else RATE_TITLES)]
    of_groups = [*rates, *(metric for metric in metrics if metric.by_group and metric.id not in RATE_TITLES)]
    by_group = {metric.id: visible.of_metric(metric).by_group(metric) for metric in of_groups}
    values, noise_floors = _measure_metrics([metric for metric in metrics if not metric.by_group], visible, comparable)
    impact = apply_four_fifths_rule(comparable.decided.predictions, any_may_lead=shown.min_share is not None)
    comparisons = {
        rate: _compare(comparable.of_metric(RATES[rate]), rate, by_group[rate], reference, impact.highest)
        for rate in _COMPARED_RATES
        if rate in by_group
    }

    groups = dict(_list_groups(sample, shown, by_group))
    for name in compared:
        own = {rate: others[name] for rate, others in comparisons.items() if name in others}
        groups[name] = replace(groups[name], impact_ratio=impact.ratios.get(name, math.nan), comparisons=own)
    is_unknown = (listed.codes == UNKNOWN) & sample.has_decision
    return Breakdown(
        title=listed.title,
        label=listed.title,
        is_attribute=listed.is_attribute,
        groups=groups,
        overall=GroupRates(
            rows=len(visible.decided.predictions),
            rates={rate.id: visible.of_metric(rate).estimate(rate) for rate in rates},
            rows_with_outcome=len(visible.labeled.predictions),
            people=sample.count_people_among(shown.decided.codes != UNKNOWN),
        ),
        metrics=values,
        impact=impact,
        noise_floors=noise_floors,
        reference=reference or impact.highest,
        privileged=reference if len(compared) == 2 else None,
        unknown_rows=int(is_unknown.sum()),
        unknown_people=sample.count_people_among(is_unknown),
        furthest={rate: _furthest(others) for rate, others in comparisons.items() if others},
        auc_extremes=_auc_extremes(values.get("auc_gap"), by_group.get("group_auc", {}), compared),
    )


def _list_groups(
    sample: Sample, shown: ShownGroups, by_group: dict[str, dict[str, Estimate]]
) -> Iterator[tuple[str, GroupRates]]:
    """Yield every group with its counts and its own values, which it lacks if it is withheld."""
    with_decision = shown.listed.among(sample.has_decision)
    rows, people, shares = with_decision.total(), sample.count_people(with_decision), sample.shares(with_decision)
    outcomes = dict(zip(shown.decided.names, shown.decided.among(sample.has_outcome).total().tolist(), strict=True))
    for place, name in enumerate(with_decision.names):
        why = shown.not_compared.get(name, "")
        hidden = Estimate.undefined(f"withheld: {why}" if rows[place] else why)
        yield (
            name,
            GroupRates(
                rows=int(rows[place]),
                rates={rate: own.get(name, hidden) for rate, own in by_group.items()},
                rows_with_outcome=outcomes.get(name),
                people=int(people[place]),
                share=float(shares[place]),
                left_out=why,
            ),
        )


def _measure_metrics(
    metrics: list[Metric], visible: _Estimators, comparable: _Estimators
) -> tuple[dict[str, Estimate], dict[str, float]]:
    """Return each metric, and the noise floors of the unsigned gaps."""
    values: dict[str, Estimate] = {}
    noise_floors: dict[str, float] = {}
    for metric in metrics:
        estimator = (comparable if metric.compares_groups else visible).of_metric(metric)
        values[metric.id] = estimator.estimate(metric)
        if values[metric.id].is_defined and metric.is_unsigned(estimator.predictions):
            floor = estimator.intervals.noise_floor(metric)
            if not np.isnan(floor):
                noise_floors[metric.id] = floor
    return values, noise_floors


def _compare(
    estimator: Estimator, rate: str, estimates: dict[str, Estimate], named: str | None, highest: str | None
) -> dict[str, Contrast]:
    """Return each other group against the ``named`` one or else the ``highest``, where both have the rate."""
    reference = named or highest
    others = [name for name in estimator.predictions.group_names if name != reference and estimates[name].is_defined]
    if reference is None or not others or not estimates[reference].is_defined:
        return {}
    contrasts = [estimator.intervals.contrast(rate, name, reference) for name in others]
    # A reference that won by its rate could have been any group, so every pair counts as a test.
    tests = len(others) if named else math.comb(len(others) + 1, 2)
    p_values = holm([contrast.p_value for contrast in contrasts], tests).tolist()
    found = {}
    for name, contrast, p_value in zip(others, contrasts, p_values, strict=True):
        caution = estimates[name].note or estimates[reference].note
        difference, ratio = (replace(one, note=one.note or caution) for one in (contrast.difference, contrast.ratio))
        found[name] = Contrast(difference, ratio, p_value)
    return found


def _furthest(others: dict[str, Contrast]) -> tuple[str, bool]:
    """Return the group that is furthest from the reference beyond doubt, if any is, and else the one that seems so."""
    if clear := [name for name, one in others.items() if one.p_value < 1 - LEVEL]:
        return max(clear, key=lambda name: others[name].difference.size.low), True
    return max(others, key=lambda name: others[name].difference.size.value), False


def _auc_extremes(gap: Estimate | None, areas: dict[str, Estimate], compared: list[str]) -> tuple[str, str] | None:
    if gap is None or not gap.is_defined or gap.low <= 0 <= gap.high:
        return None
    in_order = sorted(compared, key=lambda name: areas[name].value)
    return in_order[0], in_order[-1]
