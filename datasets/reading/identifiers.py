"""Which columns only say who a row is about. Their values decide, by rules whose mistakes cost little."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from evenhand.datasets.reading.cells.dates import look_like_dates
from evenhand.datasets.reading.cells.numerals import NEARLY_ALL
from evenhand.datasets.reading.leaks import levels
from evenhand.datasets.reading.questions import Question
from evenhand.metrics.groups import FEWEST_PEOPLE

FEWEST_TO_TELL = 2 * FEWEST_PEOPLE
"""With fewer people than this, nothing can be told about a column, since every value is rare."""

_CONTACT = r"[^@ ]+@[^@ ]+\.[A-Za-z]{2,}|\d{3}-\d\d-\d{4}|\(?\d{3}\)?[ -]\d{3}-\d{4}|\+\d{1,3}( \d+){2,5}"
"""An e-mail address, a social security number or a telephone number."""

_CENTS = r"\D{0,5}\d[\d,. ]*[.,]\d\d\D{0,12}"
_BY_CHANCE = 0.001
_WORTH_KNOWING = 0.01
"""The share of a column's variance that counts as telling something about another one."""


def why_identifier(
    name: str, columns: Mapping[str, pd.Series], outcome: pd.Series, groups: pd.Series, people: pd.Series | None
) -> str:
    """Return why one of the typed ``columns`` is an identifier, or nothing if it can be a feature."""
    held = _once_per_person(columns[name], people)
    if held.dtype in ("str", "category"):
        return _why_text(held, outcome[held.index])
    if not _may_be_codes(held):
        return ""
    looks_issued = _look_issued(held)
    held = held.drop_duplicates()  # One person's many rows must not make their number tell.
    if _numbers_the_rows(held):
        if _dependence(held.groupby(groups, observed=True).rank(pct=True), outcome[held.index]) > _WORTH_KNOWING:
            raise Question(
                f"Column {name!r} counts up through the table, and it tells something about the outcome. If it only "
                f"numbers the rows, say --drop {name!r}. If it is a rank or the like, say --keep {name!r}.",
                drop=name,
            )
        return f"it is an identifier: it numbers the {'rows' if people is None else 'people'}"
    if not looks_issued or _is_rank(held, columns) or _dependence(held, outcome[held.index]):
        return ""
    witnesses = [groups, *_witnesses(name, columns, people)]
    if any(_dependence(held, other[held.index], len(witnesses)) > _WORTH_KNOWING for other in witnesses):
        return ""
    return "it is an identifier: its numbers look like codes, and tell nothing"


def _why_text(held: pd.Series, outcome: pd.Series) -> str:
    if pd.Series(held.head(1000).unique()).astype("str").str.fullmatch(_CONTACT).mean() > 0.5:
        return "it is an identifier: it holds e-mail addresses or personal numbers"
    sizes = held.value_counts()
    if len(held) < FEWEST_TO_TELL or sizes[sizes < FEWEST_PEOPLE].sum() <= NEARLY_ALL * len(held):
        return ""
    texts = held.head(10_000).astype("str")
    if look_like_dates(texts) or texts.str.fullmatch(_CENTS).mean() > NEARLY_ALL or _hides_amounts(texts, outcome):
        name = held.name
        raise Question(
            f"Column {name!r} holds text such as {texts.iloc[0]!r} that hardly ever repeats. It may be amounts, dates "
            f"or identifiers. Say which, with --type '{name}=number', --type '{name}=date' or --drop {name!r}.",
            type=f"{name}={'date' if look_like_dates(texts) else 'number'}",
        )
    return f"it is an identifier: hardly any value is shared by {FEWEST_PEOPLE} people"


def _hides_amounts(texts: pd.Series, outcome: pd.Series) -> bool:
    """Whether texts such as ``017392`` or ``45.9k`` start with a number that tells about the outcome."""
    numbers = pd.to_numeric(texts.str.extract(r"^([0-9]+(?:\.[0-9]+)?)")[0]).dropna().astype("float64")
    if len(numbers) <= NEARLY_ALL * len(texts) or numbers.is_monotonic_increasing:
        return False
    return _dependence(numbers, outcome[numbers.index]) > _WORTH_KNOWING


def _once_per_person(column: pd.Series, people: pd.Series | None) -> pd.Series:
    """Return the known values, without those that repeat within one person."""
    if people is not None:
        column = column[~pd.DataFrame({"person": people, "value": column}).duplicated()]
    return column.dropna()


def _may_be_codes(held: pd.Series) -> bool:
    """Whether these are whole numbers that hardly ever repeat. Negative and rounded ones are amounts."""
    if held.dtype.kind not in "iuf" or len(held) < FEWEST_TO_TELL or (held % 1 != 0).any() or held.min() < 0:
        return False
    is_rounded = (held % 10 == 0).all() and held.diff().nunique() > 1
    return not is_rounded and bool(held.nunique() > NEARLY_ALL * len(held))


def _numbers_the_rows(numbers: pd.Series) -> bool:
    """Whether numbers rise from row to row, as the next free ones would. Amounts in a sorted table leave wide gaps."""
    steps = numbers.astype("float64").diff().dropna()
    return bool((steps > 0).all() and (steps == steps.min()).mean() >= 1 / 3)


def _look_issued(held: pd.Series) -> bool:
    """Whether numbers repeat far less often than chance would have it, use up their digits, or have nine or more."""
    numbers = np.sort(held.drop_duplicates().to_numpy(dtype=float))
    span, digits = np.ptp(numbers), len(str(int(numbers[-1])))
    choices = span / np.gcd.reduce(np.diff(numbers).clip(1, 2**53).astype(np.int64))
    repeats_by_chance = len(numbers) ** 2 / 2 / max(choices, 1)
    uses_up_digits = 10**digits - numbers[-1] < 10 * span / len(numbers)
    return bool(repeats_by_chance > 2 * held.duplicated().sum() + 1 or uses_up_digits or numbers[0] >= 10**8)


def _is_rank(numbers: pd.Series, columns: Mapping[str, pd.Series]) -> bool:
    """Whether numbers are the places from 1 to the last, in a table whose rows have a code in another column."""
    keys = (column for column in columns.values() if column.dtype == "str" and column.is_unique)
    is_each_place = numbers.min() == 1 and numbers.max() == len(numbers)
    return is_each_place and any(key.str.fullmatch(r"[A-Za-z_-]*\d[\w-]*").all() for key in keys)


def _witnesses(name: str, columns: Mapping[str, pd.Series], people: pd.Series | None) -> Iterator[pd.Series]:
    """Yield the other columns, but for those that may be codes themselves: two such are often given out together."""
    for other, column in columns.items():
        held = _once_per_person(column, people)
        if other != name and not (_may_be_codes(held) and _look_issued(held)):
            yield column


def _dependence(numbers: pd.Series, other: pd.Series, tries: int = 1) -> float:
    """Return the share of the variance of ranks that another column explains, or 0 if chance explains that.

    It is Kruskal and Wallis's test, of the ranks and of their distance from the middle.
    """
    codes = pd.factorize(levels(other, bins=4))[0]
    sizes = np.bincount(codes)
    ranks = numbers.rank(pct=True).to_numpy(dtype=float)
    shares = [0.0]
    for values in (ranks, np.abs(ranks - 0.5)):
        if len(sizes) > 1 and values.var() > 0:
            explained = (np.bincount(codes, values - values.mean()) ** 2 / sizes).sum() / values.var()
            if chdtrc(len(sizes) - 1, explained) < _BY_CHANCE / tries:
                shares.append((explained - len(sizes) + 1) / len(values))
    return max(shares)
