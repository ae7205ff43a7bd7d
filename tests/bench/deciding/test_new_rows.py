from functools import cache
from itertools import product

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.bench.deciding.new_rows import RowReader
from evenhand.datasets import InputError, from_frame
from evenhand.datasets.reading.table import RawTable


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
    assert RowReader.of(data).read_groups(RawTable.of(table)).tolist() == expected


@pytest.mark.parametrize("protected", ["job", "job=1"])
def test_a_row_whose_group_training_lacked_gets_a_reason(protected):
    table = pd.DataFrame({"job": [1.0, 2.0, 2.0], "debt": [3, 0, 5], "loan": [0, 1, 0]})
    reader = RowReader.of(from_frame(table, label="loan", favorable=1, protected=protected))
    rows = reader.read(RawTable.of(pd.DataFrame({"job": ["7.0", "1", "chef", ""], "debt": 2})), with_groups=True)
    assert (rows.groups.to_dict(), rows.reasons.index.tolist()) == ({1: "1"}, [0, 2, 3])


@pytest.mark.parametrize(
    ("debts", "share", "expected"),
    [(["1.200,50", "7", "80"], "0.5", 1250), (["1,200.50", "7", "80"], "0,5", 1.25), (["2.5", "7", "80"], "0,5", 1.25)],
)
def test_a_new_number_is_read_with_the_decimal_mark_of_its_own_column_in_training(debts, share, expected):
    table = pd.DataFrame({"sex": list("fmm"), "debt": debts, "loan": [0, 1, 0]})
    reader = RowReader.of(from_frame(table, label="loan", favorable=1, protected="sex"))
    new = pd.DataFrame({"debt": ["1.250"], "share": [share]})  # Alone, the debt could be either.
    assert reader.read_features(RawTable.of(new))["debt"].tolist() == [expected]


AMOUNTS = [20, 35, 50, 65, 80]
NOTATIONS = ["{}", "{}%", "{}k", "{} kg", "${}", "{} EUR"]


@cache
def reader_of(*values, kind="number"):
    table = pd.DataFrame(product(values, "fm", [0, 1], range(2)), columns=["x", "sex", "loan", "copy"])
    options = {"drop": "copy", "person": "none", "type": {"x": kind}}
    return RowReader.of(from_frame(table, label="loan", favorable=1, protected="sex", **options))


def read(reader, *cells):
    return reader.read(RawTable(pd.DataFrame({"x": cells}, dtype="str"), declares_types=False), with_groups=False)


@settings(deadline=None)
@given(
    st.sampled_from(NOTATIONS),
    st.lists(st.tuples(st.sampled_from(NOTATIONS), st.integers(20, 80)), min_size=1, max_size=3),
)
def test_a_number_is_read_only_in_the_notation_of_training(trained, cells):
    reader = reader_of(*map(trained.format, AMOUNTS))
    written = [notation.format(number) for notation, number in cells]
    if {notation for notation, _ in cells} <= {trained, "{}" if trained == "${}" else trained}:
        assert read(reader, *written).features["x"].tolist() == [number for _, number in cells]
    else:
        with pytest.raises(InputError, match="'x'") as refusal:
            read(reader, *written)
        assert "--type" not in str(refusal.value)


@settings(deadline=None)
@given(st.lists(st.integers(-200, 200), min_size=1, max_size=5))
def test_a_number_is_far_whatever_the_other_rows_hold(numbers):
    rows = read(reader_of(*AMOUNTS), *map(str, numbers))
    assert rows.features["x"].tolist() == [number for number in numbers if 2 <= number <= 140]
    assert len(rows.reasons) + len(rows.features) == len(numbers)


def test_a_share_among_whole_numbers_is_far():
    assert read(reader_of(0, *AMOUNTS), "0.06", "6", "6.5").reasons.index.tolist() == [0]


def test_later_dates_are_decided_on_and_a_placeholder_is_not():
    reader = reader_of(*(f"2024-01-{day:02}" for day in [3, 9, 15, 21, 27]), kind="date")
    assert read(reader, "2026-06-01", "1900-01-01").reasons.index.tolist() == [1]


@pytest.mark.parametrize(
    ("trained", "cell"),
    [(["TRUE", "FALSE"], "yes"), (["north", "south", "east", "west"], "2"), (["01", "02", "03", "04"], "north")],
)
def test_a_category_in_another_coding_is_refused(trained, cell):
    with pytest.raises(InputError, match="Write them as training did, or name them with --missing"):
        read(reader_of(*trained, kind="category"), cell)


def test_a_mark_that_training_lacked_is_not_read_by_trainings_decimal_mark():
    with pytest.raises(InputError, match="--decimal"):
        read(reader_of("20.5", "1.25", "900.5", "7"), "1,250")


def test_another_coding_does_not_pass_for_a_rare_category():
    table = pd.DataFrame([*product(["yes", "no"], "fm", [0, 1], range(5)), ("maybe", "f", 0, 0)])
    table.columns = ["x", "sex", "loan", "copy"]
    data = from_frame(table, label="loan", favorable=1, protected="sex", drop="copy", person="none")
    assert read(RowReader.of(data), "1", "Yes").reasons.index.tolist() == [0]
