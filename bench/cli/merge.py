"""``evenhand merge``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.bench.cli.exits import refusing_bad_input, show_and_exit


def merge_command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Result folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for all their results.")],
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines metrics.")] = None,
) -> None:
    """Join result folders from several machines, and write the tables of the whole."""
    from evenhand.bench.analysis.merge import merge

    with refusing_bad_input():
        results = merge(folders, out=out, plugins=plugin or ())
    show_and_exit(results)
