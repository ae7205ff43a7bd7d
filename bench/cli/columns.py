"""The options that say what the columns of a user's table mean. ``run``, ``audit`` and ``generate`` share them."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Data = Annotated[
    Path | None,
    Option(metavar="FILE", help="Your own table: CSV, TSV, xlsx, Parquet and more, or - for standard input."),
]

_One, _Many = str | None, list[str] | None
COLUMN_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "label": (
        _One,
        "COL",
        "The column with the true outcome, a cut such as 'salary>50000' that good outcomes meet, or 'log(salary)'.",
    ),
    "favorable": (_Many, "VALUE", "An outcome that is good for the person. It can repeat. For a number: high or low."),
    "unfavorable": (_Many, "VALUE", "Another outcome. With more than two outcomes, each must be named."),
    "protected": (
        _Many,
        "COL",
        "The groups: COL for one per value, COL=VALUE for one against the rest, or a cut such as 'age>25'. "
        "Repeat it for intersections.",
    ),
    "privileged": (_One, "VALUE", "Of two groups, the first in a gap. Without it, a gap is highest minus lowest."),
    "person": (_One, "COL|none", "The column that says who a row is about, or none if every row is another person."),
    "weight": (_One, "COL", "The column with each row's weight: a finite number, 0 or more."),
    "drop": (_Many, "COL", "A column to leave out of the features. It can repeat."),
    "keep": (
        _Many,
        "COL",
        "A column to keep as a feature, though it looks like an identifier, the label or the group.",
    ),
    "missing": (
        _Many,
        "VALUE",
        "What stands for a missing value, in any column or, as COL=VALUE, in one. With '', only empty cells do.",
    ),
    "type": (_Many, "COL=TYPE", "A column's type: number, category, date, or a pattern such as date:%d/%m/%Y."),
    "decimal": (_One, "MARK", "The decimal mark: a point or a comma."),
    "encoding": (_One, "NAME", "A text file's encoding, such as cp1252. By default it is detected."),
    "no_header": (bool, "", "The first row is data. Columns are then named 1, 2, 3 and so on."),
}
"""Each option's type, placeholder and help, by its name, which is also its keyword in ``from_file``."""


def with_column_options(command: Callable[..., None]) -> Callable[..., None]:
    """Declare the column options for a command that takes them as ``**columns``."""
    signature = inspect.signature(command)
    own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    for name, (kind, metavar, text) in COLUMN_OPTIONS.items():
        option = Option(_flag(name), metavar=metavar or None, help=text, rich_help_panel="The columns of your table")
        command.__annotations__[name] = annotation = Annotated[kind, option]
        default = False if kind is bool else None
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    command.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    return command


def column_roles(file: Path | None, **options: Any) -> dict[str, Any]:
    """Return the options that were given, as keywords for ``from_file``. They need a file, which needs its roles.

    Examples
    --------
    >>> column_roles(Path("loans.csv"), label="paid", favorable=["yes"], protected=["sex"], privileged=None)
    {'label': 'paid', 'favorable': ['yes'], 'protected': ['sex']}
    """
    from evenhand.datasets import InputError
    from evenhand.datasets.reading.options import needs_favorable

    given = {name: value for name, value in options.items() if value not in (None, False)}
    if file is None and given:
        raise InputError(f"{_flag(next(iter(given)))} describes your own table. Name that with --data FILE.")
    needed = ["label", *["favorable"] * needs_favorable(given.get("label", "")), "protected"]
    missing = [_flag(name) for name in needed if name not in given]
    if file is not None and missing:
        raise InputError(f"Say what the columns of {file} mean, with {' and '.join(missing)}.")
    return given


def _flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"
