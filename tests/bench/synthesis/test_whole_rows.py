from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.bench import generate
from evenhand.bench.synthesis.whole_rows import WholeRows
from evenhand.datasets import from_file, from_frame
from evenhand.methods import get_method

LOAN_BOOK = Path(__file__).parents[2] / "inputs" / "traps" / "loan-book.csv"
ROWS = 800


def with_roles(columns, protected="sex"):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(columns).assign(sex=rng.choice(["f", "m"], ROWS), paid=rng.random(ROWS) < 0.5)
    keep = [name for name, column in table.select_dtypes("number").items() if name not in protected]
    return from_frame(table, label="paid", favorable=True, protected=protected, person="none", keep=keep)


def generated(columns, protected="sex", **options):
    return generate(with_roles(columns, protected), method="causal-mgraph", **options)


def whole_rows(columns):
    """The table without its report, which takes most of the time."""
    data, model = with_roles(columns), WholeRows(get_method("causal-mgraph")(random_state=0))
    model.begin(data)
    model.prepare(data)
    rows = model.sample(ROWS)
    return data.layout.write(rows.X.join(rows.extras))


@pytest.mark.parametrize("method", ["fair-teacher", "causal-mgraph"])
def test_the_loan_book_keeps_every_rule_and_its_share_repaid(cli, method):
    roles = ["--label", "repaid", "--favorable", "yes", "--protected", "sex", "--method", method]
    done = cli("generate", "--data", LOAN_BOOK, *roles, "--rule", "years_worked <= age - 18", "--out", "made.csv")
    assert done.exit_code == 0, done.output
    real, made = pd.read_csv(LOAN_BOOK), pd.read_csv("made.csv")
    assert made.dtypes.equals(real.dtypes)
    assert len(made.merge(real[["town", "region"]].drop_duplicates())) == len(made) == 2000
    assert (made["years_worked"] <= made["age"] - 18).all()
    assert made["total"].equals((made["principal"] + made["interest"]).round(2))
    assert (made["principal"] % 50 == 0).all()
    opened = pd.to_datetime(made["opened"].astype(str), format="%Y%m%d")
    closed = pd.to_datetime(made["closed"], format="%Y-%m-%d")
    assert ((closed > opened) | closed.isna()).all()
    assert closed.isna().mean() == pytest.approx(real["closed"].isna().mean(), abs=0.04)
    assert (made["repaid"] == "yes").mean() == pytest.approx(0.846, abs=0.02)
    page = Path("made.csv.html").read_text(encoding="utf-8")
    for rule in ("town determines region", "total = principal + interest", "opened &lt; closed", "age - 18 (declared)"):
        assert rule in page


def test_long_sums_differences_shares_and_sums_with_empty_parts_are_found():
    rng = np.random.default_rng(0)
    a, b, c, tax, x, y = rng.integers(1, 5000, (6, ROWS)) / 100
    bonus = np.where(rng.random(ROWS) < 0.4, np.nan, rng.integers(1, 900, ROWS))
    columns = {"net": a + b + c - tax, "a": a, "b": b, "c": c, "tax": tax, "x": x, "y": y, "z": 100 - x - y}
    made = generated(pd.DataFrame(columns | {"bonus": bonus, "pay": x + np.nan_to_num(bonus)}).round(2)).table
    assert np.allclose(made["net"], made["a"] + made["b"] + made["c"] - made["tax"])
    assert np.allclose(made[["x", "y", "z"]].sum(axis="columns"), 100)
    assert np.allclose(made["pay"], made["x"] + made["bonus"].fillna(0))
    assert made["z"].min() >= 0


def test_independent_columns_give_no_rule():
    rng = np.random.default_rng(0)
    columns = {"n": rng.integers(5, size=ROWS), "m": rng.integers(5, size=ROWS), "x": rng.normal(size=ROWS).round(3)}
    assert not generated(columns | {"rare": rng.random(ROWS) < 0.01, "same": "always"}).quality.rules


def test_a_lookup_hands_out_no_rare_number():
    rng = np.random.default_rng(0)
    town = np.r_[rng.integers(10, size=ROWS - 9), [10] * 9]
    sizes = rng.integers(1000, 90_000, 11)
    made = generated({"town": [f"t{n}" for n in town], "inhabitants": sizes[town]}, rows=3000).table
    found = made.groupby("town")["inhabitants"].agg(set)
    assert [found[f"t{n}"] for n in range(10)] == [{size} for size in sizes[:10]]
    assert len(found["t10"]) == 1
    assert sizes[10] not in found["t10"]


