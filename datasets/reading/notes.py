"""How a user's table was understood, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import listed
from evenhand.datasets.reading.groups import SMALL_GROUP, form_groups
from evenhand.datasets.reading.roles import People
from evenhand.datasets.reading.screening import telling_features

LEAK = 0.9
"""A feature nearly is the label when it alone predicts it with this balanced accuracy."""

PROXY = 0.1
"""A feature is a proxy when it alone gets this share of the way from guessing the group to knowing it."""

PROXIES_NAMED = 3


def describe_people(people: People) -> Iterator[str]:
    """Yield the rows used and left out, what counts as favorable, and how the groups are compared."""
    lacking = ", ".join(f"{count:,} without {name!r}" for name, count in people.lacking.items())
    yield f"Rows: {len(people.table):,} used, {people.left_out:,} left out" + (f" ({lacking})." if lacking else ".")
    for role, (name, coded) in zip(("Label", "Decision"), people.outcomes.items(), strict=False):
        good, bad = (listed(sorted(people.table[name][coded == code].unique(), key=str)) or "none" for code in (1, 0))
        yield f"{role}: {name!r}. Favorable: {good}. Unfavorable: {bad}."
    sizes = people.groups.value_counts(sort=False)
    if people.privileged is not None and len(sizes) == 2:
        gaps = f"Differences are {people.privileged!r} (privileged) minus the other group."
    else:
        gaps = "Differences are the largest group rate minus the smallest."
        gaps += "" if people.privileged is None else " A privileged group has an effect only with two groups."
    yield f"Protected: {people.groups.name}, with {len(sizes)} groups. {gaps}"
    if small := [f"{name!r} ({_count(size, 'row')})" for name, size in sizes.items() if size < SMALL_GROUP]:
        yield f"Too small to support a rate, with under {SMALL_GROUP} rows: {', '.join(small)}."


def describe_dataset(
    data: Dataset, people: People, protected: Sequence[str], dropped: Mapping[str, str]
) -> Iterator[str]:
    """Yield the groups' base rates, the features' types, the columns dropped, and any leaks and proxies."""
    groups = [
        f"{name!r}: {_count(bad + good, 'row')}, {good / (bad + good):.1%} favorable"
        for name, (bad, good) in zip(data.group_names, data.cell_sizes, strict=True)
    ]
    yield f"Groups and base rates: {'; '.join(groups)}."
    yield f"Features: {', '.join(f'{name!r} ({_kind(column)})' for name, column in data.X.items())}."
    if dropped:
        yield f"Columns dropped: {', '.join(f'{name!r} ({reason})' for name, reason in dropped.items())}."
    attributes = [form_groups(people.table, [attribute])[0] for attribute in protected]
    targets = [data.y.to_numpy(), *(np.asarray(groups.cat.codes, dtype=np.intp) for groups in attributes)]
    varied = [position for position, target in enumerate(targets) if target.any()]
    of_label, *of_groups = telling_features(data.X, [targets[position] for position in varied])
    for name, score in of_label[of_label >= LEAK].items():
        yield (
            f"Possible label leak: {name!r} alone predicts the label with a balanced accuracy of {score:.0%}. "
            "If it is not known when the decision is made, leave it out with --drop."
        )
    for position, scores in zip(varied[1:], of_groups, strict=True):
        yield _proxies(attributes[position - 1], scores)


def _proxies(groups: pd.Series, scores: pd.Series) -> str:
    chance = 1 / len(groups.cat.categories)
    strongest = scores[scores >= chance + PROXY * (1 - chance)].head(PROXIES_NAMED)
    if strongest.empty:
        return f"Proxies of {groups.name}: no single feature stands out. Several together may still reveal it."
    named = ", ".join(f"{name!r} {score:.0%}" for name, score in strongest.items())
    return (
        f"Strongest proxies of {groups.name}, by the balanced accuracy of each alone ({chance:.0%} by chance): {named}."
    )


def _kind(column: pd.Series) -> str:
    if column.dtype == "category":
        kind = _count(column.nunique(), "category", "categories")
    else:
        kind = "whole numbers" if (column.dropna() % 1 == 0).all() else "numbers"
    kind += ", constant" if column.nunique(dropna=False) == 1 else ""
    return kind + (f", {column.isna().sum():,} missing" if column.hasnans else "")


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
