"""A table as ``generate --epsilon`` reads it: each cell by itself, so that no person changes how another's row is read.

The usual reading looks at whole columns to pool, drop and respell. Here only a column's type comes from the whole of
it, and the statement names that as public.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets import Dataset, InputError
from evenhand.datasets.dataset import as_days
from evenhand.datasets.forms import UNTIL
from evenhand.datasets.reading.cells.missing import is_marker, without_missing
from evenhand.datasets.reading.cells.numerals import NEARLY_ALL
from evenhand.datasets.reading.files.formats import file_of
from evenhand.datasets.reading.groups import CUTS, LOG, parse_attribute
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.rows import open_table
from evenhand.datasets.reading.spelling import fold, value_key
from evenhand.datasets.reading.table import RawTable

MOST_COLUMNS = 200
LARGEST = 1e15  # A larger number counts as this.
NEEDS_YES_OR_NO = "A synthetic table needs a yes-or-no label. Cut the numbers in two, as in --label 'salary>50000'."
ISO_DAY = "%Y-%m-%d"
_NUMBER = {
    mark: rf"[+-]?(([0-9]+|[1-9][0-9]{{0,2}}([{other} '’][0-9]{{3}})+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    "([eE][+-]?[0-9]+)?"
    for mark, other in (".,", ",.")
}

Rule = tuple[str, str, str]
"""A column, a sign and a value, as in ``age>25``. A plain column has neither sign nor value."""


@dataclass(frozen=True)
class Public:
    """All that is known of a table without asking the gate.

    ``types`` has ``number``, ``category`` or ``date:PATTERN`` for each column that is written, in their order.
    """

    types: Mapping[str, str]
    label: Rule
    protected: list[Rule]
    options: Options

    @property
    def roles(self) -> list[str]:
        """The label's column and the protected ones."""
        return list(dict.fromkeys(name for name, _, _ in [self.label, *self.protected]))

    def labels(self, table: pd.DataFrame) -> pd.Series:
        """Return 1 or 0 for each row, or NaN."""
        column, options = table[self.label[0]], self.options
        if self.label[1]:
            return _meets(column, self.label).astype(float).mask(column.isna())
        keys = _by_cell(column, value_key)
        is_good, is_bad = (keys.isin(map(value_key, named)) for named in (options.favorable, options.unfavorable))
        return is_good.astype(float).where(is_good | (is_bad if options.unfavorable else column.notna()))

    def groups(self, table: pd.DataFrame) -> pd.Series:
        """Return each row's group, or NaN."""
        first, *others = (self.classes(table[rule[0]], rule) for rule in self.protected)
        return first.str.cat(others, sep=" × ") if others else first

    def classes(self, column: pd.Series, rule: Rule) -> pd.Series:
        """Return the name of each cell's side of a rule, which for a plain column is the cell itself."""
        name, sign, value = rule
        if not sign:
            return column
        sides = [value, f"not {value}"] if sign == "=" else [f"{name}{sign}{value}", f"{name}{CUTS[sign][1]}{value}"]
        return pd.Series(np.where(_meets(column, rule), *sides), index=column.index, dtype="str").mask(column.isna())


@dataclass(frozen=True, eq=False)
class PlainTable:
    """The real cells as numbers, days and texts, with each row's ``person`` and ``warnings`` for the owner."""

    public: Public
    table: RawTable
    cells: pd.DataFrame
    people: pd.Series | None
    warnings: list[str]
    library: str | None
    file: Path | None


def read_plainly(source: Any, options: Options) -> PlainTable:
    """Return the table in a frame or a file. Text is UTF-8 unless the options say otherwise: a guess would read all."""
    if options.label is None:
        raise InputError("Name the column with the true outcome as the label.")
    table = open_table(source, replace(options, encoding=options.encoding or "utf-8"), [options.label])
    label, *protected = (_rule(text, table.names) for text in [options.label, *options.protected])
    if label[0] in (name for name, _, _ in protected):
        raise two_roles_error(label[0])
    asked = options.types_of(table.names)
    for name, sign, value in sorted([label, *protected], key=lambda rule: rule[1] in CUTS):
        if sign not in CUTS:
            asked[name] = "category"
        elif not asked.get(name, "").startswith("date"):
            asked[name] = "date" if "-" in value[1:] else "number"
    roles = [name for name, _, _ in [label, *protected]]
    person = options.person_column and table.find(options.person_column)
    left_out = [person, *map(table.find, [*options.drop, *options.extras, *table.from_index])]
    names = [name for name in table.names if name in roles or name not in left_out]
    if person in roles:
        raise two_roles_error(person)
    if not len(set(roles)) < len(names) <= MOST_COLUMNS:
        raise InputError(f"--epsilon needs a feature, and takes at most {MOST_COLUMNS} columns. See --drop.")

    def given(name: str) -> pd.Series:
        if len(table.places[name]) > 1:
            raise InputError(f"Several columns are named {name!r}. Rename them, or leave them out with --drop.")
        return table.cells.iloc[:, table.places[name][0]].reset_index(drop=True).rename(name)

    types, cells, warnings = {}, {}, []
    named = {value_key(value) for value in [*options.favorable, *options.unfavorable, *(rule[2] for rule in protected)]}
    for name in names:
        types[name], cells[name], unread = _read_column(given(name), asked.get(name, ""), options)
        if unread:
            warnings.append(f"{unread:,} cells of {name!r} are no {types[name].partition(':')[0]}, and count as empty.")
        if name in roles and types[name] == "category" and "" not in options.missing:
            cells[name] = cells[name].mask(is_marker(cells[name]) & ~_by_cell(cells[name], value_key).isin(named))
    people = _by_cell(_by_cell(given(person), _text), fold) if person else None
    public = Public(types, label, protected, options)
    library = table.library.name if table.library else None
    return PlainTable(public, table, pd.DataFrame(cells), people, warnings, library, file_of(source))


