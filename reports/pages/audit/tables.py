"""An audit's tables."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from evenhand.metrics import METRICS, Metric
from evenhand.metrics.intervals import Estimate
from evenhand.reports.formats.plain import capitalized
from evenhand.reports.labels import metric_cell
from evenhand.reports.pages.audit.findings import AT_RISK, IN_NO_STRATUM
from evenhand.reports.pages.audit.values import (
    NUMBER_TITLES,
    OUTCOME_WITHHELD,
    RATE_TITLES,
    Band,
    Breakdown,
    GateVerdict,
    GroupRates,
    Requirement,
    Scan,
    ScoreCurves,
    Within,
)
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

_GROUPS_ACROSS = 6
_MEANINGS = {
    "Base rate": "The share with the favorable outcome.",
    **{title: METRICS[rate].meaning for rate, title in RATE_TITLES.items() if rate != "base_rate"},
    **{title: METRICS[name].meaning for name, title in NUMBER_TITLES.items()},
    "With outcome": "The rows whose real outcome is known.",
    "Impact ratio": "A group's selection rate over the highest group's.",
    "Four-fifths ratio": (
        "The lowest impact ratio. The four-fifths rule asks for 0.8 or more. Unlike disparate impact, it has no "
        "privileged group, and by default it does not measure the others by a small group."
    ),
    "Pooled ratio": "Mantel and Haenszel's ratio of selection rates, which compares groups only within a stratum.",
    "Pooled odds ratio": "The same for the odds of being selected: the selected over the refused.",
    "With left-out rows": "The 95% interval, widened to hold however the rows that were left out had fallen.",
    "Verdict": "Passed if the whole interval meets the requirement, failed if none of it does, else undecided.",
    "p": "How often chance alone would give so large a difference. Under 0.05 is called significant.",
}


def overview_table(breakdowns: Mapping[str, Breakdown], heading: str = "By") -> Table:
    """Return for each breakdown the groups that are selected least and most."""
    notes, rows = Notes(), []
    for label, breakdown in breakdowns.items():
        rates = {name: group.rates["selection_rate"].value for name, group in breakdown.groups.items()}
        ends = [
            f"{name}: {rates[name]:.1%}" if name else "–"
            for name in (breakdown.impact.lowest, breakdown.impact.highest)
        ]
        rows.append([*_cells(label, *ends, f"{breakdown.overall.rows:,}"), _bare(notes, breakdown.four_fifths)])
    header = [[TableCell(heading), *map(_term, ("Selected least", "Selected most", "Rows", "Four-fifths ratio"))]]
    caption = "The lowest and the highest selection rate, and their ratio with its 95% interval."
    return Table("audit-overview", caption, header, [Section("", rows)], stub=3, notes=[*notes])


def rates_table(breakdowns: Mapping[str, Breakdown], caption: str) -> Table:
    """Return the main rates of several breakdowns, in a table that is narrow enough for a terminal."""
    notes, sections = Notes(), []
    rates = [rate for rate in ("tpr", "fpr") if any(rate in one.overall.rates for one in breakdowns.values())]
    for title, breakdown in breakdowns.items():
        rows = [
            [
                *_cells(name, f"{group.rows:,}" if group.rows else "–"),
                _bare(notes, group.rates["selection_rate"]),
                TableCell(number(group.impact_ratio, 3)),
                *(_bare(notes, group.rates[rate]) for rate in rates),
            ]
            for name, group in breakdown.groups.items()
        ]
        sections.append(Section(title, rows))
    header = _header("Group", "Rows", "Selection rate", "Impact ratio", *(RATE_TITLES[rate] for rate in rates))
    below = [Note(" ".join(f"{term}: {_MEANINGS[term]}" for term in ("TPR", "FPR")))] * bool(rates)
    return Table("audit-rates", caption, header, sections, notes=[*notes, *below], title="Rates")


def numbers_table(breakdowns: Mapping[str, Breakdown]) -> Table:
    """Return each group's mean prediction, error and bias. Without a numeric label it has no rows."""
    notes, sections = Notes(), []
    for title, one in breakdowns.items():
        rows = [
            [*_cells(name, f"{group.rows:,}"), *(_value(notes, group.rates[own], one.digits) for own in NUMBER_TITLES)]
            for name, group in one.groups.items()
            if "group_mean" in group.rates
        ]
        sections += [Section(title, rows)] if rows else []
    caption = "Predictions in the label's unit, with 95% intervals. Error and bias are of the rows with an outcome."
    header = _header("Group", "Rows", *NUMBER_TITLES.values())
    return Table("audit-numbers", caption, header, sections, notes=[*notes], title="Predictions")


