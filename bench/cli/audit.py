"""``evenhand audit``."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, echo

from evenhand.bench.cli.columns import with_column_options
from evenhand.bench.cli.exits import InFull, refusing_bad_input

_Many = list[str] | None
_Format = Literal["text", "md", "tex", "json", "html"]


@with_column_options
def audit_command(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A table: CSV, TSV, xlsx, Parquet and more, or - for standard input.")
    ],
    prediction: Annotated[str | None, Option(metavar="COL", help="The column with the decisions.")] = None,
    score: Annotated[str | None, Option(metavar="COL", help="The column with scores, in place of decisions.")] = None,
    selected: Annotated[
        _Many,
        Option(
            metavar="VALUE",
            help="A decision that is good for the person. Default: as for --favorable. "
            "For scores: high (the default) or low.",
        ),
    ] = None,
    threshold: Annotated[
        _Many,
        Option(
            metavar="X|median|top=SHARE",
            help="Where to cut the scores, up to 20 times: top=0.1 selects the best tenth. Default: the median.",
        ),
    ] = None,
    reference: Annotated[
        _Many, Option(metavar="COL=VALUE", help="The group to compare with. Default: the most selected.")
    ] = None,
    by: Annotated[
        _Many, Option(metavar="COL", help="Also compare the groups within each value of a column, such as the month.")
    ] = None,
    min_share: Annotated[
        float | None, Option(metavar="X", help="Leave groups under this share out of ratios and gaps, as in 0.02.")
    ] = None,
    show_small_groups: Annotated[
        bool, Option("--show-small-groups", help="Show the rates of groups of under five people, for Local Law 144.")
    ] = False,
    scan: Annotated[bool, Option("--scan", help="Search all columns for the subgroups treated worst.")] = False,
    require: Annotated[
        _Many, Option(metavar="'METRIC>=X'", help="A bound for the whole interval, such as 'four_fifths>=0.8'.")
    ] = None,
    plugin: Annotated[list[Path] | None, Option(metavar="FILE.py", help="A file that defines metrics.")] = None,
    output: Annotated[_Format, Option("--format", help="How to print the result.")] = "text",
    in_full: InFull = False,
    **columns: Any,
) -> None:
    """Measure decisions or scores that you already have, for each group and overall, with intervals.

    It needs --protected, and --prediction or --score. With --label and --favorable it also measures errors, of a
    number too. Several protected attributes are audited each alone and together.

    The exit status is 1 if a requirement fails, 2 for bad input, and 3 if a requirement is undecided and none fails.
    """
    from evenhand.bench.auditing.audit import audit
    from evenhand.reports.formats.terminal import printable

    with refusing_bad_input():
        found = audit(
            file,
            prediction=prediction,
            score=score,
            selected=selected,
            threshold=threshold,
            reference=reference,
            by=by,
            min_share=min_share,
            show_small_groups=show_small_groups,
            scan=scan,
            require=require,
            plugin=plugin,
            **columns,
        )
    if output == "text":
        found.print(in_full=in_full)
    else:
        writers = {"md": found.to_markdown, "tex": found.to_latex, "json": found.to_json, "html": found.to_html}
        echo(writers[output]().rstrip().encode())  # As UTF-8, whatever the console's encoding.
    for requirement in found.requirements:
        echo(printable(f"Requirement {requirement.title}: {requirement.verdict_in_words}."), err=True)
    verdicts = {requirement.verdict for requirement in found.requirements}
    raise Exit(1 if "failed" in verdicts else 3 if "undecided" in verdicts else 0)
