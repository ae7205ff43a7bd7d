"""Which tables of values a report has, and in which of its parts each one stands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.reports.document import Part
from evenhand.reports.findings import Findings, TaskFindings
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

    def _place(self, specs: Sequence[TableSpec], *, as_details: bool = False) -> None:
        findings = self.findings
        for spec in specs:
            chosen = findings.chosen_settings if spec.chosen else None
            for shown, table in pivot(spec, findings.every_setting if chosen is None else chosen, self.context):
                first, *others = keys = set(zip(shown["dataset"], shown["protected"], strict=True))
                cautions = [
                    text for key, task in findings.tasks.items() if key in keys for text in _cautions(spec, task)
                ]
                table = replace(table, notes=[*table.notes, *map(Note, cautions)])
                part = self.across if others else self.parts[first]
                is_long = part.heading in self.swept  # A table of every setting is too long to lead.
                (part.details if as_details or is_long else part.tables).append(self._rename(table, is_long))

    def _rename(self, table: Table, is_long: bool) -> Table:
        """Return the table with a name that no other has."""
        if table.name in self._taken and is_long:
            table = replace(table, name=f"{table.name}-every-setting", title=f"{table.title}, at every setting")
        if table.name in self._taken:
            table = replace(table, name=f"{table.name}-{len(self._taken) + 1}")
        self._taken.add(table.name)
        return table


def _cautions(spec: TableSpec, task: TaskFindings) -> Iterator[str]:
    """Yield where a table's scores mean little, and where a method had no setting to choose, or fewer."""
    for criterion, reason in task.uncounted.items():
        if criterion.tradeoff_score in spec.metrics:
            yield f"On {task.dataset.label}, scores for {criterion.title} mean little: {reason}."
    if spec.chosen and task.leaderboards and (absent := task.leaderboards[0].absent):
        yield f"On {task.dataset.label}, some fits failed or were skipped: {', '.join(absent)}."
