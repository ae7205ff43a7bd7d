"""The datasets that ship with the package."""

from collections.abc import Sequence
from dataclasses import replace

from evenhand.datasets.catalog.adult import ADULT
from evenhand.datasets.catalog.compas import COMPAS
from evenhand.datasets.catalog.german import GERMAN
from evenhand.datasets.catalog.kamishima import ADULT_KAMISHIMA
from evenhand.datasets.catalog.thesis import ADULT_THESIS, COMPAS_THESIS, GERMAN_THESIS
from evenhand.datasets.dataset import Dataset
from evenhand.datasets.errors import unknown
from evenhand.datasets.reading.frame import from_trusted_frame
from evenhand.datasets.reading.spelling import alike

BUNDLED = {
    "adult": ADULT,
    "german": GERMAN,
    "compas": COMPAS,
    "adult-thesis": ADULT_THESIS,
    "german-thesis": GERMAN_THESIS,
    "compas-thesis": COMPAS_THESIS,
    "adult-kamishima": ADULT_KAMISHIMA,
}


def load(name: str, *, protected: str | Sequence[str] | None = None, privileged: str | None = None) -> Dataset:
    """Return a bundled dataset.

    Parameters
    ----------
    name : str
        A key of ``BUNDLED``.
    protected : str or list of str, optional
        A column (``"race"``), one value against the rest (``"race=White"``) or a cut (``"age>25"``).
        Several form their intersections. The default is the dataset's usual attribute.
    privileged : str, optional
        The group that comes first in signed differences. The card's attributes have theirs by default.

    Examples
    --------
    >>> data = load("german", protected="age>25")
    >>> len(data), data.group_names, data.privileged
    (1000, ('age<=25', 'age>25'), 'age>25')
    """
    if name not in BUNDLED:
        raise unknown("dataset", name, BUNDLED)
    recipe = BUNDLED[name]
    attributes = [protected] if isinstance(protected, str) else list(protected or list(recipe.privileged)[:1])
    if privileged is None and len(attributes) == 1:
        privileged = next((group for usual, group in recipe.privileged.items() if alike(usual, attributes[0])), None)
    data = from_trusted_frame(
        recipe.table(),
        label=recipe.label,
        favorable=recipe.favorable,
        protected=attributes,
        privileged=privileged,
        name=name,
        only_protected=recipe.never_features,
    )
    return replace(data, card=recipe.card)
