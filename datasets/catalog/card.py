"""What a reader should know about a dataset before trusting a result from it."""

from dataclasses import dataclass

_NOT_STATED = "Not stated."


@dataclass(frozen=True)
class Card:
    """A dataset's origin, roles and known faults, in sentences.

    ``warning`` goes under every table made from it. ``domain`` is the field of life that it is from, in a word. Those
    of Evenhand's datasets are ``education``, ``finance``, ``health``, ``justice`` and ``work``.
    """

    title: str
    source: str = _NOT_STATED
    license: str = _NOT_STATED
    label: str = _NOT_STATED
    favorable: str = _NOT_STATED
    protected: str = _NOT_STATED
    dropped: str = _NOT_STATED
    criticisms: str = _NOT_STATED
    warning: str = ""
    domain: str = ""
