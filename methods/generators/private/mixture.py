"""A model of rows that is fitted to noisy tables of counts, and never sees a row.

Each cell, a group and a label, is a mixture of components, within which the columns are independent. A component's
logits are sums of terms with Gaussian priors, so that where noise hides a difference, cells borrow from each other.
Tables are chosen as in AIM (McKenna, Mullins, Sheldon and Miklau 2022): those that the model gets most wrong come next.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, cholesky, toeplitz
from scipy.special import softmax

from evenhand.datasets import Dataset
from evenhand.datasets.binning import even_draws
from evenhand.methods.constraints import cell_numbers
from evenhand.methods.generators.private.gate import Gate
from evenhand.methods.generators.private.levels import Categories, Levels, join_neighbors

COMPONENTS = 16
PRIORS = {"": 1.5, "y": 1, "s": 1, "sy": 0.5, "k": 0.7, "syk": 0.35}
"""The standard deviation of each term of the logits, by what it varies with: the group s, label y and component k."""
NEIGHBORS = 0.6  # The prior correlation of two neighboring bins' logits.
STEPS, RATE = 150, 0.02  # Of Adam, after each round.
ROUNDS, TABLES = 4, 5  # Each round adds so many tables of two columns.
FOR_COLUMNS, FOR_CHOOSING = 0.45, 0.1  # Shares of what the model may spend. The chosen tables get the rest.
COARSE = 8  # A column has at most so many levels in a table of two.
NOISE_PER_COUNT = 0.8  # The mean size of Gaussian noise, in standard deviations.


class Mixture:
    """Learns from a gate whose rows hold each column's level. ``cells`` are noisy counts: (groups, labels)."""

    def __init__(
        self, gate: Gate, levels: Sequence[Levels], cells: np.ndarray, share: float, rng: np.random.Generator
    ) -> None:
        self.sizes, self.groups = np.array([len(column.counts) for column in levels]), len(cells)
        self.starts = np.append(0, self.sizes.cumsum())
        for_columns = share * (FOR_COLUMNS if len(levels) > 1 else 1)
        shares = for_columns * np.sqrt(self.sizes) / np.sqrt(self.sizes).sum()
        tables = [
            gate.count(partial(_in_column, column, size), cells.size * size, part).reshape(*cells.shape, size)
            for column, (size, part) in enumerate(zip(self.sizes, shares, strict=True))
        ]
        noise = np.repeat([gate.noise(part) for part in shares], self.sizes)
        self.singles, self.precisions = np.concatenate(tables, axis=-1), noise**-2.0
        self.base = np.log(np.maximum(self.singles.sum(axis=(0, 1)), noise / 2))
        self.cells = cells.clip(min=1)[..., np.newaxis] / COMPONENTS
        likeness = [0 if isinstance(column, Categories) else NEIGHBORS for column in levels]
        correlations = (toeplitz(alike ** np.arange(size)) for alike, size in zip(likeness, self.sizes, strict=True))
        self.smoothing = block_diag(*map(cholesky, correlations))
        lengths = {"s": self.groups, "y": 2, "k": COMPONENTS}
        shapes = [[lengths[axis] if axis in term else 1 for axis in "syk"] for term in PRIORS]
        self.terms = [rng.normal(0, 0.3, (*shape, self.starts[-1] + 1)) for shape in shapes]  # The last is the weight.

        self.coarse = [_coarsen(column, table) for column, table in zip(levels, tables, strict=True)]
        self.to_coarse = block_diag(*(np.eye(codes.max() + 1)[codes] for codes in self.coarse))
        ends = np.cumsum([0, *(codes.max() + 1 for codes in self.coarse)])
        self.spans = [slice(*span) for span in pairwise(ends)]
        # For tables by label and by cell: the sum of their precisions, and that of their counts times those.
        self.pairs = [np.zeros((2, groups, 2, ends[-1], ends[-1])) for groups in (1, self.groups)]
        self._fit()
        for _ in range(ROUNDS if len(levels) > 1 else 0):
            self._measure_pairs(gate, share * FOR_CHOOSING / ROUNDS, share * (1 - FOR_COLUMNS - FOR_CHOOSING) / ROUNDS)
            self._fit()

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return new rows' cells, and their level in each column."""
        weights, chances = self._parts()
        components = even_draws(weights.ravel(), rows, rng)
        chances, levels = chances.reshape(weights.size, -1), np.empty((rows, len(self.sizes)), dtype=int)
        for component in np.unique(components):
            members = np.flatnonzero(components == component)
            for column, (start, end) in enumerate(pairwise(self.starts)):
                levels[members, column] = rng.choice(end - start, len(members), p=chances[component, start:end])
        return components // COMPONENTS, levels

    def chances(self, levels: pd.DataFrame) -> np.ndarray:
        """Return each row's chance of each cell, given its levels: (rows, groups, labels)."""
        weights, chances = self._parts()
        by_level = np.log(chances.reshape(weights.size, -1).T.copy(order="C"))
        logs = sum(by_level[column] for column in (levels.to_numpy() + self.starts[:-1]).T) + np.log(weights.ravel())
        return np.asarray(softmax(logs, axis=1).reshape(len(levels), self.groups, 2, -1).sum(axis=-1))

    def _parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each component's rows (groups, labels, components, 1), and its chance of each level."""
        logits = np.asarray(sum(spread * term for spread, term in zip(PRIORS.values(), self.terms, strict=True)))
        odds = np.exp(logits[..., :-1] @ self.smoothing + self.base)
        return self.cells[..., np.newaxis] * np.exp(logits[..., -1:] / 2), odds / self._column_sums(odds)

    def _column_sums(self, by_level: np.ndarray) -> np.ndarray:
        return np.repeat(np.add.reduceat(by_level, self.starts[:-1], axis=-1), self.sizes, axis=-1)

    def _expected_pairs(self, weights: np.ndarray, coarse: np.ndarray) -> list[np.ndarray]:
        by_cell = (weights * coarse).swapaxes(-1, -2) @ coarse
        return [by_cell.sum(axis=0, keepdims=True), by_cell]

    def _measure_pairs(self, gate: Gate, for_choosing: float, for_counting: float) -> None:
        weights, chances = self._parts()
        expected = self._expected_pairs(weights, chances @ self.to_coarse)
        tables = [(by_group, *pair) for pair in combinations(range(len(self.sizes)), 2) for by_group in (0, 1)]
        how_many = min(TABLES, len(tables) // 2)
        noise, guesses = gate.noise(for_counting / how_many), []
        for by_group, first, second in tables:
            counts = expected[by_group][..., self.spans[first], self.spans[second]]
            query = partial(self._in_pair, by_group, first, second)
            guesses.append((query, counts, NOISE_PER_COUNT * noise * counts.size))
        for place in gate.worst(guesses, how_many, for_choosing):
            (by_group, first, second), (query, counts, _) = tables[place], guesses[place]
            noisy = gate.count(query, counts.size, for_counting / how_many).reshape(counts.shape)
            added = np.array([np.ones_like(noisy), noisy]) / noise**2
            self.pairs[by_group][..., self.spans[first], self.spans[second]] += added
            self.pairs[by_group][..., self.spans[second], self.spans[first]] += added.swapaxes(-1, -2)

    def _in_pair(self, by_group: int, first: int, second: int, real: Dataset) -> np.ndarray:
        codes = cell_numbers(real) if by_group else real.y.to_numpy()
        for column in (first, second):
            codes = codes * (self.coarse[column].max() + 1) + self.coarse[column][real.X[column].to_numpy()]
        return codes

    def _fit(self) -> None:
        """Minimize the squared errors over their noise's variance, plus the priors."""
        means, squares = ([np.zeros_like(term) for term in self.terms] for _ in range(2))
        for step in range(1, STEPS + 1):
            by_logit = self._gradient()
            for spread, term, mean, square in zip(PRIORS.values(), self.terms, means, squares, strict=True):
                shared = tuple(axis for axis in range(3) if term.shape[axis] == 1)
                gradient = spread * by_logit.sum(axis=shared, keepdims=True) + term
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
                term -= RATE * (1 - step / (STEPS + 1)) * direction

    def _gradient(self) -> np.ndarray:
        weights, chances = self._parts()
        coarse = chances @ self.to_coarse
        single_errors = ((weights * chances).sum(axis=2) - self.singles)[:, :, np.newaxis] * self.precisions
        pairs = zip(self.pairs, self._expected_pairs(weights, coarse), strict=True)
        pair_errors = sum(precisions * expected - counts for (precisions, counts), expected in pairs)
        from_pairs = coarse @ pair_errors @ self.to_coarse.T
        by_chance = weights * chances * (single_errors + from_pairs)
        by_weight = weights * (chances * (single_errors + from_pairs / 2)).sum(axis=-1, keepdims=True)
        by_logit = (by_chance - chances * self._column_sums(by_chance)) @ self.smoothing.T
        return np.concatenate([by_logit, by_weight / 2], axis=-1)


def _in_column(column: int, size: int, real: Dataset) -> np.ndarray:
    return np.asarray(cell_numbers(real) * size + real.X[column].to_numpy())


def _coarsen(levels: Levels, table: np.ndarray) -> np.ndarray:
    """Return each level's coarse one. Bins join their neighbors, and categories those with a like share of labels."""
    by_label = table.sum(axis=0).clip(min=1)
    order = np.argsort(by_label[1] / by_label[0]) if isinstance(levels, Categories) else np.arange(table.shape[-1])
    return np.asarray(join_neighbors(by_label.sum(axis=0)[order], COARSE)[np.argsort(order)])
