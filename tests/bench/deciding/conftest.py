import numpy as np
import pandas as pd
import pytest

from evenhand.bench import Study, run

ROLES = {"label": "repaid", "favorable": "yes", "protected": "sex", "type": {"opened": "date:%d/%m/%Y"}}


@pytest.fixture(scope="session")
def make_book():
    """A lender's file, all text: about one loan in nine is bad, and the branch tells of sex but not of risk."""

    def make(rows=4000, seed=0):
        rng = np.random.default_rng(seed)
        is_male = rng.random(rows) < 0.5
        income = rng.normal(40_000 + 3000 * is_male, 9000).round()
        zips = rng.choice(["02134", "02139", "10001"], rows)
        merit = (income - 40_000) / 6000 + (zips == "02139")
        branch = np.where(rng.random(rows) < 0.85, is_male, ~is_male)
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), unit="D")
        return pd.DataFrame(
            {
                "loan_id": [f"{seed}{row:06d}" for row in range(rows)],
                "sex": np.where(is_male, "male", "female"),
                "income": [f"${value:,.0f}" for value in income],
                "zip": zips,
                "branch": np.where(branch, "North", "None"),
                "opened": days.strftime("%d/%m/%Y"),
                "debts": np.where(rng.random(rows) < 0.1, -999, rng.integers(5, size=rows)),
                "score": (650 + 30 * merit + 25 * branch + rng.normal(0, 10, rows)).round().astype(int),
                "repaid": np.where(merit + 2.4 + rng.logistic(size=rows) > 0, "yes", "no"),
            }
        )

    return make


@pytest.fixture
def run_book(make_book, cli):
    """Run a study on the file book.csv in a fresh folder, with profit as its objective."""

    def run_(methods, *, rows=4000, roles=(), **keys):
        make_book(rows).to_csv("book.csv", index=False)
        entry = {"file": "book.csv", **ROLES, "missing": -999, "decimal": ".", **dict(roles)}
        entry = entry if "incumbent" in keys else {"drop": "score", **entry}
        usual = {"seeds": 1, "frontiers": False, "budgets": [0.1], "objective": {"gain": 1, "loss": 4}}
        study = Study.model_validate({"name": "book", "datasets": [entry], "methods": methods, **usual, **keys})
        return run(study, out="results", jobs=1, quiet=True)

    return run_
