"""The conformance checks that every method must pass."""
