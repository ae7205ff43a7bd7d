"""``evenhand generate``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option, echo

from evenhand.bench.cli.columns import Data, column_roles, with_column_options
from evenhand.bench.cli.exits import InFull, refusing_bad_input


@with_column_options
def generate_command(
    out: Annotated[Path, Option(metavar="FILE", help="The .csv or .parquet file. The report goes to FILE.html.")],
    dataset: Annotated[str | None, Option(metavar="ID[:protected=COL]", help="A bundled dataset.")] = None,
    data: Data = None,
    method: Annotated[
        str | None,
        Option(metavar="ID[:KEY=VALUE,...]", help="Default: fair-teacher, or private-teacher with --epsilon."),
    ] = None,
    rows: Annotated[
        int | None, Option(metavar="N", min=1, help="At most 10,000,000. Default: as in the real table.")
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, help="It fixes the file on one installation, except with --epsilon.")
    ] = 0,
    rule: Annotated[
        list[str] | None, Option(metavar="EXPRESSION", help="What holds in every row, such as 'worked <= age - 18'.")
    ] = None,
    labels: Annotated[
        Literal["drawn", "exact"], Option(help="Draw a teacher's labels with real noise, or write its decisions.")
    ] = "drawn",
    epsilon: Annotated[
        float | None, Option(metavar="X", help="Guarantee differential privacy. Smaller is safer, and 1 is usual.")
    ] = None,
    delta: Annotated[
        float | None, Option(metavar="X", help="The chance that the guarantee fails. Default: 1e-9.")
    ] = None,
    most_rows: Annotated[
        int | None, Option(metavar="N", help="With --epsilon and --person, a person's rows that count. Default: 1.")
    ] = None,
    in_full: InFull = False,
    force: Annotated[bool, Option("--force", help="Replace files that this command did not write.")] = False,
    **columns: Any,
) -> None:
    """Write a synthetic table that trains fair classifiers, and a report on its fairness, realism and privacy.

    Name the real table with --dataset or --data. A fifth of its people is held out for the report. Only --epsilon
    guarantees privacy: then hand out the table with FILE.privacy.txt, and keep the report to yourself.

    It never replaces the real table. A synthetic table that you have edited is replaced only with --force.
    """
    from evenhand.bench.command_line import command_line
    from evenhand.bench.study.dataset_entry import DatasetEntry
    from evenhand.bench.study.parsing import parse_entry
    from evenhand.bench.synthesis.generate import check_row_count, choose_generator, generate
    from evenhand.bench.synthesis.synthetic import check_destination, statement_path
    from evenhand.datasets import InputError
    from evenhand.datasets.reading.files.formats import file_of
    from evenhand.methods.generators.private_teacher import PrivateTeacher
    from evenhand.reports.formats.terminal import printable

    with refusing_bad_input():
        if (dataset is None) == (data is None):
            raise InputError("Name the real table with either --dataset ID or --data FILE.")
        roles = column_roles(data, **columns)
        if rows is not None:
            check_row_count(rows)
        check_destination(out, source=file_of(data), force=force)
        budget = {"epsilon": epsilon, "delta": delta, "most_rows": most_rows}
        generator = choose_generator(method, seed, budget)
        options: dict[str, Any] = {"method": method or generator.id, "rows": rows, "seed": seed, "rule": rule or ()}
        options |= {"labels": labels, **budget}
        if data and isinstance(generator, PrivateTeacher):  # It has a reading of its own.
            synthetic = generate(data, **options, **roles)
        else:
            real = parse_entry(DatasetEntry, dataset or {"file": data, **roles}, "In the options").load(Path())
            for line in real.summary():
                echo(printable(line), err=True)
            synthetic = generate(real, **options)
        # The report may be handed out, so it names no folder.
        given = {"dataset": dataset, "data": data and data.name, **columns, **options, "out": out.name}
        command = command_line(["generate"], given)
        synthetic = replace(synthetic, quality=replace(synthetic.quality, command=command))
        report = synthetic.save(out, force=force)
    synthetic.quality.document.print(in_full=in_full)
    statement = f", its statement {statement_path(out)}" if synthetic.statement else ""
    echo(printable(f"Wrote {out}{statement} and its report {report}"), err=True)
