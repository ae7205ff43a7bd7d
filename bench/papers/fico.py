"""The FICO study of Hardt, Price and Srebro (2016): five threshold rules for four groups, on published aggregates."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from evenhand.bench.analysis.results import Results
from evenhand.bench.store.archives import Store
from evenhand.bench.store.fingerprint import Fingerprints, digest
from evenhand.bench.store.folder import claim_folder
from evenhand.bench.store.manifest import CellInfo, Manifest, environment
from evenhand.bench.store.record import Measurement, Record
from evenhand.datasets.catalog.fico import CARD, people_and_repayment
from evenhand.methods.constraints import Constraint
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts
from evenhand.metrics.catalog import GROUP_RATES
from evenhand.reports.context import Context, DatasetInfo, MethodInfo, PublishedValue
from evenhand.reports.tables.spec import TableSpec

TITLE = "Threshold rules on FICO scores"
BREAK_EVEN = 0.82
"""A loan pays when at least this share of such borrowers repay."""

# Each rule's constraint and gap, and the share of the maximum profit that the paper reports.
_RULES: dict[str, tuple[Constraint, float, float]] = {
    "max-profit": ("demographic-parity", 1, 1.0),
    "race-blind": ("demographic-parity", 1, 0.993),
    "equal-opportunity": ("equal-opportunity", 0, 0.928),
    "equalized-odds": ("equalized-odds", 0, 0.802),
    "demographic-parity": ("demographic-parity", 0, 0.698),
}
_TABLES = [
    TableSpec(name={"fico": "profit"}, caption="Each rule's profit.", metrics=["profit_share"], compare="columns"),
    TableSpec(
        name={"fico": "rules"},
        caption="Each rule's thresholds and rates. Between the two thresholds, people are accepted at random.",
        metrics=["threshold", "threshold_sure", "selection_rate", "tpr", "fpr"],
        rows=["method", "group"],
    ),
]


def run_fico(folder: Path) -> Results:
    """Solve each rule and write the result folder."""
    people, repaying = people_and_repayment()
    scores, groups, y = (
        axis.ravel() for axis in np.meshgrid(people.index, range(people.shape[1]), [0, 1], indexing="ij")
    )
    weights = np.stack([people * (1 - repaying), people * repaying], axis=-1).ravel()
    curves = {"levels": people.index, "people": people, "repaying": repaying, "break_even": BREAK_EVEN}
    arrays = {f"scores/{name}": np.asarray(curve) for name, curve in curves.items()}
    code, data = Fingerprints(), digest(weights.tobytes())

    cells, records, most = [], {}, 0.0
    for rule, (constraint, gap, _) in _RULES.items():
        seen = groups * (rule != "race-blind")
        solved = best_thresholds(
            scores, y, seen, constraint=constraint, gaps=[gap], weights=weights, break_even=BREAK_EVEN
        )
        solved = solved if rule != "race-blind" else solved.for_everyone(people.shape[1])
        counts = Counts(solved.counts(scores, y, groups, weights)[0], tuple(people))
        profit = float(counts.confusion[:, 1] @ [-BREAK_EVEN, 1 - BREAK_EVEN])
        most = max(most, profit)  # The unconstrained rule comes first.
        used = [levels[mixture[0] > 1e-9] for levels, mixture in zip(solved.thresholds, solved.mixtures, strict=True)]
        key = digest(rule, data, code.of_module(__name__))
        records[key] = Record(arrays, [Measurement("profit_share", profit / most), *_by_group(counts, used)])
        names = {"dataset": "fico", "protected": "race", "method": rule, "params": "{}", "classifier": ""}
        cells.append(CellInfo(**names, seed=0, contents="table", key=key))

    sizes = counts.table.sum(axis=-1).round().astype(int).tolist()
    dataset = DatasetInfo(
        name="fico",
        protected="race",
        title=CARD.title,
        groups=dict(zip(counts.names, sizes, strict=True)),
        privileged=None,
        card=asdict(CARD),
        notes=[],
        sha256=data,
    )
    manifest = Manifest(study={"name": "fico"}, context=_context(dataset, code), cells=cells)
    with claim_folder(folder) as earlier:
        if earlier is None:
            manifest.write(folder)
        for key, record in records.items():
            Store(folder / "store").put(key, record)
        results = Results(folder, manifest, records)
        results.write(earlier)
    return results


def _by_group(counts: Counts, thresholds: list[np.ndarray]) -> Iterator[Measurement]:
    for position, group in enumerate(counts.names):
        yield Measurement("threshold", max(float(thresholds[position].min()), 0.0), group=group)
        yield Measurement("threshold_sure", float(thresholds[position].max()), group=group)
        for rate in GROUP_RATES:
            yield Measurement(rate, float(getattr(counts, rate)[position]), group=group)


def _context(dataset: DatasetInfo, code: Fingerprints) -> Context:
    return Context(
        title=TITLE,
        protocol=f"A loan breaks even at {BREAK_EVEN:.0%} repayment. Each rule is the most profitable of its kind.",
        tables=_TABLES,
        published=[
            PublishedValue(dataset="fico", method=rule, setting="data", metric="profit_share", value=share)
            for rule, (_, _, share) in _RULES.items()
        ],
        published_in="Hardt, Price and Srebro (2016), Equality of Opportunity in Supervised Learning.",
        datasets=[dataset],
        methods={rule: MethodInfo(title=rule.replace("-", " ").capitalize(), kind="postprocessor") for rule in _RULES},
        command="evenhand run fico",
        environment=environment({name: code.libraries[name] for name in ("numpy", "scipy")}),
    )
