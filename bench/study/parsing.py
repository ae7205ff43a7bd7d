"""From what a user wrote to a part of a study, or to one message that names the key at fault."""

from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from evenhand.datasets import InputError

_UNION_MEMBERS = ("constrained-", "list[", "dict[")
"""How pydantic starts the name of a type that it tried for a key. That is no part of the key."""

ONE_OR_MORE = BeforeValidator(lambda values: values if isinstance(values, list | tuple) else [values])
"""Marks a list for which a single value may be written."""

_Part = TypeVar("_Part", bound=BaseModel)


def parse_entry(part: type[_Part], written: Any, where: str) -> _Part:
    """Return the part. An unknown key is reported first, since a misspelling explains the other faults."""
    try:
        return part.model_validate(written)
    except ValidationError as error:
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        steps = [step for step in first["loc"] if not str(step).startswith(_UNION_MEMBERS)]
        key = ".".join(str(step + 1) if isinstance(step, int) else step for step in steps)
        fault = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        place = f"{where}, at {key!r}" if key else where
        raise InputError(f"{place}: {fault.removeprefix('Value error, ').rstrip('.')}.") from None
