"""``evenhand check``."""

from pathlib import Path
from typing import Annotated

import typer

from evenhand.bench.cli.exits import refusing_bad_input


def check_command(
    method: Annotated[str, typer.Argument(metavar="ID[:KEY=VALUE,...]", help="A method.")],
    plugin: Annotated[list[Path] | None, typer.Option(metavar="FILE.py", help="A file that defines methods.")] = None,
) -> None:
    """Check a method for common mistakes.

    It fits the method on small made-up tables. Each failure says what to change, and the exit status is then 1. If one
    of the first five checks fails, the rest are not run.
    """
    from evenhand.methods import get_method
    from evenhand.methods.checks.run import run_checks
    from evenhand.methods.plugins import load_plugins
    from evenhand.methods.spec import parse_spec

    statuses = []
    with refusing_bad_input():
        name, params = parse_spec(method)
        for finding in run_checks(get_method(name, load_plugins(plugin or ())), **params):
            typer.echo(finding)
            statuses.append(finding.status)
    raise typer.Exit(1 if "failed" in statuses else 0)
