"""The reports on a study, an audit and a synthetic table."""
