"""The harms that a scan looks for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evenhand.bench.auditing.reading.label_checks import why_errors_are_unknown
from evenhand.bench.auditing.sample import Sample
from evenhand.reports.pages.audit import Harm


@dataclass(frozen=True, eq=False)
class Target:
    """Which rows can suffer a harm, and which do."""

    harm: Harm
    at_risk: np.ndarray
    is_harmed: np.ndarray


def list_targets(sample: Sample) -> Iterator[Target]:
    """Yield being refused and, where outcomes are known on both sides, each kind of error."""
    is_refused = sample.decisions == 0
    yield Target("refused", np.ones(len(sample), dtype=bool), is_refused)
    if sample.labels is not None and not why_errors_are_unknown(sample, sample.everyone):
        yield Target("wrongly refused", sample.labels == 1, is_refused)
        yield Target("wrongly selected", sample.labels == 0, ~is_refused)
        yield Target("misjudged", sample.has_outcome, sample.decisions != sample.labels)
