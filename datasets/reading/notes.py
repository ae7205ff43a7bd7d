"""How a user's table was understood, in sentences."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.groups import SMALL_GROUP
from evenhand.datasets.reading.leaks import distinct_people, telling_features
from evenhand.datasets.reading.rows import SelectedRows
from evenhand.datasets.reading.spelling import fold
from evenhand.metrics.groups import FEWEST_PEOPLE

_PROXY = 0.1
"""A feature is a proxy when it alone gets this share of the way from guessing the group to knowing it."""

_PROXIES_NAMED = 3


def describe_rows(rows: SelectedRows) -> str:
    """Return how many rows are used, and why the others are left out."""
    causes = ", ".join(f"{count:,} without {name!r}" for name, count in rows.missing_by_column.items())
    return f"Rows: {len(rows.columns):,} used, {rows.left_out:,} left out" + (f" ({causes})." if causes else ".")


def describe_roles(columns: pd.DataFrame, outcomes: Mapping[str, pd.Series], people: pd.Series | None) -> Iterator[str]:
    """Yield who the rows are about, and what is favorable in the coded ``outcomes``, which go by their role."""
    if people is not None:
        yield f"People: {people.nunique():,}, by {people.name!r}. A row without one counts as another person."
    for role, coded in outcomes.items():
        values = columns[coded.name]
        good, bad = (listed(sorted(values[coded == code].unique(), key=str)) or "none" for code in (1, 0))
        yield f"{role}: {coded.name!r}. Favorable: {good}. Unfavorable: {bad}."


def describe_groups(groups: pd.Series, privileged: str | None, attributes: Sequence[pd.Series]) -> Iterator[str]:
    """Yield how the groups are compared, which are small, and which values of the ``attributes`` look misspelled."""
    sizes = groups.value_counts(sort=False)
    if privileged is not None and len(sizes) == 2:
        gaps = f"Differences are {privileged!r} (privileged) minus the other group."
    else:
        gaps = "Differences are the largest group rate minus the smallest."
        gaps += "" if privileged is None else " A privileged group has an effect only with two groups."
    yield f"Protected: {groups.name}, with {len(sizes)} groups. {gaps}"
    yield from describe_small_groups(groups, attributes)


def describe_small_groups(groups: pd.Series, attributes: Sequence[pd.Series]) -> Iterator[str]:
    """Yield which groups are small, and which values of the ``attributes`` look misspelled."""
    sizes = groups.value_counts(sort=False)
    if small := [f"{name!r} ({_count(size, 'row')})" for name, size in sizes.items() if size < SMALL_GROUP]:
        yield f"Too small to support a rate, with under {SMALL_GROUP} rows: {', '.join(small)}."
    for attribute in attributes:
        yield from _misspellings(attribute.value_counts())


def describe_dataset(data: Dataset, attributes: Sequence[pd.Series], dropped: Mapping[str, str]) -> Iterator[str]:
    """Yield the groups' base rates, the features' types, the columns dropped, and the proxies of each attribute."""
    yield f"Groups and base rates: {'; '.join(_base_rates(data))}."
    assert data.layout is not None
    kinds = [f"{name!r} ({_kind(column, name in data.layout.steps)})" for name, column in data.X.items()]
    yield f"Features: {', '.join(kinds)}."
    if dropped:
        columns = ", ".join(f"{name!r} ({reason})" for name, reason in dropped.items())
        has_guess = any("identifier" in reason for reason in dropped.values())
        yield f"Columns dropped: {columns}." + (" --keep overrules a guess." if has_guess else "")
    for groups in attributes:
        codes = np.asarray(groups.cat.codes, dtype=np.intp)
        if codes.any():
            rows = distinct_people(data, codes)
            yield _proxies(groups, telling_features(data.X.iloc[rows], [codes[rows]])[0])


def _base_rates(data: Dataset) -> Iterator[str]:
    weights = np.ones(len(data)) if data.weights is None else data.weights.to_numpy()
    codes = data.group_codes
    rates = np.bincount(codes, weights * data.y) / np.bincount(codes, weights)
    people = pd.Series(data.person_codes)[weights > 0].groupby(codes[weights > 0]).nunique()
    for name, size, rate, count in zip(data.group_names, np.bincount(codes), rates, people, strict=True):
        shown = f"{rate:.1%} favorable" + ("" if data.weights is None else " by weight")
        yield f"{name!r}: {_count(size, 'row')}, {shown if count >= FEWEST_PEOPLE else 'too few people to show a rate'}"


def _misspellings(sizes: pd.Series) -> Iterator[str]:
    for name, size in sizes[sizes < SMALL_GROUP].items():
        if usual := [other for other in sizes.index[sizes >= 5 * size] if _looks_like(name, other)]:
            yield (
                f"The group {name!r} ({_count(size, 'row')}) looks like a misspelling of {usual[0]!r}. "
                "If it is one, correct it in the table."
            )


def _looks_like(rare: str, usual: str) -> bool:
    """Whether one name is another with other punctuation, cut to its initial, or with a slip of one letter."""
    rare, usual = (re.sub(r"[\W_]", "", fold(name)) for name in (rare, usual))
    if re.search(r"\d", rare + usual):
        return False
    is_slip = abs(len(rare) - len(usual)) <= 1 and SequenceMatcher(None, rare, usual).ratio() >= 0.75
    return is_slip or rare == usual[:1]


def _proxies(groups: pd.Series, scores: pd.Series) -> str:
    chance = 1 / len(groups.cat.categories)
    strongest = scores[scores >= chance + _PROXY * (1 - chance)].head(_PROXIES_NAMED)
    if strongest.empty:
        return f"Proxies of {groups.name}: no single feature stands out. Several together may still reveal it."
    named = ", ".join(f"{name!r} {score:.0%}" for name, score in strongest.items())
    return (
        f"Strongest proxies of {groups.name}, by the balanced accuracy of each alone ({chance:.0%} by chance): {named}."
    )


def _kind(column: pd.Series, is_time: bool) -> str:
    if is_time:
        kind = "times, in days"
    elif column.dtype == "category":
        kind = _count(column.nunique(), "category", "categories")
    else:
        kind = "whole numbers" if (column.dropna() % 1 == 0).all() else "numbers"
    kind += ", constant" if column.nunique(dropna=False) == 1 else ""
    return kind + (f", {column.isna().sum():,} missing" if column.hasnans else "")


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
