"""New rows, as a user's file or frame has them, read in the way in which the training table was read.

A cell in another notation than training's stops the reading, since its fellows may be misread too. A row that is
unlike any in training gets a reason for which nothing may be decided about it.
"""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.dataset import RARE, Dataset, as_days, as_features
from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.forms import Form, Notation
from evenhand.datasets.layout import Layout
from evenhand.datasets.reading.cells.column_types import TypedColumn, type_column
from evenhand.datasets.reading.cells.known_values import match_categories
from evenhand.datasets.reading.cells.missing import is_marker
from evenhand.datasets.reading.files.formats import read_table
from evenhand.datasets.reading.groups import CUTS, form_groups, name_values, parse_attribute
from evenhand.datasets.reading.options import Options, as_list
from evenhand.datasets.reading.spelling import fold, looks_like
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.groups import intersect_groups

TEN_YEARS = 3653
"""In days. New rows are later than the training rows, however short a time those cover."""

MOST_SPELLINGS = 1000
"""Of a column's new values, only so many of the commonest are compared with every category."""


@dataclass(frozen=True, eq=False)
class CategoryReader:
    """A column whose values are some ``categories``."""

    categories: pd.CategoricalDtype

    def read(self, table: RawTable, name: str, options: Options, *, pool: bool = True) -> pd.Series:
        """Return a categorical that starts with the training categories. New values are rare ones, or follow those."""
        cells = table.given(name) if len(table.places[name]) == 1 else table.column(name)
        return match_categories(cells, self.categories, options.missing, from_frame=table.declares_types, pool=pool)

    def has_value(self, values: pd.Series) -> pd.Series:
        """Whether each row has a category that training had."""
        return values.cat.codes.between(0, len(self.categories.categories) - 1)

    def is_foreign(self, unpooled: pd.Series) -> pd.Series:
        """Whether each value is in another coding: a third of two, a number among words or a word among numbers."""
        texts = pd.Series(unpooled.cat.categories).astype("str")
        is_new = texts.index >= len(self.categories.categories)
        is_common = ~is_new & (texts != RARE)
        is_number = pd.to_numeric(texts, errors="coerce").notna()
        is_unlike = ~is_number.isin(is_number[is_common]) | (is_common.sum() == 2)
        return unpooled.cat.codes.isin(texts.index[is_new & is_unlike & ~is_marker(texts) & is_common.any()])

    def is_misspelled(self, values: pd.Series) -> pd.Series:
        """Whether each value looks like a category of training's, and is neither that nor among the rare ones."""
        known = self.categories.categories
        new = values.cat.categories[len(known) :]
        return values.isin([value for value in new if any(looks_like(value, other) for other in known)])

    def near_misses(self, unpooled: pd.Series) -> dict[str, str]:
        """Return the new values that are spelled nearly like a common category, each with that category."""
        known = self.categories.categories
        common = {fold(category): str(category) for category in known if category != RARE}
        new = unpooled[~self.has_value(unpooled)].astype("str").value_counts().index
        words = new[~new.str.contains(r"\d")]  # Codes that differ by a digit are other codes.
        found = {}
        for value in words[:MOST_SPELLINGS]:
            for nearest in get_close_matches(fold(value), common, n=1, cutoff=0.8):
                if looks_like(value, nearest):
                    found[value] = common[nearest]
        return found


