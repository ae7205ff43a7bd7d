"""How large a user's table may be."""

from evenhand.datasets.errors import InputError

LIMITS = {"rows": 10_000_000, "bytes": 4_000_000_000, "encoded columns": 3_000, "groups": 200}


def check_limit(what: str, found: int, way_out: str) -> None:
    """Refuse a table that has more of something than ``LIMITS`` allows."""
    if found > LIMITS[what]:
        raise InputError(f"The table has more than {LIMITS[what]:,} {what}, which is Evenhand's limit. {way_out}")
