"""Where a study's data comes from."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import Field, InstanceOf, field_serializer, model_validator

from evenhand.bench.study.bias_entry import BiasEntry
from evenhand.bench.study.splits import SplitEntry
from evenhand.datasets import Dataset, InputError, from_file, load
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.datasets.reading.files.formats import STANDARD_INPUT, file_of, table_name
from evenhand.datasets.reading.options import Options, as_list, needs_favorable
from evenhand.datasets.reading.outcomes import may_be_number
from evenhand.datasets.reading.spelling import find
from evenhand.datasets.splits import sample_rows
from evenhand.methods.spec import parse_spec
from evenhand.metrics.outcome import YES_OR_NO, Outcome
from evenhand.reports.formats.files import without_folders
from evenhand.reports.tables.spec import Strict

Value = str | bool | int | float
Name = Annotated[str, Field(coerce_numbers_to_str=True)]  # Without a header, columns are numbers.
Names = Name | list[Name]

_KEYWORDS = {option.name for option in fields(Options)} | {"weighted"}
_ONLY_FOR_FILES = _KEYWORDS - {"protected", "privileged", "weighted"}


class DatasetEntry(Strict):
    """A dataset of a study: a bundled one by ``id``, or a ``file`` with the keywords of ``from_file``.

    A file's ``id`` is what results call it, by default its stem. ``classifier_params`` holds settings that a
    classifier has on this dataset alone. ``weighted`` makes a bundled dataset's survey weights count. ``rows`` takes
    a sample, which is the same for every seed, and ``split`` overrules the study's. The study sets ``scores`` to its
    incumbent's column, which is then no feature.
    """

    id: str
    file: str | None = None
    label: Name | None = None
    favorable: Value | list[Value] | None = None
    unfavorable: Value | list[Value] | None = None
    drop: Names | None = None
    protected: Names | None = None
    privileged: Value | None = None
    person: Name | None = None
    weight: Name | None = None
    keep: Names | None = None
    extras: Names | None = None
    missing: Value | list[Value] | None = None
    type: dict[str, str] | Names | None = None
    decimal: str | None = None
    encoding: str | None = None
    no_header: bool | None = None
    weighted: bool | None = None
    rows: int | None = Field(default=None, ge=1)
    bias: BiasEntry | None = None
    split: SplitEntry | None = None
    classifier_params: dict[str, dict[str, Any]] = Field(default_factory=dict)
    scores: str | None = Field(default=None, exclude=True)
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
        needed = ["label", *["favorable"] * needs_favorable(self.label or ""), "protected"]
        if self.file is None:
            if stray := list(self.model_dump(include=_ONLY_FOR_FILES, exclude_none=True)):
                raise ValueError(f"{stray[0]!r} describes your own table. Name that with 'file'")
        elif self.weighted is not None:
            raise ValueError("'weighted' is for a bundled dataset. Name a file's column of weights with 'weight'")
        elif missing := [key for key in needed if getattr(self, key) is None]:
            raise ValueError(f"a file also needs {' and '.join(map(repr, missing))}")
        return self

    @field_serializer("file")
    def _file_in_manifest(self, file: str | None) -> str | None:
        return file and without_folders(file)

    @property
    def known_outcome(self) -> Outcome | None:
        """What the label is, unless only reading the file can tell."""
        if self.given is not None:
            return self.given.outcome
        if self.file is None:
            return get_recipe(self.id).outcome
        return None if may_be_number(self.label, as_list(self.favorable)) else YES_OR_NO

    def load(self, folder: Path, split_columns: Sequence[str] = ()) -> Dataset:
        """Return the data, with the columns that a split goes by among its extras. Paths start at ``folder``."""
        set_aside = [*split_columns, *as_list(self.scores)]
        data = self._read(folder, set_aside)
        for column in set_aside:
            data = _move_to_extras(data, column)
        if data.positions is None:
            data = replace(data, positions=pd.Series(range(len(data))))
        return data if self.rows is None or self.rows >= len(data) else _sample(data, self.rows)

    def origin(self, folder: Path) -> tuple[Path, Options] | None:
        """Return its file and how that is read, if it has one that can be read again."""
        if self.file in (None, STANDARD_INPUT):
            return None
        options = Options.of(**self.model_dump(include=_KEYWORDS, exclude_none=True))
        return folder / Path(str(self.file)).expanduser(), options

    def _read(self, folder: Path, set_aside: Sequence[str]) -> Dataset:
        if self.given is not None:
            return self.given
        keywords = self.model_dump(include=_KEYWORDS, exclude_none=True)
        if self.file is None:
            return load(self.id, **keywords)
        path = self.file if self.file == STANDARD_INPUT else folder / Path(self.file).expanduser()
        keywords["extras"] = [*as_list(self.extras), *set_aside]
        return from_file(path, name=self.id, **keywords)


def whole_path(file: str | Path) -> str:
    """Return an option's file as an entry's. It starts at the current folder, and not at the study's."""
    return str(file_of(file) or STANDARD_INPUT)


def _move_to_extras(data: Dataset, column: str) -> Dataset:
    extras = pd.DataFrame(index=data.X.index) if data.extras is None else data.extras
    what = f"column in {data.name} to split by or to take scores from, named"
    name = find(what, column, dict.fromkeys([*extras, *data.X]))
    if name in extras:
        return data
    if data.X.shape[1] == 1:
        raise InputError(f"The study sets {name!r} aside, which leaves {data.name} no feature to learn from.")
    unpooled = pd.DataFrame(index=data.X.index) if data.unpooled is None else data.unpooled
    extras = extras.assign(**{name: unpooled.get(name, data.X[name])})
    unpooled = unpooled.drop(columns=name, errors="ignore")
    return replace(data, X=data.X.drop(columns=name), extras=extras, unpooled=None if unpooled.empty else unpooled)


def _sample(data: Dataset, rows: int) -> Dataset:
    sample = data.take(sample_rows(data, rows, seed=0))
    if not (sample.cell_sizes.sum(axis=1).all() and sample.cell_sizes.sum(axis=0).all()):
        raise InputError(f"A sample of {rows:,} rows of {data.name} lacks a group or an outcome. Raise its 'rows'.")
    note = f"The study uses a random sample of {len(sample):,} of the {len(data):,} rows."
    return replace(sample, notes=(*data.notes, note))