def test_rules_with_a_protected_column_hold():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 70, ROWS)
    columns = {"age": age, "born": 2020 - age, "band": np.where(age < 45, "young", "old")}
    made = generated(columns | {"x": rng.normal(size=ROWS)}, protected="age>25").table
    assert (made["born"] == 2020 - made["age"]).all()
    assert ((made["band"] == "young") == (made["age"] < 45)).all()


def test_a_declared_equation_is_computed():
    rng = np.random.default_rng(0)
    price, count = rng.integers(100, 9000, ROWS) / 100, rng.integers(1, 9, ROWS)
    made = generated({"price": price, "n": count, "bill": (price * count).round(2)}, rule="bill == price * n").table
    assert np.allclose(made["bill"], made["price"] * made["n"])


def test_dates_and_times_keep_their_spelling_and_their_calendar():
    rng = np.random.default_rng(0)
    workdays, month_ends = pd.bdate_range("2020-01-01", periods=900), pd.date_range("1990", periods=300, freq="ME")
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(500_000, size=ROWS), unit="min")
    columns = {
        "signed": workdays[rng.integers(900, size=ROWS)].strftime("%d.%m.%Y"),
        "due": month_ends[rng.integers(300, size=ROWS)].strftime("%Y%m%d").astype(int),
        "start": start,
        "end": start + pd.to_timedelta(rng.integers(1, 90_000, ROWS), unit="min"),
    }
    made = generated(columns).table
    assert pd.to_datetime(made["signed"], format="%d.%m.%Y").dt.day_of_week.max() == 4
    assert pd.to_datetime(made["due"].astype(str), format="%Y%m%d").dt.is_month_end.all()
    assert (made["start"] < made["end"]).all()
    assert (made["end"].dt.second == 0).all()


def test_a_bracket_follows_its_amount_and_a_year_its_date():
    rng = np.random.default_rng(0)
    income = rng.lognormal(10, 0.5, ROWS).round(2)
    day = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(2500, size=ROWS), unit="D")
    columns = {"income": income, "bracket": np.where(income < 20_000, "low", "high"), "day": day, "year": day.year}
    made = generated(columns, rows=5000).table
    assert ((made["bracket"] == "low") == (made["income"] < 20_000)).all()
    assert (made["year"] == made["day"].dt.year).all()


def test_dates_in_a_time_zone_stay_at_midnight_through_summer_time():
    days = pd.date_range("2020-01-01", periods=900, tz="Europe/Berlin")
    assert (generated({"day": days[np.random.default_rng(0).integers(900, size=ROWS)]}).table["day"].dt.hour == 0).all()


def test_a_column_may_be_called_self():
    a, b = np.random.default_rng(0).integers(1, 100, (2, ROWS))
    made = generated({"a": a, "b": b, "self": a + b}).table
    assert made["self"].equals(made["a"] + made["b"])


def test_the_share_of_outcomes_outlasts_a_rule_that_rejects_rows_of_one_label():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"score": rng.normal(size=1500).round(2), "sex": rng.choice(["f", "m"], 1500)})
    table["paid"] = table["score"] + rng.normal(0, 0.6, 1500) > -0.5
    table["late"] = np.where(table["paid"], rng.integers(2, size=1500), rng.integers(4, size=1500))
    data = from_frame(table, label="paid", favorable=True, protected="sex")
    made = generate(data, rule="paid == False or late <= 1").table
    assert made.loc[made["paid"], "late"].max() == 1
    assert made["paid"].mean() == pytest.approx(table["paid"].mean(), abs=0.002)
    assert (made["sex"] == "f").mean() == pytest.approx((table["sex"] == "f").mean(), abs=0.002)


def test_the_default_gap_is_widened_by_two_standard_errors_at_most():
    data = from_file(LOAN_BOOK, label="repaid", favorable="yes", protected="sex")
    made = generate(data, seed=3)
    # 0.01 + 2 × √(0.846 × 0.154 × (1/800 + 1/800)) for the 1,600 training people.
    assert any("the teacher was allowed 0.046" in note for note in made.quality.notes)
    assert (made.table["repaid"] == "yes").mean() == pytest.approx(0.846, abs=0.002)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("protected", ["sex", "wealth>0"])
