"""Algorithms that methods share."""
