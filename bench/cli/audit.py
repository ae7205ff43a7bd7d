"""``evenhand audit``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from evenhand.bench.cli.columns import with_column_options
from evenhand.bench.cli.exits import refusing_bad_input


class Format(StrEnum):
    text = "text"
    md = "md"
    tex = "tex"
    json = "json"


@with_column_options
def audit_command(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A table: CSV, TSV, xlsx, Parquet and more, or - for standard input.")
    ],
    prediction: Annotated[str, Option(metavar="COL", help="The column with the decisions.")],
    selected: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A decision that is good for the person.")
    ] = None,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines metrics.")] = None,
    output: Annotated[Format, Option("--format", help="How to print the result.")] = Format.text,
    **columns: Any,
) -> None:
    """Measure decisions that you already have, for each group and overall, with intervals.

    It needs --protected. With --label and --favorable it also measures errors.
    """
    from evenhand.bench.auditing.audit import audit
    from evenhand.reports.formats.terminal import print_table

    with refusing_bad_input():
        found = audit(file, prediction=prediction, selected=selected, plugin=plugin, **columns)
    if output == Format.text:
        for table in found.tables:
            print_table(table)
    else:
        written = {Format.md: found.to_markdown, Format.tex: found.to_latex, Format.json: found.to_json}[output]()
        echo(written.rstrip().encode())  # As UTF-8, whatever the console's encoding.
