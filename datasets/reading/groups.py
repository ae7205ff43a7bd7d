"""Groups from protected columns: each value its own group, one value against the rest, or a cut."""

import operator
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError, check_limit, listed
from evenhand.datasets.reading.spelling import find, fold
from evenhand.metrics.groups import intersect_groups

SMALL_GROUP = 30
"""With fewer rows than this, the 95% interval of a rate near one half is wider than ±0.18."""

_CODES_AT_MOST = 12
_RULE = re.compile(r"(?P<column>.+?)\s*(?P<sign><=|>=|<|>|==?)\s*(?P<value>.+)")
CUTS = {">": (operator.gt, "<="), ">=": (operator.ge, "<"), "<": (operator.lt, ">="), "<=": (operator.le, ">")}
"""For each sign of a cut, its comparison and the sign that names the other group."""
LOG = "log"
"""The sign of a label such as ``log(salary)``."""
_LOG_OF = re.compile(rf"{LOG}\(\s*(?P<column>.+?)\s*\)", re.IGNORECASE)


def column_of(attribute: str, columns: Iterable[str]) -> str:
    """Return the column that an attribute such as ``sex``, ``race=White`` or ``age>25`` is about."""
    return parse_attribute(attribute, list(columns))[0]


def form_groups(table: pd.DataFrame, protected: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Return each row's group and the columns that went into it. Several attributes form their intersections.

    The protected columns must have no missing values. The groups carry the attributes' title as their name.
    """
    parts = list({part.name: part for part in (_attribute(table, attribute) for attribute in protected)}.values())
    groups = intersect_groups(parts).rename(" × ".join(part.name for part in parts))
    count = len(groups.cat.categories)
    check_limit("groups", count, f"{groups.name!r} makes {count:,}. Join some values, or use COL=VALUE or a cut.")
    return groups, list(dict.fromkeys(column_of(attribute, table) for attribute in protected))


def require_two_groups(groups: pd.Series) -> None:
    """Refuse groups that leave nothing to compare."""
    if len(names := groups.cat.categories) < 2:
        raise InputError(f"{groups.name!r} makes only one group, {listed(names)}. A comparison needs two.")


def privileged_group(groups: pd.Series, privileged: object) -> str | None:
    """Return the privileged group's own name, if one is named. There must be two groups or more."""
    require_two_groups(groups)
    return None if privileged is None else find("group", privileged, groups.cat.categories)


def parse_attribute(attribute: str, columns: Sequence[str]) -> tuple[str, str, str]:
    """Return an attribute's column, sign and value. A plain column has neither sign nor value."""
    rule = _RULE.fullmatch(attribute.strip()) or _LOG_OF.fullmatch(attribute.strip())
    if rule is None or fold(attribute) in map(fold, columns):
        return find("column", attribute, columns), "", ""
    if rule.re is _LOG_OF:
        return find("column", rule["column"], columns), LOG, ""
    return find("column", rule["column"], columns), rule["sign"].replace("==", "="), rule["value"]


def name_values(values: pd.Index) -> pd.Index:
    """Return what the group of each of a protected column's values is called."""
    texts = values.astype("str")
    return texts.str.removesuffix(".0") if is_any_real_numeric_dtype(values) else texts


def _attribute(table: pd.DataFrame, attribute: str) -> pd.Series:
    name, sign, value = parse_attribute(attribute, list(table))
    column = table[name]
    if sign == LOG:
        raise InputError(f"Only a label can be a log. Cut {name!r} into groups, as in --protected '{name}>VALUE'.")
    if sign in CUTS:
        return _cut(column, sign, value)
    codes, values = pd.factorize(column)
    if not sign and len(values) > _CODES_AT_MOST and (is_any_real_numeric_dtype(column) or _are_decimals(values)):
        raise _too_many_numbers(name, column.astype("str").str.replace(",", ".").astype(float))
    names = name_values(values)
    if (sign, value) in (("", ""), ("=", "*")):
        return _named(codes, names, table.index, name)
    value = find(f"{name!r} value", value, names)
    return _named((names != value)[codes].astype(int), [value, f"not {value}"], table.index, f"{name}={value}")


def _too_many_numbers(name: str, numbers: pd.Series) -> InputError:
    found = f"Column {name!r} holds {numbers.nunique():,} different numbers."
    known = "Groups must be known: a guess at them, such as the chance of a race, hides their gaps."
    if numbers.between(0, 1).all():
        return InputError(f"{found} They look like chances. {known} Name a column with each person's own group.")
    return InputError(
        f"{found} If it is a known trait, cut it in two, as in --protected '{name}>{numbers.median():g}', or make each "
        f"number a group with --protected '{name}=*'. {known}"
    )


def _are_decimals(values: pd.Index) -> bool:
    texts = values.astype("str")
    return bool(texts.str.fullmatch(r"-?[0-9]+([.,][0-9]+)?").all() and not texts.str.isdigit().all())


def _cut(column: pd.Series, sign: str, value: str) -> pd.Series:
    title = f"{column.name}{sign}{value}"
    compare, opposite = CUTS[sign]
    if column.dtype.kind == "M":
        day = pd.to_datetime(value, format="%Y-%m-%d", errors="coerce")
        if pd.isna(day):
            raise InputError(f"The cut {title!r} needs a date, such as 1990-01-31, after {sign}.")
        inside = compare(column.dt.tz_localize(None).dt.normalize(), day).to_numpy(dtype=int)
    else:
        if not re.fullmatch(r"[+-]?(\d+(\.\d*|,\d\d?)?|\.\d+)", value):
            raise InputError(f"The cut {title!r} needs a plain number, such as 25 or 2.5, after {sign}.")
        numbers = pd.to_numeric(column, errors="coerce")
        if numbers.hasnans or column.dtype.kind == "m":
            others = listed(column[numbers.isna()].unique()) or "times"
            raise InputError(f"The cut {title!r} needs numbers, but column {column.name!r} holds {others}.")
        inside = compare(numbers, float(value.replace(",", "."))).to_numpy(dtype=int)
    return _named(inside, [f"{column.name}{opposite}{value}", title], column.index, title)


def _named(codes: np.ndarray, names: Sequence[str], index: pd.Index, title: str) -> pd.Series:
    """Return the groups as a categorical of the names that occur, in alphabetical order."""
    groups = pd.Categorical(pd.array(names, dtype="str")).take(codes)
    return pd.Series(groups, index=index, name=title).cat.remove_unused_categories()
