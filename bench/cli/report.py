"""``evenhand report``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.bench.cli.exits import InFull, refusing_bad_input, show_and_exit


def report_command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder, or arena or arena-numeric.")],
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines metrics.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Worker processes. Default: one per core.")] = None,
    in_full: InFull = False,
) -> None:
    """Render a run's tables again from its stored predictions."""
    from evenhand.bench.results.results import report

    with refusing_bad_input():
        results = report(folder, plugins=plugin or (), jobs=jobs)
    show_and_exit(results, in_full=in_full)
