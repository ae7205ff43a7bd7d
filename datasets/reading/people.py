"""Who each row is about, and the evidence that people repeat where the user has not said so."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.cells.dates import look_like_dates
from evenhand.datasets.reading.cells.missing import is_marker, without_missing
from evenhand.datasets.reading.cells.names import Name
from evenhand.datasets.reading.cells.numerals import MANY_VALUES, NEARLY_ALL
from evenhand.datasets.reading.options import Options, two_roles
from evenhand.datasets.reading.table import Table, take_rows

_FEWEST_VALUES = 5
_FEWEST_REPEATS = 0.02
"""A smaller share of rows that repeat an earlier value is put down to namesakes."""

_ROWS_OF_A_PERSON = 50


def find_people(table: Table, options: Options, groups: pd.Series, used: Collection[str]) -> pd.Series | None:
    """Return a whole number for each row's person, or None if every row is another person.

    ``groups`` is indexed by the positions of the rows in use, and ``used`` are the columns that have another role.
    Unless the options name a person column or say that there is none, evidence of repeated people is refused.
    """
    if options.person is None:
        for name, is_code in columns_of_repeated_people(table, groups, used):
            example = f"--person {name!r}" if is_code else "--person COL"
            raise InputError(
                f"People seem to have several rows: the values of {name!r} repeat, each within one group. Rows of "
                f"one person are not independent, so results would look surer and better than they are. Say who a "
                f"row is about with {example}, or say --person none if every row is another person."
            )
    if options.person_column is None:
        return None
    name = table.find(options.person_column)
    if name in used:
        raise two_roles(name)
    column = without_missing(take_rows(table.column(name), groups.index), options.missing)
    codes = _codes(column, keep_markers="" in options.missing)
    if (codes < 0).all():
        raise InputError(f"Column {name!r} is empty, so it cannot say who a row is about. See --person.")
    codes = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)  # Unknown people are not one person.
    return pd.Series(pd.factorize(codes)[0], index=groups.index, name=name)


def columns_of_repeated_people(table: Table, groups: pd.Series, used: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Yield each column whose equal values seem to be one person's, and whether it is a code or an amount.

    Such values lie within one group far more often than chance allows. Codes come first.
    """
    group_codes = np.asarray(groups.cat.codes, dtype=np.intp)
    others = {name: take_rows(table.given(name), groups.index) for name in table.names}
    amounts = []
    for name in sorted(others, key=lambda name: not Name(name).is_person):
        hint = Name(name)
        if name in used or hint.is_shared or hint.is_part_of_name or hint.is_lifelong:
            continue
        repeats = _Repeats(others[name])
        fewest = _FEWEST_VALUES if hint.is_person else MANY_VALUES
        if len(repeats.sizes) < fewest or (repeats.sizes - 1).sum() < _FEWEST_REPEATS * len(groups):
            continue
        if not repeats.determine(group_codes, leniently=hint.is_person) or _are_other_people(repeats, others, hint):
            continue
        if hint.is_identifier:
            yield name, True
            continue
        has_witness = any(
            (codes := _codes(column)).max() >= MANY_VALUES / 2 and repeats.determine(codes + 1)
            for other, column in others.items()
            if other != name and other not in used
        )
        match _kind_of_values(repeats, group_codes):
            case "code" if not hint.is_amount and (has_witness or np.median(repeats.sizes) <= _ROWS_OF_A_PERSON):
                yield name, True
            case "code" | "amount" if has_witness:
                amounts.append((name, False))
    yield from amounts


