"""What the store keeps for one cell."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Measurement(NamedTuple):
    """One number. NaN is undefined, with the reason in ``note``."""

    metric: str
    value: float
    note: str = ""
    group: str = ""
    feature: str = ""


@dataclass(frozen=True)
class Record:
    """A cell's result.

    Attributes
    ----------
    arrays : dict
        ``SETTING/SPLIT/`` followed by ``y``, ``groups``, ``predictions`` or ``scores``, and ``curves/NAME``.
    measurements : list of Measurement
        Numbers that need the fitted model, and so cannot be worked out later.
    skipped, failed : str
        Why there is no result. A failure is never stored.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
    skipped: str = ""
    failed: str = ""
    seconds: float = 0.0