def strata_tables(whole: Breakdown, within: Within) -> list[Table]:
    """Return the pooled estimates, a row for each stratum, and each group's rates there."""
    notes, column, rows = Notes(), within.column, []
    for name, one in within.pooled.items():
        ratios = whole.groups[name].comparisons["selection_rate"].ratio, one.ratio, one.odds_ratio
        p_value = _p_value(one.p_value) if one.rows else TableCell("–")
        rows.append([TableCell(name), *(_bare(notes, ratio) for ratio in ratios), p_value])
    caption = f"Selection against {whole.reference}, overall and with {column} held fixed, with 95% intervals."
    header = _header("Group", "Overall ratio", "Pooled ratio", "Pooled odds ratio", "p")
    pooled = Table("audit-pooled", caption, header, [Section("", rows)], notes=[*notes], title="Pooled")
    caption = f"Selection by {whole.label} within each value of {column}, with 95% intervals."
    overview = replace(overview_table(within.strata, column), name="audit-strata", caption=caption, title="Strata")
    overview.notes.extend([Note(IN_NO_STRATUM)] * bool(within.rows_left_out))
    rates = rates_table(within.strata, caption.replace("Selection", "Rates", 1))
    numbers = replace(numbers_table(within.strata), name="audit-strata-numbers")
    return [table for table in (pooled, overview, numbers, rates) if table.row_count]


def breakdown_tables(breakdown: Breakdown, definitions: Mapping[str, Metric], *, with_quality: bool) -> list[Table]:
    """Return the tables that have anything to show. Metrics that ignore groups come only ``with_quality``."""
    tables = [
        numbers_table({breakdown.title: breakdown}),
        _group_table(breakdown),
        _comparison_table(breakdown),
        _group_metric_table(breakdown, definitions),
        *([] if breakdown.curves is None else _calibration_tables(breakdown, breakdown.curves)),
        _metric_table(breakdown, definitions, with_quality),
    ]
    return [table for table in tables if table.row_count]


def requirement_table(requirements: list[Requirement]) -> Table:
    notes, sections = Notes(), []
    has_left_out = any(check.with_left_out for requirement in requirements for check in requirement.checks)
    for requirement in requirements:
        rows = []
        for check in requirement.checks:
            where = TableCell(f"{check.where}: {check.group}" if check.group else check.where)
            widest = [TableCell(_ends(check.with_left_out or check.estimate))] * has_left_out
            rank = get_args(GateVerdict).index(check.verdict)
            rows.append(
                [where, _bare(notes, check.estimate), *widest, TableCell(check.verdict, bold=rank > 0, rank=rank)]
            )
        sections.append(Section(f"{requirement.title}: {requirement.verdict_in_words}", rows))
    caption = "A requirement passes only if each whole 95% interval meets it."
    header = _header("By", "Value", *["With left-out rows"] * has_left_out, "Verdict")
    return Table("audit-requirements", caption, header, sections, notes=[*notes])


def scan_table(scan: Scan) -> Table:
    notes = Notes()
    rows: dict[str, list[list[TableCell]]] = {}
    for one in scan.subgroups:
        in_all = _cells(
            ", ".join(one.conditions), f"{one.rows:,}", number(one.rate_in_all, 3), number(one.rest_in_all, 3)
        )
        tested = [_value(notes, one.difference), _value(notes, one.ratio), _p_value(one.p_value)]
        rows.setdefault(f"{one.harm.capitalize()}, among {AT_RISK[one.harm]}", []).append(in_all + tested)
    how = (
        f"The search saw {scan.rows_searched:,} rows, and the test the other {scan.rows_confirming:,}. The ratio is "
        f"that of being spared the harm. The p-values allow for the {scan.guesses} subgroups tested. A difference may "
        "have a legitimate cause."
    )
    over = [TableCell(), TableCell("All rows", span=3), TableCell("Rows of the test", span=3)]
    return Table(
        name="audit-subgroups",
        caption="The subgroups that are treated worst, with 95% intervals.",
        header=[over, *_header("Subgroup", "Rows", "Rate", "The rest", "Difference", "Ratio", "p")],
        sections=[Section(title, own) for title, own in rows.items()],
        notes=[*notes, Note(how), Note(f"Columns searched: {', '.join(scan.columns)}.")],
    )


