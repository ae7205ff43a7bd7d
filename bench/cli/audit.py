"""``evenhand audit``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from evenhand.bench.cli.columns import Favorable, Label, Privileged, Protected, Unfavorable, column_roles
from evenhand.bench.cli.exits import refusing_bad_input


class Format(StrEnum):
    text = "text"
    md = "md"
    tex = "tex"
    json = "json"


def audit_command(
    file: Annotated[Path, Argument(metavar="FILE", help="A table: CSV, TSV, Parquet or xlsx.")],
    prediction: Annotated[str, Option(metavar="COL", help="The column with the decisions.")],
    label: Label = None,
    favorable: Favorable = None,
    unfavorable: Unfavorable = None,
    protected: Protected = None,
    privileged: Privileged = None,
    drop: Annotated[list[str] | None, Option(hidden=True)] = None,  # Accepted so that one set of options serves all.
    output: Annotated[Format, Option("--format", help="How to print the result.")] = Format.text,
) -> None:
    """Measure decisions that you already have, for each group and overall, with intervals.

    It needs --label, --favorable and --protected. Other columns play no part.
    """
    from evenhand.bench.auditing.audit import audit
    from evenhand.reports.formats.terminal import print_table

    with refusing_bad_input():
        roles = column_roles(
            file, label=label, favorable=favorable, unfavorable=unfavorable, protected=protected, privileged=privileged
        )
        found = audit(file, prediction=prediction, **roles)
    if output == Format.text:
        for table in found.tables:
            print_table(table)
    else:
        written = {Format.md: found.to_markdown, Format.tex: found.to_latex, Format.json: found.to_json}[output]()
        echo(written.rstrip().encode())  # As UTF-8, whatever the console's encoding.
