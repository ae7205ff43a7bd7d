"""Auditing decisions that a user already has. Nothing here trains, so it needs neither torch nor scikit-learn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from evenhand.bench.auditing.breakdown import measure_breakdown
from evenhand.bench.auditing.gate import check_requirement, parse_requirement
from evenhand.bench.auditing.reading.label_checks import warn_of_constant_decisions, warn_of_one_sided_outcomes
from evenhand.bench.auditing.reading.request import Request
from evenhand.bench.auditing.reading.table import Reading, read_audit
from evenhand.bench.auditing.sample import UNKNOWN
from evenhand.bench.auditing.scan.subgroups import scan_for_subgroups
from evenhand.bench.auditing.score_curves import trace_scores
from evenhand.bench.auditing.source import describe_source
from evenhand.datasets.reading.rows import open_table
from evenhand.metrics import Metric
from evenhand.reports.pages.audit import Audit, Breakdown


def audit(
    table: Any,
    *,
    protected: str | Sequence[str],
    prediction: str | None = None,
    score: str | None = None,
    selected: object = None,
    threshold: float | str | Sequence[float | str] | None = None,
    reference: str | Sequence[str] | Mapping[str, object] | None = None,
    min_share: float | None = None,
    scan: bool = False,
    require: str | Sequence[str] | None = None,
    plugin: Any = None,
    **keywords: Any,
) -> Audit:
    """Return every metric of the decisions or scores in a DataFrame or a file, with intervals.

    Parameters
    ----------
    protected : str or list of str
        Each attribute is audited alone, and so is their intersection.
    prediction, score : str
        The column of decisions, or else that of scores.
    selected : value or list
        The decisions that are good for the person. For scores it is ``"high"``, the default, or ``"low"``.
    threshold : number, "median" or list
        Where to cut the scores. The default is the median.
    reference : dict, or texts such as ``"race=White"``
        The group that the others are compared with. The default is the one that is selected most.
    min_share : float
        A group with a smaller share of the rows is listed, but left out of ratios and gaps.
    scan : bool
        Whether to search the other columns for the subgroups that are treated worst.
    require : texts such as ``"four_fifths>=0.8"``
        What must hold for the result to have ``passed``.
    plugin : path or list
        Files that define metrics.
    **keywords
        Those of ``evenhand.datasets.from_frame``. Errors are measured only if ``label`` and ``favorable`` are given.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"sex": list("MMMMMFFFFF"), "lent": [1, 1, 1, 1, 0, 1, 1, 0, 0, 0]})
    >>> found = audit(table, prediction="lent", selected=1, protected="sex", require="four_fifths>=0.8")
    >>> found.four_fifths.value, found.requirements[0].verdict
    (0.5, 'undecided')
    """
    given = {"prediction": prediction, "score": score, "selected": selected, "threshold": threshold}
    given |= {"protected": protected, "reference": reference, "min_share": min_share, "require": require}
    request = Request.of(**given, plugin=plugin, **keywords)
    requirements = [parse_requirement(text, request) for text in request.require]
    cells = open_table(table, request.options, request.outcome_columns)
    reading = read_audit(cells, request)
    breakdowns = list(_measure(reading, request, {bound.metric for bound in requirements}))
    warnings = warn_of_one_sided_outcomes(reading.sample, reading.shown[0].decided.codes != UNKNOWN)
    for rule in reading.rules:
        warnings += warn_of_constant_decisions(replace(reading.sample, decisions=rule.decisions), rule.words)
    return Audit(
        breakdowns=breakdowns,
        rows_without_decision=reading.rows_without_decision,
        requirements=[check_requirement(requirement, breakdowns, request.min_share) for requirement in requirements],
        scan=scan_for_subgroups(cells, request, reading) if scan else None,
        warnings=warnings,
        left_out=reading.left_out,
        reading=reading.notes,
        definitions={metric.id: _without_functions(metric) for metric in request.registry.declared},
        source=describe_source(table, cells, {**given, **keywords, "scan": scan, "plugin": plugin}),
    )


def _without_functions(metric: Metric) -> Metric:
    """Return what tables need of a metric, so that a result can be pickled."""
    return replace(metric, function=None, why_undefined=None, influence=None)


def _measure(reading: Reading, request: Request, required: set[str]) -> Iterator[Breakdown]:
    """Yield a breakdown for each rule and grouping.

    Metrics of scores are slow and ignore the threshold. So they come with the first rule alone: those about groups
    for each attribute, and the others once. One that a requirement names comes for every grouping.
    """
    available = [metric for metric in request.registry.declared if not request.unmet_need(metric)]
    for rule, groups in product(reading.rules, reading.shown):
        sample = replace(reading.sample, decisions=rule.decisions)
        grouping, is_first = groups.listed, rule is reading.rules[0]
        metrics = [metric for metric in available if metric.reads != "scores"]
        for metric in available if is_first else ():
            is_at_home = grouping.is_attribute if metric.gap or metric.by_group else groups is reading.shown[-1]
            if metric.reads == "scores" and (is_at_home or metric.id in required):
                metrics.append(metric)
        reference = reading.references.get(grouping.title)
        breakdown = measure_breakdown(sample, groups, metrics, reference, request.min_share)
        if is_first and grouping.is_attribute and reading.scores is not None:
            breakdown = replace(breakdown, curves=trace_scores(sample, reading.scores, groups, breakdown.compared))
        label = f"{grouping.title}, selecting {rule.words}" if len(reading.rules) > 1 else grouping.title
        yield replace(breakdown, label=label, threshold=rule.threshold, rule=rule.words)
