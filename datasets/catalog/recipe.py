"""How a named dataset is made from its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.catalog.downloads.files import RemoteFile
from evenhand.metrics.outcome import YES_OR_NO, Outcome

FILES = Path(__file__).parent / "files"


@dataclass(frozen=True)
class Recipe:
    """A table and the roles of its columns. Every column without a role is a feature.

    Attributes
    ----------
    card : Card
        What reports say about the data.
    table : callable
        Returns the table. Numbers are taken as amounts, so codes must be text or categorical.
    label, favorable
        The column with the true outcome, and its favorable value.
    privileged : mapping
        Each usual protected attribute, with its privileged group. The first is the default.
    never_features : tuple of str
        Columns that serve only as a protected attribute.
    groupings : mapping
        For a column with too many values, a function that joins them into groups. It applies when the column is
        protected under its plain name, and not when it is a feature, is cut or is set against one value.
    person, weight : str, optional
        The column that says who a row is about, and the one with survey weights.
    extras : tuple of str
        Columns of time and place, which a split can go by.
    files : tuple of RemoteFile
        What is downloaded and checked before ``table`` is called.
    rows : int, optional
        How many rows the table has, for listings that do not load it.
    published_coding : tuple, optional
        Where a paper correlates integer codes with the group: a function that returns them, and the group's column.
    numeric : bool
        Whether the label is a number. It may then be ``log(COLUMN)``, and ``favorable`` is ``high`` or ``low``.
    """

    card: Card
    table: Callable[[], pd.DataFrame]
    label: str
    favorable: object
    privileged: Mapping[str, str]
    never_features: tuple[str, ...] = ()
    groupings: Mapping[str, Callable[[pd.Series], pd.Series]] = field(default_factory=dict)
    person: str | None = None
    weight: str | None = None
    extras: tuple[str, ...] = ()
    files: tuple[RemoteFile, ...] = ()
    rows: int | None = None
    published_coding: tuple[Callable[[], pd.DataFrame], str] | None = None
    numeric: bool = False

    @property
    def outcome(self) -> Outcome:
        """What its label is."""
        return (
            Outcome("number", "low" if self.favorable == "low" else "high", self.label) if self.numeric else YES_OR_NO
        )


def read_shipped(name: str) -> pd.DataFrame:
    """Read one of the package's data files."""
    return pd.read_csv(FILES / f"{name}.csv.gz", keep_default_na=False)


def name_codes(table: pd.DataFrame, meanings: Mapping[str, Mapping[Any, str]]) -> pd.DataFrame:
    """Return the table with names in place of these columns' codes. A code with no name becomes a missing value."""
    return table.assign(**{column: table[column].map(names) for column, names in meanings.items()})
