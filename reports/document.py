"""The report in reading order, before it takes a format."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from evenhand.reports.charts.chart import Chart
from evenhand.reports.claims import own_method_claim
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.findings import Findings
from evenhand.reports.shipment import made_with, what_ran
from evenhand.reports.tables.default_tables import (
    added_metric_tables,
    audit_tables,
    choices_table,
    detail_tables,
    main_tables,
    variant_tables,
)
from evenhand.reports.tables.leaderboard import leaderboard_table, own_method_table
from evenhand.reports.tables.pivot import pivot
from evenhand.reports.tables.ranking import overall_table, score_tables
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Note, Table
from evenhand.reports.tables.values import table_values
from evenhand.reports.verdict import ranking_verdict, verdicts

LIMITS = (
    "These values compare methods on one table and one definition of fairness at a time. They cannot show that a "
    "system is fair, or lawful."
)
_ACROSS = "All datasets"


@dataclass
class Part:
    """A heading with its text, tables and charts.

    The terminal prints the first ``shown`` tables, and a web page keeps the ``details`` one click away.
    """

    heading: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    shown: int = 2


@dataclass
class Document:
    """``warnings`` lead. ``findings`` are a few sentences on each dataset, and come before the ``parts``.

    ``claims`` has what each table of the own method shows, in sentences, by the table's name.
    """

    title: str
    opening: list[str]
    parts: list[Part]
    findings: list[Part] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    claims: dict[str, str] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.parts for table in [*part.tables, *part.details]]

    @property
    def charts(self) -> list[Chart]:
        return [chart for part in self.parts for chart in part.charts]


def compose(
    findings: Findings, context: Context, charts: Mapping[tuple[str, str], list[Chart]], across: list[Chart]
) -> Document:
    """Return the report: findings, tables and charts, the data cards, and how to repeat the run."""
    layout = _Layout(findings, context)
    layout.across.charts = across
    verdict_parts, claims = [], {}
    for ranking in findings.rankings:
        layout.across.tables += [overall_table(ranking, one, context) for one in ranking.subsets]
        layout.across.tables += score_tables(ranking, context) if ranking.subsets else []
    if findings.rankings:
        paragraphs = [text for ranking in findings.rankings for text in ranking_verdict(ranking, context)]
        verdict_parts.append(Part(_ACROSS, paragraphs))
    for data in context.datasets:
        part = layout.parts[data.name, data.protected]
        part.charts = charts.get((data.name, data.protected), [])
        if context.shipment:  # The ranking is the answer, and sixteen tasks would bury it.
            part.shown = 0
        if own := [leaderboard for leaderboard in findings.leaderboards if leaderboard.dataset == data]:
            verdict_parts.append(Part(data.label, verdicts(own, context)))
            part.shown = 1 + min(len(own), 2) if part.heading in layout.swept else min(part.shown, len(part.tables))
            part.tables += [leaderboard_table(leaderboard, context) for leaderboard in own]
            for leaderboard in filter(lambda one: one.own_comparisons, own):
                part.tables.append(own_method_table(leaderboard, context))
                claims[part.tables[-1].name] = own_method_claim(leaderboard, context)

    with_content = [
        part for part in [layout.across, *layout.parts.values()] if part.tables or part.details or part.charts
    ]
    cards = [Part(f"About the data: {data.label}", _card(data)) for data in context.datasets]
    environment = ", ".join(f"{name} {value}" for name, value in context.environment.items())
    closing = [f"Command: {context.command}", context.protocol, f"With {environment}.", made_with(context), LIMITS]
    return Document(
        title=context.title,
        opening=list(filter(None, [context.description, what_ran(context)])),
        parts=[*with_content, *cards, Part("How this was run", list(filter(None, closing)))],
        findings=verdict_parts,
        claims=claims,
        warnings=list(dict.fromkeys(f"{data.title}: {text}" for data in context.datasets for text in data.warnings)),
    )


class _Layout:
    """The study's tables of values, each in the part of its dataset. ``swept`` has the parts with sweeps."""

    def __init__(self, findings: Findings, context: Context) -> None:
        self.context, self.findings = context, findings
        self.across = Part(_ACROSS)
        self.parts = {(data.name, data.protected): Part(data.label) for data in context.datasets}
        self.swept: set[str] = set()
        self._taken: set[str] = set()

        self._values = table_values(findings.titled_summary, context, findings.leaderboards)

        if findings.settings_by_method and not context.tables:
            self._place([choices_table(context)])
            self.swept = {part.heading for part in self.parts.values() if part.tables}
            self._place(variant_tables(context, choices_table(context)))
        elif not context.tables:
            self._place(variant_tables(context, main_tables(context)[0]))
        self._place(context.tables or main_tables(context))
        self._place(added_metric_tables(context))
        if any(data.holds_out for data in context.datasets) or not context.tables:
            self._place(detail_tables(context), as_details=True)
        self._place(audit_tables(context), as_details=True)

    @cached_property
    def _chosen(self) -> pd.DataFrame:
        """The values at the settings that validation rows choose. Where there is nothing to choose, they are all."""
        findings, context = self.findings, self.context
        if not findings.settings_by_method:
            return self._values
        at_main_budget = [one for one in findings.leaderboards if one.budget == context.main_budget]
        return table_values(findings.summary_of_choices, context, at_main_budget)

    def _place(self, specs: Sequence[TableSpec], *, as_details: bool = False) -> None:
        for spec in specs:
            for shown, table in pivot(spec, self._chosen if spec.chosen else self._values, self.context):
                first, *others = tasks = set(zip(shown["dataset"], shown["protected"], strict=True))
                cautions = [
                    Note(f"On {data.label}, scores for {criterion.title} mean little: {reason}.")
                    for data, criterion, reason in self.findings.uncounted
                    if (data.name, data.protected) in tasks and criterion.tradeoff_score in spec.metrics
                ]
                if spec.chosen:
                    cautions += self._absences(tasks)
                table = replace(table, notes=[*table.notes, *cautions])
                part = self.across if others else self.parts[first]
                is_long = part.heading in self.swept  # A table of every setting is too long to lead.
                (part.details if as_details or is_long else part.tables).append(self._rename(table, is_long))

    def _absences(self, tasks: Container[tuple[str, str]]) -> list[Note]:
        """Return a note for each dataset on which a method had no setting to choose, or fewer."""
        texts = [
            f"On {one.dataset.label}, some fits failed or were skipped: {', '.join(one.absent)}."
            for one in self.findings.leaderboards
            if one.absent and (one.dataset.name, one.dataset.protected) in tasks
        ]
        return list(map(Note, dict.fromkeys(texts)))

    def _rename(self, table: Table, is_long: bool) -> Table:
        """Return the table with a name that no other has."""
        if table.name in self._taken and is_long:
            table = replace(table, name=f"{table.name}-every-setting", title=f"{table.title}, at every setting")
        if table.name in self._taken:
            table = replace(table, name=f"{table.name}-{len(self._taken) + 1}")
        self._taken.add(table.name)
        return table


def _card(data: DatasetInfo) -> list[str]:
    groups = [
        f"{name}: {group.rows:,} rows" + ("" if group.base_rate is None else f", {group.base_rate:.1%} favorable")
        for name, group in data.groups.items()
    ]
    card = [f"{key.capitalize()}: {text}" for key, text in data.card.items() if text and key != "title"]
    return [*card, *(data.notes or [f"Groups. {'; '.join(groups)}."]), *filter(None, [data.split])]
