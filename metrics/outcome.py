"""What a label is: yes or no, or a number. Code that serves both asks an ``Outcome``, and never which it is."""

from dataclasses import dataclass
from typing import Any, Literal

from evenhand.metrics.numeric_predictions import NumericPredictions
from evenhand.metrics.objective import OutcomeKind
from evenhand.metrics.predictions import Predictions

LABELS = {"yes-or-no": "a yes-or-no label", "number": "a numeric label"}
"""What sentences call a label of each kind."""


@dataclass(frozen=True)
class Outcome:
    """A label's kind. A number also has the end that is ``favorable``, and a ``name`` such as ``log(salary)``."""

    kind: OutcomeKind = "yes-or-no"
    favorable: Literal["high", "low"] = "high"
    name: str = ""

    @property
    def is_number(self) -> bool:
        return self.kind == "number"

    @property
    def answer(self) -> str:
        """What sentences call that which a model gives a row."""
        return "prediction" if self.is_number else "decision"

    @property
    def level(self) -> str:
        """What sentences call that in which groups differ."""
        return "value" if self.is_number else "rate"

    def describe_mean(self, mean: float) -> str:
        """Return a mean of labels in words."""
        return f"mean {mean:,.6g}" if self.is_number else f"{mean:.1%} favorable"

    def predictions(self, **fields: Any) -> Predictions:
        """Return the ``Predictions`` of this kind that have these fields."""
        if self.is_number:
            return NumericPredictions(**fields, favors_low=self.favorable == "low")
        return Predictions(**fields)


YES_OR_NO = Outcome()
