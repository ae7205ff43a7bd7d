"""What a column's tree predicts, and what it may split on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from evenhand.methods.generators.trees.columns import Categories, Column, Numbers

RIDGE = 30  # Of the linear models, in rows.
MOST_TARGETS = 8  # A column with more categories than this is predicted along so many directions.
MOST_SCORES, WEAKEST_SCORE = 3, 0.1  # A tree gets so many linear scores, if they are this strong beside the first.
SCORE_STEPS = 32  # Scores are rounded to so many steps in a standard deviation, which makes them quick to sort.
MOST_COLUMNS = 12  # A tree also gets the earlier columns that matter most.
FEWEST_IN_MEAN, SHRINKAGE = 5, 10  # A level's mean needs so many people, and is shrunk as if by so many more.
KEY_LEVELS, KEYS_TRIED = 8, 32  # A key has more levels than this, and is among the first so many columns.
KEY_LEAVES = 0.8  # It must leave at most this share of the variance that the linear score leaves.
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Predictors:
    """Linear scores of all earlier columns, and for a few of them the number that stands for each level.

    Scores let one split use many weak effects at once. The columns let the tree find what is not linear.
    """

    weights: np.ndarray
    lookups: list[tuple[int, np.ndarray]]

    def of(self, terms: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """Return the matrix that the tree splits on."""
        scores = (terms[:, : len(self.weights)] @ self.weights).round()
        columns = [lookup[levels[position]] for position, lookup in self.lookups]
        return np.column_stack([scores, *columns]).astype(np.float32)


class Regressions:
    """The ridge regression of each column on all before it. One Cholesky factor serves them all.

    Parameters
    ----------
    levels : array of shape (columns, rows)
    terms : array of shape (rows, terms)
        Every column's terms side by side. Those of a column begin at its entry in ``starts``.
    """

    def __init__(self, columns: Sequence[Column], levels: np.ndarray, terms: np.ndarray, starts: np.ndarray) -> None:
        self.columns, self.levels, self.terms, self.starts = columns, levels, terms, starts
        precise = terms.astype(float)
        gram = precise.T @ precise + RIDGE * np.eye(terms.shape[1])
        self.spreads = np.sqrt(gram.diagonal())[:, np.newaxis]
        self.factor = np.linalg.cholesky(gram)

    def targets(self, position: int) -> np.ndarray:
        """Return what a column's tree predicts: its terms, or for many categories where each lies among the others."""
        column, levels = self.columns[position], self.levels[position]
        if isinstance(column, Numbers) or column.terms.shape[1] <= MOST_TARGETS:
            return np.asarray(column.terms[levels])
        # Correspondence analysis: categories lie close together if the earlier columns look alike in their rows.
        rows, size = len(levels), len(column.terms)
        members = sparse.csr_matrix((np.ones(rows, dtype=np.float32), (levels, np.arange(rows))), shape=(size, rows))
        sums = members @ self.terms[:, : self.starts[position]]
        scales = np.sqrt(np.bincount(levels, minlength=size) + SHRINKAGE)
        _, strengths, directions = np.linalg.svd(self._whiten(sums.T) / scales, full_matrices=False)
        places = directions[:MOST_TARGETS].T * strengths[:MOST_TARGETS] * np.sqrt(rows) / scales[:, np.newaxis]
        return np.asarray(places[levels], dtype=np.float32)

    def predictors(self, position: int, targets: np.ndarray) -> Predictors:
        """Return what a column's tree may split on."""
        end = self.starts[position]
        products = self.terms[:, :end].T @ targets
        whitened = self._whiten(products)
        _, strengths, directions = np.linalg.svd(whitened, full_matrices=False)
        scores = min(MOST_SCORES, np.count_nonzero(strengths >= WEAKEST_SCORE * strengths[0]))
        weights = solve_triangular(self.factor[:end, :end].T, whitened @ directions[:scores].T, check_finite=False)

        # A column matters if it goes with this one, and still does beside the others.
        alone, beside_others = (
            np.add.reduceat(np.square(effects).sum(axis=1), self.starts[:position])
            for effects in (products / self.spreads[:end], weights * self.spreads[:end])
        )
        chosen = np.argsort(-alone * beside_others, kind="stable")[:MOST_COLUMNS]
        main = targets @ directions[0]
        main -= main.mean()
        lookups = [(int(earlier), self._order_of_levels(earlier, main)) for earlier in chosen]
        # For a number, a key stands for its normal score alone, so that it keeps apart what the spread would fold.
        along = np.eye(targets.shape[1])[0] if isinstance(self.columns[position], Numbers) else directions[0]
        lookups += self._key(position, targets @ along, explained=np.square(whitened @ along).sum())
        to_steps = SCORE_STEPS * np.sqrt(len(targets)) / strengths[:scores].clip(min=TINY)
        return Predictors((weights * to_steps).astype(np.float32), lookups)

    def _whiten(self, products: np.ndarray) -> np.ndarray:
        factor = self.factor[: len(products), : len(products)]
        return np.asarray(solve_triangular(factor, products.astype(float), lower=True, check_finite=False))

    def _order_of_levels(self, position: int, target: np.ndarray) -> np.ndarray:
        """Numbers keep their own order. Categories go by their mean target, so that one split can part them well."""
        column = self.columns[position]
        if isinstance(column, Categories):
            means, counts = self._means(position, target)
            return np.asarray(means * counts / (counts + SHRINKAGE))
        return column.quantiles

    def _key(self, position: int, target: np.ndarray, explained: float) -> list[tuple[int, np.ndarray]]:
        """Return the column whose levels' means predict best, as a district's code does its income, if any does."""
        target = target - target.mean()
        least, key = KEY_LEAVES * (target @ target - explained), []
        for earlier, column in enumerate(self.columns[: min(position, KEYS_TRIED)]):
            if len(column.terms) > KEY_LEVELS:
                means, counts = self._means(earlier, target)
                degrees_of_freedom = len(target) - np.count_nonzero(counts >= FEWEST_IN_MEAN)
                left = (target @ target - counts @ np.square(means)) * len(target) / degrees_of_freedom
                if left < least:
                    least, key = left, [(earlier, means)]
        return key

    def _means(self, position: int, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        levels, size = self.levels[position], len(self.columns[position].terms)
        counts, sums = np.bincount(levels, minlength=size), np.bincount(levels, target, minlength=size)
        return np.where(counts >= FEWEST_IN_MEAN, sums / counts.clip(min=1), 0), counts
