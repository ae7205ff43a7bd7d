"""The report in reading order, before it takes a format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from evenhand.reports.board import Board
from evenhand.reports.charts.chart import Chart
from evenhand.reports.context import Context, DatasetInfo
from evenhand.reports.tables.default_tables import audit_tables, detail_tables, main_tables
from evenhand.reports.tables.leaderboard import leaderboard_table
from evenhand.reports.tables.pivot import pivot
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Table
from evenhand.reports.tables.values import annotated
from evenhand.reports.verdict import verdicts

LIMITS = (
    "These figures compare methods on one table and one definition of fairness at a time. They cannot show that a "
    "system is fair, or lawful."
)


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
    """``findings`` are a few sentences on each dataset. They come before the ``parts``."""

    title: str
    opening: list[str]
    parts: list[Part]
    findings: list[Part] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.parts for table in [*part.tables, *part.details]]

    @property
    def charts(self) -> list[Chart]:
        return [chart for part in self.parts for chart in part.charts]


def compose(
    summary: pd.DataFrame, context: Context, boards: Sequence[Board], charts: Mapping[tuple[str, str], list[Chart]]
) -> Document:
    """Return the report: findings, each dataset's tables and charts, the data cards, and how to repeat the run."""
    across = Part("All datasets")
    parts = {(data.name, data.protected): Part(data.label) for data in context.datasets}
    figures = annotated(summary, context, boards)
    taken: set[str] = set()

    def place(specs: Sequence[TableSpec], as_details: bool) -> None:
        for shown, table in (found for spec in specs for found in pivot(spec, figures, context)):
            name = table.name if table.name not in taken else f"{table.name}-{len(taken) + 1}"
            taken.add(name)
            first, *others = set(zip(shown["dataset"], shown["protected"], strict=True))
            part = across if others else parts[first]
            (part.details if as_details else part.tables).append(replace(table, name=name))

    holds_out = any(data.holds_out for data in context.datasets)
    place(context.tables or main_tables(context), as_details=False)
    place(
        [*(detail_tables(context) if holds_out or not context.tables else []), *audit_tables(context)],
        as_details=True,
    )
    findings = []
    for data in context.datasets:
        part = parts[data.name, data.protected]
        part.charts = charts.get((data.name, data.protected), [])
        if own := [board for board in boards if board.dataset == data]:
            findings.append(Part(data.label, verdicts(own, context)))
            ranking = [leaderboard_table(board, context) for board in own]
            if (
                any(len(set(standing.chosen)) > 1 for board in own for standing in board.standings)
                and not context.tables
            ):
                # With sweeps, a table of every setting is too long to lead.
                part.tables, part.details = ranking, [*part.tables, *part.details]
            else:
                part.shown = min(part.shown, len(part.tables))
                part.tables += ranking

    cards = [Part(f"About the data: {data.label}", _card(data)) for data in context.datasets]
    environment = ", ".join(f"{name} {value}" for name, value in context.environment.items())
    closing = Part(
        "How this was run", [f"Command: {context.command}", context.protocol, f"With {environment}.", LIMITS]
    )
    found = [part for part in [across, *parts.values()] if part.tables or part.charts]
    return Document(context.title, list(filter(None, [context.description])), [*found, *cards, closing], findings)


def _card(data: DatasetInfo) -> list[str]:
    groups = [
        f"{name}: {group.rows:,} rows" + ("" if group.base_rate is None else f", {group.base_rate:.1%} favorable")
        for name, group in data.groups.items()
    ]
    card = [f"{key.capitalize()}: {text}" for key, text in data.card.items() if text and key != "title"]
    return [*card, *(data.notes or [f"Groups. {'; '.join(groups)}."]), *filter(None, [data.split])]
