"""Datasets from studies of schools and courts."""
