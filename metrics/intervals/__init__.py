"""How much of a value is noise."""

from evenhand.metrics.intervals.one_sample import Intervals
from evenhand.metrics.intervals.rates import LEVEL
from evenhand.metrics.intervals.resampling import DRAWS

__all__ = ["DRAWS", "LEVEL", "Intervals"]
