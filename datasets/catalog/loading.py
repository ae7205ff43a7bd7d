"""A Dataset from its id."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from evenhand.datasets.catalog.downloads.files import fetch_files
from evenhand.datasets.catalog.recipe import Recipe
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import InputError
from evenhand.datasets.reading.frame import assemble_dataset
from evenhand.datasets.reading.groups import column_of, privileged_group
from evenhand.datasets.reading.left_out import groups_and_left_out
from evenhand.datasets.reading.options import Options, two_roles_error
from evenhand.datasets.reading.outcomes import code_outcomes, label_numbers
from evenhand.datasets.reading.spelling import are_alike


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
        usual = (group for attribute, group in recipe.privileged.items() if are_alike(attribute, attributes[0]))
        privileged = next(usual, None)
    fetch_files(name, recipe.files)
    table = recipe.table()
    for column, join_values in recipe.groupings.items():
        if any(are_alike(column, attribute) for attribute in attributes):
            table = table.assign(**{column: join_values(table[column])})
    if recipe.weight is not None and not weighted:
        table = table.drop(columns=recipe.weight)
        recipe = replace(recipe, weight=None)
    data = _from_recipe(name, recipe, table, attributes, privileged)
    if left_out := len(table) - len(data):
        return replace(data, notes=(f"Left out {left_out:,} of {len(table):,} rows, whose group or label is unknown.",))
    return data


def _from_recipe(
    name: str, recipe: Recipe, table: pd.DataFrame, attributes: Sequence[str], privileged: str | None
) -> Dataset:
    """Return the Dataset of a table that its recipe has typed and cleaned. Nothing is guessed or screened."""
    options = Options.of(label=recipe.label, favorable=recipe.favorable, protected=attributes)
    label, outcome = column_of(recipe.label, table), recipe.outcome
    protected = [column_of(attribute, table) for attribute in options.protected]
    if label in protected:
        raise two_roles_error(label)
    table = table.reset_index(drop=True)
    groups, sources, left_out = groups_and_left_out(table, label, options.protected)
    table = table.loc[groups.index]
    with_roles = [recipe.person, recipe.weight, *recipe.extras, *recipe.never_features]
    no_features = [column for column in with_roles if column and column not in (label, *protected)]
    if outcome.is_number:
        y = label_numbers(table[label], outcome)
    else:
        y = code_outcomes(table[[label]], options.favorable, ())[label]
    return assemble_dataset(
        table.drop(columns=no_features),
        y,
        groups,
        sources,
        outcome,
        name=name,
        card=recipe.card,
        left_out=left_out,
        privileged=privileged_group(groups, privileged),
        people=None if recipe.person is None else pd.Series(pd.factorize(table[recipe.person])[0]),
        weights=None if recipe.weight is None else table[recipe.weight].astype("float64"),
        extras=table[list(recipe.extras)] if recipe.extras else None,
    )
