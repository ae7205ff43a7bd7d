"""The options that say what the columns of a user's table mean. ``run``, ``audit`` and ``generate`` share them."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Data = Annotated[Path | None, Option(metavar="FILE", help="Your own table: CSV, TSV, Parquet or xlsx.")]
Label = Annotated[str | None, Option(metavar="COL", help="The column with the true outcome.")]
Favorable = Annotated[list[str] | None, Option(metavar="VALUE", help="An outcome that is good for the person.")]
Unfavorable = Annotated[
    list[str] | None, Option(metavar="VALUE", help="Another outcome. Needed when there are more than two.")
]
Protected = Annotated[
    list[str] | None,
    Option(metavar="COL", help="A column, COL=VALUE or a cut such as 'age>25'. Several form intersections."),
]
Privileged = Annotated[
    str | None, Option(metavar="VALUE", help="Of two groups, the one that comes first in signed differences.")
]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="A column that is no feature.")]


def column_roles(file: Path | None, **options: Any) -> dict[str, Any]:
    """Return the options that were given, as keywords for ``from_file``. They need a file, and it needs three.

    Examples
    --------
    >>> column_roles(Path("loans.csv"), label="paid", favorable=["yes"], protected=["sex"], privileged=None)
    {'label': 'paid', 'favorable': ['yes'], 'protected': ['sex']}
    """
    from evenhand.datasets import InputError

    given = {name: value for name, value in options.items() if value is not None}
    if file is None and given:
        raise InputError(f"--{next(iter(given))} describes your own table. Name that with --data FILE.")
    missing = [f"--{name}" for name in ("label", "favorable", "protected") if name not in given]
    if file is not None and missing:
        raise InputError(f"Say what the columns of {file} mean, with {' and '.join(missing)}.")
    return given
