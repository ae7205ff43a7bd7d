"""The units of work: a cell is one stored result, and a job is the cells that share a fit."""

from dataclasses import dataclass
from typing import Any

from evenhand.bench.running.recorders import Recorder
from evenhand.bench.store.record import Record
from evenhand.bench.study.bias_entry import BiasEntry
from evenhand.bench.study.incumbent_entry import INCUMBENT
from evenhand.bench.study.splits import Splitter
from evenhand.datasets import Dataset
from evenhand.datasets.bias import spoil
from evenhand.datasets.splits import Split
from evenhand.methods import Method
from evenhand.metrics.objective import ACCURACY, USUAL_OBJECTIVE, Objective


@dataclass(frozen=True, eq=False, kw_only=True)
class Setting:
    """A method with a value for each parameter but the classifier and the seed. ``params`` has them as JSON."""

    method: type[Method]
    arguments: dict[str, Any]
    params: str
    device: str
    objective: Objective = ACCURACY

    def model(self, seed: int) -> Method:
        """Return the method, seeded and not yet fitted."""
        from_run = {"random_state": seed, "device": self.device}
        taken = {name: value for name, value in from_run.items() if name in self.method.parameter_names()}
        return self.method(**self.arguments, **taken).set_objective(self.objective)

    def paired_model(self, seed: int, classifier: str, estimator: Any) -> Method:
        """Return it with a classifier. As the baseline, an incumbent decides as it does today.

        For a fixed number of places it fills them by its own scores, since precision compares only at one share.
        """
        model = self.model(seed)
        if estimator is not None:
            model.set_params(classifier=estimator)
        is_as_today = classifier == INCUMBENT and model.control and not self.objective.share
        return model.set_objective(USUAL_OBJECTIVE[self.objective.outcome]) if is_as_today else model


@dataclass(frozen=True, eq=False, kw_only=True)
class Cell:
    """One record of one setting and seed.

    Attributes
    ----------
    recorder : Recorder or None
        What is measured about the prepared method. None stands for its predictions.
    classifier : str
        The classifier's name in results. It is empty without predictions, and for a method with a model of its own.
    estimator : scikit-learn classifier or None
        What that name stands for on this dataset.
    test_set : str
        Which of the split's sets of test rows it is about.
    of_table : bool
        Whether it takes the splitter's ``table_split`` instead.
    key : str
        The hash of everything that can change the result. It names the file in the store.
    """

    setting: Setting
    seed: int
    recorder: Recorder | None
    classifier: str
    estimator: Any
    test_set: str
    of_table: bool
    key: str


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitData:
    """A dataset with the way in which it is divided, and spoiled at one rate of a bias."""

    data: Dataset
    splitter: Splitter
    bias: BiasEntry | None = None

    def name(self, test_set: str) -> str:
        """Return what results call these rows with one set of test rows."""
        bias = f"+{self.bias.kind}={self.bias.rate[0]:g}" if self.bias else ""
        return f"{self.data.name}{bias}@{test_set}" if test_set else f"{self.data.name}{bias}"

    def divide(self, seed: int, test_set: str = "", *, of_table: bool = False) -> list[tuple[Dataset, Split]]:
        """Return each split whose predictions are pooled, with the data as methods get it there."""
        if of_table:
            splits = [self.splitter.table_split(self.data, seed)]
        else:
            splits = self.splitter.splits(self.data, seed, test_set)
        if self.bias is None:
            return [(self.data, split) for split in splits]
        kind, group, (rate,) = self.bias.kind, str(self.bias.group), self.bias.rate
        return [spoil(self.data, split, kind=kind, group=group, rate=rate, seed=seed) for split in splits]


@dataclass(frozen=True, eq=False)
class Job:
    """Cells whose methods are prepared together. For one seed they all have the same training rows."""

    rows: SplitData
    cells: list[Cell]

    @property
    def needs_gpu(self) -> bool:
        return any(cell.setting.device == "cuda" for cell in self.cells)

    def failure(self, reason: str) -> dict[str, Record]:
        """Return the records of a job that was lost as a whole."""
        return {cell.key: Record(failed=reason) for cell in self.cells}
