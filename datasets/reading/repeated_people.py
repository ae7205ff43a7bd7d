"""The evidence that people have several rows, where the user has not said so."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from evenhand.datasets.reading.cells.dates import look_like_dates
from evenhand.datasets.reading.cells.name_hints import NameHints
from evenhand.datasets.reading.cells.numerals import MANY_VALUES, NEARLY_ALL
from evenhand.datasets.reading.repeats import Repeats, value_codes
from evenhand.datasets.reading.table import RawTable, take_rows

_FEWEST_VALUES = 5
_FEWEST_REPEATS = 0.02
"""A smaller share of rows that repeat an earlier value is put down to namesakes."""


def columns_of_repeated_people(table: RawTable, groups: pd.Series, used: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Yield each column whose equal values seem to be one person's, and whether it is a code or a mere trait.

    Such values lie within one group far more often than chance allows. Codes come first.
    """
    columns = {name: take_rows(table.given(name), groups.index) for name in table.names}
    evidence = _Evidence(columns, used, np.asarray(groups.cat.codes, dtype=np.intp))
    traits = []
    for parts in evidence.candidates():
        title, kind = " and ".join(parts), evidence.weigh(parts)
        if kind == "code":
            yield title, True
        elif kind == "trait":
            traits.append((title, False))
    yield from traits


class _Evidence:
    """What the columns of a table say about whether its people repeat."""

    def __init__(self, columns: dict[str, pd.Series], used: Collection[str], group_codes: np.ndarray) -> None:
        self.columns = columns
        self.group_codes = group_codes
        self.hints = {name: NameHints(name) for name in columns}
        self.free = [name for name in columns if name not in used]
        self.own_ages = [name for name in self.free if self.hints[name].is_age or self.hints[name].is_birth_date]
        self.is_by_age = any(NameHints(name).is_about_age for name in used)  # Then equal ages lie in one group anyway.

    def candidates(self) -> Iterator[list[str]]:
        """Yield each column that might tell people apart, and then the parts of a name, which do so together."""
        for name in sorted(self.free, key=lambda name: not self.hints[name].is_person):
            hint = self.hints[name]
            if hint.is_shared or hint.is_birth_date:
                is_candidate = bool(self.own_ages) and not self.is_by_age
            else:
                is_candidate = not hint.is_part_of_name and not hint.is_lifelong
            if is_candidate:
                yield [name]
        if len(parts := [name for name in self.free if self.hints[name].is_part_of_name]) > 1:
            yield parts

    def weigh(self, parts: list[str]) -> str:
        """Return ``code`` if the values seem to name people, ``trait`` if to be one person's each, or nothing."""
        hint, repeats = self.hints[parts[0]], Repeats(self._joined(parts))
        fewest = _FEWEST_VALUES if hint.is_person else MANY_VALUES
        if len(repeats.sizes) < fewest or (repeats.sizes - 1).sum() < _FEWEST_REPEATS * len(self.group_codes):
            return ""
        if not repeats.determine(self.group_codes, leniently=hint.is_person) or self._are_other_people(repeats, hint):
            return ""
        others = [name for name in self.free if name not in parts and not self.hints[name].is_shared]
        if hint.is_shared:  # A hospital's patients have many ages, and the rows of a hospital number have one.
            return "code" if repeats.are_few_rows and self._has_witness(repeats, self.own_ages) else ""
        if hint.is_birth_date or hint.is_part_of_name:
            witnesses = [name for name in others if hint.is_part_of_name or not self.hints[name].is_about_age]
            return "trait" if self._has_witness(repeats, witnesses) else ""
        if hint.is_identifier:
            return "code"
        kind = _kind_of_values(repeats, self.group_codes)
        if kind == "code" and not hint.is_amount:
            return "code" if repeats.are_few_rows or self._has_witness(repeats, others) else ""
        return "trait" if kind and self._has_witness(repeats, others) else ""

    def _joined(self, parts: list[str]) -> pd.Series:
        if len(parts) == 1:
            return self.columns[parts[0]]
        codes = pd.DataFrame({name: value_codes(self.columns[name]) for name in parts})
        return codes.groupby(parts).ngroup().where(codes.max(axis="columns") >= 0)

    def _has_witness(self, repeats: Repeats, names: list[str]) -> bool:
        """Whether one of these columns has many values that repeat along with the others."""
        each = (value_codes(self.columns[name]) for name in names)
        return any(codes.max() >= MANY_VALUES / 2 and repeats.determine(codes + 1) for codes in each)

    def _are_other_people(self, repeats: Repeats, hint: NameHints) -> bool:
        """Whether rows with the same value differ as one person's cannot: in sex, in birth date or widely in age."""
        may_span_decades = hint.is_identifier and not (hint.is_full_name or hint.is_shared)  # As a long study does.
        for name, column in self.columns.items():
            if self.hints[name].is_lifelong:
                codes = value_codes(column)
                if (codes >= 0).mean() > NEARLY_ALL and repeats.share_constant(codes) < 2 / 3:
                    return True
            elif self.hints[name].is_age and not may_span_decades:
                ages = _numbers(column).to_numpy()
                apart = np.abs(ages[repeats.rows] - ages[repeats.examples][repeats.codes])
                if (apart > 10).sum() > 0.25 * (repeats.sizes - 1).sum():
                    return True
        return False


def _kind_of_values(repeats: Repeats, group_codes: np.ndarray) -> str:
    """Return ``code``, ``amount``, or nothing for a date or number that the groups are a cut of."""
    values = repeats.column.iloc[repeats.examples]
    texts = values.astype("str")
    if values.dtype.kind in "Mm" or look_like_dates(texts):
        return ""
    numbers = _numbers(values)
    if numbers.hasnans:
        return "code"
    is_whole = (numbers % 1 == 0).all()
    is_code = is_whole and repeats.share >= NEARLY_ALL
    counts_from_one = numbers.min() in (0, 1) and np.ptp(numbers) < 1.1 * len(numbers)
    if is_code and counts_from_one and repeats.are_few_rows and repeats.share_constant(group_codes) == 1:
        return "code"  # Even if people are numbered group by group.
    in_order = group_codes[repeats.examples][np.argsort(numbers.to_numpy())]
    if (np.diff(in_order) != 0).sum() <= 2 * group_codes.max():
        return ""
    return "code" if is_code else "amount"


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column.astype("str").str.replace(",", "."), errors="coerce").astype("float64")
