"""An audit's tables."""

import math
from collections.abc import Mapping

from evenhand.metrics import METRICS, Metric
from evenhand.reports.labels import metric_cell
from evenhand.reports.pages.audit.findings import AT_RISK
from evenhand.reports.pages.audit.values import (
    COMPARED_RATES,
    RATES,
    Band,
    Breakdown,
    Estimate,
    GroupRates,
    Requirement,
    Scan,
    ScoreCurves,
)
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

_GROUPS_ACROSS = 6
_MEANINGS = {
    "Base rate": "The share with the favorable outcome.",
    **{RATES[rate]: METRICS[rate].meaning for rate in RATES if rate != "base_rate"},
    "With outcome": "The rows whose real outcome is known.",
    "Impact ratio": "A group's selection rate over the highest group's.",
    "Four-fifths ratio": "The lowest selection rate over the highest. The four-fifths rule asks for 0.8 or more.",
    "Verdict": "Passed if the whole 95% interval meets the requirement, failed if none of it does, else undecided.",
    "p": "How often chance alone would give so large a difference. Under 0.05 is called significant.",
}


def overview_table(breakdowns: list[Breakdown]) -> Table:
    """Return for each breakdown the groups that are selected least and most."""
    notes, rows = Notes(), []
    for breakdown in breakdowns:
        ratio = breakdown.four_fifths
        cells = [TableCell("–"), TableCell("–")]
        if ratio.is_defined and breakdown.highest is not None:
            rates = {name: breakdown.groups[name].rates["selection_rate"].value for name in breakdown.compared}
            names = min(rates, key=rates.__getitem__), breakdown.highest
            cells = [TableCell(f"{name}: {rates[name]:.1%}") for name in names]
        value = TableCell(number(ratio.value, 3), aside=_ends(ratio).text) if ratio.is_defined else _value(notes, ratio)
        rows.append([TableCell(breakdown.label), *cells, value])
    header = _header("By", "Selected least", "Selected most", "Four-fifths ratio")
    caption = "The lowest and the highest selection rate, and their ratio with its 95% interval."
    return Table("audit-overview", caption, header, [Section("", rows)], stub=3, notes=[*notes])


def breakdown_tables(breakdown: Breakdown, definitions: Mapping[str, Metric], *, with_quality: bool) -> list[Table]:
    """Return the tables that have anything to show. Metrics that ignore groups come only ``with_quality``."""
    tables = [
        _group_table(breakdown),
        _comparison_table(breakdown),
        _group_metric_table(breakdown, definitions),
        *([] if breakdown.curves is None else _calibration_tables(breakdown, breakdown.curves)),
        _metric_table(breakdown, definitions, with_quality),
    ]
    return [table for table in tables if any(section.rows for section in table.sections)]


def requirement_table(requirements: list[Requirement]) -> Table:
    notes = Notes()
    sections = []
    for requirement in requirements:
        rows = []
        for check in requirement.checks:
            estimate = check.estimate
            value = TableCell(number(estimate.value, 3)) if estimate.is_defined else _value(notes, estimate)
            where = f"{check.where}: {check.group}" if check.group else check.where
            rows.append(
                [TableCell(where), value, _ends(estimate), TableCell(check.verdict, bold=check.verdict != "passed")]
            )
        sections.append(Section(f"{requirement.text}: {requirement.verdict_in_words}", rows))
    caption = "A requirement passes only if each whole interval meets it."
    return Table(
        "audit-requirements", caption, _header("By", "Value", "95% interval", "Verdict"), sections, notes=[*notes]
    )


def scan_table(scan: Scan) -> Table:
    sections = []
    for harm in dict.fromkeys(one.harm for one in scan.subgroups):
        rows = [
            [
                *_cells(
                    ", ".join(one.conditions), f"{one.rows:,}", number(one.rate.value, 3), number(one.rest.value, 3)
                ),
                *(TableCell(number(one.difference.value, 3)), _ends(one.difference), _p_value(one.p_value)),
            ]
            for one in scan.subgroups
            if one.harm == harm
        ]
        sections.append(Section(f"{harm.capitalize()}, among {AT_RISK[harm]}", rows))
    how = (
        f"The search saw {scan.rows_searched:,} rows. The rates come from the other {scan.rows_confirming:,}, and the "
        f"p-values allow for the {scan.guesses} subgroups tested. A difference may have a legitimate cause."
    )
    header = _header("Subgroup", "Rows", "Rate", "The rest", "Difference", "95% interval", "p")
    notes = [Note(how), Note(f"Columns searched: {', '.join(scan.columns)}.")]
    return Table("audit-subgroups", "The subgroups that are treated worst.", header, sections, notes=notes)


