"""What every web page shares. A page is one file, and needs no network."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.reports.formats.templating import render
from evenhand.reports.tables.table import Table

_MEDIA = {"png": "image/png", "svg": "image/svg+xml"}


def render_page(template: str, *, tables: Iterable[Table], terms: Mapping[str, str], **values: Any) -> str:
    """Fill a template that extends ``page.html``. Each of the tables can be copied, and each term is explained."""
    copies = {
        table.name: {"LaTeX": table.to_latex(), "Markdown": table.to_markdown(), "CSV": table.to_csv()}
        for table in tables
    }
    packed = gzip.compress(json.dumps(copies, ensure_ascii=False).encode(), compresslevel=5, mtime=0)
    return render(template, copies=b64encode(packed).decode(), terms=terms, **values)


def data_address(image: bytes, kind: str) -> str:
    """Return an image as the ``src`` of an element."""
    return f"data:{_MEDIA[kind]};base64,{b64encode(image).decode()}"
