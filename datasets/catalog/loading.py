"""A Dataset from its id."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.datasets.catalog.downloads.files import fetch_files
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.frame import from_trusted_frame
from evenhand.datasets.reading.spelling import alike


def fetch(name: str) -> None:
    """Download and check a dataset's files without loading them. Files that are on disk are only read."""
    fetch_files(name, get_recipe(name).files)


def load(
    name: str, *, protected: str | Sequence[str] | None = None, privileged: str | None = None, weighted: bool = False
) -> Dataset:
    """Return a dataset by its id. One that does not ship with the package is downloaded on first use.

    Parameters
    ----------
    name : str
        One of ``dataset_ids()``.
    protected : str or list of str, optional
        A column (``"race"``), one value against the rest (``"race=White"``) or a cut (``"age>25"``).
        Several form their intersections. The default is the dataset's usual attribute.
    privileged : str, optional
        The group that comes first in signed differences. The card's attributes have theirs by default.
    weighted : bool
        Whether rows count by their survey weights.

    Examples
    --------
    >>> data = load("german", protected="age>25")
    >>> len(data), data.group_names, data.privileged
    (1000, ('age<=25', 'age>25'), 'age>25')
    """
    recipe = get_recipe(name)
    if weighted and recipe.weight is None:
        raise InputError(f"The dataset {name!r} has no survey weights. Leave out 'weighted'.")
    attributes = [protected] if isinstance(protected, str) else list(protected or list(recipe.privileged)[:1])
    if privileged is None and len(attributes) == 1:
        privileged = next((group for usual, group in recipe.privileged.items() if alike(usual, attributes[0])), None)
    fetch_files(name, recipe.files)
    table = recipe.table()
    for column, join_values in recipe.groupings.items():
        if any(alike(column, attribute) for attribute in attributes):
            table = table.assign(**{column: join_values(table[column])})
    if recipe.weight is not None and not weighted:
        table = table.drop(columns=recipe.weight)
    data = from_trusted_frame(
        table,
        label=recipe.label,
        favorable=recipe.favorable,
        protected=attributes,
        privileged=privileged,
        name=name,
        person=recipe.person,
        weight=recipe.weight if weighted else None,
        extras=recipe.extras,
        only_protected=recipe.never_features,
    )
    if left_out := len(table) - len(data):
        note = f"Left out {left_out:,} of {len(table):,} rows, whose group or label is unknown."
        data = replace(data, notes=(*data.notes, note))
    return replace(data, card=recipe.card)
