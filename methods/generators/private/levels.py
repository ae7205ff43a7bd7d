"""A column's categories or bins, found from noisy counts. What few people hold is in none of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.dataset import RARE
from evenhand.datasets.reading.spelling import fold
from evenhand.methods.generators.private.gate import Gate

Column = Callable[[Dataset], pd.Series]

EMPTY, NO_OCTAVE = "", 9999  # What stands for an empty cell among texts, and among octaves.
MOST_CATEGORIES, MOST_BINS, MOST_PLACES = 100, 20, 9
FOR_PLACES, FOR_OCTAVES, FOR_ZOOMS = 0.08, 0.5, (0.18, 0.12, 0.12)  # Shares of what a numeric column may spend.
CLEAR = 3  # A count is more than noise if it is this many standard deviations.
CROWDED = (0, 0.1, 0.1)  # The share of the rows that a range needs for each closer look.
PARTS, MOST_OF_THEM = 16, 0.75


@dataclass(frozen=True, eq=False)
class Categories:
    """The common texts of a column, with their noisy counts. ``RARE`` stands for all others."""

    counts: pd.Series

    @classmethod
    def find(cls, gate: Gate, column: Column, share: float, rows: float) -> Self:
        """Return the categories of a column that has about so many rows. Of alike spellings, the commonest stays."""
        found = gate.common(lambda real: _texts(column(real)), share).nlargest(MOST_CATEGORIES)
        keys = found.index.map(fold)
        counts = found.groupby(keys).transform("sum")[~keys.duplicated()]
        others = rows - counts.sum()
        if RARE not in counts and (counts.empty or others > gate.noise(share) * np.sqrt(len(counts))):
            counts = pd.concat([counts, pd.Series({RARE: max(others, 1)})])
        return cls(counts)

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Return each cell's level. An uncommon one is ``RARE`` if that is a level, and otherwise the commonest."""
        levels = {fold(text): level for level, text in enumerate(self.counts.index)}
        codes, texts = pd.factorize(_texts(cells))
        of_texts = [levels.get(fold(text), levels.get(RARE, 0)) for text in texts]
        return np.asarray(np.array(of_texts, dtype=int)[codes])

    def decode(self, levels: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Return a cell for each level."""
        texts = pd.Series(self.counts.index, dtype="str")
        return texts.mask(texts == EMPTY).iloc[levels].reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Bins:
    """The ranges in which many of a column's numbers lie. Neighbors share a level, and empty cells may have the last.

    Attributes
    ----------
    ranges : DataFrame
        Each one's ``start`` and ``width`` in units of the last decimal place, its noisy ``rows``, and its ``level``.
    counts : Series
        The noisy count of each level.
    """

    ranges: pd.DataFrame
    places: int
    counts: pd.Series

    @classmethod
    def find(cls, gate: Gate, column: Column, share: float, rows: float) -> Self:
        """Find the common ranges between powers of two, and then look closer at them."""
        by_places = gate.count(lambda real: _places(column(real)), MOST_PLACES + 1, FOR_PLACES * share)
        is_usual = by_places > (CLEAR + 1) * gate.noise(FOR_PLACES * share)
        places = int(max([by_places.argmax(), *np.flatnonzero(is_usual)]))
        found = gate.common(lambda real: _octaves(_units(column(real), places)), FOR_OCTAVES * share)
        octaves = found.drop(NO_OCTAVE, errors="ignore")
        signed = octaves.index.to_numpy(dtype=int)
        ends = 2.0 ** np.where(signed < 0, ~signed, signed)
        widths = np.ceil(ends / 2)
        ranges = pd.DataFrame({"start": np.where(signed < 0, -ends, ends - widths), "width": widths, "rows": octaves})
        for zoom, crowded in zip(FOR_ZOOMS, CROWDED, strict=True):
            looks_at = ranges["rows"] > crowded * rows
            ranges = _zoom(gate, lambda real: _units(column(real), places), ranges, looks_at, zoom * share)
        # The model's tables have less noise than these counts, and can tell still finer parts apart.
        ranges = _split(ranges, np.minimum(ranges["rows"].to_numpy() / gate.noise(FOR_ZOOMS[0] * share), PARTS / 2))
        ranges["level"] = join_neighbors(ranges["rows"].to_numpy(), MOST_BINS)
        counts = ranges.groupby("level")["rows"].sum().tolist()
        if NO_OCTAVE in found or not counts:
            counts.append(found.get(NO_OCTAVE, 1))
        return cls(ranges, places, pd.Series(counts))

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Return each cell's level. A number beyond all ranges counts to the nearest."""
        if self.ranges.empty:
            return np.zeros(len(cells), dtype=int)
        starts, levels = self.ranges["start"].to_numpy(), self.ranges["level"].to_numpy()
        between = (starts[1:] + (starts + self.ranges["width"].to_numpy())[:-1]) / 2
        if_empty = len(self.counts) - 1 if len(self.counts) > levels[-1] + 1 else self.counts.argmax()
        return np.where(cells.isna(), if_empty, levels[np.searchsorted(between, _units(cells, self.places), "right")])

    def decode(self, levels: np.ndarray, rng: np.random.Generator) -> pd.Series:
        """Return a number for each level, drawn evenly from one of its ranges."""
        units = np.full(len(levels), np.nan)
        for level, ranges in self.ranges.groupby("level"):
            starts, widths, rows = ranges[["start", "width", "rows"]].to_numpy().T
            drawn = rng.choice(len(ranges), np.count_nonzero(levels == level), p=rows / rows.sum())
            units[levels == level] = starts[drawn] + np.floor(widths[drawn] * rng.random(len(drawn)))
        return pd.Series(units / 10**self.places)


Levels = Categories | Bins


def join_neighbors(counts: np.ndarray, most: int) -> np.ndarray:
    """Return a level for each count, after joining the smallest neighbors until at most so many levels are left.

    Examples
    --------
    >>> join_neighbors(np.array([90, 3, 4, 50]), 3).tolist()
    [0, 1, 1, 2]
    """
    levels = np.arange(len(counts))
    for _ in range(len(counts) - most):
        sums = np.bincount(levels, counts)
        levels -= levels > (sums[:-1] + sums[1:]).argmin()
    return levels


def _texts(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna(EMPTY)


def _places(cells: pd.Series) -> np.ndarray:
    """Return how many decimal places each number has, and -1 for an empty cell."""
    numbers = cells.to_numpy(dtype=float)
    is_longer = [~np.isclose(numbers.round(places), numbers, rtol=1e-12, atol=0) for places in range(MOST_PLACES)]
    return np.where(np.isnan(numbers), -1, np.sum(is_longer, axis=0))


def _units(cells: pd.Series, places: int) -> np.ndarray:
    return np.asarray((cells.to_numpy(dtype=float) * 10**places).round())


def _octaves(units: np.ndarray) -> np.ndarray:
    """Return how many binary digits each whole number has. Negative ones mirror the others, as in two's complement."""
    digits = np.frexp(np.where(units < 0, -units - 1, units))[1]
    return np.where(np.isnan(units), NO_OCTAVE, np.where(units < 0, ~digits, digits))


def _split(ranges: pd.DataFrame, wanted: np.ndarray) -> pd.DataFrame:
    """Cut each range into a power of two of equal parts, up to as many as are wanted. A part names its ``whole``."""
    parts = 2 ** np.log2(wanted.clip(1, ranges["width"].to_numpy())).astype(int)
    whole = np.repeat(np.arange(len(ranges)), parts)
    cut = ranges.iloc[whole].reset_index(drop=True).assign(whole=whole)
    cut[["width", "rows"]] = cut[["width", "rows"]].div(parts[whole], axis="index")
    return cut.assign(start=cut["start"] + cut["width"] * cut.groupby("whole").cumcount())


def _zoom(
    gate: Gate, units: Callable[[Dataset], np.ndarray], ranges: pd.DataFrame, looks_at: pd.Series, share: float
) -> pd.DataFrame:
    """Replace each range that it looks at by those of its parts that clearly hold rows, if they hold most of them."""
    ranges = ranges.reset_index(drop=True)
    parts = _split(ranges, PARTS * looks_at.to_numpy())
    if len(parts) == len(ranges):
        return ranges
    starts, ends = parts["start"].to_numpy(), (parts["start"] + parts["width"]).to_numpy()

    def part_of(real: Dataset) -> np.ndarray:
        numbers = units(real)
        places = np.searchsorted(starts, numbers, "right") - 1
        return np.where(numbers < ends[places], places, -1)

    parts["rows"] = gate.count(part_of, len(parts), share)
    clear = parts[parts["rows"] > CLEAR * gate.noise(share)]
    is_replaced = clear.groupby("whole")["rows"].sum().reindex(ranges.index) > MOST_OF_THEM * ranges["rows"]
    return pd.concat([ranges[~is_replaced], clear[is_replaced.to_numpy()[clear["whole"]]]]).sort_values("start")
