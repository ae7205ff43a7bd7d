"""What a reader should know about a dataset before trusting a figure from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    """A dataset's origin, roles and known faults, in sentences. ``warning`` goes under every table made from it."""

    title: str
    source: str
    license: str
    label: str
    favorable: str
    protected: str
    dropped: str
    criticisms: str
    warning: str = ""
