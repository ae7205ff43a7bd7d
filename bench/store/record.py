"""What the store keeps for one cell."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evenhand.metrics.predictions import Predictions


class Measurement(NamedTuple):
    """One number. NaN is undefined, with the reason in ``note``."""

    metric: str
    value: float
    note: str = ""
    group: str = ""
    feature: str = ""


class Place(NamedTuple):
    """Which rows were decided on: a scenario such as ``syn-to-real``, and ``test`` or ``validation``.

    Result files and studies call the scenario ``setting``.
    """

    scenario: str
    split: str


@dataclass(frozen=True)
class Record:
    """A cell's result.

    Attributes
    ----------
    arrays : dict
        Curves, marginals and frontiers, by name.
    measurements : list of Measurement
        Numbers that need the fitted model, and so cannot be worked out later.
    predictions : dict
        The decisions at each Place.
    skipped, failed : str
        Why there is no result. A failure is never stored.
    seconds : float
        Its share of its job's time.
    fit_seconds, predict_seconds : float
        The time to fit, and to decide on the test rows. Settings that are fitted together share that time evenly.
    files_read : dict
        The hash of each file that the method read. The record stands only while they are the same.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
    predictions: dict[Place, Predictions] = field(default_factory=dict)
    skipped: str = ""
    failed: str = ""
    seconds: float = 0.0
    fit_seconds: float = np.nan
    predict_seconds: float = np.nan
    files_read: dict[str, str] = field(default_factory=dict)
