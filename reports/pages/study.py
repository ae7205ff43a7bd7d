"""A document as files."""

from collections.abc import Mapping

from evenhand.reports.charts.chart import Chart
from evenhand.reports.charts.marks import SHAPES
from evenhand.reports.document import Document
from evenhand.reports.formats.templating import render
from evenhand.reports.pages.svg import Canvas, outline
from evenhand.reports.pages.web import data_address, render_page


def render_files(document: Document, images: Mapping[str, bytes]) -> dict[str, str]:
    """Return the report in each format, and each table, by path within the result folder. HTML embeds ``images``."""

    def image(chart: Chart) -> str:
        kind = "svg" if "svg" in chart.formats else "png"
        return data_address(images[f"figures/{chart.name}.{kind}"], kind)

    files = {f"report.{kind}": render(f"report.{kind}", document=document) for kind in ("md", "tex")}
    files["report.html"] = render_page(
        "report.html",
        tables=document.tables,
        terms=document.terms,
        document=document,
        image=image,
        canvas_of=Canvas,
        outlines={shape: outline(shape) for shape in SHAPES},
    )
    for table in document.tables:
        files[f"tables/{table.name}.tex"] = table.to_latex()
        files[f"tables/{table.name}.md"] = table.to_markdown()
        if table.is_bare:
            files[f"tables/{table.name}.notes.tex"] = render("notes.tex", table=table)
    files |= {f"claims/{name}.tex": render("claim.tex", text=text) for name, text in document.claims.items()}
    return files
