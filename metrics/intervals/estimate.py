# ruff: noqa: ANN001, ANN201, ANN204, RUF100  # OLD
"""A value with its interval."""

import math
from collections.abc import Iterator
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

    @property
    def mean(self) -> float:  # OLD
        return self.value

    def __iter__(self) -> Iterator[float]:  # OLD
        return iter((self.value, self.low, self.high))

    def __len__(self) -> int:  # OLD
        return 3

    def __getitem__(self, at):  # OLD
        return (self.value, self.low, self.high)[at]


class Contrast(NamedTuple):
    """A group's rate minus another's and over it, and the two-sided p-value for their being equal."""

    difference: Estimate
    ratio: Estimate
    p_value: float
