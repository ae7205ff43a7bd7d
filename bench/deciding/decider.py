"""A fitted method that takes rows as the user has them."""

from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from evenhand.bench.deciding.drift import Profile
from evenhand.bench.deciding.identifiers import hash_identifiers
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.reading.files.formats import read_table
from evenhand.datasets.reading.new_rows import RowReader
from evenhand.datasets.reading.table import Table
from evenhand.methods import Method
from evenhand.methods.inputs import training_set
from evenhand.methods.rows.draws import telling_rows_apart
from evenhand.methods.rows.forgetting import without_rows
from evenhand.methods.rows.tables import as_table


class Decider(ClassifierMixin, BaseEstimator):
    """A method together with the way in which its table is read, as a scikit-learn classifier.

    ``X`` is a pandas, polars or Arrow table, or the path of a file. Columns that are no features are ignored. A method
    that decides by group finds it in the protected columns, unless ``sensitive_features`` gives the groups' names.

    Attributes
    ----------
    method_ : Method
        The fitted method, without training rows.
    notes_ : list of str
        How it was chosen and trained.
    """

    def __init__(self, method: Method, reader: RowReader) -> None:
        self.method = method
        self.reader = reader

    def fit(
        self, X: Any, y: ArrayLike, *, sensitive_features: ArrayLike | None = None, sample_weight: Any = None
    ) -> Self:
        """Train the same setting on other rows. ``y`` is 1 for the favorable outcome and 0 for the other."""
        table = self.open(X)
        groups = self.reader.read_groups(table) if sensitive_features is None else sensitive_features
        attributes = as_table(groups, "sensitive_features")
        return self.fit_dataset(training_set(self.reader.read_features(table), y, attributes, sample_weight))

    def fit_dataset(self, train: Dataset) -> Self:
        """Train on rows that are read already."""
        with threadpool_limits(1):  # As in a study, so that the same rows give the same bits.
            self.method_ = without_rows(clone(self.method).fit_dataset(train))
        self.profile_ = Profile(train.X)
        self.notes_: list[str] = []
        self.classes_, self.n_features_in_ = self.method_.classes_, train.X.shape[1]
        self.feature_names_in_ = train.X.columns.to_numpy(dtype=object)
        return self

    def predict(self, X: Any, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return 1 for each row that gets the favorable decision, and 0 for the others."""
        return self.predict_with_scores(X, sensitive_features=sensitive_features)[0]

    def predict_proba(self, X: Any, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return the scores of the unfavorable and of the favorable outcome."""
        scores = self.predict_with_scores(X, sensitive_features=sensitive_features)[1]
        return np.column_stack([1 - scores, scores])

    def predict_with_scores(
        self, X: Any, *, sensitive_features: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the decisions, and the scores of the favorable outcome."""
        table = self.open(X)
        return self.decide(table, self.reader.read_features(table), sensitive_features)

    def drift(self, X: Any) -> list[str]:
        """Return a sentence on each way in which rows differ much from the training rows."""
        check_is_fitted(self)
        return self.profile_.differences(self.reader.read_features(self.open(X)))

    def open(self, X: Any) -> Table:
        """Return the table in a frame or a file."""
        if isinstance(X, str | PathLike):
            table = read_table(Path(X), list(map(str, self.reader.features)), self.reader.options.encoding)
        else:
            table = X if isinstance(X, Table) else Table.of(X)
        if not len(table.cells):
            raise InputError("The new table has no rows.")
        return table

    def decide(self, table: Table, features: pd.DataFrame, groups: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Return the decisions and the scores of a table whose features are read already."""
        check_is_fitted(self)
        if groups is None and self.method_.uses_group:
            groups = self.reader.read_groups(table)
        with telling_rows_apart(cache(lambda: hash_identifiers(table, self.reader))):
            return self.method_.predict_with_scores(features, sensitive_features=groups)
