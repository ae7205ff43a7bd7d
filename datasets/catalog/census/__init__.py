"""Datasets from the American Community Survey (ACS) and the Dutch census."""
