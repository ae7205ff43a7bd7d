"""Where a study's data comes from."""

from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from pydantic import Field, InstanceOf, field_serializer, model_validator

from evenhand.datasets import Dataset, from_file, load
from evenhand.datasets.reading.files.formats import STANDARD_INPUT, table_name
from evenhand.datasets.reading.options import Options
from evenhand.methods.spec import parse_spec
from evenhand.reports.formats.files import without_folders
from evenhand.reports.tables.spec import Strict

Value = str | bool | int | float
Names = str | list[str]

_ONLY_FOR_FILES = {option.name for option in fields(Options)} - {"protected", "privileged"}


class DatasetEntry(Strict):
    """A dataset of a study: a bundled one by ``id``, or a ``file`` with the keywords of ``from_file``.

    A file's ``id`` is what results call it, by default its stem. ``classifier_params`` holds settings that a
    classifier has on this dataset alone. ``weighted`` makes a bundled dataset's survey weights count.
    """

    id: str
    file: str | None = None
    label: str | None = None
    favorable: Value | list[Value] | None = None
    unfavorable: Value | list[Value] | None = None
    drop: Names | None = None
    protected: Names | None = None
    privileged: Value | None = None
    person: str | None = None
    weight: str | None = None
    keep: Names | None = None
    extras: Names | None = None
    missing: Value | list[Value] | None = None
    type: dict[str, str] | Names | None = None
    decimal: str | None = None
    encoding: str | None = None
    weighted: bool | None = None
    classifier_params: dict[str, dict[str, Any]] = Field(default_factory=dict)
    given: InstanceOf[Dataset] | None = Field(default=None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, keys: Any) -> Any:
        if isinstance(keys, Dataset):
            return {"id": keys.name, "given": keys}
        if isinstance(keys, str):
            name, settings = parse_spec(keys)
            keys = {"id": name, **settings}
        if isinstance(keys, dict) and isinstance(file := keys.get("file"), str | Path):
            return {"id": table_name(file), **keys, "file": str(file)}
        return keys

    @model_validator(mode="after")
    def _has_the_keys_of_its_kind(self) -> Self:
        if self.file is None:
            if stray := list(self.model_dump(include=_ONLY_FOR_FILES, exclude_none=True)):
                raise ValueError(f"{stray[0]!r} describes your own table. Name that with 'file'")
        elif self.weighted is not None:
            raise ValueError("'weighted' is for a bundled dataset. Name a file's column of weights with 'weight'")
        elif missing := [key for key in ("label", "favorable", "protected") if getattr(self, key) is None]:
            raise ValueError(f"a file also needs {' and '.join(map(repr, missing))}")
        return self

    @field_serializer("file")
    def _file_in_manifest(self, file: str | None) -> str | None:
        return file and without_folders(file)

    def load(self, folder: Path) -> Dataset:
        """Return the data. Relative paths start at ``folder``."""
        if self.given is not None:
            return self.given
        roles = self.model_dump(exclude={"id", "file", "classifier_params"}, exclude_none=True)
        if self.file is None:
            return load(self.id, **roles)
        path = self.file if self.file == STANDARD_INPUT else folder / Path(self.file).expanduser()
        return from_file(path, name=self.id, **roles)
