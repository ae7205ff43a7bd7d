"""How large a user's table may be, and how few people a shown value may rest on."""

from evenhand.datasets.errors import InputError

LIMITS = {"rows": 10_000_000, "bytes": 4_000_000_000, "encoded columns": 3_000, "groups": 200}

FEWEST_PEOPLE = 5
"""Nothing meant for sending shows the own rates of fewer people than this, or a value that fewer have."""


def check_limit(what: str, found: int, way_out: str) -> None:
    """Refuse a table that has more of something than ``LIMITS`` allows."""
    if found > LIMITS[what]:
        raise InputError(f"The table has more than {LIMITS[what]:,} {what}, which is Evenhand's limit. {way_out}")
