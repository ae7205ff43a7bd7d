import numpy as np
import pytest

from evenhand.metrics.predictions import Predictions


@pytest.fixture
def rows_of():
    """Write out a table of group × label × decision as so many rows. The groups are a, b and so on."""

    def write_out(table, privileged=None):
        groups, labels, decisions = np.indices(np.shape(table)).reshape(3, -1).repeat(np.ravel(table), axis=1)
        return Predictions(labels, decisions, groups, tuple("abcdefghijklmnopqrst"[: len(table)]), privileged)

    return write_out
