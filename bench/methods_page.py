"""The generated part of ``docs/methods.md``. Refresh it with ``python -P -m evenhand.bench.methods_page FILE``."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evenhand.bench.listing import describe_method
from evenhand.methods import get_method, method_ids
from evenhand.reports.formats.escape import markdown

START, END = "<!-- Generated from the methods' classes: start -->", "<!-- Generated from the methods' classes: end -->"
KINDS = {
    "generator": "generator",
    "preprocessor": "pre-processor",
    "inprocessor": "in-processor",
    "postprocessor": "post-processor",
    "control": "control",
}


def refreshed(page: str) -> str:
    """Return the page with the table and the notes of the built-in methods between its two markers."""
    before, rest = page.split(START)
    methods = [describe_method(name) for name in method_ids() if get_method(name).__module__.startswith("evenhand.")]
    methods.sort(key=lambda method: list(KINDS).index(_kind(method)))
    headings = ["id", "kind", "needs the group to predict", "groups", "strength grid (default in bold)", "row weights"]
    table = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    blocks = ["\n".join([*table, *map(_row, methods)]), *(block for method in methods for block in _section(method))]
    return "\n\n".join([before + START, *blocks, END + rest.split(END)[1]])


def _kind(method: dict[str, Any]) -> str:
    return "control" if method["control"] else str(method["kind"])


def _row(method: dict[str, Any]) -> str:
    default = method["defaults"].get(method["strength"])
    grid = ", ".join(f"**{value}**" if value == default else str(value) for value in method["grid"])
    cells = [
        f"[`{method['id']}`](#{method['id']})",
        KINDS[_kind(method)],
        "yes" if method["needs_group"] else "no",
        f"at most {method['max_groups']}" if method["max_groups"] else "any",
        f"`{method['strength']}`: {grid}" if grid else "",
        "honored" if get_method(method["id"]).takes_weights else "declined",
    ]
    return f"| {' | '.join(cells)} |"


def _section(method: dict[str, Any]) -> Iterator[str]:
    yield f"### {method['id']}"
    source = f" {markdown(method['citation'])}." if method["citation"] else ""
    yield f"**{markdown(method['title'])}.** {_prose(method['summary'])}{source}"
    if space := get_method(method["id"]).tune:
        choices = (f"`{name}` among {', '.join(map(_value, values))}" for name, values in space.items())
        yield f"Tuning chooses {' and '.join(choices)}."
    for paragraph in filter(None, method["notes"].split("\n\n")):
        lead, *items = re.split(r"^[-*] ", paragraph, flags=re.MULTILINE)
        yield "\n".join([_prose(lead), *(f"- {_prose(item)}" for item in items)]).strip()


def _value(value: Any) -> str:
    """Return a value as a study file has it."""
    return "its default" if value is None else f"`{json.dumps(value)}`"


def _prose(text: str) -> str:
    """Return a docstring's paragraph as Markdown, with its ``code`` kept as code."""
    parts = " ".join(text.split()).split("``")
    # The bars keep the spaces beside a code span, which escaping would strip.
    return "".join(f"`{part}`" if i % 2 else markdown(f"|{part}|")[2:-2] for i, part in enumerate(parts))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