def bundled_table(data: Dataset) -> tuple[pd.DataFrame, Options]:
    """Return the table of a named dataset and its roles. Its recipe is fixed, and guesses nothing from the rows."""
    assert data.layout is not None
    layout = data.layout
    table = layout.write(data.X.join(layout.originals.loc[data.positions].reset_index(drop=True)))
    table = table.astype({name: "category" for name, dtype in data.X.dtypes.items() if dtype == "category"})
    favorable, unfavorable = (layout.outcomes[label].index.get_level_values(0) for label in (1, 0))
    options = Options.of(
        label=layout.label,
        favorable=favorable,
        unfavorable=unfavorable,
        protected=data.protected.split(" × "),
        privileged=data.privileged,
        person="none" if data.people is None else "(person)",
    )
    return table if data.people is None else table.assign(**{"(person)": data.people}), options


def _rule(text: str, names: list[str]) -> Rule:
    name, sign, value = parse_attribute(text, names)
    if sign == LOG:
        raise InputError(NEEDS_YES_OR_NO)
    return (name, "", "") if (sign, value) == ("=", "*") else (name, sign, value)


def _meets(column: pd.Series, rule: Rule) -> pd.Series:
    name, sign, value = rule
    if sign == "=":
        return _by_cell(column, value_key) == value_key(value)
    text = pd.Series([value], dtype="str")
    cut = _days(text, "date").fillna(_numbers(text.str.replace(",", "."), ".")).item()
    if np.isnan(cut) or column.dtype == "str":
        raise InputError(f"The cut {name + sign + value!r} needs a plain number, or a date such as 1990-01-31.")
    return CUTS[sign][0](column, cut)


def _read_column(column: pd.Series, kind: str, options: Options) -> tuple[str, pd.Series, int]:
    """Return a column's type, its cells, and how many of them do not fit. Unless asked, it is what most cells are."""
    if is_any_real_numeric_dtype(column) and kind in ("", "number"):
        numbers = (column.astype("str") if column.dtype.itemsize < 8 else column).astype("float64")
        return "number", without_missing(numbers, options.missing).clip(-LARGEST, LARGEST), 0
    mark = options.decimal or "."
    cells = without_missing(_by_cell(column, lambda cell: _text(cell, mark)), options.missing)
    if kind == "category" or (not kind and column.dtype == "category"):
        return "category", cells, 0
    filled = cells[cells.notna() & ~is_marker(cells)]
    if not kind.startswith("date"):
        is_in_doubt = _numbers(filled, ",").notna() & filled.str.contains("[.,]")
        if options.decimal is None and is_in_doubt.mean() > 0.5:
            raise InputError(
                f"Column {column.name!r} holds numbers such as {filled[is_in_doubt].iloc[0]!r}, and --epsilon does not "
                "guess their decimal mark. Say --decimal ',' or --decimal '.'."
            )
        numbers = _numbers(filled, mark)
        if kind or numbers.notna().mean() >= NEARLY_ALL:
            return "number", numbers.reindex(cells.index), int(numbers.isna().sum())
    days = _days(filled, kind)
    if kind or days.notna().mean() >= NEARLY_ALL:
        return f"date:{_pattern(kind)}", days.reindex(cells.index), int(days.isna().sum())
    return "category", cells, 0


def _by_cell(column: pd.Series, change: Callable[[Any], str | None]) -> pd.Series:
    """Equal cells of different types, such as 1 and True, are each changed by themselves."""
    remembered = lru_cache(maxsize=None, typed=True)(change)
    cells = column.astype(object).where(column.notna(), None)
    changed = [cell if cell is None else remembered(cell) if cell.__hash__ else change(cell) for cell in cells]
    return pd.Series(changed, index=column.index, name=column.name, dtype="str")


def _text(cell: object, mark: str = ".") -> str | None:
    if isinstance(cell, float):  # One empty cell turns a column's whole numbers into floats.
        return str(cell).removesuffix(".0").replace(".", mark)
    return cell.isoformat()[:10] if isinstance(cell, date) else str(cell).strip() or None


def _numbers(texts: pd.Series, mark: str) -> pd.Series:
    bare = texts.str.replace("[\u00a0\u202f]", " ", regex=True).str.replace("−", "-")
    bare = bare.str.replace(" *[$€£¥₹%] *", "", regex=True)
    digits = bare.where(bare.str.fullmatch(_NUMBER[mark])).str.replace(rf"[^0-9eE+\-{mark}]", "", regex=True)
    return digits.str.replace(",", ".").astype(object).astype("float64").clip(-LARGEST, LARGEST)


def _pattern(kind: str) -> str:
    return kind.partition(":")[2].partition(UNTIL)[0] or ISO_DAY


def _days(texts: pd.Series, kind: str) -> pd.Series:
    texts = texts.str[:10] if _pattern(kind) == ISO_DAY else texts
    try:
        return np.floor(as_days(pd.to_datetime(texts, format=_pattern(kind), errors="coerce", utc=True)))
    except ValueError as error:
        raise InputError(f"Cannot read dates with the pattern {_pattern(kind)!r}: {error}") from error
