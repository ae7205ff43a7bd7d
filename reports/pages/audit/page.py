"""An audit's result, in every format."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from evenhand.metrics import Metric
from evenhand.reports.charts.chart import Chart
from evenhand.reports.formats.templating import render
from evenhand.reports.formats.terminal import print_table, printable
from evenhand.reports.glossary import glossary
from evenhand.reports.pages.audit.charts import breakdown_charts
from evenhand.reports.pages.audit.findings import describe_omissions, state_findings
from evenhand.reports.pages.audit.keys import write_json
from evenhand.reports.pages.audit.tables import breakdown_tables, overview_table, requirement_table, scan_table
from evenhand.reports.pages.audit.values import Breakdown, Estimate, GroupRates, Requirement, Scan, Source
from evenhand.reports.pages.web import data_address, render_page
from evenhand.reports.tables.table import Table


class Part(NamedTuple):
    """What stands under one heading."""

    heading: str
    tables: list[Table]
    charts: list[Chart]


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
        The rows that are in no table.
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
        return state_findings(self.breakdowns, self.requirements, self.scan)

    @property
    def omissions(self) -> list[str]:
        """The rows, groups and columns that were left out, and why."""
        return [*self.left_out, *describe_omissions(self.breakdowns, self.scan)]

    @property
    def notes(self) -> list[str]:
        """The warnings, how the table was understood, and what was left out."""
        return [*self.warnings, *self.reading, *self.omissions]

    @property
    def parts(self) -> list[Part]:
        """The tables and figures, under their headings."""
        parts = [Part("Requirements", [requirement_table(self.requirements)], [])] if self.requirements else []
        for place, breakdown in enumerate(self.breakdowns, start=1):
            suffix = "" if breakdown is self.by() else f"-{place}"
            tables = breakdown_tables(breakdown, self.definitions, with_quality=breakdown.title == self.by().title)
            tables = [replace(table, name=table.name + suffix) for table in tables]
            charts = [replace(chart, name=chart.name + suffix) for chart in breakdown_charts(breakdown)]
            parts.append(Part(f"By {breakdown.label}", tables, charts))
        if self.scan is not None and self.scan.subgroups:
            parts.append(Part("Subgroups", [scan_table(self.scan)], []))
        return parts

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.parts for table in part.tables]

    @property
    def plots(self) -> dict[str, Chart]:
        """The figures by name. ``draw()`` gives one as a matplotlib figure."""
        return {chart.name: chart for part in self.parts for chart in part.charts}

    def print(self) -> None:
        """Print the warnings, the findings, the tables and the notes."""
        console = Console(highlight=False)
        for warning in self.warnings:
            console.print(Text(printable(f"Warning. {warning}"), style="bold"), end="\n\n", soft_wrap=True)
        for finding in self.findings:
            console.print(Text(printable(finding.replace("−", "-"))), end="\n\n", soft_wrap=True)
        for table in self.tables:
            print_table(table)
        for note in [*self.reading, *self.omissions]:
            console.print(Text(printable(note), style="dim"), soft_wrap=True)

    def to_json(self) -> str:
        """Return JSON with ``null`` for what is undefined, withheld or unbounded."""
        return write_json(self)

    def to_latex(self) -> str:
        """Return a fragment to ``\\input``. It needs the packages booktabs and graphicx."""
        return render("audit.tex", audit=self)

    def to_markdown(self) -> str:
        return render("audit.md", audit=self)

    def to_html(self) -> str:
        """Return one page that needs no other file and no network."""
        parts, overview = self.parts, overview_table(self.breakdowns)
        tables = [overview, *(table for part in parts for table in part.tables)]
        charts = [chart for part in parts for chart in part.charts]
        return render_page(
            "audit.html",
            tables=tables,
            terms=glossary([*self.findings, *(chart.caption for chart in charts)], tables),
            audit=self,
            parts=parts,
            overview=overview,
            lead=next((chart for chart in charts if chart.name == "audit-selection"), None),
            image=lambda chart: data_address(chart.to_png(), "png"),
        )

    def _repr_markdown_(self) -> str:
        return self.to_markdown()
