"""Which settings are tried for one contender. The choice among them is made later, on validation rows."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any


def choose_trials(
    strengths: Sequence[dict[str, Any]], space: Mapping[str, Sequence[Any]], trials: int
) -> list[dict[str, Any]]:
    """Return at most so many different combinations of a strength and a point of the space, the same in every run.

    Every strength is tried equally often, to within one. If there are too many, they are thinned out evenly. Each is
    first tried with the first value of every parameter, so a small budget never leaves a method's defaults out.

    Examples
    --------
    >>> tried = choose_trials([{"eta": 1}, {"eta": 30}], {"l2": range(1000)}, trials=5)
    >>> [trial["eta"] for trial in tried]
    [1, 1, 1, 30, 30]
    >>> tried[0], tried[3]
    ({'eta': 1, 'l2': 0}, {'eta': 30, 'l2': 0})
    """
    if len(strengths) > trials:
        step = (len(strengths) - 1) / max(trials - 1, 1)
        strengths = [strengths[round(step * position)] for position in range(trials)]
    size = math.prod(map(len, space.values()))
    rng = random.Random(0)
    chosen = []
    for position, strength in enumerate(strengths):
        wanted = min(size, len(range(position, trials, len(strengths))))
        numbers = {0}
        while len(numbers) < wanted:
            numbers.add(rng.randrange(size))
        chosen += [strength | _point(space, number) for number in sorted(numbers)]
    return chosen


def _point(space: Mapping[str, Sequence[Any]], number: int) -> dict[str, Any]:
    """Return the combination that would have this number if all were listed."""
    point = {}
    for name, values in space.items():
        number, position = divmod(number, len(values))
        point[name] = values[position]
    return point
