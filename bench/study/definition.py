"""A study: which methods run on which data, how it is split, and which tables come out."""

import csv
import json
import tomllib
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationInfo, field_serializer, field_validator

from evenhand.bench.study.dataset_entry import DatasetEntry, Name
from evenhand.bench.study.incumbent_entry import IncumbentEntry
from evenhand.bench.study.method_entry import ClassifierEntry, MethodEntry
from evenhand.bench.study.parsing import parse_entry
from evenhand.bench.study.splits import Holdout, SplitEntry
from evenhand.datasets import InputError
from evenhand.datasets.entry_points import load_entry_point
from evenhand.datasets.errors import unknown
from evenhand.datasets.reading.options import as_list
from evenhand.methods.spec import parse_spec
from evenhand.metrics.objective import Objective
from evenhand.reports.formats.files import without_folders
from evenhand.reports.formats.markup import Wording
from evenhand.reports.run_info import PublishedValue
from evenhand.reports.tables.spec import OR_CLASS, PlotSpec, Strict, TableSpec

MOST_SEEDS = 1000
_BUNDLED = {path.stem: path for path in sorted((Path(__file__).parent / "bundled").glob("*.toml"))}

ObjectiveName = Literal["accuracy", "balanced-accuracy", "r2"]
SeedCount = Annotated[int, Field(ge=1, le=MOST_SEEDS)]
SeedList = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Field(min_length=1, max_length=MOST_SEEDS)]


class Profit(Strict):
    """What a good accepted row brings, and what a bad one costs."""

    gain: float = Field(gt=0, allow_inf_nan=False)
    loss: float = Field(gt=0, allow_inf_nan=False)


class Places(Strict):
    """The share of rows that every method must accept."""

    select: float = Field(gt=0, lt=1)


def _objective_from_short_forms(written: Any) -> Any:
    if isinstance(written, str) and "=" in written:
        written = parse_spec(f"profit:{written.removeprefix('profit:')}")[1]
    if isinstance(written, str) and (name := written.replace("_", "-")) in get_args(ObjectiveName):
        return name
    is_places = isinstance(written, Places) or (isinstance(written, dict) and "select" in written)
    try:
        return (Places if is_places else Profit).model_validate(written)
    except ValueError:
        if is_places:
            raise ValueError(
                f"select stands alone, with a share above 0 and below 1, as in select=0.1 for a tenth, not {written!r}"
            ) from None
        raise ValueError(
            f"it is 'accuracy', 'balanced-accuracy', or a gain and a loss above 0, as in {{ gain = 1, loss = 4 }} or "
            f"--objective gain=1,loss=4, or a share to accept, as in select=0.1, or 'r2' for a numeric label, and not "
            f"{written!r}"
        ) from None


ObjectiveEntry = Annotated[ObjectiveName | Profit | Places, BeforeValidator(_objective_from_short_forms)]


class PublishedFile(Strict):
    """The ``[published]`` of a study: a CSV file with columns of ``results.csv``, and where its values come from."""

    file: str
    citation: str

    @field_serializer("file")
    def _file_in_manifest(self, file: str) -> str:
        return without_folders(file)

    def read(self, folder: Path) -> list[PublishedValue]:
        """Return the values in the file, whose path starts at ``folder``."""
        try:
            rows = csv.DictReader((folder / self.file).read_text(encoding="utf-8-sig").splitlines())
            return [
                PublishedValue.model_validate(row | {"params": json.loads(row.get("params") or "{}")}) for row in rows
            ]
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot read {self.file}. It must be comma-separated, with the columns dataset, method, setting, "
                f"metric and value. {str(error).partition('For further')[0]}"
            ) from error


def study_names() -> list[str]:
    """Return the bundled studies, and those that the entry-point group ``evenhand.studies`` adds."""
    return [*_BUNDLED, *sorted(entry_points(group="evenhand.studies").names)]


