"""Which columns of a user's table cannot be features."""

import re

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.cells.dates import look_like_dates
from evenhand.datasets.reading.cells.name_hints import NameHints
from evenhand.datasets.reading.cells.numerals import MANY_VALUES, NEARLY_ALL

_PEOPLE_TO_TELL, _PEOPLE_TO_TELL_GAPS = 10, 50
_DIGITS_OF_A_CODE = 8
_CONTACT = r"[^@ ]+@[^@ ]+\.[A-Za-z]{2,}|\d{3}-\d\d-\d{4}|\(?\d{3}\)?[ -]\d{3}-\d{4}|\+\d{1,3}( \d+){2,5}"
"""An e-mail address, a social security number or a telephone number."""

_CENTS = r"\D{0,5}\d[\d,. ]*[.,]\d\d\D{0,12}"
_ONE_EACH = "it is an identifier: each person has a value of their own"


def why_no_feature_by_name(column: pd.Series, people: pd.Series | None) -> str:
    """Return why a column is left out whatever its type, or nothing. Its cells need not be typed."""
    hint = NameHints(column.name)
    if column.isna().all():
        return "it is empty"
    if re.fullmatch(r"Unnamed: \d+", str(column.name)):
        return "it has no name"
    if column.dtype in ("str", "category") and _are_contacts(column):
        return "it is an identifier: it holds e-mail addresses or personal numbers"
    if not (hint.is_identifier or hint.is_part_of_name) or column.dtype.kind in "Mm":
        return ""
    held = _once_per_person(column, people)
    texts = pd.Series(held.unique()).astype("str")
    if texts.str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").mean() > 0.5:
        return ""
    is_name = hint.is_part_of_name and texts.str.contains("[A-Za-z]{2}|[^ -~]").mean() > 0.5
    if len(texts) >= MANY_VALUES and ((hint.is_person and not hint.has_two_meanings) or is_name):
        return "it is an identifier, by its name and its many values"
    if hint.is_identifier and _hardly_repeat(held):
        return "it is an identifier, by its name and because its values hardly ever repeat"
    return ""


def why_no_feature(column: pd.Series, people: pd.Series | None) -> str:
    """Return why a typed column is left out, or nothing if it can be a feature."""
    held = _once_per_person(column, people)
    if held.empty:
        return "it is empty"
    if column.dtype.kind in "Mmb":
        return ""
    is_number = is_any_real_numeric_dtype(column)
    is_one_each = people is not None and 2 < len(held) == held.nunique() == people.nunique() < len(people)
    if not _hardly_repeat(held):
        return _ONE_EACH if is_one_each and not is_number else ""
    if not is_number:
        _check_for_amounts(held)
        return "it is an identifier: its values hardly ever repeat"
    if NameHints(column.name).is_amount or (held != held.round()).any():
        return ""
    if _counts_up(held):
        return f"it is an identifier: it numbers the {'rows' if people is None else 'people'}"
    fewest, most = (len(str(int(end))) for end in (held.min(), held.max()))
    if held.min() <= 0 or fewest != most or (held % 10 == 0).all():
        return ""
    if most >= _DIGITS_OF_A_CODE:
        return f"it is an identifier: its numbers all have {most} digits and hardly ever repeat"
    return _ONE_EACH if is_one_each and most > 3 else ""


def _are_contacts(column: pd.Series) -> bool:
    return bool(pd.Series(column.dropna().head(1000).unique()).astype("str").str.fullmatch(_CONTACT).mean() > 0.5)


def _once_per_person(column: pd.Series, people: pd.Series | None) -> pd.Series:
    """Return the known values, without those that repeat within one person."""
    if people is not None:
        column = column[~pd.DataFrame({"person": people, "value": column}).duplicated()]
    return column.dropna()


def _hardly_repeat(values: pd.Series) -> bool:
    return len(values) >= _PEOPLE_TO_TELL and bool(values.nunique() > NEARLY_ALL * len(values))


def _counts_up(numbers: pd.Series) -> bool:
    """Whether numbers are given out in turn. Many may have gaps: measures that lay so close would repeat."""
    span = int(numbers.max()) - int(numbers.min()) + 1
    return numbers.is_unique and span <= len(numbers) * (2 if len(numbers) >= _PEOPLE_TO_TELL_GAPS else 1)


def _check_for_amounts(values: pd.Series) -> None:
    """Refuse text that may be amounts or dates, since dropping those would change every result."""
    name, texts = values.name, values.astype("str")
    if texts.str.fullmatch(rf"[0-9]{{1,{_DIGITS_OF_A_CODE - 1}}}").all():
        in_doubt = not _counts_up(texts.astype("int64")) and not NameHints(name).is_shared
    else:
        amounts = texts.str.contains(r"\d") if NameHints(name).is_amount else texts.str.fullmatch(_CENTS)
        in_doubt = look_like_dates(texts) or amounts.mean() > NEARLY_ALL
    if in_doubt:
        raise InputError(
            f"Column {name!r} holds text such as {texts.iloc[0]!r} that hardly ever repeats. It may be amounts, dates "
            f"or identifiers. Say which, with --type '{name}=number', --type '{name}=date' or --drop {name!r}."
        )
