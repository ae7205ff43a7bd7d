"""``evenhand merge``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.bench.cli.exits import refusing_bad_input, show_and_exit


def merge_command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Result folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for all their results.")],
) -> None:
    """Join result folders from several machines, and write the tables of the whole."""
    from evenhand.bench.analysis.merge import merge

    with refusing_bad_input():
        results = merge(folders, out=out)
    show_and_exit(results)
