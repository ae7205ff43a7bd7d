"""The ``evenhand`` command. Commands import what they need when they run, so that ``--help`` is instant."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from evenhand.bench.cli.audit import audit_command
from evenhand.bench.cli.check import check_command
from evenhand.bench.cli.generate import generate_command
from evenhand.bench.cli.listing import list_command
from evenhand.bench.cli.merge import merge_command
from evenhand.bench.cli.predict import predict_command
from evenhand.bench.cli.report import report_command
from evenhand.bench.cli.run import run_command

app = typer.Typer(
    help="Benchmark fairness methods on tabular data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"evenhand {version('evenhand')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    if "numpy" in sys.modules:  # This process is some other program's.
        return
    gc.set_threshold(100_000)  # Imports make many objects and hardly any garbage.
    atexit.register(gc.freeze)  # Nor is any worth collecting at the end.
    if context.invoked_subcommand in ("run", "report"):
        # These use the cores through processes, which start at once if libraries have started no threads here.
        os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")


app.command("run")(run_command)
app.command("report")(report_command)
app.command("merge")(merge_command)
app.command("predict")(predict_command)
app.command("audit")(audit_command)
app.command("generate")(generate_command)
app.command("list")(list_command)
app.command("check")(check_command)
