"""``evenhand predict``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from evenhand.bench.cli.exits import refusing_bad_input


def predict_command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result folder.")],
    new: Annotated[Path, Argument(metavar="NEW_FILE", help="The rows to decide on.")],
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write. The model's card goes to FILE.html.")],
    data: Annotated[Path | None, Option(metavar="FILE", help="The table that the study ran on.")] = None,
    method: Annotated[str | None, Option(metavar="ID", help="Default: the best that does not use the group.")] = None,
    criterion: Annotated[str | None, Option(metavar="ID", help="Default: the study's first.")] = None,
    budget: Annotated[float | None, Option(metavar="X", help="Default: the study's widest.")] = None,
    classifier: Annotated[str | None, Option(metavar="ID", help="Default: the best.")] = None,
    dataset: Annotated[str | None, Option(metavar="ID", help="Which one, if the study has several.")] = None,
    protected: Annotated[str | None, Option(metavar="COL", help="Which one, if the study has several.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Whose split and setting. Default: the first.")] = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Train on every row, not only the training rows.")] = False,
    id: Annotated[list[str] | None, Option(metavar="COL", help="The key. Default: training's identifier.")] = None,
    missing: Annotated[list[str] | None, Option(metavar="VALUE", help="What else stands for a missing value.")] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The new file's decimal mark.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The new file's encoding, such as cp1252.")] = None,
    no_header: Annotated[
        bool | None, Option("--no-header/--header", help="Whether it lacks a header. Default: as in training.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace a file that holds something else, but no input.")] = False,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines methods.")] = None,
) -> None:
    """Train a study's winner again, and write a score and a decision for each new row, or a predicted number.

    A decision of 1 is favorable. Each row starts with its key, or else with its position from 0. Text that a
    spreadsheet would run as a formula starts with an apostrophe. A row that may have been misread gets a reason in
    place of a decision, and the exit status is then 3.
    """
    from evenhand.bench.results.predict import card_path, predict
    from evenhand.reports.formats.terminal import printable

    with refusing_bad_input():
        found = predict(
            folder,
            new,
            data=data,
            out=out,
            id=id or (),
            missing=missing,
            decimal=decimal,
            encoding=encoding,
            no_header=no_header,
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
    if "decision" in found:
        echo(f"{found['decision'].sum():,} of {len(found):,} rows are accepted. The decisions are in {out}", err=True)
    else:
        echo(f"{found['prediction'].count():,} of {len(found):,} rows have a prediction. They are in {out}", err=True)
    echo(f"The model's card is in {card_path(out)}", err=True)
    if "reason" in found:
        for reason, rows in found["reason"].value_counts().items():
            echo(printable(f"No decision for {rows:,} {'row' if rows == 1 else 'rows'}: {reason}."), err=True)
        raise Exit(3)
