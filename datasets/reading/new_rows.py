"""New rows, as a user's file or frame has them, read in the way in which the training table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.dataset import Dataset, as_features
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.forms import Form
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.cells.column_types import type_column
from evenhand.datasets.reading.cells.known_values import match_categories
from evenhand.datasets.reading.cells.missing import is_marker
from evenhand.datasets.reading.groups import CUTS, form_groups, name_values, parse_attribute
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.spelling import fold, value_key
from evenhand.datasets.reading.table import Table
from evenhand.metrics.groups import intersect_groups


@dataclass(frozen=True, eq=False)
class ColumnReader:
    """How one column is read: as one of some ``categories``, or else as the ``kind`` that ``--type`` would name."""

    kind: str = "number"
    categories: pd.CategoricalDtype | None = None
    decimal: str | None = None

    def read(self, table: Table, name: str, options: Options) -> pd.Series:
        """Return the column of a table in its training type."""
        if self.categories is not None:
            cells = table.given(name) if len(table.places[name]) == 1 else table.column(name)
            return match_categories(cells, self.categories, options.missing, from_frame=table.declares_types)
        cells = table.column(name)
        if self.kind == "number" and is_any_real_numeric_dtype(cells) and not options.missing:
            return cells
        if cells.isna().all() or (cells.dtype == "str" and is_marker(pd.Series(cells.dropna().unique())).all()):
            return pd.Series(np.nan, index=cells.index, name=name)
        if cells.dtype.kind == "b":
            return cells.astype("float64")
        options = replace(options, type={}, decimal=self.decimal or options.decimal)
        read = partial(type_column, table, name, options, cells.index)
        try:
            return read(kind=self.kind).values
        except InputError:
            if self.kind.startswith("date:") and cells.dropna().astype("str").str.match(r"\d{4}-\d\d-\d\d").all():
                return read(kind="date").values  # The standard's spelling can mean nothing else.
            raise


@dataclass(frozen=True, eq=False)
class RowReader:
    """Types, categories and spellings. It holds no row.

    Attributes
    ----------
    features, sources : mapping
        How to read each feature, and each protected column.
    value_names : mapping
        For each protected column that is not cut, what training called each of its categories.
    attributes : list of str
        What makes the groups, as in ``race=White``.
    person : str or None
        The column that says who a row is about.
    """

    features: Mapping[Any, ColumnReader]
    sources: Mapping[str, ColumnReader]
    value_names: Mapping[str, list[str]]
    attributes: Sequence[str]
    person: str | None
    options: Options

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Return the reader of rows like those of ``data``."""
        features = {name: _column_reader(name, dtype, data.layout) for name, dtype in data.X.dtypes.items()}
        attributes = [] if data.layout is None else data.protected.split(" × ")
        sources, value_names = {}, {}
        for attribute in attributes:
            assert data.layout is not None
            name, sign, _ = parse_attribute(attribute, list(data.layout.originals))
            cells = data.layout.originals[name]
            if sign in CUTS:
                sources[name] = _column_reader(name, cells.dtype, data.layout)
            else:
                values = pd.factorize(cells)[1]
                sources[name] = ColumnReader(categories=pd.CategoricalDtype(values.tolist()))
                value_names[name] = name_values(values).tolist()
        person = None if data.people is None or data.people.name is None else str(data.people.name)
        options = Options() if data.layout is None else Options(**data.layout.reading)
        return cls(features, sources, value_names, attributes, person, options)

    def read_features(self, table: Table) -> pd.DataFrame:
        """Return the features, as methods take them."""
        return as_features(self._read(table, self.features, "which the method was trained on"))

    def read_groups(self, table: Table) -> pd.Series:
        """Return each row's group."""
        columns = self._read(table, self.sources, "from which this method takes each row's group")
        if columns.empty:
            raise InputError("This method decides by group. Pass sensitive_features as well.")
        if lacking := columns.isna().any(axis="columns").sum():
            raise InputError(f"This method decides by group, and {lacking:,} rows lack {listed(columns)}. Fill it in.")
        return intersect_groups([self._read_attribute(columns, attribute) for attribute in self.attributes])

    def _read_attribute(self, columns: pd.DataFrame, attribute: str) -> pd.Series:
        name, sign, value = parse_attribute(attribute, list(columns))
        if sign in CUTS:
            return form_groups(columns, [attribute])[0]
        known = self.value_names[name]
        unseen = columns[name].cat.categories[len(known) :]
        names = [*known, *(one if isinstance(one, str) else value_key(one) for one in unseen)]
        if sign:
            names = [value if one == value else f"not {value}" for one in names]
        return pd.Series(pd.Categorical(names).take(columns[name].cat.codes))

    def _read(self, table: Table, columns: Mapping[Any, ColumnReader], purpose: str) -> pd.DataFrame:
        spellings = {fold(name): name for name in table.names}
        if absent := [name for name in columns if fold(name) not in spellings]:
            raise InputError(f"The new rows lack the columns {listed(absent)}, {purpose}.")
        read = {name: column.read(table, spellings[fold(name)], self.options) for name, column in columns.items()}
        return pd.DataFrame(read, copy=False)


def _column_reader(name: str, dtype: Any, layout: Layout | None) -> ColumnReader:
    if dtype == "category":
        return ColumnReader(categories=dtype)
    if layout is None:
        return ColumnReader()
    form = layout.forms.get(name, Form())
    if name not in layout.steps:
        return ColumnReader(decimal=form.decimal)
    has_zone = getattr(layout.dtypes[name], "tz", None) is not None  # Its pattern has only one zone.
    return ColumnReader(f"date:{form.pattern}" if form.pattern and not has_zone else "date")
