"""Training a study's winner again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.bench.analysis.analysis import Analysis
from evenhand.bench.deciding.choice import Wish, choose
from evenhand.bench.deciding.decider import Decider
from evenhand.bench.deciding.origin import Origin
from evenhand.bench.running.incumbent import with_scores
from evenhand.bench.store.manifest import CellInfo
from evenhand.bench.store.record import Place
from evenhand.datasets import Dataset
from evenhand.datasets.reading.new_rows import RowReader
from evenhand.methods.rows.forgetting import what_remains


def refit(
    analysis: Analysis,
    wish: Wish,
    *,
    ran: tuple[Any, Any] | None,
    data: Any,
    all_rows: bool,
    plugins: Sequence[str | Path],
) -> Decider:
    """Return the chosen method, fitted. ``Results.refit`` explains the arguments."""
    manifest = analysis.manifest.model_copy(update={"context": analysis.context})
    cell, notes = choose(manifest, analysis.leaderboards, wish)
    origin = Origin.in_memory(*ran, cell) if ran else Origin.from_manifest(manifest, cell, plugins)
    dataset = manifest.context.dataset(cell.dataset, cell.protected)
    entry, rows = origin.load(dataset, data)
    estimator = origin.pairing.estimator(entry.classifier_params)
    table, split = rows.divide(cell.seed, dataset.tested_on)[0]
    table = with_scores(table, estimator)
    takes_all = all_rows or not dataset.holds_out
    train = table if takes_all else table.take(split.train)

    method = origin.pairing.setting.paired_model(cell.seed, cell.classifier, estimator)
    decider = Decider(method, RowReader.of(table)).fit_dataset(train)
    if takes_all:
        notes.append(f"It is trained on all {len(train):,} rows, so this very model was never tested.")
    else:
        notes.append(f"It is trained on the {len(train):,} training rows of seed {cell.seed}.")
        notes += _changes_since(analysis, cell, decider, table.take(split.validation))
    if remains := what_remains(decider.method_):
        notes.append(f"A saved copy holds {remains}. Guard it as you do the data.")
    decider.notes_ = notes
    return decider


def _changes_since(analysis: Analysis, cell: CellInfo, decider: Decider, validation: Dataset) -> list[str]:
    """Say so if the model is not the one that the study measured."""
    place = Place(analysis.context.methods[cell.method].real_setting, "validation")
    stored = analysis.records[cell.key].predictions.get(place)
    if stored is None or len(stored) != len(validation):
        return []
    decisions = decider.method_.predict(validation.X, sensitive_features=validation.groups)
    if not (changed := np.count_nonzero(decisions != stored.decisions)):
        return []
    return [
        f"It decides {changed:,} of {len(validation):,} validation rows otherwise than in the study: the code, a "
        "library or the hardware has changed. Run the study again."
    ]
