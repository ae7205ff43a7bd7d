"""The rows of a table that have an outcome and a group. A benchmark and an audit both start from these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.reading.groups import column_of, form_groups
from evenhand.datasets.reading.outcomes import code_outcomes
from evenhand.datasets.reading.spelling import find


@dataclass(frozen=True)
class Roles:
    """What a user says about a table. ``outcomes`` is the label column and, in an audit, the decision column."""

    outcomes: Sequence[str]
    favorable: Sequence[object]
    unfavorable: Sequence[object]
    protected: Sequence[str]
    privileged: object = None

    @classmethod
    def of(cls, outcomes: Sequence[str], favorable: Any, unfavorable: Any, protected: Any, privileged: Any) -> Self:
        """Return the roles, from single values or lists of them."""
        attributes = [str(attribute) for attribute in as_list(protected)]
        if not attributes or not as_list(favorable):
            raise InputError("Name at least one protected column and one favorable value.")
        return cls([str(name) for name in outcomes], as_list(favorable), as_list(unfavorable), attributes, privileged)

    @property
    def named(self) -> list[str]:
        """The columns and attributes that the header must hold."""
        return [*self.outcomes, *self.protected]

    def columns(self, table: pd.DataFrame) -> list[str]:
        """Return the outcome columns and then the protected ones, as a table spells them."""
        outcomes = [find("column", name, table) for name in self.outcomes]
        columns = outcomes + list(dict.fromkeys(column_of(attribute, table) for attribute in self.protected))
        for name in outcomes:
            if columns.count(name) > 1:
                raise InputError(f"Column {name!r} is named for two roles. Each needs a column of its own.")
        return columns


@dataclass(frozen=True, eq=False)
class People:
    """The complete rows of a table, numbered from 0.

    Attributes
    ----------
    outcomes : DataFrame
        The outcome columns, with 1 for favorable.
    sources : list of str
        The columns that the groups come from.
    left_out : int
        How many rows lack an outcome or a group.
    lacking : dict
        How many rows lack each of those columns.
    """

    table: pd.DataFrame
    outcomes: pd.DataFrame
    groups: pd.Series
    sources: list[str]
    privileged: str | None
    left_out: int
    lacking: dict[str, int]

    @classmethod
    def of(cls, table: pd.DataFrame, roles: Roles) -> Self:
        """Pick the rows, code their outcomes and form their groups."""
        columns = roles.columns(table)
        outcomes = columns[: len(roles.outcomes)]
        is_empty = table[columns].isna()
        lacking = {name: int(count) for name, count in is_empty.sum().items() if count}
        for name in lacking:
            if len(values := table[name].dropna().unique()) == 1:
                raise InputError(
                    f"Column {name!r} holds only {listed(values)} and empty cells. If an empty cell stands for "
                    "another value, write that value."
                )
        kept = (table[~is_empty.any(axis="columns")] if lacking else table).reset_index(drop=True)
        if kept.empty:
            raise InputError(f"No row has a value in each of the columns {listed(columns)}.")
        coded = code_outcomes(kept[outcomes], roles.favorable, roles.unfavorable)
        groups, sources = form_groups(kept, roles.protected)
        names = groups.cat.categories
        if len(names) < 2:
            raise InputError(f"{groups.name!r} makes only one group, {listed(names)}. A comparison needs two.")
        privileged = None if roles.privileged is None else find("group", roles.privileged, names)
        return cls(kept, coded, groups, sources, privileged, len(table) - len(kept), lacking)


def as_list(values: Any) -> list[Any]:
    """Return one value, or several, as a list."""
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [] if values is None else [values]
