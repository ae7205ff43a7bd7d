"""What synthetic rows give away about the rows that their generator trained on. None of it is a guarantee."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from evenhand.metrics.fidelity import as_guesses
from evenhand.metrics.predictions import Predictions

QUERIES = 2000
"""The most rows whose closest record is looked for, so that the cost grows only linearly with a table."""
_ROWS_OF_A_PERSON = 5
_AT_ONCE = 128
_MOST_CATEGORIES = 255
_MOST_ONE_HOT = 24  # With more categories, comparing their codes is faster than multiplying one-hot columns.


def is_copy(rows: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
    """Return which rows equal some row of a table. A missing value equals a missing value."""
    return np.asarray(_hashes(rows).isin(_hashes(table)))


class Distance:
    """The root mean square, over columns, of how far two rows differ: from 0 for equal rows to 1.

    Categories differ by 0 or 1, and numbers by the share of training rows that lie between them.
    """

    def __init__(self, train: pd.DataFrame, seed: int) -> None:
        self.seed = seed
        self.categories: dict[str, pd.Index] = {}
        self.ranks: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for name, column in train.items():
            if column.dtype == "category" or column.isna().all():
                self.categories[name] = column.value_counts().loc[lambda n: n > 0].index[:_MOST_CATEGORIES]
            else:
                values, counts = np.unique(column.dropna().to_numpy(dtype=float), return_counts=True)
                self.ranks[name] = values, (counts.cumsum() - counts / 2) / counts.sum()

    def to_closest(self, rows: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
        """Return the distance to the closest row of a table, for at most ``QUERIES`` rows drawn at random."""
        return self._search(rows.sample(min(len(rows), QUERIES), random_state=self.seed), table)

    def of_people(self, rows: pd.DataFrame, people: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        """Return the mean of that distance over a few of each person's rows, for at most ``QUERIES`` people."""
        owners = pd.Series(people)
        chosen = owners.drop_duplicates().sample(frac=1, random_state=self.seed).head(QUERIES)
        owners = owners[owners.isin(chosen)].sample(frac=1, random_state=self.seed)
        owners = owners.groupby(owners).head(_ROWS_OF_A_PERSON)
        distances = pd.Series(self._search(rows.iloc[owners.index], table))
        return np.asarray(distances.groupby(owners.to_numpy()).mean())

    def _search(self, rows: pd.DataFrame, table: pd.DataFrame) -> np.ndarray:
        queries, query_codes = self._points(rows)
        # |q − p|² = |q|² + (−2q, 1)·(p, |p|²), so one matrix product compares all pairs.
        left = np.column_stack([-2 * queries, np.ones(len(queries), dtype=np.float32)])
        least = np.full(len(queries), np.inf)
        for start in range(0, len(table), 256 * _AT_ONCE):
            points, codes = self._points(table.iloc[start : start + 256 * _AT_ONCE])
            right = np.column_stack([points, np.square(points).sum(axis=1)])
            for first in range(0, len(right), _AT_ONCE):
                part = slice(first, first + _AT_ONCE)
                squares = right[part] @ left.T
                for of_table, of_queries in zip(codes, query_codes, strict=True):
                    squares += of_table[part, np.newaxis] != of_queries
                least = np.minimum(least, squares.min(axis=0))
        squares = (least + np.square(queries).sum(axis=1)).clip(min=1e-12)
        return np.where(is_copy(rows, table), 0, np.sqrt(squares / rows.shape[1]))  # Rounding must not hide a copy.

    def _points(self, rows: pd.DataFrame) -> tuple[np.ndarray, list[np.ndarray]]:
        """Return the rows as points, and apart from those the codes of each column that has many categories."""
        parts: list[np.ndarray] = [np.empty((len(rows), 0))]
        many = []
        for name, categories in self.categories.items():
            codes = np.where(rows[name].isna(), len(categories), pd.Index(categories.tolist()).get_indexer(rows[name]))
            if len(categories) > _MOST_ONE_HOT:
                many.append(codes.astype(np.int16))
            else:
                parts.append(np.eye(len(categories) + 2, dtype=np.float32)[codes] * np.float32(0.5**0.5))
        for name, (values, ranks) in self.ranks.items():
            numbers = rows[name].to_numpy(dtype=float)
            missing = np.isnan(numbers)
            parts.append(
                np.column_stack([np.where(missing, 0.5, np.interp(numbers, values, ranks)), 0.75**0.5 * missing])
            )
        return np.hstack(parts, dtype=np.float32), many


def membership_auc(
    distance: Distance,
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    synthetic: pd.DataFrame,
    *,
    people: tuple[np.ndarray, np.ndarray] | None = None,
) -> float:
    """Return the chance that a training person is closer to the synthetic table than a held-out one: at best 0.5."""
    guesses = guess_members(distance, train, held_out, synthetic, people=people)
    return float(roc_auc_score(guesses.labels, guesses.scores))


def guess_members(
    distance: Distance,
    train: pd.DataFrame,
    held_out: pd.DataFrame,
    synthetic: pd.DataFrame,
    *,
    people: tuple[np.ndarray, np.ndarray] | None = None,
) -> Predictions:
    """Return guesses at who was in the training rows: the closer a person is to the synthetic table, the likelier.

    ``people`` says who the training rows and the held-out rows are about. A person's distance is their rows' mean.
    """
    training_people, other_people = people or (np.arange(len(train)), np.arange(len(held_out)))
    members = distance.of_people(train, training_people, synthetic)
    others = distance.of_people(held_out, other_people, synthetic)
    return as_guesses(np.repeat([1, 0], [len(members), len(others)]), -np.concatenate([members, others]))


def _hashes(rows: pd.DataFrame) -> pd.Series:
    numbers = {
        name: np.where(column.isna(), np.nan, column.to_numpy(dtype=float) + 0.0)  # One spelling of NaN and of 0.
        for name, column in rows.items()
        if column.dtype != "category"
    }
    return pd.util.hash_pandas_object(pd.DataFrame({name: numbers.get(name, rows[name]) for name in rows}), index=False)
