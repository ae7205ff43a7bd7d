"""Auditing decisions that a user already has. Nothing here trains, so it needs neither torch nor scikit-learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.bench.auditing.estimates import Estimator
from evenhand.bench.auditing.labels import warn_of_one_sided_outcomes, why_errors_are_unknown
from evenhand.bench.auditing.reading import read_decisions
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.options import Options, as_list
from evenhand.datasets.reading.rows import open_table
from evenhand.metrics import METRICS
from evenhand.metrics.counts import ratio
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.pages.audit import RATES, Audit, Estimate, GroupRates

FOUR_FIFTHS = 0.8


def audit(
    table: Any,
    *,
    protected: str | Sequence[str],
    prediction: str,
    selected: object = None,
    plugin: Any = None,
    **keywords: Any,
) -> Audit:
    """Return every metric of the decisions in a DataFrame or a file, with intervals.

    ``prediction`` is the column of decisions, and ``selected`` its favorable value. ``plugin`` names files that define
    metrics. The other keywords are those of ``evenhand.datasets.from_frame``.
    """
    lacking = {
        "--favorable": keywords.get("label") and not as_list(keywords.get("favorable")),
        "--protected": not protected,
    }
    if any(lacking.values()):
        raise InputError(f"Say what the columns mean, with {' and '.join(filter(lacking.get, lacking))}.")
    options = Options.of(protected=protected, **keywords)
    registry = METRICS
    if plugin:
        from evenhand.methods.plugins import load_plugins

        registry = load_plugins(as_list(plugin)).metrics
    source = open_table(table, options, [*as_list(options.label), prediction])
    reading = read_decisions(source, options, prediction, as_list(selected))
    sample, grouping = reading.sample, reading.grouping
    too_few = f"fewer than {FEWEST_PEOPLE} people, so its rates are withheld"
    people = dict(zip(grouping.names, sample.count_people(grouping).tolist(), strict=True))
    shown = grouping.only([name for name in grouping.names if people[name] >= FEWEST_PEOPLE])
    labeled = shown.among(sample.has_outcome)
    known = zip(shown.names, sample.count_people(labeled), strict=True)
    withheld = {name: f"group {name} has outcomes of {too_few}" for name, count in known if 0 < count < FEWEST_PEOPLE}
    labeled = labeled.among(~np.isin(labeled.codes, [shown.names.index(name) for name in withheld]))
    decided = Estimator(replace(sample, labels=None).predictions(shown, reading.privileged))
    errors = Estimator(sample.predictions(labeled, reading.privileged), withheld, why_errors_are_unknown(sample, shown))
    rates = {rate: decided if rate == "selection_rate" else errors for rate in RATES}
    rates = rates if sample.labels is not None else {"selection_rate": decided}
    metrics = [metric for metric in registry.declared if metric.can_measure(decided.predictions)]
    metrics = [metric for metric in metrics if options.label or not metric.uses_labels]
    metrics = [metric for metric in metrics if not (metric.by_group and metric.id in RATES)]
    estimators = {metric: errors if metric.uses_labels else decided for metric in metrics}
    by_group = {rate: estimator.rate_by_group(rate) for rate, estimator in rates.items()}
    by_group |= {metric.id: estimators[metric].metric_by_group(metric) for metric in metrics if metric.by_group}
    highest = np.array(decided.predictions.counts.selection_rate.max(initial=0))
    groups = {}
    for name, rows, outcomes in zip(grouping.names, grouping.total(), grouping.total(sample.has_outcome), strict=True):
        hidden = Estimate.undefined(f"the group has {too_few}")
        own = {rate: values.get(name, hidden) for rate, values in by_group.items()}
        impact = float(ratio(np.array(own["selection_rate"].value), highest))
        groups[name] = GroupRates(int(rows), own, impact, int(outcomes))
    overall = {rate: estimator.rate_overall(rate) for rate, estimator in rates.items()}
    values = {metric.id: estimators[metric].metric(metric) for metric in metrics if not metric.by_group}
    floors: dict[str, float] = {}
    for metric, estimator in estimators.items():
        if metric.id in values and not np.isnan(values[metric.id].value):
            floors |= estimator.intervals.noise_floors([metric])
    notes = reading.notes
    if len(shown.names) < len(grouping.names):
        notes.append(f"A group of fewer than {FEWEST_PEOPLE} people is left out of every value, the overall ones too.")
    if len(errors.predictions) and errors.predictions.counts.near_constant and not errors.one_sided:
        notes.append("Nearly everyone gets the same decision. That closes most gaps, whatever the rule.")
    return Audit(
        dropped_rows=reading.dropped_rows,
        groups=groups,
        overall=GroupRates(len(decided.predictions), overall, rows_with_outcome=len(errors.predictions)),
        metrics=values,
        four_fifths=_four_fifths(Estimator(sample.predictions(shown)).metric(METRICS["disparate_impact"]), groups),
        noise_floors=floors,
        notes=notes,
        warnings=warn_of_one_sided_outcomes(sample),
        definitions={metric.id: metric for metric in metrics},
    )


def _four_fifths(figure: Estimate, groups: dict[str, GroupRates]) -> Estimate:
    """Add the verdict of the four-fifths rule to the lowest selection rate over the highest."""
    if np.isnan(figure.value):
        return figure
    # Rounding keeps a ratio of exactly four fifths, such as 0.6 / 0.75, from falling short by a last bit.
    below = [name for name, group in groups.items() if round(group.impact_ratio, 12) < FOUR_FIFTHS]
    verdict = f"under four fifths of the highest selection rate: {listed(below)}"
    verdict = verdict if below else "every group has at least four fifths of the highest selection rate"
    doubt = "the interval holds 0.8, so these rows do not settle it" if figure.low < FOUR_FIFTHS < figure.high else ""
    return replace(figure, note="; ".join(filter(None, [verdict, doubt, figure.note])))
