"""How much of a value is noise."""

from evenhand.metrics.intervals.one_sample import Intervals
from evenhand.metrics.intervals.rates import LEVEL, rate_intervals
from evenhand.metrics.intervals.resampling import DRAWS, bootstrap

__all__ = ["DRAWS", "LEVEL", "Intervals", "bootstrap", "rate_intervals"]
