"""A value with its interval."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

LEVEL = 0.95


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value, or its mean over seeds, with its 95% interval. If it is undefined, all are NaN and ``note`` says why."""

    value: float
    low: float
    high: float
    note: str = ""

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(math.nan, math.nan, math.nan, reason)

    @property
    def is_defined(self) -> bool:
        return not math.isnan(self.value)

    @property
    def size(self) -> Self:
        """The same without its sign."""
        low, high = max(self.low, -self.high, 0), max(abs(self.low), abs(self.high))
        return replace(self, value=abs(self.value), low=low, high=high)

    def minus(self, other: Self) -> Self:
        """Return the difference from an estimate that rests on other rows (Newcombe 1998)."""
        gap = self.value - other.value
        down = math.hypot(self.value - self.low, other.high - other.value)
        up = math.hypot(self.high - self.value, other.value - other.low)
        return replace(self, value=gap, low=gap - down, high=gap + up, note=self.note or other.note)


class Contrast(NamedTuple):
    """A group's rate minus another's and over it, and the two-sided p-value for their being equal."""

    difference: Estimate
    ratio: Estimate
    p_value: float
