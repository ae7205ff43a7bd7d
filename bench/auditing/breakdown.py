"""Everything that an audit measures for the groups of one attribute, or of an intersection."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evenhand.bench.auditing.comparisons import compare, four_fifths_ratio, large_enough, p_value
from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.estimates import NOTHING_TO_COMPARE, Estimator, compares_groups
from evenhand.bench.auditing.reading.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.sample import UNKNOWN, Sample
from evenhand.datasets.errors import InputError
from evenhand.metrics import Metric
from evenhand.metrics.counts import ratio
from evenhand.metrics.intervals.spread import holm
from evenhand.reports.pages.audit import COMPARED_RATES, RATES, Breakdown, Comparison, Estimate, GroupRates


@dataclass(frozen=True)
class _Estimators:
    """Some groups' rows with a decision, and those that have an outcome too."""

    decided: Estimator
    labeled: Estimator

    @classmethod
    def of(cls, sample: Sample, shown: ShownGroups, names: list[str], privileged: str | None) -> "_Estimators":
        decided, labeled = shown.decided.only(names), shown.labeled.only(names)
        if np.array_equal(decided.codes, labeled.codes):  # Then one set of draws serves both.
            both = Estimator(sample.predictions(labeled, privileged))
            return cls(both, both)
        one_sided = why_errors_are_unknown(sample, decided)
        return cls(
            Estimator(replace(sample, labels=None).predictions(decided, privileged)),
            Estimator(sample.predictions(labeled, privileged), shown.outcomes_withheld, one_sided),
        )

    def of_rate(self, rate: str) -> Estimator:
        return self.decided if rate == "selection_rate" else self.labeled

    def of_metric(self, metric: Metric) -> Estimator:
        return self.labeled if metric.uses_labels else self.decided


@dataclass(frozen=True)
class _Contrast:
    """How the groups stand against the most selected one and, in each rate, against the reference."""

    highest: str | None
    four_fifths: Estimate
    impact_ratios: dict[str, float]
    comparisons: dict[str, dict[str, Comparison]]


def measure_breakdown(
    sample: Sample, shown: ShownGroups, metrics: list[Metric], reference: str | None, min_share: float | None
) -> Breakdown:
    """Return the groups' rates, the metrics, and each group against the ``reference`` or else the most selected."""
    listed = shown.listed
    weights = listed.total(sample.weights)
    shares = dict(zip(listed.names, (weights / weights.sum()).tolist(), strict=True))
    people = dict(zip(listed.names, sample.count_people(listed).tolist(), strict=True))
    too_small = [name for name, share in shares.items() if round(share, 12) < (min_share or 0)]
    left_out = dict.fromkeys(too_small, f"it has under {100 * (min_share or 0):g}% of the rows") | shown.withheld
    compared = [name for name in listed.names if name not in left_out]
    if reference in left_out and listed.is_attribute and len(compared) > 1:
        raise InputError(f"{reference!r} cannot be the reference: {left_out[reference]}. See --reference.")
    reference = reference if reference in compared else None

    if not any(metric.reads == "scores" for metric in metrics):
        sample = replace(sample, scores=None)
    visible = _Estimators.of(sample, shown, list(shown.decided.names), reference)
    compares_all = len(compared) == len(shown.decided.names)
    comparable = visible if compares_all else _Estimators.of(sample, shown, compared, reference)
    rates = ["selection_rate"] if sample.labels is None else list(RATES)
    by_group = {rate: visible.of_rate(rate).rate_by_group(rate) for rate in rates}
    for metric in metrics:
        if metric.by_group and metric.id not in RATES:
            by_group[metric.id] = visible.of_metric(metric).metric_by_group(metric)
    values, noise_floors = _measure_metrics([metric for metric in metrics if not metric.by_group], visible, comparable)

    if len(compared) > 1:
        may_lead = large_enough(np.array([people[name] for name in compared])) | (min_share is not None)
        contrast = _contrast_groups(comparable, by_group, may_lead, reference)
    else:
        contrast = _Contrast(None, Estimate.undefined(NOTHING_TO_COMPARE), {}, {})

    groups = {}
    counted = dict(zip(shown.decided.names, shown.decided.total().tolist(), strict=True))
    outcomes = dict(zip(shown.decided.names, shown.decided.among(sample.has_outcome).total().tolist(), strict=True))
    for name, rows in zip(listed.names, listed.total(), strict=True):
        hidden = Estimate.undefined(f"withheld: {shown.withheld.get(name)}")
        groups[name] = GroupRates(
            rows=int(rows),
            rates={rate: own.get(name, hidden) for rate, own in by_group.items()},
            impact_ratio=contrast.impact_ratios.get(name, math.nan),
            rows_with_outcome=outcomes.get(name),
            rows_not_counted=int(rows) - counted.get(name, 0),
            people=people[name],
            share=shares[name],
            left_out=left_out.get(name, ""),
            comparisons={rate: own[name] for rate, own in contrast.comparisons.items() if name in own},
        )
    is_unknown = listed.codes == UNKNOWN
    return Breakdown(
        title=listed.title,
        label=listed.title,
        is_attribute=listed.is_attribute,
        groups=groups,
        overall=GroupRates(
            rows=len(visible.decided.predictions),
            rates={rate: visible.of_rate(rate).rate_overall(rate) for rate in rates},
            rows_with_outcome=len(visible.labeled.predictions),
            people=sample.count_people_among(shown.decided.codes != UNKNOWN),
        ),
        metrics=values,
        four_fifths=contrast.four_fifths,
        noise_floors=noise_floors,
        highest=contrast.highest,
        reference=reference or contrast.highest,
        privileged=reference if len(compared) == 2 else None,
        unknown_rows=int(is_unknown.sum()),
        unknown_people=sample.count_people_among(is_unknown),
    )


