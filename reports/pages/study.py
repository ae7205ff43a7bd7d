"""A document as files."""

from base64 import b64encode
from collections.abc import Mapping

from evenhand.reports.document import Document
from evenhand.reports.formats.templating import render


def render_files(document: Document, images: Mapping[str, bytes]) -> dict[str, str]:
    """Return the report in each format, and each table, by path within the result folder. HTML embeds ``images``."""
    embedded = {chart.name: b64encode(images[f"figures/{chart.name}.png"]).decode() for chart in document.charts}
    files = {
        f"report.{kind}": render(f"report.{kind}", document=document, png=embedded) for kind in ("md", "tex", "html")
    }
    for table in document.tables:
        files[f"tables/{table.name}.tex"] = table.to_latex()
        files[f"tables/{table.name}.md"] = table.to_markdown()
        if table.is_bare:
            files[f"tables/{table.name}.notes.tex"] = render("notes.tex", table=table)
    files |= {f"claims/{name}.tex": render("claim.tex", text=text) for name, text in document.claims.items()}
    return files