def _group_table(breakdown: Breakdown) -> Table:
    notes = Notes()
    of_labels = [rate for rate in breakdown.overall.rates if rate != "selection_rate"]
    has_labels = bool(of_labels)

    def counted(rows: int | None, withheld: int) -> TableCell:
        why = f"The rates leave out {withheld} of these rows, or a tiny group's could be worked out."
        return TableCell("–") if rows is None else TableCell(f"{rows:,}", marks=notes.marks({why: 0 < withheld < rows}))

    def row(name: str, group: GroupRates) -> list[TableCell]:
        selection, count = group.rates["selection_rate"], counted(group.rows, group.rows_left_out.get("withheld", 0))
        is_set_aside = bool(group.left_out) and selection.is_defined
        marks = notes.marks({f"Left out of ratios and gaps: {group.left_out}.": is_set_aside})
        impact = TableCell("" if group is breakdown.overall else number(group.impact_ratio, 3), marks=marks)
        outcomes = counted(group.rows_with_outcome, group.rows_left_out.get(OUTCOME_WITHHELD, 0))
        values = [_value(notes, group.rates[rate]) for rate in of_labels]
        return [TableCell(name), count, _value(notes, selection), impact, *[outcomes] * has_labels, *values]

    groups = [row(name, group) for name, group in breakdown.groups.items()]
    sections = [Section("", groups), Section("", [row("Overall", breakdown.overall)])]
    below = [" ".join(f"{term}: {_MEANINGS[term]}" for term in ("Base rate", "TPR", "FPR", "Precision"))] * has_labels
    if breakdown.impact.highest is not None:
        below.append(f"The impact ratio is a group's selection rate over that of {breakdown.impact.highest}.")
    below.append(f"People whose {breakdown.title} is unknown: {breakdown.unknown_people:,}.")
    titles = [RATE_TITLES[rate] for rate in of_labels]
    return Table(
        name="audit-groups",
        title="Rates",
        caption=f"Rates by {breakdown.label} among the rows with a decision, with 95% intervals.",
        header=_header("Group", "Rows", "Selection rate", "Impact ratio", *["With outcome"] * has_labels, *titles),
        sections=sections,
        notes=[*notes, *map(Note, below)],
    )


def _comparison_table(breakdown: Breakdown) -> Table:
    notes, sections = Notes(), []
    for rate in RATE_TITLES if breakdown.is_attribute else ["selection_rate"]:
        rows = [
            [TableCell(name), _value(notes, one.difference), _value(notes, one.ratio), _p_value(one.p_value)]
            for name, group in breakdown.groups.items()
            if (one := group.comparisons.get(rate))
        ]
        sections += [Section(RATE_TITLES[rate], rows)] if rows else []
    how = "Each p-value allows for the number of groups, by Holm's method. Each interval is for its own comparison."
    return Table(
        name="audit-comparisons",
        title="Against the reference group",
        caption=f"Each group against {breakdown.reference}, by {breakdown.label}, with 95% intervals.",
        header=_header("Group", "Difference", "Ratio", "p"),
        sections=sections,
        notes=[*notes, Note(how)],
    )


def _group_metric_table(breakdown: Breakdown, definitions: Mapping[str, Metric]) -> Table:
    notes, groups = Notes(), breakdown.groups
    names = [name for name in next(iter(groups.values())).rates if name not in RATE_TITLES | NUMBER_TITLES]
    names = [name for name in names if any(group.rates[name].is_defined for group in groups.values())]
    rows = [
        [TableCell(title), *(_value(notes, group.rates[name]) for name in names)] for title, group in groups.items()
    ]
    return Table(
        name="audit-groups-more",
        title="Further metrics",
        caption=f"Further metrics by {breakdown.label}, with 95% intervals.",
        header=[[TableCell("Group"), *(metric_cell(definitions[name]) for name in names)]],
        sections=[Section("", rows if names else [])],
        notes=[*notes],
    )


