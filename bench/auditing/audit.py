"""Auditing decisions that a user already has. It trains no model of them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from itertools import product
from os import PathLike
from typing import Any

import pandas as pd

from evenhand.bench.auditing.breakdown import measure_breakdown
from evenhand.bench.auditing.disclosure import ShownGroups
from evenhand.bench.auditing.gate import Bound, check_bound, judge, parse_requirement
from evenhand.bench.auditing.label_checks import warn_of_constant_decisions, warn_of_one_sided_outcomes
from evenhand.bench.auditing.left_out import warn_of_left_out, with_left_out
from evenhand.bench.auditing.reading import Reading, read_audit
from evenhand.bench.auditing.request import Request
from evenhand.bench.auditing.sample import OF_SCORES, UNKNOWN, Sample
from evenhand.bench.auditing.scan.subgroups import scan_for_subgroups
from evenhand.bench.auditing.scores import Selection, trace_scores
from evenhand.bench.auditing.strata import Strata
from evenhand.bench.command_line import command_line
from evenhand.datasets.reading.files.formats import file_of
from evenhand.datasets.reading.left_out import describe_left_out
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.outcomes import may_be_number
from evenhand.datasets.reading.questions import ask_once
from evenhand.datasets.reading.rows import open_table
from evenhand.metrics.groups import FEWEST_PEOPLE
from evenhand.reports.pages.audit.page import Audit
from evenhand.reports.pages.audit.values import Breakdown, Check, Scan, Source

_NOTHING_WITHHELD = (
    f"This audit was made with --show-small-groups, so it withholds no group's rates. Those of under {FEWEST_PEOPLE} "
    "people can give away each one's decision."
)
_OTHER_UNIT = (
    "The scores are further from the label than its mean is. Error and bias mean something only if both have one unit. "
    "For a label such as 'log(salary)', that may take --score 'log(COL)'."
)


def audit(
    table: Any,
    *,
    protected: str | Sequence[str],
    prediction: str | None = None,
    score: str | None = None,
    selected: object = None,
    threshold: float | str | Sequence[float | str] | None = None,
    reference: str | Sequence[str] | Mapping[str, object] | None = None,
    by: str | Sequence[str] | None = None,
    min_share: float | None = None,
    show_small_groups: bool = False,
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
    threshold : number, "median", a text such as ``"top=0.1"``, or list
        Where to cut the scores. The default is the median.
    reference : dict, or texts such as ``"race=White"``
        The group that the others are compared with. The default is the one that is selected most.
    by : str
        A column, or a cut, within each of whose values the groups are compared too.
    min_share : float
        A group with a smaller share of the rows is listed, but left out of ratios and gaps.
    show_small_groups : bool
        Whether to show the rates of groups of under five people too, as Local Law 144 asks.
    scan : bool
        Whether to search the other columns for the subgroups that are treated worst.
    require : texts such as ``"four_fifths>=0.8"``
        What must hold for the result to have ``passed``.
    plugin : path or list
        Files that define metrics.
    **keywords
        Those of ``evenhand.datasets.from_frame``. Errors are measured only if ``label`` and ``favorable`` are given.
        With ``favorable="high"`` or ``"low"`` the label is a number, and the scores are predictions of it.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"sex": list("MMMMMFFFFF"), "lent": [1, 1, 1, 1, 0, 1, 1, 0, 0, 0]})
    >>> found = audit(table, prediction="lent", selected=1, protected="sex", require="four_fifths>=0.8")
    >>> found.four_fifths.value, found.requirements[0].verdict
    (0.5, 'undecided')
    """
    given = {"prediction": prediction, "score": score, "selected": selected, "threshold": threshold, "by": by}
    given |= {"protected": protected, "reference": reference, "min_share": min_share, "require": require}
    given |= {"show_small_groups": show_small_groups, "plugin": plugin, **keywords}
    request = Request.of(**given)
    if not may_be_number(request.options.label, request.options.favorable):  # Then a mistake need not wait for reading.
        for text in request.require:
            parse_requirement(text, request)
    cells = open_table(table, request.options, request.outcome_columns)

    def read(options: Options) -> tuple[Reading, Scan | None]:
        reading = read_audit(cells, replace(request, options=options))
        return reading, scan_for_subgroups(cells, options, reading) if scan else None

    reading, scanned = ask_once(read, request.options)
    request = replace(request, outcome=reading.outcome)
    bounds = [parse_requirement(text, request) for text in request.require]
    breakdowns: list[Breakdown] = []
    checks: list[list[Check]] = [[] for _ in bounds]
    of_left_out: dict[str, str] = {}
    strata = reading.strata and Strata.of(reading.sample, reading.shown[-1], reading.strata, request)
    for selection, shown in product(reading.selections, reading.shown):
        sample = replace(reading.sample, decisions=selection.decisions, is_borderline=selection.is_borderline)
        left_out = reading.left_out[shown.listed.title]
        breakdown = with_left_out(_measure(sample, selection, shown, reading, request, bounds), sample, shown, left_out)
        for bound, own in zip(bounds, checks, strict=True):
            own += check_bound(bound, breakdown, sample, shown)
        if strata:
            reference = reading.references.get(breakdown.title)
            within, in_strata = strata.measure(sample, shown, breakdown, reference, bounds)
            breakdown = replace(breakdown, within=within)
            checks = [own + more for own, more in zip(checks, in_strata, strict=True)]
        breakdowns.append(breakdown)
        if not of_left_out.get(breakdown.title):  # Each threshold leaves out the same rows.
            here = [check for own in checks for check in own if check.where == breakdown.label]
            of_left_out[breakdown.title] = warn_of_left_out(breakdown, here, sample, shown, left_out)
    is_shown = reading.shown[0].decided.codes != UNKNOWN
    warnings = [*reading.warnings, *warn_of_one_sided_outcomes(reading.sample, is_shown)]
    warnings += filter(None, of_left_out.values())
    if any(one.metrics["r2"].high < 0 for one in breakdowns if "r2" in one.metrics):
        warnings.append(_OTHER_UNIT)
    for selection in reading.selections:
        warnings += warn_of_constant_decisions(replace(reading.sample, decisions=selection.decisions), selection.words)
    return Audit(
        breakdowns=breakdowns,
        rows_without_decision=int((~reading.sample.has_decision).sum()),
        requirements=list(map(judge, bounds, checks)),
        scan=scanned,
        warnings=[*warnings, _NOTHING_WITHHELD] if show_small_groups else warnings,
        left_out=[f"Rows left out by {by}: {describe_left_out(own)}." for by, own in reading.left_out.items() if own],
        reading=reading.notes,
        definitions={one.id: replace(one, function=None) for one in request.registry.declared},  # So that it pickles.
        source=_describe_source(table, cells.cells, given | {"scan": scan}),
    )


