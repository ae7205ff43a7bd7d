from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from evenhand.datasets import InputError, from_frame

ROLES = {"label": "loan", "favorable": "yes", "protected": "sex"}


def table_with(cells):
    rows = np.arange(len(cells))
    return pd.DataFrame({"sex": np.where(rows % 2, "f", "m"), "loan": np.where(rows % 3, "yes", "no"), "x": cells})


def read(cells, **options):
    return from_frame(table_with(cells), **ROLES, **options)


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["1970-01-02", "1970-02-01"], [1, 31]),
        (["13/01/1970", "01/02/1970"], [12, 31]),
        (["01/13/1970", "01/02/1970"], [12, 1]),
        (["13.01.1970 06:00", "01.02.1970 18:00"], [12.25, 31.75]),
        (["02-Jan-70", "01-Feb-70"], [1, 31]),
        (["January 02, 1970", "May 01, 1970"], [1, 120]),
        (["1970-02", "1971-01"], [31, 365]),
        (["1970-01-02T12:00:00Z", None], [1.5, np.nan]),
        (["1970-01-02 08:00:00+02:00", "1970-01-03 02:00:00+02:00"], [1.25, 2]),
        (["Feb-70", "Jan-71"], [31, 365]),
        (["1970/02", "1971/01"], [31, 365]),
        (["02/Jan/1970", "01/Feb/1970"], [1, 31]),
        (["13. 01. 1970", "01. 02. 1970"], [12, 31]),
        (["02Jan1970:12:00:00", "01Feb1970:06:00:00"], [1.5, 31.25]),
        (["19700102T120000", "19700201T060000"], [1.5, 31.25]),
        ([19700102120000, 19700201060000], [1.5, 31.25]),
        (["06:00", "18:00"], [0.25, 0.75]),
        ([19700102, 19700201], [1, 31]),
        ([19700102, None], [1, np.nan]),
        ([date(1970, 1, 2), date(9999, 12, 31)], [1, 2_932_896]),
        ([time(6), None], [0.25, np.nan]),
        ([timedelta(hours=36), None], [1.5, np.nan]),
        (pd.to_datetime(["1970-01-02 07:00", None]).tz_localize("Europe/Berlin"), [1.25, np.nan]),
        (pd.period_range("1970-02", periods=2, freq="M"), [31, 59]),
    ],
    ids=str,
)
def test_times_are_days_and_come_back_as_they_were_given(cells, days):
    data = read(cells)
    np.testing.assert_allclose(data.X["x"], days)
    pd.testing.assert_frame_equal(data.restore(data), table_with(cells))


def test_a_made_up_time_has_the_step_of_the_real_ones():
    data = read(pd.to_datetime(["1970-01-02", "1970-02-01"]))
    made_up = data.restore(replace(data, X=pd.DataFrame({"x": [2.2, 3.9]})))
    assert made_up["x"].tolist() == [datetime(1970, 1, 3), datetime(1970, 1, 5)]


def test_a_date_in_doubt_needs_its_pattern():
    with pytest.raises(InputError, match="--type 'x=date:%d/%m/%Y' or --type 'x=date:%m/%d/%Y'"):
        read(["01/02/1970", "02/01/1970"])
    assert read(["01/02/1970", "02/01/1970"], type="x=date:%d/%m/%Y").X["x"].tolist() == [31, 1]
    with pytest.raises(InputError, match="century of '13/01/55'"):
        read(["13/01/55", "14/01/80"])


def test_a_stray_cell_does_not_turn_dates_into_identifiers():
    cells = [*pd.date_range("2020-01-01", periods=40).astype(str), "pending", "n/a"]
    with pytest.raises(InputError, match=r"also holds 'pending'\. "):
        read(cells)
    assert read(cells, missing="pending").X["x"].isna().sum() == 2


def test_dates_in_an_unknown_spelling_are_not_dropped_as_identifiers():
    with pytest.raises(InputError, match="--type 'x=date'"):
        read([f"{day}. März 2021" for day in range(1, 31)])


def test_numbers_that_are_called_categories_come_back_as_numbers():
    data = read([3, 1, 3], type="x=category")
    assert data.X["x"].dtype == "category"
    pd.testing.assert_frame_equal(data.restore(data), table_with([3, 1, 3]))


def test_a_date_can_be_cut_into_groups():
    data = from_frame(table_with(["1989-12-31", "1990-01-01"]), **ROLES | {"protected": "x>=1990-01-01"})
    assert data.groups.tolist() == ["x<1990-01-01", "x>=1990-01-01"]


@pytest.mark.parametrize(
    "spelling", ["USD {}", "{}CHF", "{} zł", "R$ {}", "XOF {}", "eur {}", "{}円", "{} руб.", "{} kg", "{}万", "{} лет"]
)
def test_numbers_with_one_unit_are_numbers(spelling):
    numbers = np.random.default_rng(0).uniform(10, 900, 30).round(2)
    assert read([spelling.format(number) for number in numbers]).X["x"].tolist() == numbers.tolist()


