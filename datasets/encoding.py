"""Feature tables as matrices. Every encoding learns from training rows alone."""

import numpy as np
import pandas as pd
from scipy import sparse


def seen_categories(column: pd.Series, fewest_rows: int = 1) -> pd.Index:
    """Return the categories that occur in a column at least so often, in their order."""
    values = column.array
    return values.categories[
        np.bincount(values.codes.astype(np.intp) + 1, minlength=len(values.categories) + 1)[1:] >= fewest_rows
    ]


def category_codes(column: pd.Series, categories: pd.Index) -> np.ndarray:
    """Return each value's position in ``categories``: -1 if it is not there, ``len(categories)`` if it is missing."""
    values = pd.Categorical(column)
    positions = {category: position for position, category in enumerate(categories.tolist())}
    lookup = [*(positions.get(category, -1) for category in values.categories.tolist()), len(categories)]
    return np.asarray(np.array(lookup)[values.codes])


def for_training(matrix: sparse.csr_matrix) -> sparse.csr_matrix | np.ndarray:
    """Return the form on which logistic regression trains sooner: an array, unless most entries are 0."""
    return matrix.toarray() if 4 * matrix.nnz > np.prod(matrix.shape) else matrix


class OneHotEncoding:
    """Standardized numbers and one column per category, for linear models, kernels and networks.

    A column of 0s and 1s stays as it is. A missing number becomes the training mean and sets an indicator column.
    A missing category is a category. A category that training did not see sets no column.

    Trees compare numbers in single precision, where one huge outlier's standard deviation would make all other values
    equal. ``for_trees`` uses medians instead, which changes no split. With ``most_categories``, a feature's rarer
    categories set no column.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 40], "job": pd.Categorical(["cook", "judge"])})
    >>> OneHotEncoding(X).dense(X)
    array([[-1.,  1.,  0.],
           [ 1.,  0.,  1.]])
    """

    def __init__(self, X: pd.DataFrame, *, for_trees: bool = False, most_categories: int | None = None) -> None:
        self.columns = list(X)
        self.categories: dict[str, pd.Index] = {}
        self.scaling: dict[str, tuple[float, float, float]] = {}
        self.with_gaps = {name for name in X if X[name].hasnans}
        self.names: list[str] = []
        for name, column in X.items():
            if column.dtype == "category":
                self.categories[name] = _commonest(column, most_categories)
                self.names += [f"{name}={category}" for category in self.categories[name]]
            else:
                known = column.dropna().to_numpy(dtype=float)
                mean = known.mean() if len(known) else 0.0
                self.scaling[name] = mean, *_center_and_scale(known, for_trees)
                self.names.append(str(name))
            if name in self.with_gaps:
                self.names.append(f"{name} is missing")

    def sparse(self, X: pd.DataFrame) -> sparse.csr_matrix:
        """Return the matrix, with one column for each of ``names``."""
        positions: list[np.ndarray] = []
        values: list[np.ndarray] = []
        start = 0
        for name in self.columns:
            has_gaps = name in self.with_gaps
            if name in self.categories:
                width = len(self.categories[name]) + has_gaps
                codes = category_codes(X[name], self.categories[name])
                positions.append(start + codes.clip(0, width - 1))
                values.append((codes >= 0) & (codes < width))
            else:
                width = 1 + has_gaps
                filler, center, scale = self.scaling[name]
                numbers = X[name].to_numpy(dtype=float)
                missing = np.isnan(numbers)
                positions += [np.broadcast_to(start + offset, len(X)) for offset in range(width)]
                values += [(np.where(missing, filler, numbers) - center) / scale, missing][:width]
            start += width
        row_starts = len(values) * np.arange(len(X) + 1)
        entries = np.array(values, dtype=float).T.ravel(), np.array(positions, dtype=np.int32).T.ravel(), row_starts
        matrix = sparse.csr_matrix(entries, shape=(len(X), start))
        matrix.eliminate_zeros()
        return matrix

    def dense(self, X: pd.DataFrame) -> np.ndarray:
        """Return the same matrix as an array."""
        return np.asarray(self.sparse(X).toarray())


def _commonest(column: pd.Series, most: int | None) -> pd.Index:
    """Return the categories that occur, in their order, or at most so many. Equally common ones stay or go together."""
    if most is None or len(column.cat.categories) <= most:
        return seen_categories(column)
    return seen_categories(column, fewest_rows=column.value_counts().iloc[most] + 1)


def tree_center(numbers: np.ndarray) -> float:
    """Return what to subtract, so that a large offset does not use up the single precision in which trees compare."""
    return float(np.median(np.unique(numbers)))  # Of the distinct values, since a code for "none" may fill most rows.


def _center_and_scale(known: np.ndarray, by_medians: bool) -> tuple[float, float]:
    if ((known == 0) | (known == 1)).all():
        return 0.0, 1.0
    if not np.ptp(known):
        return known.mean(), 1.0
    if by_medians:
        center = tree_center(known)
        return center, np.median(np.abs(np.unique(known) - center))
    return known.mean(), known.std()


class OrdinalEncoding:
    """Numbers as they are and categories as codes, for gradient boosting.

    A column keeps its most common categories, by default up to scikit-learn's limit. The rest count as missing.
    """

    def __init__(self, X: pd.DataFrame, most_categories: int = 255) -> None:
        self.columns = [name for name in X if X[name].notna().any()]
        self.categories = {
            name: X[name].value_counts().loc[lambda n: n > 0].index[:most_categories].astype(object)
            for name in self.columns
            if X[name].dtype == "category"
        }
        self.is_category = np.array([name in self.categories for name in self.columns])

    def dense(self, X: pd.DataFrame) -> np.ndarray:
        """Return one matrix column for each feature, with NaN for missing values."""
        matrix = np.empty((len(X), len(self.columns)), order="F")
        for position, name in enumerate(self.columns):
            if name in self.categories:
                codes = category_codes(X[name], self.categories[name])
                matrix[:, position] = np.where((codes < 0) | (codes == len(self.categories[name])), np.nan, codes)
            else:
                matrix[:, position] = X[name].to_numpy(dtype=float)
        return matrix


class QuantileEncoding(OrdinalEncoding):
    """The same, with numbers as the 255 quantile bins that boosting would find anew, and slowly, in each weighted fit.

    Examples
    --------
    >>> X = pd.DataFrame({"income": np.arange(1000.0)})
    >>> QuantileEncoding(X).dense(X.iloc[[0, 1, 999]]).ravel()
    array([  0.,   0., 254.])
    """

    def __init__(self, X: pd.DataFrame, most_categories: int = 255) -> None:
        super().__init__(X, most_categories)
        self.cuts: dict[int, np.ndarray] = {}
        for position in np.flatnonzero(~self.is_category).tolist():
            numbers = X[self.columns[position]].dropna().to_numpy(dtype=float)
            if len(np.unique(numbers)) > 255:
                self.cuts[position] = np.quantile(numbers, np.arange(1, 255) / 255, method="averaged_inverted_cdf")

    def dense(self, X: pd.DataFrame) -> np.ndarray:
        matrix = super().dense(X)
        for position, cuts in self.cuts.items():
            numbers = matrix[:, position]
            matrix[:, position] = np.where(np.isnan(numbers), np.nan, np.searchsorted(cuts, numbers))
        return matrix