def _measure_metrics(
    metrics: list[Metric], visible: _Estimators, comparable: _Estimators
) -> tuple[dict[str, Estimate], dict[str, float]]:
    """Return each metric, and the noise floors of the unsigned gaps."""
    values: dict[str, Estimate] = {}
    noise_floors: dict[str, float] = {}
    for metric in metrics:
        estimator = (comparable if compares_groups(metric) else visible).of_metric(metric)
        measured = estimator.with_cached_value(metric)
        values[metric.id] = estimator.metric(measured)
        if values[metric.id].is_defined and measured.is_unsigned(estimator.intervals.counts):
            floor = estimator.intervals.noise_floor(measured)
            if not np.isnan(floor):
                noise_floors[measured.id] = floor
    return values, noise_floors


def _contrast_groups(
    comparable: _Estimators, by_group: dict[str, dict[str, Estimate]], may_lead: np.ndarray, reference: str | None
) -> _Contrast:
    """Compare two or more groups. ``may_lead`` says which of them can count as the most selected."""
    names = comparable.decided.predictions.group_names
    selection = comparable.decided.intervals.fraction("selection_rate")
    may_lead = may_lead | (not selection.rates[may_lead].any())
    place = int(np.where(may_lead, selection.rates, -1).argmax())
    caution = next(filter(None, (by_group["selection_rate"][name].note for name in names)), "")
    comparisons = {
        rate: _compare_all(comparable.of_rate(rate), rate, estimates, reference or names[place], reference is None)
        for rate, estimates in by_group.items()
        if rate in COMPARED_RATES
    }
    return _Contrast(
        highest=names[place],
        four_fifths=four_fifths_ratio(selection, names, place, caution),
        impact_ratios=dict(zip(names, ratio(selection.rates, selection.rates[place]).tolist(), strict=True)),
        comparisons=comparisons,
    )


def _compare_all(
    estimator: Estimator, rate: str, estimates: dict[str, Estimate], reference: str, is_picked_by_rate: bool
) -> dict[str, Comparison]:
    """Return each other group against the reference, where both have the rate."""
    names = estimator.predictions.group_names
    others = [name for name in names if name != reference and estimates[name].is_defined]
    if not others or not estimates[reference].is_defined:
        return {}
    fraction = estimator.intervals.fraction(rate)
    p_values = [p_value(fraction, names.index(name), names.index(reference)) for name in others]
    # A reference that won by its rate could have been any group, so every pair counts as a test.
    tests = math.comb(len(others) + 1, 2) if is_picked_by_rate else len(others)
    corrected = zip(others, holm(p_values, tests).tolist(), strict=True)
    return {name: compare(estimates[name], estimates[reference], chance) for name, chance in corrected}
