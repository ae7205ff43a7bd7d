"""Published values beside measured ones."""

import json

import numpy as np
import pandas as pd

from evenhand.reports.context import Context
from evenhand.reports.run_info import PublishedValue

_NAMES = ["dataset", "method", "classifier", "setting", "metric", "feature"]


def published_values(values: pd.DataFrame, context: Context) -> pd.Series:
    """Return the published counterpart of each value, or NaN."""
    candidates: dict[tuple[str, ...], list[PublishedValue]] = {}
    for theirs in sorted(context.published, key=lambda theirs: -len(theirs.params)):  # The closest match first.
        candidates.setdefault(tuple(getattr(theirs, name) for name in _NAMES), []).append(theirs)
    found = []
    for *key, protected, params, group in values[[*_NAMES, "protected", "params", "group"]].to_numpy():
        ours = json.loads(params).items()
        matches = [
            theirs.value
            for theirs in candidates.get(tuple(key), [])
            if theirs.params.items() <= ours and theirs.protected in ("", protected) and not group
        ]
        found.append(matches[0] if matches else np.nan)
    return pd.Series(found, index=values.index, dtype=float)


def beside_published(values: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Return each value three times, by ``source``: as published, as measured, and their difference."""
    published = published_values(values, context)
    theirs = values[published.notna()].assign(sd=np.nan)
    if theirs.empty:
        return theirs
    parts = [
        theirs.assign(source="Published", mean=published),
        values.assign(source="Measured"),
        theirs.assign(source="Difference", mean=theirs["mean"] - published),
    ]
    placed = [part.assign(place=values.index.get_indexer(part.index)) for part in parts]
    return pd.concat(placed).sort_values("place", kind="stable", ignore_index=True)
