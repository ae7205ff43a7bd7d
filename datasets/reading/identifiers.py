"""Which columns only say who a row is about. Their values decide, by rules whose mistakes cost little."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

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
_KEY = r"[A-Za-z_-]*\d[\w-]*"
_BY_CHANCE = 0.001
_WORTH_KNOWING = 0.01
"""The share of a column's variance that counts as telling something about another one."""


def why_identifier(
    name: str, columns: Mapping[str, pd.Series], outcome: pd.Series, groups: pd.Series, people: pd.Series | None
) -> str:
    """Return why one of the typed ``columns`` is an identifier, or nothing if it can be a feature."""
    held = _once_per_person(columns[name], people)
    if held.dtype in ("str", "category"):
        return _why_text(held, outcome)
    if not _may_be_codes(held):
        return ""
    numbers = held.drop_duplicates()  # One person's many rows must not make their number tell.
    counts_up = numbers.is_monotonic_increasing
    if (counts_up and held.is_unique) or (_avoid_repeats(held) and (counts_up or not _are_ranks(numbers))):
        if _dependence(numbers.groupby(groups, observed=True).rank(pct=True), outcome) > _WORTH_KNOWING:
            raise Question(
                f"Column {name!r} holds numbers that look given out one by one, and tell something about the outcome. "
                f"If they only say who is who, say --drop {name!r}. If they measure something, say --keep {name!r}.",
                drop=name,
            )
        return f"it is an identifier: it numbers the {'rows' if people is None else 'people'}"
    if not _look_issued(held) or _dependence(numbers, outcome):
        return ""
    others = [column for column in columns.values() if not _look_issued(_once_per_person(column, people))]
    has_key = any(column.dtype == "str" and column.is_unique and column.str.fullmatch(_KEY).all() for column in others)
    if _are_ranks(numbers) and has_key:
        return ""
    if any(_dependence(numbers, other, len(others) + 1) > _WORTH_KNOWING for other in [groups, *others]):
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
    """Whether texts such as ``017392``, ``45.9k`` or ``RM 900`` hold a number that tells about the outcome."""
    digits = texts.str.replace(",", "").str.extract(r"""^(?:\D{0,4}[ '"])?([0-9]+(?:\.[0-9]+)?)""")[0]
    numbers = digits.dropna().astype("float64")
    if len(numbers) <= NEARLY_ALL * len(texts) or numbers.is_monotonic_increasing:
        return False
    return _dependence(numbers, outcome) > _WORTH_KNOWING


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


def _avoid_repeats(held: pd.Series) -> bool:
    """Whether whole numbers repeat far less often than chance would have it."""
    numbers = np.unique(held.to_numpy(dtype=float))
    choices = np.ptp(numbers) / np.gcd.reduce(np.diff(numbers).clip(1, 2**53).astype(np.int64))
    return bool(len(numbers) ** 2 / 2 / max(choices, 1) > 2 * (len(held) - len(numbers)) + 5)


def _look_issued(held: pd.Series) -> bool:
    """Whether values may be codes that avoid repeats, use up their digits, or have nine or more."""
    if not _may_be_codes(held):
        return False
    least, most = int(held.min()), int(held.max())
    return _avoid_repeats(held) or 10 ** len(str(most)) - most < 10 * (most - least) / len(held) or least >= 10**8


def _are_ranks(numbers: pd.Series) -> bool:
    return bool(numbers.min() == 1 and numbers.max() == len(numbers))


def _dependence(numbers: pd.Series, other: pd.Series, tries: int = 1) -> float:
    """Return the share of the variance of ranks that another column explains, or 0 if chance explains that.

    It is Kruskal and Wallis's test, of the ranks and of their distance from the middle.
    """
    from scipy.special import chdtrc

    codes = pd.factorize(levels(other[numbers.index], bins=4))[0]
    sizes = np.bincount(codes)
    ranks = numbers.rank(pct=True).to_numpy(dtype=float)
    shares = [0.0]
    for values in (ranks, np.abs(ranks - 0.5)):
        if len(sizes) > 1 and values.var() > 0:
            explained = (np.bincount(codes, values - values.mean()) ** 2 / sizes).sum() / values.var()
            if chdtrc(len(sizes) - 1, explained) < _BY_CHANCE / tries:
                shares.append((explained - len(sizes) + 1) / len(values))
    return max(shares)
