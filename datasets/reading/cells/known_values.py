"""Matching new cells to the categories of training, however a program has spelled or typed them since."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype

from evenhand.datasets.dataset import RARE
from evenhand.datasets.reading.cells.cleaning import clean_cells
from evenhand.datasets.reading.cells.missing import MARKERS, without_missing
from evenhand.datasets.reading.spelling import fold, value_key

LOST_BY_PANDAS = ("NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "#N/A", "<NA>")
"""Texts that pandas reads as missing values, though one may be a category."""


def match_categories(
    cells: pd.Series, trained: pd.CategoricalDtype, missing: Sequence[object], *, from_frame: bool, pool: bool = True
) -> pd.Series:
    """Return cells as a categorical that starts with the training categories. Values that are new follow those.

    If training pooled its rare categories, a new value joins them unless ``pool`` is off.

    Examples
    --------
    >>> trained = pd.CategoricalDtype(["02134", "Boston"])
    >>> match_categories(pd.Series([2134.0, " BOSTON", "Rome"]), trained, (), from_frame=True).tolist()
    ['02134', 'Boston', 'Rome']
    """
    codes, distinct = pd.factorize(cells)
    values = without_missing(clean_cells(pd.Series(np.asarray(distinct), name=cells.name)), missing)
    known = trained.categories.tolist()
    are_numbers = is_any_real_numeric_dtype(trained.categories) or trained.categories.dtype == bool
    lookups = [(key, _by_key(known, key)) for key in (str, fold, value_key)]
    places = {category: place for place, category in enumerate(known)}

    def place_of(value: object) -> int:
        for key, lookup in lookups:
            if key(value) in lookup:
                return lookup[key(value)]
        if are_numbers and fold(value) in MARKERS:
            return -1
        if pool and RARE in places:
            return places[RARE]
        number = pd.to_numeric(str(value), errors="coerce") if are_numbers else np.nan
        text = value.strip() if isinstance(value, str) else value_key(value)
        return places.setdefault(text if pd.isna(number) else number, len(places))

    found = [-1 if pd.isna(value) else place_of(value) for value in values.tolist()]
    # pandas reads the category "None" as a missing value.
    lost = [place for place, category in enumerate(known) if from_frame and category in LOST_BY_PANDAS]
    by_code = np.array([*found, lost[0] if len(lost) == 1 else -1])
    dtype = trained if len(places) == len(known) else pd.CategoricalDtype(list(places), trained.ordered)
    return pd.Series(pd.Categorical.from_codes(by_code[codes], dtype=dtype), index=cells.index, name=cells.name)


def _by_key(categories: Sequence[object], key: Callable[[object], str]) -> dict[str, int]:
    """Return each category's place by its key, but for keys that several share."""
    keys = list(map(key, categories))
    uses = Counter(keys)
    return {own: place for place, own in enumerate(keys) if uses[own] == 1}
