"""Datasets that the authors of fairness papers prepared from other sources."""
