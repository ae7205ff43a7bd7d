"""``evenhand predict``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from evenhand.bench.cli.exits import refusing_bad_input


def predict_command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    new: Annotated[Path, Argument(metavar="NEW_FILE", help="The rows to decide on.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    data: Annotated[Path | None, Option(metavar="FILE", help="The table that the study ran on.")] = None,
    method: Annotated[str | None, Option(metavar="ID", help="Default: the best that does not use the group.")] = None,
    criterion: Annotated[str | None, Option(metavar="ID", help="Default: the study's first.")] = None,
    budget: Annotated[float | None, Option(metavar="X", help="Default: the study's widest.")] = None,
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: the best.")] = None,
    dataset: Annotated[str | None, Option(metavar="ID", help="Which one, if the study has several.")] = None,
    protected: Annotated[str | None, Option(metavar="COL", help="Which one, if the study has several.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Whose split and setting. Default: the first.")] = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Train on every row, not only the training rows.")] = False,
    id: Annotated[list[str] | None, Option(metavar="COL", help="A column to repeat. Default: identifiers.")] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that holds something else, but no input.")] = False,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines methods.")] = None,
) -> None:
    """Train a study's winner again, and write a score and a decision for each new row.

    A decision of 1 is favorable. Each row starts with its identifiers, or else with its position from 0. Text that a
    spreadsheet would run as a formula starts with an apostrophe.
    """
    from evenhand.bench.results.predict import predict

    with refusing_bad_input():
        found = predict(
            folder,
            new,
            data=data,
            out=out,
            id=id or (),
            force=force,
            plugins=plugin or (),
            method=method,
            criterion=criterion,
            budget=budget,
            classifier=classifier,
            dataset=dataset,
            protected=protected,
            seed=seed,
            all_rows=all_rows,
        )
    echo(f"{found['decision'].sum():,} of {len(found):,} rows are accepted. The decisions are in {out}", err=True)
