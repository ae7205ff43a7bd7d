"""An audit's result, in every format."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from evenhand.metrics import Metric
from evenhand.metrics.intervals import Estimate
from evenhand.reports.charts.chart import Chart
from evenhand.reports.document import Document, Part
from evenhand.reports.pages.audit.charts import breakdown_charts, strata_charts
from evenhand.reports.pages.audit.findings import banner, describe_omissions, state_findings, state_requirement
from evenhand.reports.pages.audit.tables import (
    breakdown_tables,
    numbers_table,
    overview_table,
    rates_table,
    requirement_table,
    scan_table,
    strata_tables,
)
from evenhand.reports.pages.audit.values import Breakdown, GroupRates, Requirement, Scan, Source, Within
from evenhand.reports.tables.table import Table

_SMALL_PRINT = (
    "To be selected is to get the decision that is good for the person. These findings describe the rows: they show no "
    "cause, and are no legal opinion."
)


@dataclass(frozen=True)
class Audit:
    """Every metric of some decisions, for each group and overall.

    ``groups``, ``overall``, ``metrics``, ``four_fifths`` and ``noise_floors`` are those of the intersection of all
    attributes, at the first threshold. ``by`` gives any other breakdown.

    Attributes
    ----------
    breakdowns : list of Breakdown
        For each threshold, each attribute and then their intersection.
    scan : Scan or None
        None if no scan was asked for.
    warnings : list of str
        What a reader must know before any value.
    left_out : list of str
        The rows that each table leaves out, by group and reason.
    reading : list of str
        How the table was understood.
    """

    breakdowns: list[Breakdown]
    rows_without_decision: int
    requirements: list[Requirement]
    scan: Scan | None
    warnings: list[str]
    left_out: list[str]
    reading: list[str]
    definitions: dict[str, Metric] = field(repr=False, compare=False)
    source: Source = field(repr=False, compare=False)

    def by(self, title: str | None = None, threshold: float | None = None) -> Breakdown:
        """Return the breakdown by an attribute at a threshold. The defaults are the intersection and the first."""
        title = self.breakdowns[-1].title if title is None else title
        for breakdown in self.breakdowns:
            if breakdown.title == title and threshold in (None, breakdown.threshold):
                return breakdown
        choices = [(breakdown.title, breakdown.threshold) for breakdown in self.breakdowns]
        raise KeyError(f"There is no breakdown by {title!r} at {threshold}. The choices are: {choices}.")

    @property
    def groups(self) -> dict[str, GroupRates]:
        return self.by().groups

    @property
    def overall(self) -> GroupRates:
        return self.by().overall

    @property
    def metrics(self) -> dict[str, Estimate]:
        return self.by().metrics

    @property
    def four_fifths(self) -> Estimate:
        return self.by().four_fifths

    @property
    def noise_floors(self) -> dict[str, float]:
        return self.by().noise_floors

    @property
    def within(self) -> Within | None:
        """The strata of ``by``, and the estimates that are pooled over them."""
        return self.by().within

    @property
    def dropped_rows(self) -> int:
        """The rows without a decision or without a group."""
        return self.rows_without_decision + self.by().unknown_rows

    @property
    def passed(self) -> bool:
        """Whether every requirement is met. It is, if there are none."""
        return all(requirement.verdict == "passed" for requirement in self.requirements)

    @property
    def findings(self) -> list[str]:
        """What the audit shows, in plain words."""
        return [*map(state_requirement, self.requirements), *state_findings(self.breakdowns, self.scan)]

    @property
    def omissions(self) -> list[str]:
        """The rows, groups and columns that were left out, and why."""
        return [*self.left_out, *describe_omissions(self.breakdowns, self.scan)]

    @property
    def notes(self) -> list[str]:
        """The warnings, how the table was understood, and what was left out."""
        return [*self.warnings, *self.reading, *self.omissions]

    @property
    def document(self) -> Document:
        """The report, which opens with the warnings, the verdicts and the worst finding."""
        by_label = {breakdown.label: breakdown for breakdown in self.breakdowns}
        opening = Part("Findings", overview_table(by_label), state_findings(self.breakdowns, self.scan))
        opening.notes.append(_SMALL_PRINT)
        parts, of_strata = [opening], list[Table]()
        if self.requirements:
            parts.append(Part("Requirements", tables=[requirement_table(self.requirements)]))
        for place, breakdown in enumerate(self.breakdowns, start=1):
            tables = breakdown_tables(breakdown, self.definitions, with_quality=breakdown.title == self.by().title)
            own = [Part(f"By {breakdown.label}", tables=tables, charts=breakdown_charts(breakdown))]
            if within := breakdown.within:
                tables, charts = strata_tables(breakdown, within), strata_charts(breakdown, within)
                heading = f"By {breakdown.label}, within {within.column}"
                own.append(Part(heading, tables=tables[:2], details=tables[2:], charts=charts))
                of_strata += tables[:2]
            if breakdown is self.by():
                opening.charts, own[0].charts = own[0].charts[:1], own[0].charts[1:]
            parts += own if breakdown is self.by() else [_with_suffix(part, f"-{place}") for part in own]
        if self.scan is not None and self.scan.subgroups:
            parts.append(Part("Subgroups", tables=[scan_table(self.scan)]))
        parts.append(Part("What was left out", notes=self.omissions or ["No row and no group was left out."]))
        parts.append(Part("How the table was read", notes=self.reading))
        rates = numbers_table(by_label), rates_table(by_label, "Rates of the rows with a decision, with 95% intervals.")
        main = [*of_strata, *(table for table in rates if table.row_count)]
        metrics = [table for part in parts for table in part.tables if table.name == "audit-metrics"]
        return Document(
            title=f"Audit of {self.source.name}",
            warnings=self.warnings,
            banners=list(map(banner, self.requirements)),
            parts=parts,
            screen=[*opening.findings, *main, " ".join([*self.reading, *self.left_out]), *metrics],
        )

    @property
    def plots(self) -> dict[str, Chart]:
        """The figures by name. ``draw()`` gives one as a matplotlib figure."""
        return {chart.name: chart for chart in self.document.charts}

    def print(self, *, in_full: bool = False) -> None:
        """Print the warnings, the findings and the main rates on one screen, or else every table and note."""
        self.document.print(in_full=in_full)

    def to_latex(self) -> str:
        """Return a fragment to ``\\input``. It needs the packages booktabs and graphicx."""
        return self.document.to_latex()

    def to_markdown(self) -> str:
        return self.document.to_markdown()

    def to_html(self) -> str:
        """Return one page that needs no other file and no network, and says how to repeat the audit."""
        source = self.source
        closing = [
            f"SHA-256 of {source.hashed}: {source.sha256()}",
            f"Date: {source.date}, with Evenhand {source.version}",
            f"Command: {source.command} --format html",
        ]
        return replace(self.document, closing=closing).to_html()

    def to_json(self) -> str:
        """Return the keys that the manual lists, with ``null`` for what is undefined, withheld or unbounded."""
        main = _breakdown_keys(self.by())
        of_main = "rows", "rows_with_outcome", "threshold", "reference", "groups", "overall", "metrics", "four_fifths"
        keys = {
            "warnings": self.warnings,
            "findings": self.findings,
            "dropped_rows": self.dropped_rows,
            **{name: main[name] for name in (*of_main, "noise_floors", "within")},
            "breakdowns": list(map(_breakdown_keys, self.breakdowns)),
            "requirements": list(map(asdict, self.requirements)),
            "passed": self.passed,
            "scan": None if self.scan is None else _scan_keys(self.scan),
            "notes": self.notes,
        }
        return json.dumps(json.loads(json.dumps(keys), parse_constant=lambda _: None), indent=1)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def _with_suffix(part: Part, suffix: str) -> Part:
    """Return a part whose tables and figures have names of their own."""
    tables, details = ([replace(one, name=one.name + suffix) for one in own] for own in (part.tables, part.details))
    charts = [replace(chart, name=chart.name + suffix) for chart in part.charts]
    return replace(part, tables=tables, details=details, charts=charts)


def _breakdown_keys(breakdown: Breakdown) -> dict[str, Any]:
    own = asdict(replace(breakdown, groups={}, within=None))
    keys = {name: value for name, value in own.items() if name not in ("impact", "furthest", "auc_extremes")}
    if within := breakdown.within:
        strata = {value: _breakdown_keys(stratum) for value, stratum in within.strata.items()}
        keys["within"] = asdict(replace(within, strata={})) | {"strata": strata}
    return keys | {
        "rows": sum(group.rows for group in breakdown.groups.values()),
        "rows_with_outcome": sum(group.rows_with_outcome or 0 for group in breakdown.groups.values()),
        "groups": {name: _group_keys(group) for name, group in breakdown.groups.items()},
        "overall": _group_keys(breakdown.overall),
        "four_fifths": asdict(breakdown.four_fifths),
        "highest": breakdown.impact.highest,
    }


def _group_keys(group: GroupRates) -> dict[str, Any]:
    keys = asdict(group)
    return {
        **{name: value for name, value in keys.items() if name != "rates"},
        "comparisons": {rate: contrast._asdict() for rate, contrast in keys["comparisons"].items()},
        **{rate: estimate.value for rate, estimate in group.rates.items()},
        "intervals": {rate: [estimate.low, estimate.high] for rate, estimate in group.rates.items()},
        "notes": {rate: estimate.note for rate, estimate in group.rates.items() if estimate.note},
    }


def _scan_keys(scan: Scan) -> dict[str, Any]:
    return asdict(scan) | {"subgroups": [{"description": one.description, **asdict(one)} for one in scan.subgroups]}
