"""The error that a user can fix, and the limits on a table's size."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED_AT_MOST = 12
LIMITS = {"rows": 10_000_000, "bytes": 4_000_000_000, "encoded columns": 3_000, "groups": 200}


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and the command line exits with status 2."""


def listed(values: Iterable[object]) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(str(value)) for value in values]
    rest = len(quoted) - LISTED_AT_MOST
    return ", ".join(quoted[:LISTED_AT_MOST]) + (f" and {rest:,} more" if rest > 0 else "")


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """Return the error for a name that is not among the choices, with its near matches."""
    choices = list(choices)
    near = get_close_matches(name, choices)
    way_out = f"Did you mean {listed(near)}?" if near else f"The choices are: {listed(choices) or 'none'}."
    return InputError(f"There is no {kind} {name!r}. {way_out}")


def check_limit(what: str, found: int, way_out: str) -> None:
    """Refuse a table that has more of something than ``LIMITS`` allows."""
    if found > LIMITS[what]:
        raise InputError(f"The table has more than {LIMITS[what]:,} {what}, which is Evenhand's limit. {way_out}")
