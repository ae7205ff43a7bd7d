"""The report in reading order, before it takes a format."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.marks import Mark
from evenhand.reports.glossary import glossary
from evenhand.reports.tables.table import Table


@dataclass
class Part:
    """A heading with all that stands under it.

    Attributes
    ----------
    answer : Table or None
        The small table that it opens with. The first chart comes next.
    findings : list of str
        What its results show, in paragraphs.
    tables, details : list of Table
        The terminal prints the first ``shown`` of the tables, and none of the details.
    about : list of str
        What its data is.
    is_folded : bool
        Whether a web page shows only its heading until that is clicked.
    """

    heading: str
    answer: Table | None = None
    findings: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    shown: int = 2
    is_folded: bool = False

    @property
    def all_tables(self) -> list[Table]:
        return [*filter(None, [self.answer]), *self.tables, *self.details]


class MethodNote(NamedTuple):
    """What a report says about a method, or about its entry with a title."""

    id: str
    title: str
    mark: Mark
    uses_group: bool
    description: str


@dataclass
class Document:
    """``warnings`` lead, and the first of the ``parts`` has the answer. ``closing`` says how to repeat the run.

    ``claims`` has what each table of the own method shows, in sentences, by the table's name.
    One that ``is_large`` has too many tasks to print them all in a terminal.
    """

    title: str
    opening: list[str]
    parts: list[Part]
    methods: list[MethodNote]
    closing: list[str]
    warnings: list[str] = field(default_factory=list)
    claims: dict[str, str] = field(default_factory=dict)
    is_large: bool = False

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.parts for table in part.all_tables]

    @property
    def charts(self) -> list[Chart]:
        return [chart for part in self.parts for chart in part.charts]

    @property
    def in_brief(self) -> list[Part]:
        """The parts for a terminal or a notebook."""
        return self.parts[:1] if self.is_large and self.parts and self.parts[0].findings else self.parts

    @cached_property
    def terms(self) -> dict[str, str]:
        """What each term in it means."""
        texts = [*self.opening, *(text for part in self.parts for text in part.findings)]
        return glossary([*texts, *(chart.caption for chart in self.charts)], self.tables)
