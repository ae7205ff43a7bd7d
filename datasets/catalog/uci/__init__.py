"""Datasets first published in the UCI Machine Learning Repository."""
