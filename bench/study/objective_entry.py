"""A study's objective, as users write it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evenhand.methods.spec import parse_spec
from evenhand.metrics.objective import Objective
from evenhand.reports.tables.spec import Strict

_NAMES = ("accuracy", "balanced-accuracy")


class Profit(Strict):
    """What a good accepted row brings, and what a bad one costs."""

    gain: float = Field(gt=0, allow_inf_nan=False)
    loss: float = Field(gt=0, allow_inf_nan=False)


def _from_short_forms(written: Any) -> Any:
    if isinstance(written, str) and "=" in written:
        written = parse_spec(f"profit:{written.removeprefix('profit:')}")[1]
    if isinstance(written, str) and (name := written.replace("_", "-")) in _NAMES:
        return name
    try:
        return Profit.model_validate(written)
    except ValueError:
        raise ValueError(
            f"it is 'accuracy', 'balanced-accuracy', or a gain and a loss above 0, as in {{ gain = 1, loss = 4 }} or "
            f"--objective gain=1,loss=4, and not {written!r}"
        ) from None


ObjectiveEntry = Annotated[Literal["accuracy", "balanced-accuracy"] | Profit, BeforeValidator(_from_short_forms)]


def as_objective(entry: ObjectiveEntry) -> Objective:
    """Return the objective that an entry stands for."""
    return Objective("profit", entry.gain, entry.loss) if isinstance(entry, Profit) else Objective(entry)
