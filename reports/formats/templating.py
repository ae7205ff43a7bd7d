"""Jinja, set up so that a template cannot forget to escape: each format escapes every value that it prints."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from evenhand.reports.formats import escape
from evenhand.reports.formats.plain import plain

TEMPLATES = Path(__file__).parent / "templates"


class _Raw(str):
    """Text that is already in the output's format."""


def render(template: str, **values: Any) -> str:
    """Fill a template. Its ending picks the format."""
    return _environment(Path(template).suffix).get_template(template).render(**values)


@cache
def _environment(suffix: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        autoescape=suffix == ".html",
    )
    if suffix == ".html":
        environment.finalize = lambda value: plain(value) if type(value) is str else value  # Markup stays as it is.
        environment.filters["plain"] = plain
    else:
        escaped = escape.latex if suffix == ".tex" else escape.markdown
        environment.finalize = lambda value: value if isinstance(value, _Raw) else escaped(value)
        environment.filters["raw"] = _Raw
    if suffix == ".tex":  # Braces and percent signs are LaTeX's.
        environment.block_start_string, environment.block_end_string = "<%", "%>"
        environment.variable_start_string, environment.variable_end_string = "<<", ">>"
        environment.comment_start_string, environment.comment_end_string = "<#", "#>"
    return environment
