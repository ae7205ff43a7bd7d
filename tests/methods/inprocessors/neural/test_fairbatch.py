import numpy as np
import pytest

from evenhand.methods import FairBatch
from evenhand.methods.inprocessors.neural.fairbatch import move_shares

SHARES = np.array([[0.3, 0.3], [0.3, 0.1]])
LOSSES = np.array([[0.9, 0.4], [0.2, 0.6]])


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("equal-opportunity", [[0.3, 0.26], [0.3, 0.14]]),  # A tenth of 0.4 goes to the favorable rows with more loss.
        ("equalized-odds", [[0.36, 0.3], [0.24, 0.1]]),  # The unfavorable rows' losses differ more.
        ("demographic-parity", [[0.24, 0.3], [0.36, 0.1]]),  # There the authors' step for parity has the other sign.
    ],
)
def test_the_shares_move_in_the_papers_direction(constraint, expected):
    np.testing.assert_allclose(move_shares(SHARES, LOSSES, constraint, alpha=0.1), expected)


def test_no_share_falls_below_zero():
    np.testing.assert_allclose(move_shares(SHARES, LOSSES, "equal-opportunity", alpha=1), [[0.3, 0], [0.3, 0.4]])


def test_the_group_whose_favorable_rows_are_missed_gets_more_of_the_batches(make_loans, violation):
    rows, constraint = make_loans(4000), "equal-opportunity"
    plain, fair = (
        FairBatch(constraint=constraint, alpha=a, steps=200, random_state=0).fit_dataset(rows) for a in (0, 0.005)
    )
    np.testing.assert_allclose(plain.shares_, rows.cell_sizes / len(rows))
    assert fair.shares_[1, 1] > plain.shares_[1, 1] + 0.05
    assert violation(fair.predict(rows.X), rows, constraint) < violation(plain.predict(rows.X), rows, constraint) / 2
