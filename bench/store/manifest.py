"""``manifest.json``: all that is needed, with the store, to render a run again or to repeat it."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from evenhand.bench.store.archives import Store
from evenhand.bench.store.migrations import FORMAT_VERSION, upgrade_manifest
from evenhand.datasets import InputError
from evenhand.reports.formats.markup import Wording
from evenhand.reports.run_info import RunInfo, SettingId

FILE_NAME = "manifest.json"


class DamagedManifest(InputError):
    """A folder is a result folder, but its manifest cannot be read."""

    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"{folder / FILE_NAME} is damaged or missing. The stored results are safe: run the study again with "
            f"--out {folder}, and it uses them."
        )


class ContenderId(BaseModel):
    """What a contender's settings have in common, beside their method.

    ``params`` is JSON, without the parameters that validation rows choose. ``classifier`` lacks its tuned settings.
    ``title`` is that of the study's entry, if it has one.
    """

    model_config = ConfigDict(frozen=True)
    params: str
    classifier: str
    title: Wording = ""


class CellInfo(BaseModel):
    """Which result a key stands for, the ``contenders`` that may choose it, and why it ``failed`` if it did."""

    dataset: str
    protected: str
    method: str
    params: str
    classifier: str
    seed: int
    contents: str
    key: str
    contenders: list[ContenderId] = []
    failed: str = ""

    @property
    def setting_id(self) -> SettingId:
        return SettingId(self.dataset, self.protected, self.method, self.params, self.classifier)


class Manifest(BaseModel):
    """A run.

    Attributes
    ----------
    origin : str
        A hash of where the tables came from, if options named a user's own.
    against : str
        For a run against the arena, the folder's copy of the shipped results.
    files : list of str
        What it rendered.
    rendered : str
        A hash of all that went into its figures.
    """

    program: str = "evenhand"
    format_version: int = FORMAT_VERSION
    study: dict[str, Any]
    origin: str = ""
    against: str = ""
    context: RunInfo
    cells: list[CellInfo]
    seconds: dict[str, float] = {}
    files: list[str] = []
    rendered: str = ""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return a result folder's manifest in today's format, or say why that cannot be done."""
        path = folder / FILE_NAME
        written = path.read_bytes() if path.is_file() else b""
        if b'"program": "evenhand"' not in written and not Store(folder).has_records():
            raise InputError(f"{folder} is not a result folder: it has no {FILE_NAME} from Evenhand.")
        try:
            keys = json.loads(written)
            if keys["format_version"] <= FORMAT_VERSION:
                return cls.model_validate(upgrade_manifest(keys))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise DamagedManifest(folder) from None
        raise InputError(
            f"{folder} has format version {keys['format_version']}, and this release of Evenhand reads versions up "
            f"to {FORMAT_VERSION}. Upgrade Evenhand."
        )

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)
