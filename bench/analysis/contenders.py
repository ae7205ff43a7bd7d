"""Stored predictions, grouped into the contenders of a leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from evenhand.bench.store.manifest import ContenderId, Manifest
from evenhand.bench.store.record import Place, Record
from evenhand.metrics import Counts
from evenhand.reports.context import DatasetInfo
from evenhand.reports.summary import Entrant


@dataclass(frozen=True)
class Trial:
    """One setting's decisions about one seed's real rows."""

    entrant: Entrant
    validation: Counts
    test: Counts
    from_useless_table: bool

    @property
    def near_constant(self) -> bool:
        return bool(self.from_useless_table or self.validation.near_constant or self.test.near_constant)


@dataclass
class Contender:
    """A method with one classifier, whose settings differ only in strength. ``trials`` lists them by seed."""

    method: str
    classifier: str
    trials: dict[int, list[Trial]] = field(default_factory=dict)


def contenders(manifest: Manifest, records: Mapping[str, Record], dataset: DatasetInfo) -> list[Contender]:
    """Return a dataset's contenders that have a result in every seed."""
    found: dict[tuple[str, ContenderId], Contender] = {}
    cells = [cell for cell in manifest.cells if cell.entrant[:2] == (dataset.name, dataset.protected)]
    useless = {
        (*cell.entrant[:-1], cell.seed)
        for cell in cells
        if any(figure.metric == "near_constant" and figure.value for figure in records[cell.key].measurements)
    }
    for cell in cells:
        method, predictions = manifest.context.methods[cell.method], records[cell.key].predictions
        setting = "syn-to-real" if method.kind == "generator" else "real-to-real"
        for own in cell.contenders if Place(setting, "validation") in predictions else ():
            contender = found.setdefault((cell.method, own), Contender(cell.method, own.classifier))
            validation, test = (predictions[Place(setting, split)].counts for split in ("validation", "test"))
            contender.trials.setdefault(cell.seed, []).append(
                Trial(cell.entrant, validation, test, (*cell.entrant[:-1], cell.seed) in useless)
            )
    seeds = {cell.seed for cell in manifest.cells}
    complete = [contender for contender in found.values() if set(contender.trials) == seeds]
    return [replace(contender, trials=dict(sorted(contender.trials.items()))) for contender in complete]


def methods_without_results(manifest: Manifest, records: Mapping[str, Record], dataset: DatasetInfo) -> list[str]:
    """Return the titles of the methods that failed or were skipped somewhere on a dataset."""
    cells = [cell for cell in manifest.cells if cell.entrant[:2] == (dataset.name, dataset.protected)]
    lost = [cell for cell in cells if cell.contents == "predictions" and not records[cell.key].predictions]
    return list(dict.fromkeys(manifest.context.methods[cell.method].title for cell in lost))
