"""The table that every method receives."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evenhand.datasets.catalog.card import Card
from evenhand.datasets.errors import InputError
from evenhand.datasets.layout import Layout
from evenhand.metrics.outcome import YES_OR_NO, Outcome

_BY_ROW = ("X", "y", "groups", "weights", "positions", "people", "extras", "unpooled")

RARE = "(rare)"
"""The one category of all values that fewer than five people in a user's table hold."""

COLUMN_NOTES = ("Features:", "Columns dropped:")
"""How the notes start that a terminal shows as a table."""


@dataclass(frozen=True)
class LeftOut:
    """How many rows of a group are left out for a reason, such as ``without 'repaid'``. None is an unknown group."""

    reason: str
    group: str | None
    rows: int


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and groups of the same rows.

    Attributes
    ----------
    X : DataFrame
        The features, without the protected attribute. Each column is numeric or categorical.
    y : Series
        The labels: 1 is the favorable outcome and 0 the other. A numeric label holds its numbers.
    groups : Series
        Each row's group, as a categorical of names.
    weights : Series or None
        Row weights. None means that all rows count alike.
    privileged : str or None
        With two groups, the one that comes first in a signed difference.
    name, protected : str
        What results call the dataset and its protected attribute.
    layout : Layout or None
        How to write rows as the original table had them.
    card : Card or None
        Where the data comes from.
    notes : tuple of str
        Sentences on how the table was understood. Runs print them and reports repeat them.
    warnings : tuple of str
        What may make every result wrong, such as a feature that nearly is the label. Reports lead with these.
    positions : Series or None
        Each row's position in the table that it came from, counted from 0. Made-up rows have none.
    people : Series or None
        A whole number for the person that each row is about. None means that every row is another person.
    extras : DataFrame or None
        Columns that are no features and that a split can go by, such as a state or a date.
    unpooled : DataFrame or None
        The features that hold ``RARE``, as they were read. Only a model that was trained elsewhere may see them.
    left_out : tuple of LeftOut
        The rows of the original table that are not here.
    gives_group_away : tuple of str
        The features that the user kept though each alone tells the group. With one, no method is group-blind.
    column_table : tuple of str
        For a user's table, the lines of a table of its columns.
    outcome : Outcome
        Whether the label is yes or no, or a number.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series
    weights: pd.Series | None = None
    privileged: str | None = None
    name: str = "data"
    protected: str = "group"
    layout: Layout | None = None
    card: Card | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    positions: pd.Series | None = None
    people: pd.Series | None = None
    extras: pd.DataFrame | None = None
    unpooled: pd.DataFrame | None = None
    left_out: tuple[LeftOut, ...] = ()
    gives_group_away: tuple[str, ...] = ()
    column_table: tuple[str, ...] = ()
    outcome: Outcome = YES_OR_NO

    def __post_init__(self) -> None:
        # A method may put other rows in a Dataset's place with ``replace``. Where the old ones came from is then moot.
        for name in ("positions", "people", "extras", "unpooled"):
            origin = getattr(self, name)
            if origin is not None and len(origin) != len(self.y):
                object.__setattr__(self, name, None)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def group_names(self) -> tuple[str, ...]:
        """The groups, in the order of ``group_codes``."""
        return tuple(self.groups.cat.categories)

    @property
    def group_codes(self) -> np.ndarray:
        """Each row's position in ``group_names``."""
        return np.asarray(self.groups.cat.codes, dtype=np.intp)

    @property
    def person_codes(self) -> np.ndarray:
        """Each row's person, numbered from 0 in the order in which they first appear."""
        return np.arange(len(self)) if self.people is None else np.asarray(pd.factorize(self.people)[0])

    @property
    def sides(self) -> pd.Series:
        """The labels as 0 and 1, by which splits are stratified. See ``label_sides``."""
        return label_sides(self.y, self.outcome)

    @property
    def cell_sizes(self) -> np.ndarray:
        """How many rows each group has on each of the ``sides``: with the unfavorable label, and the favorable."""
        return np.bincount(2 * self.group_codes + self.sides, minlength=2 * len(self.group_names)).reshape(-1, 2)

    def summary(self) -> list[str]:
        """Return the lines that tell a user how the table was understood."""
        notes = [note for note in self.notes if not (self.column_table and note.startswith(COLUMN_NOTES))]
        return [*self.warnings, *notes, *self.column_table]

    def take(self, rows: ArrayLike) -> Self:
        """Return the rows at these positions, numbered from 0 again."""
        parts = {name: getattr(self, name) for name in _BY_ROW}
        taken = {name: part.iloc[rows].reset_index(drop=True) for name, part in parts.items() if part is not None}
        return replace(self, **taken)

    def restore(self, rows: "Dataset", *, random_state: int = 0) -> pd.DataFrame:
        """Write rows, such as a generator's sample, with this table's columns, types and spellings.

        Where a group stands for several values (``age>25``), one is drawn at its rate within the group.
        """
        if self.layout is None:
            raise InputError("This Dataset has no original table. Make it with load() or from_frame().")
        if self.outcome.is_number:
            raise InputError("Only a table with a yes-or-no label can be written back. Cut it, as in 'salary>50000'.")
        return self.layout.restore(rows.X, rows.y, rows.groups, np.random.default_rng(random_state))

    def digest(self) -> str:
        """Return a hash of everything in the table that can change a result."""
        parts = {name: getattr(self, name) for name in _BY_ROW if getattr(self, name) is not None}
        types = [list(dtype.categories) if dtype == "category" else str(dtype) for dtype in self.X.dtypes]
        names = list(parts), list(self.X), [] if self.extras is None else list(self.extras)
        digest = hashlib.sha256(repr((names, types, self.group_names, self.privileged)).encode())
        for part in parts.values():
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        return digest.hexdigest()


def label_sides(y: pd.Series, outcome: Outcome) -> pd.Series:
    """Return yes-or-no labels as they are. Numbers become 1 in their upper half, and 0 in the lower."""
    if not outcome.is_number:
        return y
    above, from_middle = y > y.median(), y >= y.median()
    return min(above, from_middle, key=lambda upper: abs(upper.mean() - 0.5)).astype("int64")


def as_features(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with each column numeric or categorical, and rows numbered from 0. Times become days."""
    times = [name for name, dtype in table.dtypes.items() if dtype.kind in "Mm"]
    if times:
        table = table.copy()
        for name in times:
            table[name] = as_days(table[name])
    types = {name: kind for name, dtype in table.dtypes.items() if (kind := _feature_type(table, name, dtype))}
    return (table.astype(types) if types else table).reset_index(drop=True)


def as_days(times: pd.Series) -> pd.Series:
    """Return durations in days, and points in time in days since 1970 began. A time with no zone counts as UTC.

    Examples
    --------
    >>> as_days(pd.Series(pd.to_datetime(["1970-01-03 12:00", None]))).tolist()
    [2.5, nan]
    """
    if times.dtype.kind == "M":
        times = pd.to_datetime(times, utc=True) - pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")
    return (times / pd.Timedelta(days=1).as_unit("s")).astype("float64")


def _feature_type(table: pd.DataFrame, name: str, dtype: object) -> str:
    """Return the type that a column needs, or nothing if it has one that methods take."""
    if dtype == "category" or (isinstance(dtype, np.dtype) and dtype.kind in "iuf"):
        return ""
    if not pd.api.types.is_any_real_numeric_dtype(dtype):
        return "category"
    return "int64" if pd.api.types.is_integer_dtype(dtype) and not table[name].hasnans else "float64"
