"""A report in reading order, and its formats. Studies, audits and synthetic tables each make one."""

import gzip
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.marks import SHAPES, Mark
from evenhand.reports.charts.svg import Canvas, outline
from evenhand.reports.formats.templating import render
from evenhand.reports.formats.terminal import Block, fit_screen, print_blocks, print_text
from evenhand.reports.glossary import glossary
from evenhand.reports.tables.table import Table


class Banner(NamedTuple):
    """The answer to a yes-or-no question, which stands above everything but warnings. ``outcome`` gives its color."""

    outcome: Literal["passed", "failed", "undecided"]
    headline: str
    evidence: str = ""
    small_print: str = ""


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
        A web page folds the details away.
    notes : list of str
        A list after the tables and charts.
    about : list of str
        What its data is.
    picker : dict or None
        What a web page needs to redo the part's rankings for the datasets that a reader picks.
    is_folded : bool
        Whether a web page shows only its heading until that is clicked.
    """

    heading: str
    answer: Table | None = None
    findings: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    picker: dict[str, Any] | None = None
    is_folded: bool = False

    @property
    def all_tables(self) -> list[Table]:
        return [*filter(None, [self.answer]), *self.tables, *self.details]


class MethodNote(NamedTuple):
    """What a report says about a method, or about its entry with a title."""

    id: str
    title: str
    mark: Mark | None
    uses_group: bool
    description: str


@dataclass(frozen=True, kw_only=True)
class Document:
    """``warnings`` and ``banners`` lead, and the first of the ``parts`` has the answer.

    Attributes
    ----------
    closing : list of str
        How to repeat the run.
    claims : dict
        What each table of a study's own method shows, in sentences, by the table's name.
    screen : list of str and Table
        The answer for a terminal or a notebook, the most important first. Without it, they show every part.
    """

    style: ClassVar[str] = "report"

    title: str
    warnings: Sequence[str] = ()
    banners: Sequence[Banner] = ()
    opening: Sequence[str] = ()
    parts: Sequence[Part]
    methods: Sequence[MethodNote] = ()
    closing: Sequence[str] = ()
    claims: dict[str, str] = field(default_factory=dict)
    screen: Sequence[Block] = ()

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.parts for table in part.all_tables]

    @property
    def charts(self) -> list[Chart]:
        return [chart for part in self.parts for chart in part.charts]

    @property
    def blocks(self) -> list[Block]:
        """The tables and the paragraphs of every part."""
        blocks: list[Block] = []
        for part in self.parts:
            tables = [*part.tables, *part.details]
            blocks += [part.heading, *filter(None, [part.answer]), *part.findings, *tables, *part.notes]
        return blocks

    @cached_property
    def terms(self) -> dict[str, str]:
        """What each term in it means."""
        in_banners = [text for banner in self.banners for text in (banner.evidence, banner.small_print)]
        findings = [text for part in self.parts for text in part.findings]
        captions = [chart.caption for chart in self.charts]
        return glossary([*in_banners, *self.opening, *findings, *captions], self.tables)

    def print(self, *, in_full: bool = False, rest: str = "") -> None:
        """Print the warnings and banners, and then one screen, or every part. ``rest`` says where the rest is."""
        warnings = [f"Warning. {warning}" for warning in self.warnings]
        banners = [f"{banner.headline} {banner.evidence} {banner.small_print}" for banner in self.banners]
        for warning in warnings:
            print_text(warning, "bold")
        print_blocks(banners)
        if in_full or not self.screen:
            print_blocks(self.blocks)
        else:
            print_blocks(fit_screen(self.screen, below=[*warnings, *banners]))
            rest += " The option --all prints everything."
        if rest:
            print_text(rest.strip(), end="\n")

    def to_markdown(self) -> str:
        """Return the text and the tables, to paste into another file."""
        return render("report.md", document=self, in_folder=False)

    def to_latex(self) -> str:
        """Return the text and the tables as a fragment to ``\\input``. It needs the packages booktabs and graphicx."""
        return render("report.tex", document=self, in_folder=False)

    def to_html(self, images: Mapping[str, bytes] | None = None) -> str:
        """Return one page that needs no other file and no network. ``images`` are its figures, if already drawn."""

        def image(chart: Chart) -> str:
            kind, media = ("svg", "image/svg+xml") if "svg" in chart.formats else ("png", "image/png")
            content = images[f"figures/{chart.name}.{kind}"] if images else chart.encode([kind])[0]
            return f"data:{media};base64,{b64encode(content).decode()}"

        copies = {
            table.name: {"LaTeX": table.to_latex(), "Markdown": table.to_markdown(), "CSV": table.to_csv()}
            for table in self.tables
        }
        packed = gzip.compress(json.dumps(copies, ensure_ascii=False).encode(), compresslevel=5, mtime=0)
        return render(
            "report.html",
            document=self,
            copies=b64encode(packed).decode(),
            image=image,
            canvas_of=Canvas,
            outlines={shape: outline(shape) for shape in SHAPES if self.methods},
        )

    def files(self, images: Mapping[str, bytes]) -> dict[str, str]:
        """Return the report in each format, and each table, by path within a folder that also has the ``images``."""
        files = {f"report.{kind}": render(f"report.{kind}", document=self, in_folder=True) for kind in ("md", "tex")}
        files["report.html"] = self.to_html(images)
        for table in self.tables:
            files[f"tables/{table.name}.tex"] = table.to_latex()
            files[f"tables/{table.name}.md"] = table.to_markdown()
            if table.is_bare:
                files[f"tables/{table.name}.notes.tex"] = render("notes.tex", table=table)
        for name, text in self.claims.items():
            files[f"claims/{name}.tex"] = render("claim.tex", text=text)
        return files

    def _repr_html_(self) -> str:
        return render("notebook.html", document=self)
