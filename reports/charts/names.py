"""Names in a figure. However long they are, they fit, and two that differ still do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from evenhand.reports.formats.escape import one_line
from evenhand.reports.formats.plain import plain, plain_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches, at a legend's font size.
_CHARACTER, _HANDLE, _LINE, _MARGIN = 0.058, 0.3, 0.13, 0.1
_LEGEND_CHARACTERS = 48


def fit_names(names: Iterable[str], characters: int) -> dict[str, str]:
    """Return each name in at most so many characters. One that is cut keeps the part that tells it from the others.

    Examples
    --------
    >>> list(fit_names(["A very long name (rate=1, depth=3)", "A very long name (rate=2, depth=3)"], 20).values())
    ['A very lon…rate=1, …', 'A very lon…rate=2, …']
    """
    brief = {name: one_line(plain_name(name)) for name in names}
    counts = Counter(brief.values())
    whole = {name: text if text and counts[text] == 1 else one_line(plain(name)) for name, text in brief.items()}
    fitted, seen = {}, Counter[str]()
    for name, text in whole.items():
        alike = [_first_difference(text, other) for other in whole.values() if other != text]
        text = _cut(text, characters, max(alike, default=0))
        seen[text] += 1
        fitted[name] = text if seen[text] == 1 else f"{text} #{seen[text]}"
    return fitted


def _first_difference(text: str, other: str) -> int:
    pairs = enumerate(zip(text, other, strict=False))
    return next((position for position, (one, two) in pairs if one != two), min(len(text), len(other)))


def _cut(text: str, characters: int, differs_at: int) -> str:
    if len(text) <= characters:
        return text
    if differs_at < characters - 3:
        return f"{text[: characters - 1]}…"
    head = characters // 2
    room = characters - head - 1
    rest = text[min(differs_at - room // 2 - 1, len(text) - room) :]
    return f"{text[:head]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"


class Legend:
    """A legend under a figure of some width, with as many columns as fit. ``height`` is the room that it needs."""

    def __init__(self, names: Iterable[str], width: float) -> None:
        fitted = fit_names(names, 2 * _LEGEND_CHARACTERS)
        self._lines = {name: wrap(text, _LEGEND_CHARACTERS) or [""] for name, text in fitted.items()}
        longest = max((len(line) for lines in self._lines.values() for line in lines), default=0)
        self._columns = max(1, min(len(fitted), int(width / (_HANDLE + _CHARACTER * longest))))
        heights = sorted(map(len, self._lines.values()), reverse=True)
        self.height = _MARGIN + _LINE * sum(heights[: -(-len(heights) // self._columns)])

    def paint(self, figure: "Figure", handles: Mapping[str, Any]) -> None:
        """Draw each name that has an artist beside it."""
        shown = []
        for name in filter(handles.__contains__, self._lines):
            label = "\n".join(self._lines[name])
            handles[name].set_label(" " * label.startswith("_") + label)  # A leading underscore would hide it.
            shown.append(handles[name])
        figure.legend(handles=shown, loc="lower center", ncols=self._columns, borderaxespad=0.1)
