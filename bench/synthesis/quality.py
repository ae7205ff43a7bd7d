"""Measuring a synthetic table against real rows that its generator never saw."""

import numpy as np
import pandas as pd

from evenhand.bench.running.recorders.training_table import table_record
from evenhand.bench.synthesis.whole_rows import WholeRows
from evenhand.datasets import Dataset
from evenhand.datasets.splits import Split
from evenhand.methods import Classifier
from evenhand.metrics import METRICS, Counts
from evenhand.metrics.predictions import Predictions
from evenhand.reports.pages.quality import Quality, Sample

JUDGES = ("boosting", "logistic")
MOST_ROWS_FOR_A_JUDGE = 200_000


def measure_quality(model: WholeRows, synthetic: Dataset, data: Dataset, split: Split, method: str) -> Quality:
    """Return what the report says about a generator and the rows that it made."""
    assert data.layout is not None
    real, held_out = data.take(split.train), data.take(split.test)
    audit = table_record(model, data, split)
    values = {found.metric: (found.value, found.note) for found in audit.measurements}
    for prefix, rows in {"": synthetic, "holdout_": real}.items():
        labels = Counts.of(rows.y, rows.y, rows.group_codes, rows.group_names, privileged=data.privileged)
        values[f"{prefix}dataset_risk_difference"] = METRICS["dataset_risk_difference"].measure(labels)
    return Quality(
        name=data.name,
        method=method,
        seed=model.seed_,
        label=data.layout.label,
        constraint=getattr(model.generator, "constraint", "demographic-parity"),
        synthetic=_describe(synthetic),
        training=_describe(real),
        held_out=_describe(held_out),
        decisions={
            (source, classifier): _decide(Classifier(classifier, model.seed_), rows, held_out)
            for source, rows in {"synthetic": synthetic, "real": real}.items()
            for classifier in JUDGES
        },
        values=values,
        marginals=pd.DataFrame({name: audit.arrays[f"marginals/{name}"] for name in ("columns", "real", "synthetic")}),
        found_rules=model.rulebook_.telling,
        declared_rules=[str(rule) for rule in model.rules],
        data_warnings=data.warnings,
        notes=model.notes_,
    )


def _describe(rows: Dataset) -> Sample:
    return Sample(rows=len(rows), people=int(rows.person_codes.max()) + 1, favorable=float(rows.y.mean()))


def _decide(classifier: Classifier, train: Dataset, held_out: Dataset) -> Predictions:
    if len(train) > MOST_ROWS_FOR_A_JUDGE:
        train = train.take(np.linspace(0, len(train) - 1, MOST_ROWS_FOR_A_JUDGE).astype(int))
    return Predictions(
        labels=held_out.y.to_numpy(),
        decisions=(classifier.fit(train).scores(held_out.X) > 0.5).astype(np.int64),
        groups=held_out.group_codes,
        group_names=held_out.group_names,
        privileged=held_out.privileged,
        people=None if held_out.people is None else held_out.person_codes,
    )
