import numpy as np
import pandas as pd
import pytest

COMPARED_LABELS = {"demographic-parity": [[0, 1]], "equal-opportunity": [[1]], "equalized-odds": [[0], [1]]}


@pytest.fixture(scope="session")
def violation():
    """The largest gap that a constraint compares, among the rows' weighted means of some values."""

    def measure(values, rows, constraint):
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        table = pd.DataFrame({"sum": values * weights, "weight": weights, "group": rows.groups})
        totals = (table[rows.y.isin(labels)].groupby("group").sum() for labels in COMPARED_LABELS[constraint])
        return max(np.ptp(total["sum"] / total["weight"]) for total in totals)

    return measure


@pytest.fixture
def fit_and_see_scores(monkeypatch):
    """Fit a post-processor, and return the scores that it was adjusted on."""

    def fit_(model, rows):
        seen, adjust = [], type(model).adjust
        monkeypatch.setattr(type(model), "adjust", lambda *given: seen.append(given[1]) or adjust(*given))
        model.fit_dataset(rows)
        return seen[0]

    return fit_
