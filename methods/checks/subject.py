"""The method that is checked, the made-up rows that the checks fit it on, and how they compare two fits."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.datasets import Dataset
from evenhand.methods.base import Method
from evenhand.methods.kinds import Generator
from evenhand.metrics.objective import USUAL_OBJECTIVE, OutcomeKind
from evenhand.metrics.outcome import Outcome

SAMPLED = 75
"""How many rows a generator is asked for. No table here has that many, so handing back the real rows shows."""


class Breach(Exception):
    """What a check found."""


def expect(holds: object, found: str) -> None:
    """Raise Breach with what was found, unless a condition holds."""
    if not holds:
        raise Breach(found)


def make_loans(rows: int = 240, *, groups: int = 2, seed: int = 0, outcome: OutcomeKind = "yes-or-no") -> Dataset:
    """Return loans with a whole number, a fraction and a category. The first group earns most."""
    rng = np.random.default_rng(seed)
    group = rng.permutation(rows) % groups
    income, skill = rng.normal(50 - 8 * group / (groups - 1), 10).round().astype("int64"), rng.normal(size=rows)
    district = np.where(rng.random(rows) < 0.3, group, rng.integers(3, size=rows))
    districts = pd.Categorical.from_codes(district, ["east", "north", "west"])
    merit = pd.Series((income - 46) / 8 + skill + rng.normal(0, 0.7, rows))
    return Dataset(
        X=pd.DataFrame({"income": income, "skill": skill.round(2), "district": districts}),
        y=100 + 10 * merit if outcome == "number" else (merit > 0).astype("int64"),
        groups=pd.Series(pd.Categorical.from_codes(group, list("abc")[:groups])),
        outcome=Outcome(outcome),
    )


def collect_outputs(model: Method, rows: Dataset | None = None) -> pd.DataFrame:
    """Return the decisions and scores of new rows and, beside them, a generator's sample."""
    rows = make_loans(SAMPLED + 25, seed=1) if rows is None else rows
    decisions, scores = model.predict_with_scores(rows.X, sensitive_features=rows.groups)
    parts = [pd.DataFrame({"decision": decisions, "score": scores})]
    if isinstance(model, Generator):
        sample = model.sample(SAMPLED)
        parts.append(sample.X.assign(label=sample.y, group=sample.groups).reset_index(drop=True))
    return pd.concat(parts, axis="columns")


def are_equal(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Return whether two sets of outputs are equal, beyond floating-point noise."""
    try:
        pd.testing.assert_frame_equal(first, second, rtol=1e-6, atol=1e-6)
    except AssertionError:
        return False
    return True


def expect_equal(first: pd.DataFrame, second: pd.DataFrame, found: str) -> None:
    """Raise Breach with what was found, unless two sets of outputs are equal."""
    expect(are_equal(first, second), found)


@dataclass
class Subject:
    """A method with the parameters to check it under, and one fit that the checks compare others with."""

    method: type[Method]
    params: dict[str, Any]
    outcome: OutcomeKind = "yes-or-no"

    def loans(self, rows: int = 240, *, groups: int = 2) -> Dataset:
        """Return rows to train on, with its kind of label."""
        return make_loans(rows, groups=groups, outcome=self.outcome)

    def new(self, seed: int = 0, /, **changes: Any) -> Method:
        """Return a model that is not yet fitted. It gets the seed even if its constructor takes none."""
        model = self.method(**deepcopy(self.params | changes))
        model.random_state = seed
        return model.set_objective(USUAL_OBJECTIVE[self.outcome])

    def fit(self, train: Dataset | None = None, *, model: Method | None = None) -> Method:
        """Fit a model, by default a new one on the usual rows."""
        train = self.loans() if train is None else train
        return (model or self.new()).fit(train.X, train.y, sensitive_features=train.groups)

    @cached_property
    def fitted(self) -> Method:
        return self.fit()

    @cached_property
    def expected(self) -> pd.DataFrame:
        return collect_outputs(self.fitted)
