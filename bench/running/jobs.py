"""The units of work: a cell is one stored result, and a job is the cells that share a fit."""

from dataclasses import dataclass
from typing import Any, Literal

from evenhand.bench.store.record import Record
from evenhand.bench.study.split_entry import SplitEntry
from evenhand.datasets import Dataset
from evenhand.methods import Method

Contents = Literal["predictions", "table", "correlations", "frontier"]


@dataclass(frozen=True, eq=False)
class Cell:
    """One setting of a method on one dataset and seed.

    Attributes
    ----------
    params : str
        The resolved parameters as JSON, without the classifier and the seed.
    classifier : str
        The classifier's name in results. It is empty without predictions, and for a method with a model of its own.
    estimator : str or scikit-learn classifier
        What that name stands for on this dataset.
    contents : str
        The predictions with one classifier, figures about the training table, its correlations, or the frontiers.
    key : str
        The hash of everything that can change the result. It names the file in the store.
    """

    data: Dataset
    method: type[Method]
    arguments: dict[str, Any]
    params: str
    classifier: str
    estimator: Any
    seed: int
    contents: Contents
    in_sample: bool
    device: str
    key: str

    def model(self) -> Method:
        """Return the method, seeded and not yet fitted."""
        from_run = {"random_state": self.seed, "device": self.device}
        return self.method(
            **self.arguments, **{k: v for k, v in from_run.items() if k in self.method.parameter_names()}
        )


@dataclass(frozen=True, eq=False)
class Job:
    """Cells of one dataset whose methods are prepared together."""

    cells: list[Cell]
    protocol: SplitEntry

    def failure(self, reason: str) -> dict[str, Record]:
        """Return the records of a job that was lost as a whole."""
        return {cell.key: Record(failed=reason) for cell in self.cells}
