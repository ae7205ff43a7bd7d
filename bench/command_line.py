"""The command that repeats a call, for a report to end with."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.datasets.reading.options import as_list

_SWITCHES = ("scan", "show_small_groups", "no_header")


def command_line(arguments: Sequence[str], keywords: Mapping[str, Any]) -> str:
    """Return ``evenhand`` with some arguments, and with an option for each value of each keyword.

    Examples
    --------
    >>> command_line(["audit", "my file.csv"], {"reference": {"sex": "F"}, "by": None, "scan": True})
    "evenhand audit 'my file.csv' --reference sex=F --scan"
    """
    words = ["evenhand", *arguments]
    for name, given in keywords.items():
        option = f"--{name.replace('_', '-')}"
        if name in _SWITCHES:
            words += [option] if given else []
            continue
        values = [f"{key}={value}" for key, value in given.items()] if isinstance(given, Mapping) else as_list(given)
        for value in values:
            words += [option, str(value)]
    return shlex.join(words)
