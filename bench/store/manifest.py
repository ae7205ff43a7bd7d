"""``manifest.json``: all that is needed, with the store, to render a run again or to repeat it."""

import json
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from evenhand.bench.running.jobs import Cell
from evenhand.bench.study.definition import Study
from evenhand.datasets import Dataset, InputError
from evenhand.methods import Method
from evenhand.reports.context import Context, DatasetInfo, MethodInfo
from evenhand.reports.formats.files import write_whole
from evenhand.reports.summary import Entrant

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"


class CellInfo(BaseModel):
    """Which result a key stands for. ``failed`` says why the store has none."""

    dataset: str
    protected: str
    method: str
    params: str
    classifier: str
    seed: int
    contents: str
    key: str
    failed: str = ""

    @property
    def entrant(self) -> Entrant:
        return Entrant(self.dataset, self.protected, self.method, self.params, self.classifier)


class Manifest(BaseModel):
    """A run. ``files`` lists what it rendered, and ``rendered`` is the hash of all that went into the figures."""

    program: str = "evenhand"
    format_version: int = FORMAT_VERSION
    study: dict[str, Any]
    context: Context
    cells: list[CellInfo]
    seconds: dict[str, float] = {}
    files: list[str] = []
    rendered: str = ""

    @classmethod
    def of(cls, study: Study, cells: Sequence[Cell], libraries: Mapping[str, str], command: str) -> Self:
        """Return the manifest of a run that is about to start."""
        context = Context(
            title=study.title,
            description=study.description,
            protocol=study.split.describe(study.seeds),
            in_sample=study.split.protocol == "thesis",
            test_share=study.split.test if study.split.protocol == "holdout" else None,
            validation_share=study.split.validation if study.split.protocol == "holdout" else 0,
            metrics=study.metrics,
            tables=study.tables,
            plots=study.plots,
            criteria=list(study.criteria),
            budgets=sorted(set(study.budgets)),
            published=study.published.figures(study.folder) if study.published else [],
            published_in=study.published.citation if study.published else "",
            command=command,
            datasets=[_dataset_info(data) for data in dict.fromkeys(cell.data for cell in cells)],
            methods={method.id: method_info(method) for method in dict.fromkeys(cell.method for cell in cells)},
            environment=environment(libraries),
        )
        return cls(
            study=json.loads(json.dumps(study.model_dump(), default=repr)),
            context=context,
            cells=[
                CellInfo(
                    dataset=cell.data.name,
                    protected=cell.data.protected,
                    method=cell.method.id,
                    params=cell.params,
                    classifier=cell.classifier,
                    seed=cell.seed,
                    contents=cell.contents,
                    key=cell.key,
                )
                for cell in cells
            ],
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return a result folder's manifest, or say why the folder is not one."""
        try:
            keys = json.loads((folder / FILE_NAME).read_bytes())
        except (OSError, ValueError):
            keys = None
        if not isinstance(keys, dict) or keys.get("program") != "evenhand":
            raise InputError(f"{folder} is not a result folder: it has no {FILE_NAME} from Evenhand.")
        if keys.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {keys.get('format_version')}, and this release of Evenhand reads "
                f"version {FORMAT_VERSION}. Upgrade Evenhand."
            )
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            raise InputError(f"{folder / FILE_NAME} is damaged, at {error.errors()[0]['loc']}.") from None

    def write(self, folder: Path) -> None:
        write_whole(folder / FILE_NAME, self.model_dump_json(indent=1))


def environment(libraries: Mapping[str, str]) -> dict[str, str]:
    """Return the hardware and the versions that a run used."""
    return {
        "hardware": f"{platform.system()} on {platform.machine()} with {os.cpu_count()} cores",
        "python": platform.python_version(),
        "evenhand": metadata.version("evenhand"),
        **dict(sorted(libraries.items())),
    }


def method_info(method: type[Method]) -> MethodInfo:
    """Return what reports say about a method."""
    parameters = method().get_params(deep=False)
    return MethodInfo(
        title=method.title,
        kind=method.kind,
        citation=method.citation,
        control=method.control,
        needs_group=method.needs_group,
        strength=method.strength.parameter if method.strength else None,
        own_model=method.own_model,
        defaults=json.loads(json.dumps(parameters, default=repr)),
    )


def _dataset_info(data: Dataset) -> DatasetInfo:
    return DatasetInfo(
        name=data.name,
        protected=data.protected,
        title=data.card.title if data.card else data.name,
        groups=dict(zip(data.group_names, data.cell_sizes.tolist(), strict=True)),
        privileged=data.privileged if len(data.group_names) == 2 else None,
        card=asdict(data.card) if data.card else {},
        notes=list(data.notes),
        sha256=data.digest(),
    )