def _measure(
    sample: Sample, selection: Selection, shown: ShownGroups, reading: Reading, request: Request, bounds: list[Bound]
) -> Breakdown:
    """Return the breakdown of one selection by one grouping.

    Metrics of scores are slow and ignore the threshold. So they come with the first selection alone: those about groups
    for each attribute, and the others once. One that a requirement names comes for every grouping.
    """
    grouping, is_first = shown.listed, selection is reading.selections[0]
    available = [metric for metric in request.registry.declared if not request.unmet_need(metric)]
    metrics = [metric for metric in available if metric.reads not in OF_SCORES]
    for metric in available if is_first else ():
        is_at_home = grouping.is_attribute if metric.gap or metric.by_group else shown is reading.shown[-1]
        is_at_home |= metric.reads == "numbers" and (metric.by_group or metric.gap)
        if metric.reads in OF_SCORES and (is_at_home or any(bound.name == metric.id for bound in bounds)):
            metrics.append(metric)
    breakdown = measure_breakdown(sample, shown, metrics, reading.references.get(grouping.title))
    if is_first and grouping.is_attribute and reading.scores is not None:
        breakdown = replace(breakdown, curves=trace_scores(sample, reading.scores, shown))
    label = f"{grouping.title}, selecting {selection.words}" if len(reading.selections) > 1 else grouping.title
    return replace(breakdown, label=label, threshold=selection.threshold, rule=selection.words)


def _describe_source(given: Any, cells: pd.DataFrame, keywords: Mapping[str, Any]) -> Source:
    """Return the file's hash, the date, and the command that the ``keywords`` of ``audit`` amount to."""
    if (path := file_of(given)) and path.is_file():
        with path.open("rb") as stream:
            name, hashed = path.name, "the file"
            digest = partial(str, hashlib.file_digest(stream, "sha256").hexdigest())
    else:  # There are no bytes to go back to. Writing the table out is slow, so it waits until the hash is shown.
        name, hashed = "a table", "the table, written as CSV"
        digest = partial(_hash_cells, cells.copy(deep=False))
    command = command_line(["audit", str(given) if isinstance(given, str | PathLike) else "FILE"], keywords)
    return Source(name, hashed, digest, f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC", command, version("evenhand"))


def _hash_cells(cells: pd.DataFrame) -> str:
    return hashlib.sha256(cells.to_csv(index=False, lineterminator="\n").encode(errors="replace")).hexdigest()
