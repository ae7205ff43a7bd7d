"""A method's parameters, checked against the annotations of its constructor.

An annotation may give a range, as pydantic's ``PositiveInt`` and the two types here do.
"""

import inspect
from collections.abc import Container, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from evenhand.datasets import InputError
from evenhand.datasets.errors import listed, unknown
from evenhand.methods.constraints import Constraint

Share = Annotated[float, Field(ge=0, le=1)]
TwoOrMore = Annotated[int, Field(ge=2)]


def require_known(method: Any, names: Iterable[str], *, without: Container[str] = ()) -> None:
    """Refuse a name that is not a parameter of a method's class, or that is among those the caller sets itself."""
    known = [name for name in method.parameter_names() if name not in without]
    for name in names:
        if name not in known:
            raise unknown(f"{method.id} parameter", name, known)


def check_parameters(model: Any) -> dict[str, Any]:
    """Return the parameters as their annotations have them (30 becomes 30.0 for a float).

    One of the wrong type or out of its range is refused, and so is one that the method's ``check_params`` refuses.
    """
    parameters: dict[str, Any] = model.get_params(deep=False)
    for name, adapter in _adapters(type(model).__init__).items():
        if name in parameters:
            try:
                parameters[name] = adapter.validate_python(parameters[name])
            except ValidationError as error:
                reason = error.errors()[0]["msg"].replace("Input", "It", 1)
                raise InputError(f"{model.id}: {name} cannot be {parameters[name]!r}. {reason}.") from None
    if hasattr(model, "check_params"):
        type(model)(**parameters).check_params()
    return parameters


def offered_constraints(method: Any, params: Mapping[str, Any]) -> list[str]:
    """Return the constraints that a method accepts beside these other parameters. It may have none.

    One that has names of its own for them is refused, since no study could aim it.
    """
    if "constraint" not in method.parameter_names():
        return []
    default = inspect.signature(method).parameters["constraint"].default
    if not isinstance(default, str | None):  # A bound, say.
        return []

    def accepts(constraint: str) -> bool:
        try:
            check_parameters(method(**{**params, "constraint": constraint}))
        except (TypeError, ValueError):
            return False
        return True

    offered = list(filter(accepts, get_args(Constraint)))
    if default not in (None, *get_args(Constraint)) and (not offered or accepts("anything")):
        raise InputError(
            f"{method.id}: a study cannot aim it at a criterion, because its constraint is {default!r}. Use the names "
            f"{listed(get_args(Constraint))}, and declare those that it handles in __init__, as in "
            'constraint: Literal["demographic-parity", "equalized-odds"] = "demographic-parity". '
            f"To run it as it is, name it {method.id}:constraint={default}"
        )
    return offered


@cache
def _adapters(constructor: Any) -> dict[str, TypeAdapter[Any]]:
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    hints = get_type_hints(constructor, include_extras=True)
    return {name: TypeAdapter(hint, config=config) for name, hint in hints.items() if name != "return"}
