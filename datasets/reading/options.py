"""What a user says about a table. The command line, study files and Python use the same names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from evenhand.datasets.errors import InputError, unknown
from evenhand.datasets.forms import UNTIL
from evenhand.datasets.reading.spelling import find, fold

_TYPES = ("number", "category", "date")


@dataclass(frozen=True)
class Options:
    """The keywords of ``from_frame``, which describes them. ``Options.of`` takes them as users write them."""

    label: str | None = None
    favorable: Sequence[object] = ()
    unfavorable: Sequence[object] = ()
    protected: Sequence[str] = ()
    privileged: object = None
    person: str | None = None
    weight: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    extras: Sequence[str] = ()
    missing: Sequence[object] = ()
    type: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    encoding: str | None = None
    no_header: bool = False

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Return the options, where one value may stand for a list and None for the default."""
        defaults = {option.name: option.default for option in fields(cls)}
        given: dict[str, Any] = {}
        for name, value in keywords.items():
            if name not in defaults:
                raise unknown("keyword", name, defaults)
            if value is not None:
                given[name] = as_list(value) if defaults[name] == () else value
        given["protected"] = [str(attribute) for attribute in given.get("protected", ())]
        given["label"] = str(given["label"]) if "label" in given else None
        given["type"] = _types(given.get("type", {}))
        options = cls(**given)
        if not options.protected or (needs_favorable(options.label) and not options.favorable):
            raise InputError(
                "Name at least one protected column and one favorable value. A label that is a cut, such as "
                "'salary>50000', needs no favorable value."
            )
        if options.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {options.decimal!r}.")
        return options

    @property
    def person_column(self) -> str | None:
        """The column that says who a row is about. With ``person="none"`` there is none."""
        return None if fold(self.person) == "none" else self.person

    def types_of(self, columns: Sequence[str]) -> dict[str, str]:
        """Return the types that were asked for, by the table's own spelling of each column."""
        return {find("column", name, columns): kind for name, kind in self.type.items()}


def needs_favorable(label: object) -> bool:
    """Whether a label is a plain column. ``salary>50000`` and ``log(salary)`` may go without a favorable value."""
    return label is not None and set(str(label)).isdisjoint("<=>") and not fold(label).startswith("log(")


def two_roles_error(name: str) -> InputError:
    """Return the error for a column that two options name."""
    return InputError(f"Column {name!r} is named for two roles. Each needs a column of its own.")


def as_list(values: Any) -> list[Any]:
    """Return one value, or several, as a list."""
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return list(values)
    return [] if values is None else [values]


def _types(given: Any) -> dict[str, str]:
    """Return the types by column, from a mapping or from texts such as ``zip=category``."""
    if not isinstance(given, Mapping):
        given = dict(str(text).rpartition("=")[::2] for text in as_list(given))
    types = {str(name): str(kind).strip() for name, kind in given.items()}
    for name, kind in types.items():
        if not name or not (kind in _TYPES or re.fullmatch(rf"date:%((?!{UNTIL}).)*({UNTIL}(19|20)\d\d)?", kind)):
            written = f"{name}={kind}" if name else kind
            raise InputError(
                f"--type takes COL=number, COL=category, COL=date or a pattern such as COL=date:%d/%m/%Y, "
                f"not {written!r}."
            )
    return types
