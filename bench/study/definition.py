"""A study: which methods run on which data, how it is split, and which tables come out."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.bench.study.published import PublishedFile
from evenhand.bench.study.split_entry import SplitEntry
from evenhand.bench.study.validation import validated
from evenhand.datasets import InputError
from evenhand.datasets.errors import unknown
from evenhand.methods import Method
from evenhand.methods.constraints import Constraint
from evenhand.methods.spec import parse_spec
from evenhand.reports.tables.spec import MetricId, PlotSpec, Strict, TableSpec

BUNDLED_STUDIES = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("*/*/*.toml"))}


class MethodEntry(Strict):
    """A method with fixed ``params``. ``grid`` adds every combination of its values, and ``sweep`` the method's own."""

    id: str
    params: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    sweep: bool = False
    given: type[Method] | None = Field(default=None, exclude=True)


def _method(entry: Any) -> Any:
    if isinstance(entry, str):
        name, params = parse_spec(entry)
        return {"id": name, "params": params}
    if isinstance(entry, type) and issubclass(entry, Method):
        return {"id": entry.id, "given": entry}
    if isinstance(entry, Method):
        defaults = type(entry)().get_params(deep=False)
        changed = {key: value for key, value in entry.get_params(deep=False).items() if value != defaults[key]}
        changed = {key: value for key, value in changed.items() if key not in ("random_state", "device")}
        return {"id": entry.id, "params": changed, "given": type(entry)}
    return entry


class Study(Strict):
    """The contents of a study file. ``docs/studies.md`` explains each key."""

    name: str
    title: str = "Fairness benchmark"
    description: str = ""
    datasets: list[DatasetEntry] = Field(min_length=1)
    methods: list[Annotated[MethodEntry, BeforeValidator(_method)]] = Field(min_length=1)
    classifiers: list[Any] = Field(default=["logistic"], min_length=1)
    seeds: int = Field(default=5, ge=1, le=1000)
    split: SplitEntry = SplitEntry()
    metrics: list[MetricId] = Field(
        default=["accuracy", "risk_difference", "joint_risk_difference", "equalized_odds", "npi"], min_length=1
    )
    tables: list[TableSpec] = Field(default_factory=list)
    plots: list[PlotSpec] = Field(default_factory=list)
    criteria: list[Constraint] = Field(default=["demographic-parity"], min_length=1)
    budgets: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.02, 0.05])
    frontiers: bool = True
    published: PublishedFile | None = None
    folder: Path = Field(default=Path(), exclude=True)

    @property
    def has_frontiers(self) -> bool:
        return self.frontiers and self.split.protocol == "holdout"

    @classmethod
    def read(cls, study: str | Path) -> Self:
        """Return a bundled study by name, or the study in a TOML file. Paths in it start at the file's folder."""
        path = BUNDLED_STUDIES.get(str(study), Path(study))
        if not path.suffix and not path.is_file():
            raise unknown("study", str(study), [*BUNDLED_STUDIES, "fico"])
        try:
            keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the study {path}: {error}") from error
        return validated(cls, {"name": path.stem, **keys, "folder": path.parent}, f"In {path.name}")

    def replace(self, **parts: Any) -> Self:
        """Return the study with some parts replaced. None leaves a part as it is."""
        given = {key: value for key, value in parts.items() if value is not None}
        return validated(type(self), {**dict(self), **given}, "In the options")
