"""Exit statuses: 0 when done, 1 when a job or a requirement failed, 2 for bad input, 3 for undecided."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from evenhand.bench.results.results import Results

InFull = Annotated[bool, typer.Option("--all", help="Print every table and finding, not just one screen.")]


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    """Turn bad input, or a file that cannot be read or written, into one message and status 2."""
    from evenhand.datasets import InputError

    try:
        yield
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None


def show_and_exit(results: "Results", *, in_full: bool) -> None:
    """Print a run's answer, say where its files are, and exit with 1 if a job failed."""
    from evenhand.reports.formats.terminal import printable

    results.document.print(in_full=in_full, rest=f"Tables and the report are in {results.folder}: open report.html.")
    for failure in results.failures:
        typer.echo(printable(f"Failed: {failure}"), err=True)
    raise typer.Exit(1 if results.failures else 0)
