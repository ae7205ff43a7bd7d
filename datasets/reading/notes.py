"""How a user's table was understood, in sentences and in a table of its columns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from textwrap import wrap

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import COLUMN_NOTES, RARE, Dataset
from evenhand.datasets.errors import LISTED_AT_MOST, listed
from evenhand.datasets.reading.groups import SMALL_GROUP, parse_attribute
from evenhand.datasets.reading.leaks import find_proxies
from evenhand.datasets.reading.left_out import describe_left_out
from evenhand.datasets.reading.spelling import looks_like
from evenhand.metrics.groups import FEWEST_PEOPLE, count_people
from evenhand.metrics.outcome import Outcome

_PROXY = 0.1
"""A feature is a proxy when it alone gets this share of the way from guessing the group to knowing it."""

_PROXIES_NAMED = 3
_WIDTHS = (24, 9, 15, 26)
"""Of the summary's columns, so that it fits a terminal of 80."""


def describe_rows(data: Dataset) -> str:
    """Return how many rows are used, and why the others are left out."""
    causes = f" ({describe_left_out(data.left_out)})" if data.left_out else ""
    return f"Rows: {len(data):,} used, {sum(part.rows for part in data.left_out):,} left out{causes}."


def describe_roles(
    columns: pd.DataFrame, outcomes: Mapping[str, pd.Series], people: pd.Series | None, label: str | None = None
) -> Iterator[str]:
    """Yield who the rows are about, and what is favorable in the coded ``outcomes``, which go by their role.

    ``label`` is what the user called the label, which may be a cut.
    """
    if people is not None and people.name is None:
        yield f"People: {people.nunique():,}. Copies of a row count as one person, unless you say --person none."
    elif people is not None:
        yield f"People: {people.nunique():,}, by {people.name!r}. A row without one counts as another person."
    for role, coded in outcomes.items():
        if role == "Label" and label and parse_attribute(label, list(columns))[1]:
            yield f"Label: {coded.name!r}. Favorable: the rows that meet {label!r}."
            continue
        values = columns[coded.name]
        good, bad = (listed(sorted(values[coded == code].unique(), key=str)) or "none" for code in (1, 0))
        yield f"{role}: {coded.name!r}. Favorable: {good}. Unfavorable: {bad}."


def describe_number(outcome: Outcome) -> Iterator[str]:
    """Yield which end of a numeric label is favorable."""
    if outcome.is_number:
        yield f"Label: {outcome.name!r}, a number. Favorable: {outcome.favorable} values."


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
    yield f"Groups and {'means' if data.outcome.is_number else 'base rates'}: {'; '.join(_base_rates(data))}."
    assert data.layout is not None
    features, others = COLUMN_NOTES
    kinds = [f"{name!r} ({_kind(column, name in data.layout.steps)})" for name, column in data.X.items()]
    yield f"{features} {', '.join(kinds)}."
    if dropped:
        yield f"{others} {', '.join(f'{name!r} ({reason})' for name, reason in dropped.items())}."
    if any("identifier" in reason for reason in dropped.values()):
        yield "If a column is wrongly taken for an identifier, name it with --keep."
    if pooled := [name for name, column in data.X.select_dtypes("category").items() if RARE in column.cat.categories]:
        yield f"Categories that fewer than {FEWEST_PEOPLE} people hold are pooled as {RARE!r}, in {listed(pooled)}."
    for groups in attributes:
        codes = np.asarray(groups.cat.codes, dtype=np.intp)
        if codes.any():
            yield _proxies(groups, find_proxies(data, codes))


def tabulate_columns(data: Dataset, dropped: Mapping[str, str]) -> Iterator[str]:
    """Yield the lines of a table of each column's role and type, and the reason. In a long one, like columns join."""
    assert data.layout is not None
    is_long = len(data.X.columns) > LISTED_AT_MOST
    of_label = "numbers" if data.outcome.is_number else "yes or no"
    rows: list[tuple[list[str], str, str, str]] = [([data.layout.label], "label", of_label, "as asked")]
    rows.append((list(data.layout.originals.columns[:-1]), "protected", f"{len(data.group_names)} groups", "as asked"))
    alike: dict[object, list[str]] = {}
    for name, column in data.X.items():
        kind, _, remark = _kind(column, name in data.layout.steps).partition(", ")
        if is_long:
            kind, remark = "categories" if column.dtype == "category" else kind, "some missing" * column.hasnans
        if not (is_long and (kind, remark) in alike):
            alike[kind, remark] = []
            rows.append((alike[kind, remark], "feature", kind, remark))
        alike[kind, remark].append(name)
    for reason in dict.fromkeys(dropped.values()):
        rows.append(([name for name in dropped if dropped[name] == reason], "dropped", "", reason))
    for names, role, kind, reason in [(["column"], "role", "type", "reason"), *rows]:
        if role == "feature" and len(names) > LISTED_AT_MOST:
            names = [*names[: LISTED_AT_MOST // 2], f"and {len(names) - LISTED_AT_MOST // 2:,} more"]
        cells = map(wrap, (", ".join(names), role, kind, reason), _WIDTHS)
        for line in zip_longest(*cells, fillvalue=""):
            yield "  ".join(map(str.ljust, line, _WIDTHS)).rstrip()


def _base_rates(data: Dataset) -> Iterator[str]:
    weights = np.ones(len(data)) if data.weights is None else data.weights.to_numpy()
    codes = data.group_codes
    rates = np.bincount(codes, weights * data.y) / np.bincount(codes, weights)
    people = count_people(codes, len(data.group_names), data.person_codes, weights)
    for name, size, rate, count in zip(data.group_names, np.bincount(codes), rates, people, strict=True):
        shown = data.outcome.describe_mean(rate) + ("" if data.weights is None else " by weight")
        yield f"{name!r}: {_count(size, 'row')}, {shown if count >= FEWEST_PEOPLE else 'too few people to show a rate'}"


def _misspellings(sizes: pd.Series) -> Iterator[str]:
    for name, size in sizes[sizes < SMALL_GROUP].items():
        if usual := [other for other in sizes.index[sizes >= 5 * size] if looks_like(name, other)]:
            yield (
                f"The group {name!r} ({_count(size, 'row')}) looks like a misspelling of {usual[0]!r}. "
                "If it is one, correct it in the table."
            )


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
        kind = "times in days"
    elif column.dtype == "category":
        kind = _count(column.nunique(), "category", "categories")
    else:
        kind = "whole numbers" if (column.dropna() % 1 == 0).all() else "numbers"
    kind += ", constant" if column.nunique(dropna=False) == 1 else ""
    return kind + (f", {column.isna().sum():,} missing" if column.hasnans else "")


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
