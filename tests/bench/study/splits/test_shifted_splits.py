from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from evenhand.bench import Study, run
from evenhand.bench.study.splits.by_column import ByColumn
from evenhand.bench.study.splits.by_time import ByTime
from evenhand.bench.study.splits.folds import Folds
from evenhand.datasets import InputError

STATES = {"protocol": "column", "column": "state", "train": "north", "test": ["south", "west"]}


@pytest.fixture
def loans(make_loans):
    """Twelve months in three states. In the south every label is reversed."""
    data, rng = make_loans(1800), np.random.default_rng(1)
    extras = pd.DataFrame(
        {
            "state": rng.choice(["north", "south", "west", "east"], 1800, p=[0.5, 0.2, 0.2, 0.1]),
            "month": pd.to_datetime("2024-" + pd.Series(rng.permutation(1800) % 12 + 1).astype(str), format="%Y-%m"),
        }
    )
    return replace(data, y=data.y.mask(extras["state"] == "south", 1 - data.y), extras=extras)


def run_study(data, split, folder, methods=("baseline",), **keys):
    study = Study(name="s", datasets=[data], methods=list(methods), seeds=2, split=split, **keys)
    return run(study, out=folder, jobs=1, quiet=True)


def test_each_test_value_is_reported_beside_held_out_rows_of_the_training_value(loans, tmp_path, no_charts):
    results = run_study(loans, STATES, tmp_path, ["baseline", "reweighing"])
    found = results.predictions("baseline", split=None).join(loans.extras, on="row")
    states = found.groupby(["split", "dataset"])["state"].unique().map(list)
    assert states["test"].to_dict() == {f"loans@{state}": [state] for state in ("north", "south", "west")}
    assert all(own == ["north"] for own in states["validation"])
    accuracy = results.summary.query("method == 'baseline' and metric == 'accuracy' and split == 'test'")
    north, south, west = accuracy["mean"]
    assert south < 0.25 < 0.75 < min(north, west)
    assert results.leaderboard["dataset"].nunique() == 3
    assert results.tidy.query("method == 'frontier'")["dataset"].nunique() == 3
    assert "those whose state is north" in results.tables["main-loans-south"].caption


def test_one_fit_serves_all_test_values(loans, tmp_path, no_charts, monkeypatch):
    fits, fit = [], LogisticRegression.fit
    monkeypatch.setattr(
        LogisticRegression,
        "fit",
        lambda self, X, *args, **named: fits.append(X.shape[0]) or fit(self, X, *args, **named),
    )
    run_study(loans, STATES, tmp_path, ["threshold-optimizer"], frontiers=False)
    assert np.count_nonzero(fits) == 2 * 3  # Seeds and folds. Settings are checked by a fit on no rows.


def test_an_official_split_can_train_on_all_its_training_rows(loans):
    splitter = ByColumn(column="state", train=["north", "East"], test="west", held_out=0, validation=0)
    assert splitter.test_sets(loans) == ["west"]
    (split,) = splitter.splits(loans, 0, "west")
    assert split.train.tolist() == np.flatnonzero(loans.extras["state"].isin(["north", "east"])).tolist()
    assert split.test.tolist() == np.flatnonzero(loans.extras["state"] == "west").tolist()


def test_the_past_trains_and_the_future_tests(loans):
    splitter = ByTime(column="month", test=0.25, validation=1 / 3)
    (split,) = splitter.splits(loans, 0)
    months = [sorted(set(loans.extras["month"][rows].dt.month)) for rows in (split.train, split.validation, split.test)]
    assert months == [[1, 2, 3, 4, 5, 6], [7, 8, 9], [10, 11, 12]]
    assert "earliest 50% of the rows train, the next 25% validate and the last 25% test" in splitter.describe(loans)


@pytest.mark.parametrize("splitter", [ByTime(column="month"), ByColumn(**STATES), Folds()], ids=lambda s: s.protocol)
def test_no_person_is_on_two_sides(splitter, loans):
    data = replace(loans, people=pd.Series(np.arange(1800) // 6))
    for test_set in splitter.test_sets(data):
        for split in splitter.splits(data, 0, test_set):
            train, validation, test = (set(data.people[rows]) for rows in (split.train, split.validation, split.test))
            assert len(train | validation | test) == len(train) + len(validation) + len(test)
            assert min(len(train), len(test)) > 20


def test_the_column_of_a_split_is_no_feature(make_loans, tmp_path, no_charts):
    data = make_loans(600)
    leaky = replace(data, X=data.X.assign(day=np.arange(600) % 50 + 0.5 * data.y))
    usual, changed = (
        run_study(rows, {"protocol": "time", "column": "day"}, tmp_path, frontiers=False).predictions()
        for rows in (leaky, replace(leaky, X=leaky.X.assign(day=leaky.X["day"] ** 3)))
    )
    pd.testing.assert_frame_equal(usual, changed)


def test_privacy_is_not_judged_on_rows_from_another_time(loans, tmp_path, no_charts):
    results = run_study(loans, {"protocol": "time", "column": "month"}, tmp_path, ["shuffled-group"], frontiers=False)
    assert set(results.tidy.query("metric == 'membership_auc'")["note"]) == {"no real rows were held out"}


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (STATES | {"test": "north"}, "'north' cannot both train and test"),
        (STATES | {"test": "soutth"}, "Did you mean 'south'"),
        (STATES | {"column": "stat"}, "Did you mean 'state'"),
        ({"protocol": "time", "column": "state"}, "needs dates or numbers"),
        ({"protocol": "timed"}, "Did you mean 'time'"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(split, message, loans, tmp_path):
    with pytest.raises(InputError, match=message):
        run(Study.read("smoke").replace(datasets=[loans], split=split), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_split_that_trains_on_one_group_is_refused(loans, tmp_path):
    segregated = replace(loans, extras=pd.DataFrame({"state": loans.groups.map({"a": "north", "b": "south"})}))
    with pytest.raises(InputError, match="no training rows of the group 'b'"):
        run_study(segregated, STATES | {"test": "south"}, tmp_path)


def test_the_values_of_a_date_column_are_written_as_dates(loans):
    splitter = ByColumn(column="month", train=["2024-01-01", date(2024, 2, 1)], test=date(2024, 3, 1), held_out=0)
    assert splitter.test_sets(loans) == ["2024-03-01"]
    (split,) = splitter.splits(loans, 0, "2024-03-01")
    months = loans.extras["month"].dt.month
    assert (set(months[split.train]), set(months[split.test])) == ({1, 2}, {3})
