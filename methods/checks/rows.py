"""The checks on how a method treats single rows. Each docstring is the advice that follows a failure of its check."""

from dataclasses import replace

import numpy as np

from evenhand.methods.checks.subject import Trial, expect, made_up, outcome, same


def batch_independence(trial: Trial) -> None:
    """Learn every cut and statistic in fitting, and in decide draw exactly one number for each row::

    def decide(self, scores, groups, rng):
        return rng.random(len(scores)) < scores
    """
    rows = made_up(seed=1)
    rows = rows.take(np.flatnonzero(~rows.X.duplicated()))  # Identical rows share their draws out by rank.
    answers = ["decision", "score"]
    together = outcome(trial.fitted, rows)[answers]
    by_income = np.argsort(rows.X["income"].to_numpy())
    for batch in (by_income[: len(rows) // 2], by_income[len(rows) // 2 :]):
        apart = outcome(trial.fitted, rows.take(batch))[answers]
        is_same = same(together.iloc[batch].reset_index(drop=True), apart)
        expect(is_same, "A row's decision or score changes with the other rows that are predicted with it.")


def weights(trial: Trial) -> None:
    """Count each row by its weight, of which only the ratios may matter, or leave takes_weights False::

    from evenhand.methods.rows.weights import normalize_weights, row_weights

    model.fit(matrix, train.y, sample_weight=row_weights(normalize_weights(train)))
    """
    train = made_up()
    counts_more = (train.y == 1) & ((train.group_codes == 1) | (train.X["skill"] < 0))
    weighted = replace(train, weights=1.0 + 7 * counts_more)
    found = outcome(trial.new().fit_dataset(weighted))
    expect(not same(trial.expected, found), "It sets takes_weights, and weights change none of its results.")
    scaled = outcome(trial.new().fit_dataset(replace(train, weights=256 * (1.0 + 7 * counts_more))))
    expect(same(found, scaled), "Multiplying all weights by one number changed its results.")
