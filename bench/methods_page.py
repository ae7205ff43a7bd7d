"""The generated part of ``docs/methods.md``. Refresh it with ``python -P -m evenhand.bench.methods_page FILE``."""

import sys
from pathlib import Path

from evenhand.bench.listing import describe_method
from evenhand.methods import Method, get_method, method_ids
from evenhand.reports.formats.escape import markdown

START, END = "<!-- Generated from the methods' classes: start -->", "<!-- Generated from the methods' classes: end -->"
HEADINGS = {
    "preprocessor": "Pre-processors",
    "inprocessor": "In-processors",
    "postprocessor": "Post-processors",
    "generator": "Generators",
    "control": "Controls",
}
LIBRARY_TWINS = ("aif360-", "fairlearn-")
"""These ids run a library's code for a method that Evenhand has too, so the page only names them."""


def refreshed(page: str) -> str:
    """Return the page with a table of each kind's built-in methods between its two markers."""
    before, rest = page.split(START)
    methods = [method for method in map(get_method, method_ids()) if method.__module__.startswith("evenhand.")]
    blocks = []
    for kind, heading in HEADINGS.items():
        of_kind = [method for method in methods if kind == ("control" if method.control else method.kind)]
        twins = [method for method in of_kind if method.id.startswith(LIBRARY_TWINS)]
        rows = [_row(method) for method in of_kind if method not in twins]
        blocks += [
            f"### {heading}",
            "\n".join(["| id | what it does | strength | limits |", "|---|---|---|---|", *rows]),
        ]
        if twins:
            blocks.append(f"With [the libraries' own code](libraries.md): {', '.join(map(_link, twins))}.")
    return "\n\n".join([before + START, *blocks, END + rest.split(END)[1]])


def _row(method: type[Method]) -> str:
    described = describe_method(method.id)
    default = described["defaults"].get(described["strength"])
    grid = ", ".join(f"**{value}**" if value == default else str(value) for value in described["grid"])
    limits = {
        "needs the group": method.needs_group,
        f"at most {method.max_groups} groups": method.max_groups,
        "no weights": not method.takes_weights,
        "numeric labels only": "yes-or-no" not in method.outcomes,
    }
    cells = [
        _link(method),
        _prose(described["summary"]) + (f" {markdown(method.citation)}." if method.citation else ""),
        f"`{described['strength']}`: {grid}" if grid else "",
        ", ".join(limit for limit, holds in limits.items() if holds),
    ]
    return f"| {' | '.join(cells)} |"


def _link(method: type[Method]) -> str:
    """Return the id as a link from ``docs`` to the file whose docstring has the parameters and the notes."""
    return f"[`{method.id}`](../{method.__module__.removeprefix('evenhand.').replace('.', '/')}.py)"


def _prose(text: str) -> str:
    """Return a docstring's paragraph as Markdown, with its ``code`` kept as code."""
    parts = " ".join(text.split()).split("``")
    # The bars keep the spaces beside a code span, which escaping would strip.
    return "".join(f"`{part}`" if i % 2 else markdown(f"|{part}|")[2:-2] for i, part in enumerate(parts))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