def _calibration_tables(breakdown: Breakdown, curves: ScoreCurves) -> list[Table]:
    bands = curves.calibration
    names = [
        name for name in breakdown.groups if any(math.isfinite(band.mean_score.get(name, math.nan)) for band in bands)
    ]
    tables = []
    for start in range(0, len(names), _GROUPS_ACROSS):
        notes, across = Notes(), names[start : start + _GROUPS_ACROSS]
        no_rows = Estimate.undefined("the group has no outcome at these scores")
        rows = [
            [TableCell(_range(band)), *(_value(notes, band.favorable.get(name, no_rows)) for name in across)]
            for band in bands
        ]
        caption = f"Calibration by {breakdown.title}: the share with the favorable outcome at each score."
        name = f"audit-calibration-{start // _GROUPS_ACROSS + 1}"
        header = [_cells(curves.score, *across)]
        tables.append(Table(name, caption, header, [Section("", rows)], notes=[*notes], title="Calibration"))
    return tables


def _metric_table(breakdown: Breakdown, definitions: Mapping[str, Metric], with_quality: bool) -> Table:
    notes = Notes()

    def row(name: TableCell, estimate: Estimate, digits: int, floor: float | None = None) -> list[TableCell]:
        return [name, _value(notes, estimate, digits), TableCell("" if floor is None else number(floor, digits))]

    rows = [
        row(metric_cell(definitions[name]), estimate, definitions[name].digits, breakdown.noise_floors.get(name))
        for name, estimate in breakdown.metrics.items()
        if with_quality or definitions[name].compares_groups
    ]
    sections = [Section("", rows), Section("", [row(_term("Four-fifths ratio"), breakdown.four_fifths, 3)])]
    gaps = "Gaps are the highest value of any group minus the lowest."
    if breakdown.privileged is not None:
        gaps = f"Signed gaps are {breakdown.privileged} minus the other group."
    floor = "The noise floor is what these decisions would score on average if the groups were shuffled."
    return Table(
        name="audit-metrics",
        title="Metrics",
        caption=f"{'Quality and fairness' if with_quality else 'Fairness'} by {breakdown.label}, with 95% intervals.",
        header=_header("Metric", "Value", "Noise floor"),
        sections=sections,
        notes=[*notes, Note(f"{gaps} {floor}")],
    )


def _value(notes: Notes, estimate: Estimate, digits: int = 3) -> TableCell:
    if estimate.note.startswith("withheld"):
        return TableCell("–", marks=notes.mark(f"{capitalized(estimate.note)}."))
    return replace(notes.figure(estimate.value, digits, estimate.note), aside=_ends(estimate, digits))


def _bare(notes: Notes, estimate: Estimate) -> TableCell:
    """Return a value that another table repeats, with a note only if it is undefined."""
    return _value(notes, replace(estimate, note="") if estimate.is_defined else estimate)


def _ends(estimate: Estimate, digits: int = 3) -> str:
    low, high = ("unbounded" if math.isinf(end) else number(end, digits) for end in (estimate.low, estimate.high))
    return f"[{low}, {high}]" if estimate.is_defined else ""


def _p_value(value: float) -> TableCell:
    return TableCell("<0.001" if value < 0.001 else number(value, 3), rank=value)


def _range(band: Band) -> str:
    return " to ".join(
        dict.fromkeys(f"{end:,.0f}" if abs(end) >= 1000 else f"{end:.3g}" for end in (band.lowest, band.highest))
    )


def _cells(*texts: str) -> list[TableCell]:
    return list(map(TableCell, texts))


def _header(*titles: str) -> list[list[TableCell]]:
    return [list(map(_term, titles))]


def _term(title: str) -> TableCell:
    return TableCell(title, meaning=_MEANINGS.get(title, ""))
