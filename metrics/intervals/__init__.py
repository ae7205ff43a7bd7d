"""How much of a value is noise. Predictions of one or more seeds and a metric go in, and an ``Estimate`` comes out."""

from evenhand.metrics.intervals.estimate import LEVEL, Contrast, Estimate
from evenhand.metrics.intervals.interface import DRAWS, Intervals
from evenhand.metrics.intervals.spread import holm

__all__ = ["DRAWS", "LEVEL", "Contrast", "Estimate", "Intervals", "holm"]
