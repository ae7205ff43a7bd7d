"""The checks on how a method treats single rows. Each docstring is the advice that follows a failure of its check."""

from dataclasses import replace

import numpy as np

from evenhand.methods.checks.subject import Subject, are_equal, collect_outputs, expect, expect_equal, make_loans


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
    train = make_loans()
    counts_more = (train.y == 1) & ((train.group_codes == 1) | (train.X["skill"] < 0))
    weighted = replace(train, weights=1.0 + 7 * counts_more)
    found = collect_outputs(subject.new().fit_dataset(weighted))
    expect(not are_equal(subject.expected, found), "It sets takes_weights, and weights change none of its results.")
    scaled = collect_outputs(subject.new().fit_dataset(replace(train, weights=256 * (1.0 + 7 * counts_more))))
    expect_equal(found, scaled, "Multiplying all weights by one number changed its results.")
