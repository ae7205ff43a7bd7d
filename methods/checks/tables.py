"""The checks on rows, weights and unusual tables. Each docstring is the advice that follows a failure."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.datasets.errors import listed
from evenhand.methods.base import Method
from evenhand.methods.checks.subject import (
    SAMPLED,
    Subject,
    are_equal,
    collect_outputs,
    expect,
    expect_equal,
    make_loans,
)
from evenhand.methods.kinds import Generator, Preprocessor


def shuffled_index(subject: Subject) -> None:
    """Pair X, y and sensitive_features by position, as the inherited fit and predict do."""
    rng = np.random.default_rng(0)

    def relabeled(rows: Dataset) -> Dataset:
        X, y, groups = (part.set_axis(rng.permutation(len(rows))) for part in (rows.X, rows.y, rows.groups))
        return Dataset(X, y, groups)

    rows = make_loans(seed=1)
    found = collect_outputs(subject.fit(relabeled(subject.loans())), relabeled(rows))
    expected = collect_outputs(subject.fitted, rows)
    expect_equal(expected, found, "The same rows under other index labels gave other results.")


def batch_independence(subject: Subject) -> None:
    """Learn every cut and statistic in fitting, and in decide draw exactly one number for each row::

    def decide(self, scores, groups, rng):
        return rng.random(len(scores)) < scores
    """
    rows = make_loans(seed=1)
    rows = rows.take(np.flatnonzero(~rows.X.duplicated()))  # Identical rows share their draws out by rank.
    answers = ["decision", "score"]
    together = collect_outputs(subject.fitted, rows)[answers]
    by_income = np.argsort(rows.X["income"].to_numpy())
    for batch in (by_income[: len(rows) // 2], by_income[len(rows) // 2 :]):
        apart = collect_outputs(subject.fitted, rows.take(batch))[answers]
        expected = together.iloc[batch].reset_index(drop=True)
        complaint = "A row's decision or score changes with the other rows that are predicted with it."
        expect_equal(expected, apart, complaint)


def weights(subject: Subject) -> None:
    """Count each row by its weight, of which only the ratios may matter, or leave takes_weights False::

    from evenhand.methods.rows.weights import normalize_weights, row_weights

    model.fit(matrix, train.y, sample_weight=row_weights(normalize_weights(train)))
    """
    train = subject.loans()
    counts_more = (train.sides == 1) & ((train.group_codes == 1) | (train.X["skill"] < 0))
    weighted = replace(train, weights=1.0 + 7 * counts_more)
    found = collect_outputs(subject.new().fit_dataset(weighted))
    expect(not are_equal(subject.expected, found), "It sets takes_weights, and weights change none of its results.")
    scaled = collect_outputs(subject.new().fit_dataset(replace(train, weights=256 * (1.0 + 7 * counts_more))))
    expect_equal(found, scaled, "Multiplying all weights by one number changed its results.")


def three_groups(subject: Subject) -> None:
    """Handle every group in train.group_names, or declare max_groups = 2."""
    train, rows = subject.loans(300, groups=3), make_loans(300, groups=3, seed=1)
    model = subject.fit(train)
    check_training_table(model, train)
    rates = collect_outputs(model, rows)["decision"].groupby(rows.groups).mean()
    left_out = rates.index[rates.isin([0, 1])]
    expect(left_out.empty or rates.between(0.3, 0.7).sum() < 2, f"All of group {listed(left_out)} got one decision.")


def missing_values(subject: Subject) -> None:
    """Give missing values a meaning, as OneHotEncoding and Binning do, or raise Unsupported in fitting."""
    train, rows = (
        replace(data, X=data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.1))
        for data in (subject.loans(), make_loans(seed=1))
    )
    model = subject.fit(train)
    check_training_table(model, train)
    collect_outputs(model, rows)
    collect_outputs(subject.fitted, rows)


def unseen_categories(subject: Subject) -> None:
    """Match categories by name against those of training, as OneHotEncoding does, and accept new ones."""
    rows = make_loans(seed=1)
    district = rows.X["district"]
    renamed = replace(rows, X=rows.X.assign(district=district.cat.rename_categories({"east": "isles"})))
    collect_outputs(subject.fitted, renamed)
    recoded = replace(rows, X=rows.X.assign(district=district.cat.set_categories(["west", "isles", "east", "north"])))
    found = collect_outputs(subject.fitted, recoded)
    expected = collect_outputs(subject.fitted, rows)
    expect_equal(expected, found, "Listing the categories in another order changed its results.")


def constant_columns(subject: Subject) -> None:
    """Do not divide by a column's spread where it is 0, nor count on more than 130 rows."""
    train = subject.loans(130)
    train = replace(train, X=train.X.assign(year=2020, country=pd.Categorical(["here"] * len(train))))
    model = subject.fit(train)
    check_training_table(model, train)
    collect_outputs(model, train)


def check_training_table(model: Method, train: Dataset) -> None:
    """Check the table that a generator or a pre-processor hands its classifier."""
    if not isinstance(model, Generator | Preprocessor):
        return
    rows = model.sample(SAMPLED) if isinstance(model, Generator) else model.repaired_
    parts = [rows.y, rows.groups, *([] if rows.weights is None else [rows.weights])]
    aligned = all(isinstance(part, pd.Series) and part.index.equals(rows.X.index) for part in parts)
    expect(aligned, "y, groups and weights are not all Series with the index of X.")
    if train.outcome.is_number:
        expect(rows.outcome.is_number, "The table has lost its outcome, which says that the label is a number.")
        expect(rows.y.dtype.kind in "iuf" and np.isfinite(rows.y).all(), "The labels are not all finite numbers.")
    else:
        expect(rows.y.dtype.kind in "iub" and rows.y.isin([0, 1]).all(), "The labels are not the integers 0 and 1.")
    known = rows.groups.dtype == "category" and rows.group_names == train.group_names and not rows.groups.hasnans
    expect(known, f"groups is not a categorical of {listed(train.group_names)}, in that order.")
    expect(rows.weights is None or rows.weights.between(0, np.inf, "left").all(), "A weight is negative or not finite.")
    if isinstance(model, Generator):
        expect(len(rows) == SAMPLED, f"It made {len(rows)} rows when asked for {SAMPLED}.")
        expect(list(rows.X) == list(train.X), f"The sample's columns are {listed(rows.X)}, not {listed(train.X)}.")
        for name, real in train.X.items():
            made = rows.X[name]
            expect(made.dtype == real.dtype, f"Sampled {name!r} has the type {made.dtype!r}, not {real.dtype!r}.")
            expect(real.hasnans or not made.hasnans, f"Sampled {name!r} has missing values, and the real one has none.")