class Study(Strict):
    """The contents of a study file. ``docs/studies.md`` explains each key.

    ``folder`` is where its paths start. A study that ``is_fixed`` makes sense only as it is written. The parts in
    ``stand_ins`` are nobody's choice, so another kind of label replaces them.
    """

    name: str
    title: Wording = "Fairness benchmark"
    description: str = ""
    plugins: list[str] = Field(default_factory=list, exclude=True)
    objective: ObjectiveEntry = "accuracy"
    incumbent: IncumbentEntry | None = None
    datasets: list[DatasetEntry] = Field(min_length=1)
    methods: list[MethodEntry] = Field(min_length=1)
    classifiers: list[ClassifierEntry] = Field(default=[ClassifierEntry(id="logistic")], min_length=1)
    seeds: SeedCount | SeedList = 5
    trials: int = Field(default=12, ge=1, le=10_000)
    split: SplitEntry = Holdout()
    metrics: list[str] = Field(
        default=["accuracy", "risk_difference", "joint_risk_difference", "equalized_odds", "npi"], min_length=1
    )
    tables: list[TableSpec] = Field(default_factory=list)
    plots: list[PlotSpec] = Field(default_factory=list)
    criteria: list[str] = Field(default=["demographic-parity"], min_length=1)
    budgets: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.02, 0.05])
    watch: Annotated[list[Name], BeforeValidator(as_list)] = Field(default_factory=list)
    own_method: Annotated[str, OR_CLASS] | None = None
    frontiers: bool = True
    published: PublishedFile | None = None
    folder: Path = Field(default=Path(), exclude=True)
    is_fixed: bool = Field(default=False, exclude=True)
    stand_ins: list[str] = Field(default_factory=list, exclude=True)

    @field_validator("datasets")
    @classmethod
    def _with_column_of_scores(cls, entries: list[DatasetEntry], info: ValidationInfo) -> list[DatasetEntry]:
        incumbent = info.data.get("incumbent")
        return [entry.model_copy(update={"scores": incumbent and incumbent.column}) for entry in entries]

    @property
    def aim(self) -> Objective:
        """What ``objective`` stands for."""
        entry = self.objective
        if isinstance(entry, Places):
            return Objective("select", share=entry.select)
        return Objective("profit", entry.gain, entry.loss) if isinstance(entry, Profit) else Objective(entry)

    @property
    def seed_list(self) -> list[int]:
        """The seeds, each once and in order."""
        return list(range(self.seeds)) if isinstance(self.seeds, int) else sorted(set(self.seeds))

    @property
    def named_metrics(self) -> list[str]:
        """The ids in ``metrics``, the tables and the plots. A run checks them, once it has loaded its plugins."""
        declared: list[TableSpec | PlotSpec] = [*self.tables, *self.plots]
        return list(dict.fromkeys([*self.metrics, *(name for spec in declared for name in spec.metrics)]))

    @classmethod
    def read(cls, study: str | Path) -> "Study":
        """Return a study by name, or the study in a TOML file. Paths in it start at the file's folder."""
        if installed := entry_points(group="evenhand.studies", name=str(study)):
            found, _ = load_entry_point("study", installed)  # A file, or a function that makes the study.
            return cls.read(found) if isinstance(found, Path) else found()
        path = _BUNDLED.get(str(study), Path(study))
        if not path.suffix and not path.is_file():
            raise unknown("study", str(study), study_names())
        try:
            keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read the study {path}: {error}") from error
        if study == "default":
            keys["stand_ins"] = [name for name in keys if name not in ("title", "datasets", "seeds")]
        return parse_entry(cls, {"name": path.stem, **keys, "folder": path.parent}, f"In {path.name}")

    def replace(self, **parts: Any) -> Self:
        """Return the study with some parts replaced. None leaves a part as it is."""
        given = {key: value for key, value in parts.items() if value is not None}
        if given and self.is_fixed:
            raise InputError(f"The study {self.name} runs only as it is written, so it takes no other {min(given)}.")
        kept = {name: getattr(self, name) for name in self.model_fields_set}
        kept["stand_ins"] = [name for name in self.stand_ins if name not in given]
        return parse_entry(type(self), kept | given, "In the options")
