"""Which tables of values a report has, and in which of its parts each one stands."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from evenhand.reports.document import Part
from evenhand.reports.findings import Findings
from evenhand.reports.tables.default_tables import (
    added_metric_tables,
    audit_tables,
    main_tables,
    rate_table,
    tradeoff_tables,
    variant_tables,
    with_choices,
)
from evenhand.reports.tables.pivot import pivot
from evenhand.reports.tables.spec import TableSpec
from evenhand.reports.tables.table import Note, Table
from evenhand.reports.tables.values import table_values


class TablePlacer:
    """The study's tables of values, each in the part of its task. ``swept`` has the headings of those with sweeps.

    A large study with sweeps shows each method at its chosen setting only. ``summary.csv`` has every setting.
    """

    def __init__(self, findings: Findings) -> None:
        self.findings, self.context = findings, findings.context
        context = self.context
        self.across = Part("All datasets")
        self.parts = {(data.name, data.protected): Part(data.label) for data in context.datasets}
        self.swept: set[str] = set()
        self._taken: set[str] = set()

        has_sweeps = findings.chosen_settings is not None
        is_brief = has_sweeps and context.is_large
        main, training = main_tables(context)
        if context.tables:
            self._place(context.tables)
        elif has_sweeps:
            self._place([with_choices(main)])
            self.swept = {part.heading for part in self.parts.values() if part.tables}
            self._place(variant_tables(context, with_choices(main)))
            if not is_brief:
                self._place([main, training])
            elif context.shipment is None:  # Shipped results have no values of training tables.
                self._place([with_choices(training)])
        else:
            self._place([*variant_tables(context, main), main, training])
        self._place(added_metric_tables(context))
        details = audit_tables(context)
        if any(data.holds_out for data in context.datasets) or not context.tables:
            details = [rate_table(), *([] if is_brief else tradeoff_tables(context)), *details]
        self._place(list(map(with_choices, details)) if is_brief else details, as_details=True)

    @cached_property
    def _values(self) -> pd.DataFrame:
        return table_values(self.findings.every_setting, self.context, self.findings.leaderboards)

    @cached_property
    def _chosen(self) -> pd.DataFrame:
        """The values at the settings that validation rows choose. Where there is nothing to choose, they are all."""
        findings, context = self.findings, self.context
        if findings.chosen_settings is None:
            return self._values
        at_main_budget = [one for one in findings.leaderboards if one.budget == context.main_budget]
        return table_values(findings.chosen_settings, context, at_main_budget)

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