def test_padded_digits_that_never_repeat_and_tell_about_the_label_need_a_type():
    numbers = np.random.default_rng(0).choice(40_000, 60, replace=False) + 30_000 * (np.arange(60) % 3 > 0)
    cells = [f"{number:06}" for number in numbers]
    with pytest.raises(InputError, match="--type 'x=number'"):
        read(cells)
    assert read(cells, type={"x": "number"}).X["x"].tolist() == numbers.tolist()
    assert read(cells, type={"x": "category"}).X["x"].eq("(rare)").all()


def test_codes_that_mix_digits_and_letters_are_categories():
    cells = [*map(str, range(400, 443)), "V57", "V45", "E880", "250.8"] * 5
    assert read(cells).X["x"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        [Decimal("1.50"), None, Decimal("20.25")],
        [True, None, False],
        pd.Series(["a", None, "b"], dtype=object),
        pd.array(["a", None, "b"], dtype="string"),
        pd.array([1.5, None, 2], dtype="Float32"),
        pd.array([1, None, 2], dtype="int16[pyarrow]"),
        pd.array([True, None, False], dtype="bool[pyarrow]"),
        pd.array(["a", None, "b"], dtype=pd.ArrowDtype(pa.string())),
        pd.array([date(2020, 1, 2), None, date(2021, 3, 4)], dtype="date32[pyarrow]"),
        pd.array([Decimal("1.50"), None, Decimal("2.00")], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pd.arrays.SparseArray([0.0, 1.5, 0.0]),
        pd.Categorical([3, None, 1]),
        np.array([1, 2, 3], dtype="float16"),
    ],
    ids=lambda cells: str(getattr(cells, "dtype", cells)),
)
def test_a_columns_type_comes_back(cells):
    data = read(cells)
    pd.testing.assert_frame_equal(data.restore(data), table_with(cells))


@pytest.mark.parametrize(
    "cells",
    [[[1], [2], [1]], [{"a": 1}, {}, {}], [b"a", b"b", b"a"], [1j, 2j, 1j], [2**70, 1, 1], [1, "a", date(2020, 1, 1)]],
    ids=str,
)
def test_odd_cells_are_read_and_come_back(cells):
    data = read(cells)
    assert data.X["x"].nunique() == len(set(map(str, cells)))
    assert len(data.restore(data)) == 3


def test_polars_and_arrow_tables_go_by_name_and_come_back():
    frame = pl.DataFrame(
        {
            "count": pl.Series([1, None, 3], dtype=pl.Int16),
            "loan": ["yes", "no", "no"],
            "day": [date(2020, 1, 2), None, date(2021, 3, 4)],
            "at": pl.Series([datetime(2020, 1, 2, 3)] * 3).dt.replace_time_zone("Asia/Tokyo"),
            "clock": [time(6), time(7), None],
            "debt": [Decimal("1.50"), None, Decimal("20.25")],
            "owner": [True, None, False],
            "grade": pl.Series(["low", "high", "low"], dtype=pl.Enum(["low", "mid", "high"])),
            "job": pl.Series(["cook", None, "judge"], dtype=pl.Categorical),
            "sex": ["f", "m", "f"],
        }
    )
    for given, expected in [(frame, frame), (frame.lazy(), frame), (frame.to_arrow(), frame.to_arrow())]:
        data = from_frame(given, **ROLES)
        np.testing.assert_array_equal(data.X[["count", "debt"]], [[1, 1.5], [np.nan, np.nan], [3, 20.25]])
        back = data.layout.in_own_library(data.restore(data))
        assert (back.schema, back.equals(expected)) == (expected.schema, True)


def test_dates_as_numbers_may_end_in_a_point_and_a_zero():
    assert read(["19700103.0", "19700201.0", "19710101.0"] * 2).X["x"].tolist() == [2, 31, 365] * 2


@pytest.mark.parametrize("cells", [["1.200,-", "7,50", "3,50-"], ["CHF 1'200.–", "CHF 7.50", "CHF 3.50-"]], ids=str)
def test_a_dash_in_place_of_cents_is_no_minus(cells):
    assert read(cells).X["x"].tolist() == [1200, 7.5, -3.5]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("x", "%a %b %d %H:%M:%S %Y"), ("x", "%Y-%m-%d_%H"), ("x", "RM%j.%d")],
)
def test_dates_and_amounts_that_cannot_be_read_stop_and_are_not_lost(name, spelling):
    table = table_with(pd.date_range("2021-04-20", periods=20).strftime(spelling)).rename(columns={"x": name})
    with pytest.raises(InputError, match=f"--type '{name}=number'"):
        from_frame(table.assign(debt=1), **ROLES)


@pytest.mark.parametrize("spelling", ["RM {}", "Ksh{:,}.00"])
def test_amounts_behind_an_unknown_word_are_asked_about_and_then_read(spelling):
    numbers = np.random.default_rng(0).choice(40_000, 60, replace=False) + 30_000 * (np.arange(60) % 3 > 0)
    cells = list(map(spelling.format, numbers))
    with pytest.raises(InputError, match=r"\n--type x=number$"):
        read(cells)
    assert read(cells, type="x=number").X["x"].tolist() == numbers.tolist()


@pytest.mark.parametrize("cells", [["02.1970", "01.1971"], ["1970. 02. 01.", "1971. 01. 01."]], ids=str)
def test_dates_with_points_are_neither_numbers_nor_text(cells):
    assert read(cells).X["x"].tolist() == [31, 365]
