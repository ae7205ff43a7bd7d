"""Giving a column of a user's table its type: whole numbers, numbers, points in time or categories."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, listed
from evenhand.datasets.forms import Form
from evenhand.datasets.reading.cells.cleaning import as_text, form_of, whole_if_possible
from evenhand.datasets.reading.cells.dates import may_be_compact_dates, read_dates
from evenhand.datasets.reading.cells.missing import find_placeholders, is_marker, without_missing
from evenhand.datasets.reading.cells.numerals import Numerals, decimal_marks, plain_numbers
from evenhand.datasets.reading.options import Options
from evenhand.datasets.reading.spelling import fold_all
from evenhand.datasets.reading.table import RawTable
from evenhand.metrics.groups import FEWEST_PEOPLE


@dataclass(frozen=True, eq=False)
class TypedColumn:
    """A column's values, indexed by position, how to write them as they were given, and a note on any guess.

    If rare categories were pooled, ``unpooled`` has the values from before.
    """

    values: pd.Series
    form: Form = field(default_factory=Form)
    note: str = ""
    unpooled: pd.Series | None = None


def type_column(table: RawTable, name: str, options: Options, rows: pd.Index, *, kind: str = "") -> TypedColumn:
    """Return a column's values in these rows.

    ``kind`` is the type, unless ``--type`` names one: ``number``, ``date``, ``category``, or ``as written`` for values
    that are compared and never measured. By default it is guessed.
    """
    kind = options.types_of(table.names).get(name, kind)
    key = name, kind, options.decimal, repr(options.missing)
    typed: TypedColumn | None = table.typed.get(key)
    if typed is None or not typed.values.index.equals(rows):
        typed = _typed(table, name, options, rows, kind)
        if typed.values.dtype.kind == "M" and "" not in options.missing:
            typed = _without_placeholders(typed)
        table.typed[key] = typed
    return typed


def _without_placeholders(times: TypedColumn) -> TypedColumn:
    found = find_placeholders(times.values)
    if found.empty:
        return times
    days = listed(day.date() for day in found)
    note = f"{times.note} In {times.values.name!r}, {days} lies far from all other dates, and is read as missing."
    form = replace(times.form, placeholders=tuple(found))
    return TypedColumn(times.values.mask(times.values.isin(found)), form, note.strip())


def _typed(table: RawTable, name: str, options: Options, rows: pd.Index, kind: str) -> TypedColumn:
    column = without_missing(table.column(name).reindex(rows), options.missing)
    if _needs_reading(column, kind):
        typed = _read_text(as_text(column), table, options, kind)
    else:
        typed = TypedColumn(column.astype("category") if kind == "category" else column)
    values = typed.values.rename(name)
    if is_any_real_numeric_dtype(values):
        values = without_missing(values, options.missing)  # -999 may have been written as -999.00.
        if np.isinf(values).any():
            raise InputError(f"Column {name!r} holds an infinite number. Correct or empty those cells.")
    given = table.given(name)
    if pattern := typed.form.pattern:
        dtype = "category" if given.dtype == "category" else given.dtype
        if pattern in ("%Y%m%d", "%Y%m%d%H%M%S") and not table.declares_types:  # In a file, 20210430 is a number.
            dtype = "Int64" if values.hasnans else "int64"
        return TypedColumn(values, Form(dtype, pattern), typed.note)
    form = form_of(given, values) if table.declares_types else Form()
    return TypedColumn(values, replace(form, notation=typed.form.notation, decimal=typed.form.decimal), typed.note)


def _needs_reading(column: pd.Series, kind: str) -> bool:
    is_number = is_any_real_numeric_dtype(column)
    if column.dtype == "str" or (kind == "number" and not is_number):
        return True
    if kind.startswith("date"):
        return column.dtype.kind not in "Mm"
    return not kind and column.dtype.kind in "iuf" and may_be_compact_dates(column)


def _read_text(column: pd.Series, table: RawTable, options: Options, kind: str) -> TypedColumn:
    name, is_asked = str(column.name), kind == "number" or kind.startswith("date")
    is_text = table.declares_types and not is_any_real_numeric_dtype(table.column(name))
    may_be_plain = (kind == "number" or not (kind or is_text or "" in options.missing)) and options.decimal != ","
    if may_be_plain and (numbers := plain_numbers(column)) is not None and not may_be_compact_dates(numbers):
        return TypedColumn(whole_if_possible(numbers), Form(decimal="." if (numbers % 1).any() else None))
    codes, distinct = pd.factorize(column)
    texts = pd.Series(distinct)

    def by_row(values: pd.Series) -> pd.Series:
        return pd.Series(values.reindex(texts.index).array.take(codes, allow_fill=True), index=column.index)

    keeps_markers = kind == "as written" or ("" in options.missing and not is_asked)
    known = texts if keeps_markers else texts[~is_marker(texts)]
    if kind != "category" and len(known):
        if kind not in ("number", "as written") and (dates := read_dates(name, known, kind)):
            times, pattern = dates
            return TypedColumn(by_row(times), Form(pattern=pattern), f"{name!r} holds times, written as {pattern}.")
        numerals = Numerals(name, known.head(1000), is_asked=is_asked)
        if len(known) > 1000 and (is_asked or numerals.is_number.any()):  # A million names need no closer look.
            numerals = Numerals(name, known, is_asked=is_asked)
        if numerals.marks and (is_asked or _are_quantities(numerals, kind, is_text)):
            if not is_asked:
                numerals.check_for_codes()
            decimal = "." if kind == "as written" else options.decimal
            mark, note = numerals.mark(decimal, lambda: decimal_marks(table.cells))
            numbers = whole_if_possible(by_row(numerals.values(mark)))
            shown = mark if numerals.bare.str.contains("[.,]").any() else None
            return TypedColumn(numbers, Form(notation=numerals.notation(mark), decimal=shown), note)
        if not numerals.marks and kind != "as written":
            numerals.check_for_strays(is_asked=is_asked)
    usual = _usual_spellings(texts, np.bincount(codes[codes >= 0], minlength=len(texts)))
    if usual.equals(texts):
        return TypedColumn(column)
    values = by_row(usual)
    # Notes go into reports, so they quote only groups that many rows have.
    is_shown = (usual != texts) & (usual.map(values.value_counts()) >= FEWEST_PEOPLE) & (kind == "as written")
    pairs = f": {listed(texts[is_shown])} as {listed(usual[is_shown].unique())}" if is_shown.any() else ""
    note = f"Spellings in {name!r} that differ only in case, spacing or a stray period count as one{pairs}."
    return TypedColumn(values, note=note)


def _are_quantities(numerals: Numerals, kind: str, is_declared_text: bool) -> bool:
    """Whether texts that all read as numbers are meant as numbers."""
    texts = numerals.written
    if kind == "as written":  # Only where nothing is lost: the jobs 1.1 and 1.10 are two.
        is_plain = texts.str.fullmatch(r"-?(0|[1-9]\d*)(\.0|\.\d*[1-9])?").all()
        return bool(is_plain and not is_declared_text and texts.str.removesuffix(".0").is_unique)
    return not (numerals.is_padded or (is_declared_text and texts.str.isdigit().all()))


def _usual_spellings(texts: pd.Series, uses: np.ndarray) -> pd.Series:
    """Return, for each text, the most used of those that fold to the same. Ties go by the alphabet, not by row."""
    spellings = pd.DataFrame({"text": texts, "key": fold_all(texts), "uses": uses})
    if spellings["key"].is_unique:
        return texts
    ranked = spellings.sort_values(["uses", "text"], ascending=[False, True])
    return ranked.groupby("key")["text"].transform("first").sort_index()