def test_the_size_of_an_outlier_leaves_no_trace(sign, protected):
    def wealth_with(outlier):
        wealth = np.random.default_rng(0).normal(0, 1000, ROWS).round(2)
        wealth[:3] = sign * outlier  # Three, so that the training rows have one.
        return generated({"wealth": wealth, "age": np.arange(ROWS) % 40}, protected).table["wealth"]

    made = wealth_with(1e9)
    assert 2000 < made.abs().max() < 5000
    assert made.equals(wealth_with(1e6))


def test_a_csv_file_has_the_units_and_marks_of_the_real_table(tmp_path):
    numbers = np.random.default_rng(0).integers(-300_000, 300_000, ROWS) / 100
    german = str.maketrans(".,", ",.")
    synthetic = generated(
        {
            "debt": [f"{'-' * (number < 0)}${abs(number):,.2f}" for number in numbers.tolist()],
            "change": [f"{number / 100:.0f}%" for number in np.roll(numbers, 1)],
            "rent": [f"{number:,.2f} EUR".translate(german) for number in np.roll(numbers, 2)],
            "weight": [None, None, *(f"{70 + number / 100:.1f} kg" for number in numbers[:1:-1])],
            "rate": [f"{number / 100:.1f}".translate(german) for number in np.roll(numbers, 3)],
        }
    )
    synthetic.save(file := tmp_path / "made.csv")
    written = pd.read_csv(file, dtype="str")
    patterns = {
        "debt": r"-?\$(\d,)?\d{1,3}\.\d\d",
        "change": r"-?\d+%",
        "rent": r"-?(\d\.)?\d{1,3},\d\d EUR",
        "weight": r"\d+\.\d kg",
        "rate": r"-?\d+,\d",
    }
    for name, pattern in patterns.items():
        assert written[name].dropna().str.fullmatch(pattern).all(), name
    read_back = from_file(file, label="paid", favorable=True, protected="sex", person="none").X
    pd.testing.assert_frame_equal(read_back, synthetic.table[list(patterns)], check_dtype=False)


def test_a_flat_tax_keeps_its_rate_and_its_sum():
    real = from_file(
        LOAN_BOOK.parents[1] / "failing" / "flat-tax.csv", label="repaid", favorable="yes", protected="sex"
    )
    made = generate(real)
    assert np.allclose(made.table["net"], made.table["income"] - made.table["tax"], rtol=1e-12)
    assert "tax = 0.2 × income" in made.quality.rules


@settings(max_examples=15, deadline=None)
@given(
    rate=st.sampled_from([0.2, 0.5, 0.07625, 1 / 3]),
    places=st.sampled_from([0, 2, 12]),
    allowance=st.sampled_from([0, 5000]),
    order=st.permutations(["income", "tax", "net"]),
)
def test_a_sum_holds_though_its_parts_are_multiples_of_each_other(rate, places, allowance, order):
    income = np.random.default_rng(0).integers(1000, 9000, ROWS) * 10
    tax = (rate * (income - allowance)).round(places)
    made = whole_rows(pd.DataFrame({"income": income, "tax": tax, "net": (income - tax).round(places)})[order])
    assert np.allclose(made["net"], made["income"] - made["tax"], rtol=1e-9)


@settings(max_examples=8, deadline=None)
@given(zone=st.sampled_from([None, "Asia/Tokyo", "America/Denver"]), soonest=st.integers(0, 1), timed=st.booleans())
def test_an_order_that_holds_by_the_day_is_kept(zone, soonest, timed):
    rng = np.random.default_rng(0)
    day = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(1200, size=ROWS), "D"))
    first, second = (pd.to_timedelta(rng.integers(8 * 60, 18 * 60, ROWS), "m") for _ in range(2))
    due = day + pd.to_timedelta(rng.integers(soonest, 5, ROWS), "D") + int(timed) * second
    made = whole_rows({"sent": (day + first).dt.tz_localize(zone), "due": due.dt.tz_localize(zone)})
    sent, due = (made[name].dt.tz_localize(None).dt.normalize() for name in ("sent", "due"))
    assert (due - sent).dt.days.min() == soonest


@pytest.mark.parametrize("holders", [3, 7, 9])
def test_a_far_number_that_too_few_hold_spreads_to_no_others(holders):
    amount = np.random.default_rng(0).normal(1000, 100, ROWS).round(2)
    amount[:holders] = 50_000 + np.arange(holders)
    assert whole_rows({"amount": amount, "age": np.arange(ROWS) % 40})["amount"].max() < 2000
