"""Each method's color and shape. They are the same in every figure of a report."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from evenhand.reports.context import Context
from evenhand.reports.labels import method_label
from evenhand.reports.run_info import SettingId, parameters

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7B52C7", "#8C564B")
"""Okabe and Ito's palette, and two more. All show on white and on black."""
GRAY = "#777777"
SHAPES = "osD^vP*X<>d"  # Their number shares no factor with that of the colors, so 88 pairs come before one repeats.


class Mark(NamedTuple):
    """A color, and a shape as matplotlib names it. Color is never the only difference."""

    color: str
    shape: str

    def look(self, *, is_hollow: bool = False) -> dict[str, Any]:
        """Return matplotlib's keywords."""
        return {"color": self.color, "marker": self.shape, "markerfacecolor": "white" if is_hollow else self.color}


def marks() -> Iterator[Mark]:
    """Yield marks without end."""
    return (Mark(COLORS[place % len(COLORS)], SHAPES[place % len(SHAPES)]) for place in count())


def looks() -> Iterator[dict[str, Any]]:
    """Yield matplotlib's keywords for series that are no methods, such as groups."""
    return (mark.look() for mark in marks())


class MethodMarks:
    """The marks of a study's methods, given out in the study's order. Controls are gray.

    An entry with a title has a mark of its own. So has each further variant of a method with one classifier, where
    variants differ in a parameter that validation rows do not choose. ``contenders`` are those of ``Findings``.
    """

    def __init__(self, contenders: Mapping[tuple[SettingId, str], tuple[str, str]], context: Context) -> None:
        self._context = context
        self._variants: dict[tuple[str, str, str], list[str]] = {}
        found = dict.fromkeys((setting.method, title, *own) for (setting, title), own in contenders.items())
        for method, title, shared, classifier in found:
            known = self._variants.setdefault((method, title, classifier), [])
            known += [] if _without_aim(shared) in known else [_without_aim(shared)]
        keys = [(*entry[:2], place) for entry, known in self._variants.items() for place in range(len(known))]
        keys += [(method, "", 0) for method in context.methods if all(key[0] != method for key in keys)]
        colored, gray = marks(), (mark._replace(color=GRAY) for mark in marks())
        self._marks = {
            key: next(gray if context.methods[key[0]].control else colored)
            for key in sorted(dict.fromkeys(keys), key=lambda key: key[2])
            if context.methods[key[0]].kind != "reference"
        }

    @property
    def entries(self) -> dict[tuple[str, str], Mark]:
        """The mark of each method and title."""
        return {(method, title): mark for (method, title, place), mark in self._marks.items() if not place}

    def of(self, method: str, title: str = "") -> Mark:
        """Return an entry's mark. Without a title, a method that only has titled entries takes its first one's."""
        own = {key[1]: mark for key, mark in self.entries.items() if key[0] == method}
        return own.get(title) or next(iter(own.values()))

    def of_contender(self, method: str, title: str, shared: str, classifier: str) -> tuple[str, Mark]:
        """Return a contender's name in a legend, and its mark."""
        variants, info = self._variants[method, title, classifier], self._context.method(method, title)
        own = _without_aim(shared)
        label = method_label(info, own, among=variants) if len(variants) > 1 else info.title
        return label, self._marks[method, title, variants.index(own)]


def _without_aim(params: str) -> str:
    """A method keeps its mark whichever criterion it aims at."""
    return json.dumps({name: value for name, value in parameters(params).items() if name != "constraint"})
