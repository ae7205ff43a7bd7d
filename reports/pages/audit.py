"""An audit's figures, and their forms as JSON and as tables."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from evenhand.metrics import Metric
from evenhand.reports.labels import metric_label
from evenhand.reports.tables.table import Note, Notes, Section, Table, TableCell, number

RATES = {
    "base_rate": "Base rate",
    "selection_rate": "Selection rate",
    "tpr": "TPR",
    "fpr": "FPR",
    "precision": "Precision",
    "accuracy": "Accuracy",
}
"""The rates that an audit gives for each group, with their titles."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Where it is undefined all three are NaN, and ``note`` says why."""

    value: float
    low: float
    high: float
    note: str = ""

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls(math.nan, math.nan, math.nan, reason)


@dataclass(frozen=True)
class GroupRates:
    """A group's ``RATES``. ``impact_ratio`` is its selection rate over the highest one."""

    rows: int
    rates: dict[str, Estimate]
    impact_ratio: float = math.nan
    rows_with_outcome: int = 0


@dataclass(frozen=True)
class Audit:
    """Every metric of some decisions, for each group and overall.

    Attributes
    ----------
    four_fifths : Estimate
        The lowest selection rate over the highest.
    noise_floors : dict
        What each unsigned metric averages when the groups are shuffled.
    notes : list of str
        How the table was understood.
    """

    dropped_rows: int
    groups: dict[str, GroupRates]
    overall: GroupRates
    metrics: dict[str, Estimate]
    four_fifths: Estimate
    noise_floors: dict[str, float]
    notes: list[str]
    warnings: list[str]
    definitions: dict[str, Metric]

    @property
    def tables(self) -> list[Table]:
        """The table of groups and the table of metrics."""
        return [self._group_table(), self._metric_table()]

    def to_json(self) -> str:
        """Return JSON with ``null`` for what is undefined or unbounded."""
        keys = {
            "warnings": self.warnings,
            "rows": sum(group.rows for group in self.groups.values()),
            "dropped_rows": self.dropped_rows,
            "groups": {name: _group_keys(group) for name, group in self.groups.items()},
            "overall": _group_keys(self.overall),
            "metrics": {name: asdict(figure) for name, figure in self.metrics.items()},
            "four_fifths": asdict(self.four_fifths),
            "noise_floors": self.noise_floors,
            "notes": self.notes,
        }
        return json.dumps(json.loads(json.dumps(keys), parse_constant=lambda _: None), indent=1)

    def to_latex(self) -> str:
        """Return a fragment to ``\\input``. It needs the packages booktabs and graphicx."""
        return "\n".join(table.to_latex() for table in self.tables)

    def to_markdown(self) -> str:
        return "\n".join(table.to_markdown() for table in self.tables)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _group_table(self) -> Table:
        notes = Notes()
        shown = next(iter(self.groups.values())).rates
        titles = [RATES.get(rate) or self.definitions[rate].title for rate in shown]

        def rows(name: str, group: GroupRates, impact: str) -> list[list[TableCell]]:
            rates = [group.rates.get(rate) for rate in shown]
            values = [notes.figure(rate.value, 3, rate.note) if rate else TableCell() for rate in rates]
            ends = [TableCell(_ends(rate, 3) if rate else "") for rate in rates]
            counts = TableCell(f"{group.rows:,}"), TableCell(f"{group.rows_with_outcome:,}")
            return [
                [TableCell(name), *counts, *values, TableCell(impact)],
                [TableCell(), TableCell(), TableCell(), *ends, TableCell()],
            ]

        groups = [
            row for name, group in self.groups.items() for row in rows(name, group, number(group.impact_ratio, 3))
        ]
        return Table(
            name="audit-groups",
            caption=" ".join([*self.warnings, "Each group's rates, with their 95% intervals below."]),
            header=[[TableCell(title) for title in ("Group", "Rows", "With outcome", *titles, "Impact ratio")]],
            sections=[Section("", groups), Section("", rows("Overall", self.overall, ""))],
            notes=[*notes, Note("The impact ratio is a group's selection rate over the highest one.")],
        )

    def _metric_table(self) -> Table:
        notes = Notes()

        def row(title: str, figure: Estimate, digits: int, floor: float | None = None) -> list[TableCell]:
            value = notes.figure(figure.value, digits, figure.note)
            return [
                TableCell(title),
                value,
                TableCell(_ends(figure, digits)),
                TableCell("" if floor is None else number(floor, digits)),
            ]

        rows = [
            row(
                metric_label(self.definitions[name]), figure, self.definitions[name].digits, self.noise_floors.get(name)
            )
            for name, figure in self.metrics.items()
        ]
        sections = [Section("", rows), Section("", [row("Four-fifths ratio", self.four_fifths, 3)])]
        floor = "The noise floor is what these decisions would score on average if the groups were shuffled."
        return Table(
            name="audit-metrics",
            caption="Quality and fairness of the decisions.",
            header=[[TableCell(title) for title in ("Metric", "Value", "95% interval", "Noise floor")]],
            sections=sections,
            notes=[*notes, *map(Note, [floor, *self.notes])],
        )


def _group_keys(group: GroupRates) -> dict[str, Any]:
    return {
        "rows": group.rows,
        "rows_with_outcome": group.rows_with_outcome,
        **{rate: figure.value for rate, figure in group.rates.items()},
        "impact_ratio": group.impact_ratio,
        "intervals": {rate: [figure.low, figure.high] for rate, figure in group.rates.items()},
        "notes": {rate: figure.note for rate, figure in group.rates.items() if figure.note},
    }


def _end(value: float, digits: int) -> str:
    return "unbounded" if math.isinf(value) else number(value, digits)


def _ends(figure: Estimate, digits: int) -> str:
    return "" if math.isnan(figure.value) else f"[{_end(figure.low, digits)}, {_end(figure.high, digits)}]"
