"""``evenhand merge``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.bench.cli.exits import InFull, refusing_bad_input, show_and_exit


def merge_command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Result folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder for all their results.")],
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines metrics.")] = None,
    in_full: InFull = False,
) -> None:
    """Join result folders from several machines, and write the tables of the whole.

    It needs no data. The folders must have the same data, splits, objective and classifier_params, and must agree on
    each result that they share. Together they must have every seed for each method. The report's title, tables and
    criteria are the first folder's.
    """
    from evenhand.bench.results.merge import merge

    with refusing_bad_input():
        results = merge(folders, out=out, plugins=plugin or ())
    show_and_exit(results, in_full=in_full)
