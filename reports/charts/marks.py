"""Each method's color and shape. A built-in method has the same ones in every report."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import distribution
from itertools import chain, cycle
from typing import Any, NamedTuple

from evenhand.reports.context import Context
from evenhand.reports.labels import method_label
from evenhand.reports.run_info import SettingId, parameters

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7B52C7", "#8C564B")
"""Okabe and Ito's palette, and two more. All show on white and on black."""
GRAY = "#777777"
SHAPES = "osD^vP*X<>d"  # Their number shares no factor with that of the colors, so 88 pairs come before one repeats.
_GROUP_SHAPES = "x+12|34"  # No method has these.
_USUAL = (
    *("fair-teacher", "impartialgan", "fairgan", "reweighing", "prejudice-remover", "exponentiated-gradient"),
    *("threshold-optimizer", "unaware-threshold", "baseline", "aware", "constant", "shuffled-group"),
)
"""The methods that are most often seen together come first, so that their colors differ."""


class Mark(NamedTuple):
    """A color, and a shape as matplotlib names it. Color is never the only difference."""

    color: str
    shape: str

    def look(self, *, is_hollow: bool = False) -> dict[str, Any]:
        """Return matplotlib's keywords."""
        return {"color": self.color, "marker": self.shape, "markerfacecolor": "white" if is_hollow else self.color}


def looks() -> Iterator[dict[str, Any]]:
    """Yield matplotlib's keywords for series that are no methods, such as groups."""
    return (Mark(*pair).look() for pair in zip(cycle(COLORS), cycle(_GROUP_SHAPES)))


class MethodMarks:
    """The marks of a study's methods. Those that are not built in take spare ones. Controls are gray.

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
        keys = sorted(
            {key: None for key in keys if context.methods[key[0]].kind != "reference"}, key=lambda key: key[2]
        )
        firsts = {key[0]: key for key in reversed(keys)}
        self._marks = {
            key: _mark(_built_in().index(method), is_control=context.methods[method].control)
            for method, key in firsts.items()
            if method in _built_in()
        }
        pairs = len(COLORS) * len(SHAPES)
        for key in (key for key in keys if key not in self._marks):
            places = chain(range(len(_built_in()), pairs), reversed(range(len(_built_in()))))
            marks = [_mark(place, is_control=context.methods[key[0]].control) for place in places]
            taken = list(self._marks.values())
            self._marks[key] = min(marks, key=taken.count)
        self._marks = {key: self._marks[key] for key in keys}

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


@cache
def _built_in() -> list[str]:
    names = distribution("evenhand").entry_points.select(group="evenhand.methods").names
    return [*_USUAL, *sorted(names - set(_USUAL))]


def _mark(place: int, *, is_control: bool) -> Mark:
    return Mark(GRAY if is_control else COLORS[place % len(COLORS)], SHAPES[place % len(SHAPES)])


def _without_aim(params: str) -> str:
    """A method keeps its mark whichever criterion it aims at."""
    return json.dumps({name: value for name, value in parameters(params).items() if name != "constraint"})
