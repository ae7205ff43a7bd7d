"""``evenhand run``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.bench.cli.columns import (
    Data,
    Drop,
    Favorable,
    Label,
    Privileged,
    Protected,
    Unfavorable,
    column_roles,
)
from evenhand.bench.cli.exits import refusing_bad_input, show_and_exit


def run_command(
    study: Annotated[str, Argument(help="A bundled study's name, or a TOML file.")] = "default",
    dataset: Annotated[list[str] | None, Option(metavar="ID[:protected=COL]", help="A bundled dataset.")] = None,
    data: Data = None,
    label: Label = None,
    favorable: Favorable = None,
    unfavorable: Unfavorable = None,
    protected: Protected = None,
    privileged: Privileged = None,
    drop: Drop = None,
    method: Annotated[list[str] | None, Option(metavar="ID[:KEY=VALUE,...]", help="A method.")] = None,
    classifier: Annotated[
        list[str] | None, Option(metavar="ID[:KEY=VALUE,...]", help="A classifier's id or import path.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="How many splits and fits to average.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The result folder. Default: results/STUDY.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Worker processes. Default: one per core.")] = None,
    device: Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the GANs train.")] = "auto",
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Fail a job that takes longer.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")] = None,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines methods.")] = None,
) -> None:
    """Run a study and write its tables.

    An option replaces that part of the study, and those that name things can repeat. Finished results are kept,
    so a run goes on where the last one stopped.
    """
    from evenhand.bench.running.runner import run

    with refusing_bad_input():
        roles = column_roles(
            data,
            label=label,
            favorable=favorable,
            unfavorable=unfavorable,
            protected=protected,
            privileged=privileged,
            drop=drop,
        )
        own = [] if data is None else [{"file": data.expanduser().absolute(), **roles}]  # Not from the study's folder.
        results = run(
            study,
            datasets=[*(dataset or []), *own] or None,
            methods=method,
            classifiers=classifier,
            seeds=seeds,
            out=out,
            jobs=jobs,
            plugins=plugin or (),
            device=device,
            timeout=timeout,
            scheduler=scheduler,
        )
    show_and_exit(results)
