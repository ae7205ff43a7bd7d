"""``evenhand run``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evenhand.bench.cli.columns import Data, column_roles, with_column_options
from evenhand.bench.cli.exits import InFull, refusing_bad_input, show_and_exit


@with_column_options
def run_command(
    study: Annotated[str, Argument(help="A bundled study's name, or a TOML file.")] = "default",
    dataset: Annotated[list[str] | None, Option(metavar="ID[:protected=COL]", help="A bundled dataset.")] = None,
    data: Data = None,
    method: Annotated[list[str] | None, Option(metavar="ID[:KEY=VALUE,...]", help="A method.")] = None,
    classifier: Annotated[
        list[str] | None, Option(metavar="ID[:KEY=VALUE,...]", help="A classifier's id or import path.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="How many splits and fits to average.")] = None,
    objective: Annotated[
        str | None,
        Option(metavar="AIM", help="accuracy, balanced-accuracy, gain=1,loss=4, select=0.1 (accept a tenth), or r2."),
    ] = None,
    incumbent: Annotated[
        str | None,
        Option(metavar="RULE", help="Today's decisions, from a column of scores: 'score>=660'. For a number: COL."),
    ] = None,
    criterion: Annotated[list[str] | None, Option(metavar="ID", help="What a leaderboard holds methods to.")] = None,
    budget: Annotated[list[float] | None, Option(metavar="X", help="The largest gap, or the lowest ratio.")] = None,
    watch: Annotated[
        list[str] | None, Option(metavar="ATTRIBUTE", help="Measure its gap too, but aim no method at it.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="arena|arena-numeric", help="Run on the arena's tasks, and rank among its shipped results."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The result folder. Default: results/NAME.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Worker processes. Default: one per core.")] = None,
    device: Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the GANs train.")] = "cpu",
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Fail a job that takes longer.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")] = None,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines methods.")] = None,
    in_full: InFull = False,
    **columns: Any,
) -> None:
    """Run a study and write its tables.

    An option replaces that part of the study, and those that name things can repeat. Finished results are kept,
    so a run goes on where the last one stopped.
    """
    from evenhand.bench.cli.last_run import LastRun

    last_run = LastRun()
    if last_run.repeat():
        return
    if device == "cpu":  # No file tells whether a GPU works.
        last_run.watch()

    from evenhand.bench.results.runner import run
    from evenhand.bench.study.dataset_entry import whole_path

    with refusing_bad_input():
        roles = column_roles(data, **columns)
        own = [] if data is None else [{"file": whole_path(data), **roles}]
        results = run(
            study,
            datasets=[*(dataset or []), *own] or None,
            methods=method,
            classifiers=classifier,
            seeds=seeds,
            objective=objective,
            incumbent=incumbent,
            criteria=criterion,
            budgets=budget,
            watch=watch,
            against=against,
            out=out,
            jobs=jobs,
            plugins=plugin or (),
            device=device,
            timeout=timeout,
            scheduler=scheduler,
        )
    with last_run.keeping(results):
        show_and_exit(results, in_full=in_full)
