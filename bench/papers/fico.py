"""The FICO study of Hardt, Price and Srebro (2016): five threshold rules for four groups, on published aggregates."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd

from evenhand.bench.papers import STUDIES
from evenhand.bench.running.recorders import Recorder
from evenhand.bench.store.record import Measurement, Record
from evenhand.bench.study.definition import Study
from evenhand.bench.study.splits.splitter import NO_ROWS, Splitter
from evenhand.datasets import Dataset
from evenhand.datasets.catalog.fico import CARD, people_and_repayment
from evenhand.datasets.splits import Split
from evenhand.methods import Method
from evenhand.methods.constraints import Constraint
from evenhand.methods.solvers.thresholds import best_thresholds
from evenhand.metrics import Counts

BREAK_EVEN = 0.82
"""A loan pays when at least this share of such borrowers repay."""

_TABLES = [
    {
        "name": {"fico": "profit"},
        "title": "What each rule costs",
        "caption": "Each rule's profit.",
        "metrics": ["profit_share"],
        "compare": "columns",
    },
    {
        "name": {"fico": "rules"},
        "title": "Thresholds and rates by group",
        "caption": "Each rule's thresholds and rates. Between the two thresholds, people are accepted at random.",
        "metrics": ["threshold", "threshold_sure", "selection_rate", "tpr", "fpr"],
        "rows": ["method", "group"],
    },
]


def make_study() -> Study:
    """Return the study ``fico``."""
    citation = "Hardt, Price and Srebro (2016), Equality of Opportunity in Supervised Learning."
    keys = {
        "name": "fico",
        "title": "Threshold rules on FICO scores",
        "description": "The study of Hardt, Price and Srebro (2016): how much profit a lender keeps under each rule "
        "for setting the credit score that an applicant needs.",
        "datasets": [_aggregates()],
        "methods": [MaxProfit, RaceBlind, EqualOpportunity, EqualizedOdds, DemographicParity],
        "seeds": 1,
        "split": _AllRows(),
        "tables": _TABLES,
        "published": {"file": "fico-published.csv", "citation": citation},
    }
    return Study.model_validate(keys | {"folder": STUDIES, "is_fixed": True})


def _aggregates() -> Dataset:
    """Return a row for each score, group and outcome, weighted by its number of people."""
    people, repaying = people_and_repayment()
    axes = np.meshgrid(people.index, range(people.shape[1]), [0, 1], indexing="ij")
    scores, groups, y = (axis.ravel() for axis in axes)
    sizes = "; ".join(f"{name}: {size:,.0f}" for name, size in people.sum().items())
    return Dataset(
        X=pd.DataFrame({"score": scores}),
        y=pd.Series(y),
        groups=pd.Series(pd.Categorical.from_codes(groups, list(people))),
        weights=pd.Series(np.stack([people * (1 - repaying), people * repaying], axis=-1).ravel()),
        name="fico",
        protected="race",
        card=CARD,
        notes=(f"People. {sizes}.",),
    )


class _AllRows(Splitter):
    in_sample: ClassVar[bool] = True
    holds_out: ClassVar[bool] = False
    protocol: str = "aggregates"

    def splits(self, data: Dataset, seed: int, test_set: str = "") -> list[Split]:
        return [Split(np.arange(len(data)), NO_ROWS, np.arange(len(data)))]

    def table_split(self, data: Dataset, seed: int) -> Split:
        return self.splits(data, seed)[0]

    def describe(self, data: Dataset, test_set: str = "") -> str:
        return f"A loan breaks even at {BREAK_EVEN:.0%} repayment. Each rule is the most profitable of its kind."


def _rule_record(model: Method, data: Dataset, split: Split) -> Record:
    """Return a rule's share of the most profit, its thresholds and rates, and the curves that the figures draw."""
    counts, thresholds = model.solve(data)
    profit_share = _profit(counts) / _profit(MaxProfit().solve(data)[0])
    people, repaying = people_and_repayment()
    curves = {"levels": people.index, "people": people, "repaying": repaying, "break_even": BREAK_EVEN}
    arrays = {f"scores/{name}": np.asarray(curve) for name, curve in curves.items()}
    return Record(arrays, [Measurement("profit_share", profit_share), *_by_group(counts, thresholds)])


def _profit(counts: Counts) -> float:
    return float(counts.confusion[:, 1] @ [-BREAK_EVEN, 1 - BREAK_EVEN])


def _by_group(counts: Counts, thresholds: list[np.ndarray]) -> Iterator[Measurement]:
    for position, group in enumerate(counts.names):
        yield Measurement("threshold", max(float(thresholds[position].min()), 0.0), group=group)
        yield Measurement("threshold_sure", float(thresholds[position].max()), group=group)
        for rate in ("selection_rate", "tpr", "fpr"):
            yield Measurement(rate, float(getattr(counts, rate)[position]), group=group)


class MaxProfit(Method):
    """Each group's most profitable threshold, with no constraint."""

    kind = "postprocessor"
    takes_weights = True
    recorder = Recorder("table", _rule_record, of_table=True)
    constraint: ClassVar[Constraint] = "demographic-parity"
    gap: ClassVar[float] = 1
    sees_group: ClassVar[bool] = True

    def solve(self, data: Dataset) -> tuple[Counts, list[np.ndarray]]:
        """Return the expected counts, and the thresholds among which each group's are drawn."""
        assert data.weights is not None
        scores, y, weights = data.X["score"].to_numpy(), data.y.to_numpy(), data.weights.to_numpy()
        seen = data.group_codes if self.sees_group else np.zeros_like(data.group_codes)
        rules = best_thresholds(
            scores, y, seen, constraint=self.constraint, gaps=[self.gap], weights=weights, break_even=BREAK_EVEN
        )
        if not self.sees_group:
            rules = rules.for_everyone(len(data.group_names))
        counts = Counts(rules.counts(scores, y, data.group_codes, weights)[0], data.group_names)
        mixtures = zip(rules.thresholds, rules.mixtures, strict=True)
        return counts, [levels[mixture[0] > 1e-9] for levels, mixture in mixtures]


class RaceBlind(MaxProfit):
    """One threshold for all."""

    sees_group = False


class EqualOpportunity(MaxProfit):
    """The same true positive rate in every group."""

    constraint, gap = "equal-opportunity", 0


class EqualizedOdds(MaxProfit):
    """The same true and false positive rates in every group."""

    constraint, gap = "equalized-odds", 0


class DemographicParity(MaxProfit):
    """The same selection rate in every group."""

    gap = 0
