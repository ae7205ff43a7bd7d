"""A fitted method that takes rows as the user has them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.util import hash_array
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier, is_regressor
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from evenhand.bench.deciding.drift import Profile
from evenhand.bench.deciding.new_rows import NewRows, RowReader
from evenhand.datasets import Dataset, InputError
from evenhand.datasets.reading.spelling import fold
from evenhand.datasets.reading.table import RawTable
from evenhand.methods import Method
from evenhand.methods.inputs import as_table, training_set
from evenhand.methods.rows.draws import telling_rows_apart
from evenhand.methods.rows.forgetting import without_rows
from evenhand.metrics.outcome import Outcome
from evenhand.reports.pages.card.page import Card

_ANSWERS = {"yes-or-no": {"score": "float64", "decision": "Int64"}, "number": {"prediction": "float64"}}
"""The columns that a row gets, with their types."""


class Decider(ClassifierMixin, BaseEstimator):
    """A method together with the way in which its table is read, as a scikit-learn classifier or regressor.

    ``X`` is a pandas, polars or Arrow table, or the path of a file. Columns that are no features are ignored. A method
    that decides by group finds it in the protected columns, unless ``sensitive_features`` gives the groups' names.
    A row that may have been misread makes ``predict`` raise InputError. ``decide`` goes on with the other rows.

    Attributes
    ----------
    method_ : Method
        The fitted method, without training rows.
    notes_ : list of str
        How it was chosen and trained.
    card_ : Card or None
        Its card for those who must approve it, with ``to_html()`` and ``to_markdown()``. Training it again leaves None.
    """

    def __init__(self, method: Method, reader: RowReader) -> None:
        self.method = method
        self.reader = reader

    def __sklearn_tags__(self) -> Tags:
        tags, own = super().__sklearn_tags__(), get_tags(self.method)
        types = {name: getattr(own, name) for name in ("estimator_type", "classifier_tags", "regressor_tags")}
        return replace(tags, **types)

    def fit(
        self, X: Any, y: ArrayLike, *, sensitive_features: ArrayLike | None = None, sample_weight: Any = None
    ) -> Self:
        """Train the same setting on other rows. ``y`` is as for the method's own ``fit``."""
        table = self.reader.open(X)
        features = self.reader.read_features(table)
        groups = self.reader.read_groups(table) if sensitive_features is None else sensitive_features
        attributes = as_table(groups, "sensitive_features")
        self.fit_dataset(training_set(features, y, attributes, sample_weight, Outcome(self.method.outcome)))
        self.reader_ = self.reader.around(features)
        return self

    def fit_dataset(self, train: Dataset) -> Self:
        """Train on rows that are read already."""
        with threadpool_limits(1):  # As in a study, so that the same rows give the same bits.
            self.method_ = without_rows(clone(self.method).fit_dataset(train))
        self.reader_, self.profile_ = self.reader, Profile(train.X)
        self.notes_: list[str] = []
        self.card_: Card | None = None
        self.n_features_in_ = train.X.shape[1]
        self.feature_names_in_ = train.X.columns.to_numpy(dtype=object)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.method_.classes_)

    def score(self, X: Any, y: ArrayLike, sample_weight: Any = None) -> float:
        """Return the accuracy, or a regressor's R²."""
        measure = r2_score if is_regressor(self) else accuracy_score
        return float(measure(y, self.predict(X), sample_weight=sample_weight))

    def predict(self, X: Any, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return 1 for each row that gets the favorable decision, and 0 for the others. A regressor gives numbers."""
        return self.predict_with_scores(X, sensitive_features=sensitive_features)[0]

    @available_if(is_classifier)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, *, sensitive_features: ArrayLike | None = None) -> np.ndarray:
        """Return the scores of the unfavorable and of the favorable outcome."""
        scores = self.predict_with_scores(X, sensitive_features=sensitive_features)[1]
        return np.column_stack([1 - scores, scores])

    def predict_with_scores(
        self, X: Any, *, sensitive_features: ArrayLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the decisions, and the scores of the favorable outcome."""
        check_is_fitted(self)
        table = self.reader_.open(X)
        rows = self.reader_.read(table, with_groups=self.method_.uses_group and sensitive_features is None)
        if len(rows.reasons):
            raise InputError(
                f"{len(rows.reasons):,} of {len(table.cells):,} rows can get no decision. The first is row "
                f"{rows.reasons.index[0]}: {rows.reasons.iloc[0]}. Correct them, or call decide() for the others."
            )
        rows = rows if sensitive_features is None else rows._replace(groups=sensitive_features)
        return self._predict(rows, table, self._identifiers(table))

    def decide(self, X: Any, *, id: Sequence[str] | str = (), **reading: Any) -> pd.DataFrame:
        """Return each row's key, ``score`` and ``decision``, or ``prediction``. For none, ``reason`` says why.

        The key is ``id``, else the training table's identifier, else ``row``, the position from 0. Lines with nothing
        in any cell are no rows. The other keywords are those of ``evenhand.bench.predict`` that say how to read.
        ``attrs["notes"]`` has what ``drift`` would say.
        """
        check_is_fitted(self)
        reader = self.reader_.told(**reading)
        table = reader.open(X)
        asked, own = list(map(table.find, [id] if isinstance(id, str) else id)), self._identifiers(table)
        rows = reader.read(table, with_groups=self.method_.uses_group)
        answers = _ANSWERS[self.method_.outcome]
        added = [*answers, "reason"]
        keys = {f"{name} (given)" if name in added else name: _as_written(table, name) for name in asked or own}
        found = pd.DataFrame(keys or {"row": range(len(table.cells))})
        decisions, scores = self._predict(rows, table, own or asked) if len(rows.features) else ([], [])
        for name, dtype in answers.items():
            found[name] = pd.Series(scores if name == "score" else decisions, index=rows.features.index, dtype=dtype)
        found["reason"] = rows.reasons
        found = found.drop(table.empty_among(rows.reasons.index.difference(table.not_people.index)))
        if found.empty:
            raise InputError("The new table has no rows.")
        if found["reason"].isna().all():
            found = found.drop(columns="reason").astype({name: dtype.lower() for name, dtype in answers.items()})
        found.attrs["notes"] = self.profile_.differences(rows.features) if len(rows.features) else []
        found.attrs["notes"] += reader.spelling_notes(table)
        return found

    def drift(self, X: Any) -> list[str]:
        """Return a sentence on each way in which rows differ much from the training rows, or may be misspelled."""
        check_is_fitted(self)
        table = self.reader_.open(X)
        return [*self.profile_.differences(self.reader_.read_features(table)), *self.reader_.spelling_notes(table)]

    def _identifiers(self, table: RawTable) -> list[str]:
        """Return those of the training table's identifiers that a new table has."""
        spellings = {fold(name): name for name in table.names}
        return [spellings[fold(name)] for name in self.reader.identifiers if fold(name) in spellings]

    def _predict(self, rows: NewRows, table: RawTable, key: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """With the key, a lottery draws apart for people with the same features, and alike for one person."""
        with telling_rows_apart(cache(lambda: _hash_key(table, key)[rows.features.index])):
            return self.method_.predict_with_scores(rows.features, sensitive_features=rows.groups)


def _as_written(table: RawTable, name: str) -> pd.Series:
    """Return a column with its cells in rows that are no person too, which a reader must be able to find."""
    return table.cells.iloc[:, table.places[name][0]].reset_index(drop=True)


def _hash_key(table: RawTable, key: list[str]) -> np.ndarray:
    """Return a whole number for each row that hangs on its key's values alone, whether read as text or as numbers."""
    numbers = np.zeros(len(table.cells), dtype=np.uint64)
    for name in key:
        texts = table.given(name).astype("str").fillna("").str.strip().str.lstrip("0").str.removesuffix(".0")
        numbers += hash_array(texts.to_numpy(dtype=object), categorize=False)  # A sum has no order of columns.
    return numbers