class _Repeats:
    """The values of a column that occur in more than one row."""

    def __init__(self, column: pd.Series) -> None:
        codes = _codes(column)
        sizes = np.bincount(codes + 1)
        sizes[0] = 0
        self.column = column
        self.share = (sizes > 1).sum() / max((sizes > 0).sum(), 1)
        self.sizes = sizes[sizes > 1]
        self.rows = np.flatnonzero(sizes[codes + 1] > 1)
        self.codes = (np.cumsum(sizes > 1) - 1)[codes[self.rows] + 1]
        self.examples = np.zeros(len(self.sizes), dtype=np.intp)  # One row of each value.
        self.examples[self.codes] = self.rows

    def share_constant(self, other: np.ndarray) -> float:
        """Return the share of the values whose rows all agree in another column."""
        differs = other[self.rows] != other[self.examples][self.codes]
        return float(np.mean(np.bincount(self.codes, differs) == 0))

    def determine(self, other: np.ndarray, *, leniently: bool = False) -> bool:
        """Whether nearly every value has one code of another column, and chance does not explain that."""
        shares = np.bincount(other) / len(other)
        sizes, counts = np.unique(self.sizes, return_counts=True)
        chance = np.average([(shares**size).sum() for size in sizes], weights=counts)
        found, chance = np.clip([self.share_constant(other), chance], 1e-9, 1 - 1e-9)
        # Chernoff's bound: chance gets this far with a probability under exp(-surprise).
        divergence = found * np.log(found / chance) + (1 - found) * np.log((1 - found) / (1 - chance))
        surprise = len(self.sizes) * divergence
        agreement = (found - chance) / (1 - chance)
        return bool(agreement >= 0.5 and surprise >= 5 if leniently else agreement >= 0.8 and surprise >= 10)


def _are_other_people(repeats: _Repeats, others: dict[str, pd.Series], hint: Name) -> bool:
    """Whether rows with the same value differ as one person's cannot: in sex, in birth date or widely in age."""
    for name, column in others.items():
        if Name(name).is_lifelong:
            codes = _codes(column)
            if (codes >= 0).mean() > NEARLY_ALL and repeats.share_constant(codes) < 2 / 3:
                return True
        elif Name(name).words == "age" and not hint.is_identifier:  # A long study follows people for decades.
            ages = _numbers(column).to_numpy()
            apart = np.abs(ages[repeats.rows] - ages[repeats.examples][repeats.codes])
            if (apart > 10).sum() > 0.25 * (repeats.sizes - 1).sum():
                return True
    return False


def _kind_of_values(repeats: _Repeats, group_codes: np.ndarray) -> str:
    """Return ``code``, ``amount``, or nothing for a date or number that the groups are a cut of."""
    values = repeats.column.iloc[repeats.examples]
    texts = values.astype("str")
    if values.dtype.kind in "Mm" or look_like_dates(texts):
        return ""
    numbers = _numbers(values)
    if numbers.hasnans:
        return "code"
    is_whole = (numbers % 1 == 0).all()
    if is_whole and repeats.share >= NEARLY_ALL and numbers.min() in (0, 1) and np.ptp(numbers) < 1.1 * len(numbers):
        is_few_rows = np.median(repeats.sizes) <= _ROWS_OF_A_PERSON
        if is_few_rows and repeats.share_constant(group_codes) == 1:  # People who are numbered from 1.
            return "code"
    in_order = group_codes[repeats.examples][np.argsort(numbers.to_numpy())]
    if (np.diff(in_order) != 0).sum() <= 2 * group_codes.max():
        return ""
    return "code" if is_whole and repeats.share >= NEARLY_ALL else "amount"


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column.astype("str").str.replace(",", "."), errors="coerce").astype("float64")


def _codes(column: pd.Series, *, keep_markers: bool = False) -> np.ndarray:
    """Number a column's values, whatever their case and spacing. Empty cells and markers get -1."""
    if is_any_real_numeric_dtype(column) and column.dtype != object:
        return np.asarray(pd.factorize(column)[0])
    codes, distinct = pd.factorize(column.map(ascii, na_action="ignore").str.strip("'") if _is_odd(column) else column)
    texts = pd.Series(distinct).astype("str").str.strip().str.lower().str.replace("  +", " ", regex=True)
    is_unknown = texts == "" if keep_markers else (texts == "") | is_marker(texts)
    return np.asarray(np.append(pd.factorize(texts.mask(is_unknown))[0], -1)[codes])


def _is_odd(column: pd.Series) -> bool:
    """Whether a column may hold what cannot be hashed or encoded, such as lists."""
    return column.notna().any() and (column.dtype == object or isinstance(column.dtype, pd.ArrowDtype))
