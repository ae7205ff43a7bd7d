"""Stored predictions as a table that a user can join to their own."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evenhand.bench.store.manifest import Manifest
from evenhand.bench.store.record import Record
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.metrics.predictions import Predictions

_NAMES = ("dataset", "protected", "method", "params", "classifier")


def prediction_rows(
    manifest: Manifest, records: Mapping[str, Record], wanted: Mapping[str, object], split: str | None
) -> pd.DataFrame:
    """Return a row for each decision about a real row, from the cells that have the ``wanted`` values."""
    cells = [cell for cell in manifest.cells if cell.contents == "predictions"]
    for name, value in wanted.items():
        if value is not None:
            choices = dict.fromkeys(getattr(cell, name) for cell in cells)
            if value not in choices:
                raise unknown(f"result with the {name}", str(value), map(str, choices))
            cells = [cell for cell in cells if getattr(cell, name) == value]
    parts = []
    for cell in cells:
        whose = {name: getattr(cell, name) for name in _NAMES}
        for place, predictions in records[cell.key].predictions.items():
            if place.scenario.endswith("-to-real") and split in (None, place.split):
                parts.append(pd.DataFrame({**whose, "seed": cell.seed, "split": place.split, **_columns(predictions)}))
    if not parts:
        raise InputError(f"These results hold no such predictions on {split or 'real'} rows.")
    return pd.concat(parts, ignore_index=True)


def _columns(predictions: Predictions) -> dict[str, object]:
    rows = pd.array([None] * len(predictions) if predictions.positions is None else predictions.positions, "Int64")
    return {
        "row": rows,
        "person": rows if predictions.people is None else pd.array(predictions.people, "Int64"),
        "weight": 1.0 if predictions.weights is None else predictions.weights,
        "group": np.array(predictions.group_names)[predictions.groups],
        **predictions.columns(),
    }
