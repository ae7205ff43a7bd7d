import pandas as pd
import pytest

from evenhand.datasets import from_frame
from evenhand.datasets.reading.new_rows import RowReader
from evenhand.datasets.reading.table import Table


@pytest.mark.parametrize(
    ("values", "protected", "expected"),
    [
        (["1.1", "1.10", "2"], "job=1.1", ["1.1", "not 1.1", "not 1.1"]),
        (["01", "1", "2"], "job=01", ["01", "not 01", "not 01"]),
        (["care taker", "caretaker", "cook"], "job=caretaker", ["not caretaker", "caretaker", "not caretaker"]),
        ([1.0, 2.0, 2.5], "job", ["1", "2", "2.5"]),
        ([True, False, False], "job=true", ["True", "not True", "not True"]),
        (pd.Categorical([1.0, 2.0, 2.5]), "job", ["1.0", "2.0", "2.5"]),
        (
            pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01"]),
            "job=2020-01-01",
            ["2020-01-01"] + ["not 2020-01-01"] * 2,
        ),
    ],
)
def test_a_new_row_gets_the_group_that_its_value_had_in_training(values, protected, expected):
    table = pd.DataFrame({"job": values, "debt": [3, 0, 5], "loan": [0, 1, 0]})
    data = from_frame(table, label="loan", favorable=1, protected=protected)
    assert data.groups.tolist() == expected
    assert RowReader.of(data).read_groups(Table.of(table)).tolist() == expected


@pytest.mark.parametrize(("protected", "expected"), [("job", ["1", "7", "chef"]), ("job=1", ["1", "not 1", "not 1"])])
def test_a_value_that_training_lacked_is_a_group_of_its_own_or_one_of_the_rest(protected, expected):
    table = pd.DataFrame({"job": [1.0, 2.0, 2.0], "debt": [3, 0, 5], "loan": [0, 1, 0]})
    reader = RowReader.of(from_frame(table, label="loan", favorable=1, protected=protected))
    assert reader.read_groups(Table.of(pd.DataFrame({"job": ["1", "7.0", "chef"]}))).tolist() == expected


@pytest.mark.parametrize(
    ("debts", "share", "expected"),
    [(["1.200,50", "7", "80"], "0.5", 1250), (["1,200.50", "7", "80"], "0,5", 1.25), (["2.5", "7", "80"], "0,5", 1.25)],
)
def test_a_new_number_is_read_with_the_decimal_mark_of_its_own_column_in_training(debts, share, expected):
    table = pd.DataFrame({"sex": list("fmm"), "debt": debts, "loan": [0, 1, 0]})
    reader = RowReader.of(from_frame(table, label="loan", favorable=1, protected="sex"))
    new = pd.DataFrame({"debt": ["1.250"], "share": [share]})  # Alone, the debt could be either.
    assert reader.read_features(Table.of(new))["debt"].tolist() == [expected]
