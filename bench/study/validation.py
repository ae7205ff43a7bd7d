"""From what a user wrote to a part of a study, or to one message that names the key at fault."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from evenhand.datasets import InputError

_Part = TypeVar("_Part", bound=BaseModel)


def validated(part: type[_Part], written: Any, where: str) -> _Part:
    """Return the part. An unknown key is reported first, since a misspelling explains the other faults."""
    try:
        return part.model_validate(written)
    except ValidationError as error:
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = ".".join(str(step + 1) if isinstance(step, int) else step for step in first["loc"])
        fault = "there is no such key" if first["type"] == "extra_forbidden" else first["msg"]
        place = f"{where}, at {key!r}" if key else where
        raise InputError(f"{place}: {fault.removeprefix('Value error, ').rstrip('.')}.") from None