def _group_table(breakdown: Breakdown) -> Table:
    notes = Notes()
    rates = list(breakdown.overall.rates)
    has_labels = len(rates) > 1

    def rows(name: str, group: GroupRates) -> list[list[TableCell]]:
        outcomes = "–" if group.rows_with_outcome is None else f"{group.rows_with_outcome:,}"
        counts = [f"{group.rows:,}", *[outcomes] * has_labels]
        values, ends = _two_rows(notes, [name, *counts], [group.rates[rate] for rate in rates])
        if 0 < group.rows_not_counted < group.rows:
            why = f"The rates leave out {group.rows_not_counted} of these rows, or a tiny group's could be worked out."
            values[1] = TableCell(counts[0], marks=notes.mark(why))
        is_set_aside = group.left_out and group.rates["selection_rate"].is_defined
        marks = notes.mark(f"Left out of ratios and gaps: {group.left_out}.") if is_set_aside else ""
        impact = "" if group is breakdown.overall else number(group.impact_ratio, 3)
        return [[*values, TableCell(impact, marks=marks)], [*ends, TableCell()]]

    groups = [row for name, group in breakdown.groups.items() for row in rows(name, group)]
    sections = [Section("", groups), Section("", rows("Overall", breakdown.overall))]
    below = [" ".join(f"{term}: {_MEANINGS[term]}" for term in ("Base rate", "TPR", "FPR", "Precision"))] * has_labels
    if breakdown.highest is not None:
        below.append(f"The impact ratio is a group's selection rate over that of {breakdown.highest}.")
    below.append(f"People whose {breakdown.title} is unknown: {breakdown.unknown_people:,}.")
    return Table(
        name="audit-groups",
        caption=f"Rates by {breakdown.label}, with their 95% intervals below.",
        header=_header("Group", "Rows", *["With outcome"] * has_labels, *map(RATES.__getitem__, rates), "Impact ratio"),
        sections=sections,
        notes=[*notes, *map(Note, below)],
        has_interval_rows=True,
    )


def _comparison_table(breakdown: Breakdown) -> Table:
    notes = Notes()
    sections = []
    for rate in COMPARED_RATES if breakdown.is_attribute else COMPARED_RATES[:1]:
        rows = []
        for name, group in breakdown.groups.items():
            if one := group.comparisons.get(rate):
                values = [cell for part in (one.difference, one.ratio) for cell in (_value(notes, part), _ends(part))]
                rows.append([TableCell(name), *values, _p_value(one.p_value)])
        sections += [Section(RATES[rate], rows)] if rows else []
    how = "Each p-value allows for the number of groups, by Holm's method. Each interval is for its own comparison."
    return Table(
        name="audit-comparisons",
        caption=f"Each group against {breakdown.reference}, by {breakdown.label}.",
        header=_header("Group", "Difference", "95% interval", "Ratio", "95% interval", "p"),
        sections=sections,
        notes=[*notes, Note(how)],
    )


def _group_metric_table(breakdown: Breakdown, definitions: Mapping[str, Metric]) -> Table:
    notes, groups = Notes(), breakdown.groups
    names = [name for name in next(iter(groups.values())).rates if name not in RATES]
    names = [name for name in names if any(group.rates[name].is_defined for group in groups.values())]
    rows = []
    for title, group in groups.items() if names else ():
        rows += _two_rows(notes, [title], [group.rates[name] for name in names])
    return Table(
        name="audit-groups-more",
        caption=f"Further metrics by {breakdown.label}, with their 95% intervals below.",
        header=[[TableCell("Group"), *(metric_cell(definitions[name]) for name in names)]],
        sections=[Section("", rows)],
        notes=[*notes],
        has_interval_rows=True,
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
        rows = []
        for band in bands:
            rows += _two_rows(notes, [_range(band)], [band.favorable.get(name, no_rows) for name in across])
        caption = f"Calibration by {breakdown.title}: the share with the favorable outcome at each score."
        name = f"audit-calibration-{start // _GROUPS_ACROSS + 1}"
        header = [_cells(curves.score, *across)]
        tables.append(Table(name, caption, header, [Section("", rows)], notes=[*notes], has_interval_rows=True))
    return tables


def _metric_table(breakdown: Breakdown, definitions: Mapping[str, Metric], with_quality: bool) -> Table:
    notes = Notes()

    def row(name: TableCell, estimate: Estimate, digits: int, floor: float | None = None) -> list[TableCell]:
        floor_cell = TableCell("" if floor is None else number(floor, digits))
        return [name, _value(notes, estimate, digits), _ends(estimate, digits), floor_cell]

    rows = [
        row(metric_cell(definitions[name]), estimate, definitions[name].digits, breakdown.noise_floors.get(name))
        for name, estimate in breakdown.metrics.items()
        if with_quality or definitions[name].gap or definitions[name].interval == "lowest rate"
    ]
    sections = [Section("", rows), Section("", [row(_term("Four-fifths ratio"), breakdown.four_fifths, 3)])]
    gaps = "Gaps are the highest value of any group minus the lowest."
    if breakdown.privileged is not None:
        gaps = f"Signed gaps are {breakdown.privileged} minus the other group."
    floor = "The noise floor is what these decisions would score on average if the groups were shuffled."
    return Table(
        name="audit-metrics",
        caption=f"{'Quality and fairness' if with_quality else 'Fairness'} by {breakdown.label}.",
        header=_header("Metric", "Value", "95% interval", "Noise floor"),
        sections=sections,
        notes=[*notes, Note(f"{gaps} {floor}")],
    )


def _two_rows(notes: Notes, stub: list[str], estimates: list[Estimate]) -> list[list[TableCell]]:
    """Return a row of values and a row of their intervals."""
    values = [_value(notes, estimate) for estimate in estimates]
    return [[*_cells(*stub), *values], [*_cells(*[""] * len(stub)), *map(_ends, estimates)]]


def _value(notes: Notes, estimate: Estimate, digits: int = 3) -> TableCell:
    if estimate.note.startswith("withheld"):
        return TableCell("–", marks=notes.mark(f"W{estimate.note[1:]}."))
    return notes.figure(estimate.value, digits, estimate.note)


def _ends(estimate: Estimate, digits: int = 3) -> TableCell:
    low, high = ("unbounded" if math.isinf(end) else number(end, digits) for end in (estimate.low, estimate.high))
    return TableCell(f"[{low}, {high}]" if estimate.is_defined else "")


def _p_value(value: float) -> TableCell:
    return TableCell("<0.001" if value < 0.001 else number(value, 3))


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