@dataclass(frozen=True, eq=False)
class NumberReader:
    """A column of numbers or times, of the ``kind`` that ``--type`` would name, written in some ``form``.

    Values outside ``low`` and ``high`` are far from training's. ``is_whole`` says that it had only whole numbers.
    """

    kind: str = "number"
    form: Form = field(default_factory=Form)
    low: float = -np.inf
    high: float = np.inf
    is_whole: bool = False

    @classmethod
    def of(cls, values: pd.Series, layout: Layout | None) -> Self:
        """Return the reader of a training column."""
        form = layout.forms.get(values.name, Form()) if layout else Form()
        kind = "number"
        if layout and values.name in layout.steps:
            has_zone = getattr(layout.dtypes[values.name], "tz", None) is not None  # Its pattern has only one zone.
            kind = f"date:{form.pattern}" if form.pattern and not has_zone else "date"
        return cls(kind, form).around(values)

    def around(self, values: pd.Series) -> Self:
        """Return the reader for which a value is far if it lies beyond the range of these by more than its width.

        Among amounts, so is one under a tenth of the smallest, as 45.9 for 45,900 is.
        """
        numbers = _as_numbers(values).dropna()
        least, most = numbers.min(), numbers.max()
        if not least < most:  # A model learns nothing from such a column.
            return replace(self, low=-np.inf, high=np.inf, is_whole=False)
        if self.kind != "number":
            width = max(most - least, TEN_YEARS)
            return replace(self, low=least - width, high=most + width)
        low = max(least - (most - least), least // 10 if least >= 0 else -np.inf)
        return replace(self, low=low, high=most + (most - least), is_whole=bool((numbers % 1 == 0).all()))

    def read(self, table: RawTable, name: str, options: Options) -> pd.Series:
        """Return the column's numbers or times, or refuse another notation than training's."""
        cells = table.column(name)
        if cells.isna().all() or (cells.dtype == "str" and is_marker(pd.Series(cells.dropna().unique())).all()):
            return pd.Series(np.nan, index=cells.index, name=name)
        if cells.dtype.kind == "b":
            return cells.astype("float64")
        is_typed = self.kind == "number" and is_any_real_numeric_dtype(cells) and not options.missing
        typed = TypedColumn(cells) if is_typed else self._type(table, name, options)
        self._check_units(cells, typed)
        placeholders = self.form.placeholders
        return typed.values.mask(typed.values.isin(placeholders)) if placeholders else typed.values

    def has_value(self, values: pd.Series) -> pd.Series:
        """Whether each row has one."""
        return values.notna()

    def is_far(self, values: pd.Series) -> pd.Series:
        """Whether each value is far from training's. So is a share where that had whole numbers, as 0.06 for 6 is."""
        numbers = _as_numbers(values)
        return (numbers < self.low) | (numbers > self.high) | (self.is_whole & numbers.between(0, 1, "neither"))

    def _type(self, table: RawTable, name: str, options: Options) -> TypedColumn:
        def read(kind: str, decimal: str | None) -> TypedColumn:
            said = replace(options, decimal=decimal, missing=[*options.missing, ""])  # Guess at no placeholders.
            return type_column(table, name, said, table.column(name).index, kind=kind)

        kind = self.kind
        if kind.startswith("date:") and not kind.startswith("date:%Y-%d"):
            is_standard = table.column(name).dropna().astype("str").str.match(r"\d{4}-\d\d-\d\d").all()
            kind = "date" if is_standard else kind  # The standard's spelling can mean nothing else.
        try:
            typed = read(kind, options.decimal or self.form.decimal)
            if _notation(typed.form).thousands not in ("", _notation(self.form).thousands):
                return read(kind, options.decimal)  # The marks are not training's, so its decimal mark says nothing.
        except InputError as error:  # Its advice is about options that only a study has.
            cause = str(error).partition(". ")[0]
            decimal = ", name the decimal mark with --decimal . or --decimal ," if kind == "number" else ""
            raise InputError(
                f"{cause}. Write the column as in training{decimal} or name what is no value with --missing."
            ) from error
        return typed

    def _check_units(self, cells: pd.Series, typed: TypedColumn) -> None:
        """Refuse a unit that training lacked, and a number without training's. Only a currency sign may be left out."""
        trained, found = _units(self.form), _units(typed.form)
        if new := found - trained:
            had = f"had {listed(sorted(trained))}" if trained else "had plain numbers"
            raise InputError(
                f"Column {cells.name!r} has numbers with {listed(sorted(new))}, where training {had}. "
                "Write them as training did."
            )
        for unit in trained:
            if unicodedata.category(unit[-1]) != "Sc":
                is_bare = ~cells.astype("str").str.contains(unit, regex=False) & (typed.values.fillna(0) != 0)
                if is_bare.any():
                    raise InputError(
                        f"Column {cells.name!r} holds {listed(cells[is_bare].unique()[:3])}, where training had "
                        f"numbers with {unit!r}. Write them as training did."
                    )


ColumnReader = CategoryReader | NumberReader


class NewRows(NamedTuple):
    """The rows that may be decided on, and the ``reasons`` of the others. All are indexed by position."""

    features: pd.DataFrame
    groups: pd.Series | None
    reasons: pd.Series


@dataclass(frozen=True, eq=False)
class RowReader:
    """Types, categories, spellings and ranges. It holds no row.

    Attributes
    ----------
    features, sources : mapping
        How to read each feature, and each protected column.
    value_names : mapping
        For each protected column that is not cut, what training called each of its categories.
    attributes : list of str
        What makes the groups, as in ``race=White``.
    names, identifiers : list of str
        All columns of the training table, and those that said which row was which.
    most_missing : int
        The most features that a row may lack: half of them, or as many as some training row did, but never all.
    needed : list of str
        The features that no row may lack, such as an incumbent's scores.
    """

    features: Mapping[Any, ColumnReader]
    sources: Mapping[str, ColumnReader] = field(default_factory=dict)
    value_names: Mapping[str, list[str]] = field(default_factory=dict)
    attributes: Sequence[str] = ()
    names: Sequence[str] = ()
    identifiers: Sequence[str] = ()
    most_missing: int = 0
    needed: Sequence[str] = ()
    options: Options = field(default_factory=Options)

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Return the reader of rows like those of ``data``."""
        layout = data.layout
        features = {
            name: CategoryReader(column.dtype) if column.dtype == "category" else NumberReader.of(column, layout)
            for name, column in data.X.items()
        }
        reader = cls(features).around(data.X)
        if layout is None:
            return reader
        attributes = data.protected.split(" × ")
        sources: dict[str, ColumnReader] = {}
        value_names = {}
        for attribute in attributes:
            name, sign, _ = parse_attribute(attribute, list(layout.originals))
            if sign in CUTS:
                sources[name] = NumberReader.of(layout.originals[name], layout)
            else:
                values = pd.factorize(layout.originals[name])[1]
                sources[name] = CategoryReader(pd.CategoricalDtype(values.tolist()))
                value_names[name] = name_values(values).tolist()
        return replace(
            reader,
            sources=sources,
            value_names=value_names,
            attributes=attributes,
            identifiers=layout.identifiers,
            names=layout.names,
            options=Options(**layout.reading),
        )

    def around(self, X: pd.DataFrame) -> Self:
        """Return the reader that holds new rows against these training rows."""
        features = {
            name: column.around(X[name]) if isinstance(column, NumberReader) else column
            for name, column in self.features.items()
        }
        most_missing = max(len(features) // 2, X.isna().sum(axis="columns").max())
        return replace(self, features=features, most_missing=min(most_missing, len(features) - 1))

    def told(self, *, missing: Any = None, **options: Any) -> Self:
        """Return the reader with more ``missing`` values, and with other reading options in place of training's."""
        if options.get("decimal") not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {options['decimal']!r}.")
        given = {name: value for name, value in options.items() if value is not None}
        return replace(self, options=replace(self.options, missing=[*self.options.missing, *as_list(missing)], **given))

    def open(self, X: Any) -> RawTable:
        """Return the table in a frame or a file."""
        options = self.options
        if isinstance(X, str | PathLike):
            table = read_table(Path(X), list(map(str, self.features)), options.encoding, options.no_header)
            if options.no_header and len(table.names) != len(self.names):
                raise InputError(
                    f"{X} has {len(table.names)} columns, and the training table had {len(self.names)}. With no "
                    "header they go by position, so give it the same columns. The label's may be empty."
                )
            if options.no_header:
                table = replace(table, cells=table.cells.set_axis(self.names, axis="columns"))
        else:
            table = X if isinstance(X, RawTable) else RawTable.of(X)
        if not len(table.cells):
            raise InputError("The new table has no rows.")
        return table

    def read(self, table: RawTable, *, with_groups: bool) -> NewRows:
        """Return the features as methods take them, and the groups if they are wanted."""
        features = self.read_features(table)
        lacking = sum(~column.has_value(features[name]) for name, column in self.features.items())
        doubts = {
            "it has no features": lacking == len(self.features),
            "it lacks most features": lacking > self.most_missing,
            **{f"its {name!r} is missing": features[name].isna() for name in self.needed},
            **self._far_values(table, features, self.features),
        }
        self._check_codings(features)
        for name, column in self.features.items():
            if isinstance(column, CategoryReader):
                doubts[f"its {name!r} may be a misspelling of a value in training"] = column.is_misspelled(
                    features[name]
                )
        if with_groups:
            sources = self._read_sources(table)
            doubts |= self._far_values(table, sources, self.sources)
            for name, column in self.sources.items():
                doubts[f"its {name!r} is missing, or none that training saw"] = ~column.has_value(sources[name])
        found = [pd.Series(why, index=features.index[holds], dtype="str") for why, holds in doubts.items()]
        reasons = pd.concat([table.not_people, *found])
        reasons = reasons[~reasons.index.duplicated()].sort_index()
        rows = features.index.difference(reasons.index)
        groups = self._groups(sources.loc[rows]).set_axis(rows) if with_groups and len(rows) else None
        return NewRows(features.drop(reasons.index), groups, reasons)

    def read_features(self, table: RawTable) -> pd.DataFrame:
        """Return the features of every row, however unlike the training rows."""
        return as_features(self._read(table, self.features, "which the method was trained on"))

    def read_groups(self, table: RawTable) -> pd.Series:
        """Return the group of every row."""
        sources = self._read_sources(table)
        for name, column in self.sources.items():
            if lacking := (~column.has_value(sources[name])).sum():
                raise InputError(f"In {lacking:,} rows, {name!r} is missing or none that the study saw. Fill it in.")
        return self._groups(sources)

    def spelling_notes(self, table: RawTable) -> Iterator[str]:
        """Yield a sentence on each column in which a misspelling may have passed for a rare category.

        Such a row keeps its decision: the reader does not know training's rare values, and this may be one of them.
        """
        for name, column in self.features.items():
            if not isinstance(column, CategoryReader) or RARE not in column.categories.categories:
                continue
            values = column.read(table, table.find(name), self.options, pool=False)
            if misses := column.near_misses(values):
                written, meant = next(iter(misses.items()))
                yield (
                    f"{name!r} may be misspelled in {values.isin(misses).sum():,} of the new rows, as in {written!r} "
                    f"for {meant!r}. Such a value counts as a rare category."
                )

    def _check_codings(self, features: pd.DataFrame) -> None:
        """Refuse a category in another coding. Those that joined the rare ones cost only their own rows."""
        for name, column in self.features.items():
            if isinstance(column, CategoryReader) and (is_foreign := column.is_foreign(features[name])).any():
                raise InputError(
                    f"Column {name!r} holds {listed(features[name][is_foreign].unique())}, where training had "
                    f"{listed(column.categories.categories)}. Write them as training did, or name them with --missing."
                )

    def _far_values(
        self, table: RawTable, values: pd.DataFrame, columns: Mapping[Any, ColumnReader]
    ) -> dict[str, pd.Series]:
        """Return for each column a reason, and the rows for which it holds."""
        is_far = {}
        for name, column in columns.items():
            if isinstance(column, NumberReader):
                is_far[name] = column.is_far(values[name])
            elif RARE in column.categories.categories:
                is_far[name] = column.is_foreign(column.read(table, table.find(name), self.options, pool=False))
        return {f"its {name!r} is far outside all that training saw": rows for name, rows in is_far.items()}

    def _read_sources(self, table: RawTable) -> pd.DataFrame:
        if not self.sources:
            raise InputError("This method needs each row's group. Pass sensitive_features as well.")
        return self._read(table, self.sources, "from which this method takes each row's group")

    def _groups(self, sources: pd.DataFrame) -> pd.Series:
        sources = sources.reset_index(drop=True)
        return intersect_groups([self._attribute(sources, attribute) for attribute in self.attributes])

    def _attribute(self, sources: pd.DataFrame, attribute: str) -> pd.Series:
        name, sign, value = parse_attribute(attribute, list(sources))
        if sign in CUTS:
            return form_groups(sources, [attribute])[0]
        names = [value if one == value else f"not {value}" for one in self.value_names[name]]
        return pd.Series(pd.Categorical(names if sign else self.value_names[name]).take(sources[name].cat.codes))

    def _read(self, table: RawTable, columns: Mapping[Any, ColumnReader], purpose: str) -> pd.DataFrame:
        spellings = set(map(fold, table.names))
        if absent := [name for name in columns if fold(name) not in spellings]:
            raise InputError(f"The new rows lack the columns {listed(absent)}, {purpose}.")
        read = {name: column.read(table, table.find(name), self.options) for name, column in columns.items()}
        return pd.DataFrame(read, copy=False)


def _as_numbers(values: pd.Series) -> pd.Series:
    return as_days(values) if values.dtype.kind in "Mm" else values.astype("float64")


def _notation(form: Form) -> Notation:
    return form.notation or Notation()


def _units(form: Form) -> set[str]:
    return {_notation(form).before.strip(), _notation(form).after.strip()} - {""}
