"""One property for each rule of reading."""

import pickle
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.datasets import InputError, from_file, from_frame
from evenhand.datasets.dataset import RARE, LeftOut

ROLES = {"label": "loan", "favorable": "yes", "protected": "sex"}
SEEDS = st.integers(0, 10_000)
quick = settings(max_examples=15, deadline=None, derandomize=True)


def loans(seed, rows=200):
    rng = np.random.default_rng(seed)
    income = rng.normal(50, 10, rows).round(1)
    return pd.DataFrame(
        {
            "sex": rng.choice(["f", "m"], rows),
            "income": income,
            "age": rng.integers(18, 70, rows),
            "town": rng.choice(["east", "north", "south"], rows),
            "loan": np.where(income + rng.normal(0, 12, rows) > 50, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text):
        path = tmp_path_factory.mktemp("rules") / "loans.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return save


@quick
@given(SEEDS, st.lists(st.integers(1, 9), min_size=1, max_size=8), st.sampled_from(["str", "category", "polars"]))
def test_a_category_is_pooled_exactly_if_under_five_people_hold_it(seed, sizes, kind):
    table = loans(seed).assign(who=np.arange(200) // 2, race="common")
    places = pd.Series([f"place-{place}-" for place, size in enumerate(sizes) for _ in range(2 * size)])
    table.loc[places.index, "town"] = table.loc[places.index, "race"] = places
    rare = {f"place-{place}-" for place, size in enumerate(sizes) if size < 5}
    given = table.astype({"town": "category", "race": "category"}) if kind == "category" else table
    if kind == "polars":
        given = pl.from_pandas(table).cast({"town": pl.Enum(table["town"].unique().tolist())})
    data = from_frame(given, **ROLES | {"protected": "race=common"}, person="who", keep="town")
    assert data.X["town"].tolist() == table["town"].mask(table["town"].isin(rare), RARE).tolist()
    kept = pickle.dumps((data.X, data.layout, data.summary(), data.layout.in_own_library(data.restore(data))))
    assert not any(name.encode() in kept for name in rare)
    assert data.X.assign(**({} if data.unpooled is None else data.unpooled))["town"].tolist() == table["town"].tolist()


@quick
@given(SEEDS, st.booleans())
def test_codes_are_dropped_exactly_if_they_tell_nothing(seed, tells):
    table = loans(seed, rows=400)
    codes = np.random.default_rng(seed + 1).choice(np.arange(10_000, 100_000), 400, replace=False)
    table["x"] = np.sort(codes)[table["age"].argsort().argsort()] if tells else codes
    assert ("x" in from_frame(table, **ROLES).X) == tells


def test_a_count_of_the_rows_that_tells_about_the_label_is_asked_about():
    table = loans(0).sort_values("income").assign(place=range(1, 201))
    with pytest.raises(InputError, match=r"--drop 'place'.*--keep 'place'"):
        from_frame(table, **ROLES)
    assert "place" not in from_frame(loans(0).assign(place=range(1, 201)), **ROLES).X


TRAPS = {
    "leak": lambda table: table.assign(collected=table["loan"] == "no"),
    "second leak": lambda table: table.assign(fine=np.where(table["loan"] == "no", 20, 0)),
    "group": lambda table: table.assign(title=table["sex"].map({"f": "Ms", "m": "Mr"})),
    "marker": lambda table: table.assign(sex=table["sex"].mask(table.index < 3, "NA")),
    "placeholder": lambda table: table.assign(age=table["age"].mask(table.index % 20 == 0, 999)),
    "day or month": lambda table: table.assign(opened=[f"0{row % 9 + 1}/02/2020" for row in table.index]),
    "month or number": lambda table: table.assign(term=[f"2021.{row % 12 + 1}" for row in table.index]),
}


@quick
@given(SEEDS, st.sets(st.sampled_from(list(TRAPS)), min_size=1))
def test_all_doubts_come_in_one_message_whose_options_settle_them(seed, traps):
    table = loans(seed)
    for name in filter(traps.__contains__, TRAPS):
        table = TRAPS[name](table)
    with pytest.raises(InputError) as stop:
        from_frame(table, **ROLES)
    words = shlex.split(str(stop.value).splitlines()[-1])
    assert len(words) == 2 * len(traps)
    options = {}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        options.setdefault(flag.removeprefix("--"), []).append(value)
    data = from_frame(table, **ROLES, **options)
    assert "term" not in data.X or data.X["term"].nunique() == 12


@quick
@given(SEEDS, st.lists(st.integers(1, 200), max_size=3), st.sampled_from(["", "Total", "Grand total:", "Everyone"]))
def test_repeated_headers_and_a_total_change_nothing(saved, seed, places, word):
    table = loans(seed)
    lines = table.to_csv(index=False).splitlines()
    for place in places:
        lines.insert(place, lines[0])
    lines.append(f"{word},{table['income'].sum():.1f},,,{(table['loan'] == 'yes').sum()}")
    data, clean = from_file(saved("\n".join(lines)), **ROLES), from_frame(table, **ROLES)
    pd.testing.assert_frame_equal(data.restore(data), clean.restore(clean))
    assert data.left_out == ()


def test_a_few_negative_values_that_many_rows_hold_are_asked_about():
    table = loans(0)
    table.loc[:11, "age"] = [-7, -8] * 6
    with pytest.raises(InputError, match=r"--missing age=-7 --missing age=-8$"):
        from_frame(table, **ROLES)


def test_numbers_that_never_repeat_though_chance_would_are_no_feature_for_telling_about_another():
    table = loans(0).assign(cohort=np.arange(200) // 50, student=np.arange(200) * 7 + np.arange(200) % 3)
    assert "student" not in from_frame(table.sample(frac=1, random_state=0), **ROLES).X


def test_a_category_called_total_is_no_total():
    table = loans(0).replace({"f": 0, "m": 1, "yes": 1, "no": 0}).assign(town=["partial", "total"] * 100)
    table.loc[::7, "age"] = None
    assert len(from_frame(table[["town", "age", "sex", "loan"]], label="loan", favorable=1, protected="sex")) == 200


@quick
@given(SEEDS, st.lists(st.sampled_from([str.upper, "{}.".format, " {} ".format, "{} .".format]), min_size=1))
def test_case_spaces_and_a_stray_period_change_nothing(seed, slips):
    table, untidy = loans(seed), loans(seed)
    for row, slip in enumerate(slips[:10]):
        untidy.loc[row, ["sex", "town", "loan"]] = untidy.loc[row, ["sex", "town", "loan"]].map(slip)
    assert from_frame(untidy, **ROLES).digest() == from_frame(table, **ROLES).digest()


@quick
@given(SEEDS, st.sampled_from([-1, -9, -99, -999, 999, 9998, 888, 99999]), st.integers(1, 60))
def test_a_far_placeholder_is_never_read_as_a_number(seed, code, count):
    table = loans(seed)
    table.loc[: count - 1, "age"] = code
    with pytest.raises(InputError, match=f"--missing age={code}$"):
        from_frame(table, **ROLES)
    assert from_frame(table, **ROLES, missing=f"age={code}").X["age"].isna().sum() == count


@quick
@given(SEEDS, st.sampled_from(["9999-12-31", "2099-12-31", "1900-01-01", "1899-12-30", "1970-01-01"]))
def test_a_far_placeholder_date_is_missing(seed, day):
    ends = pd.date_range("2019-01-01", periods=200, freq="5D").astype(str).tolist()
    data = from_frame(loans(seed).assign(end=[day] * 12 + ends[12:]), **ROLES)
    assert data.X["end"].isna().tolist() == [True] * 12 + [False] * 188


@quick
@given(SEEDS, st.integers(0, 40), st.integers(0, 5))
def test_every_row_is_used_or_counted_in_its_group(seed, no_label, no_group):
    table = loans(seed)
    table.loc[table.index[table["sex"] == "f"][:no_label], "loan"] = None
    table.loc[table.index[table["sex"] == "m"][:no_group], "sex"] = None
    data = from_frame(table, **ROLES)
    counts = [LeftOut("without 'loan'", "f", no_label), LeftOut("without 'sex'", None, no_group)]
    assert list(data.left_out) == [part for part in counts if part.rows]
    assert len(data) == 200 - no_label - no_group
    if no_label > 10 or no_label + no_group < 3:  # With about 100 rows, chance moves a rate by 0.05.
        assert any("left out could change" in warning for warning in data.warnings) == (no_label > 10)


def test_a_group_whose_rows_are_all_left_out_is_named():
    table = loans(0)
    table.loc[:1, ["sex", "loan"]] = "x", None
    assert "No row of 'x' remains" in from_frame(table, **ROLES).warnings[0]


@quick
@given(SEEDS, st.sampled_from([">", ">=", "<", "<="]), st.integers(30, 60))
def test_a_label_cut_is_the_label_that_one_would_write_by_hand(seed, sign, cut):
    table = loans(seed).drop(columns="loan")
    data = from_frame(table, label=f"age{sign}{cut}", protected="sex")
    assert data.y.tolist() == table.eval(f"age {sign} {cut}").astype(int).tolist()
    assert list(data.X) == ["income", "town"]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"label": "age", "favorable": 30}, r"--label 'age>\d"),
        ({"label": "town", "favorable": "east"}, "--label 'town=VALUE'"),
        ({"label": "age>30", "favorable": "yes"}, "Leave out --favorable"),
        ({"label": "age>99"}, "No row meets 'age>99'"),
    ],
)
def test_a_label_with_many_values_is_told_what_it_can_be(roles, message):
    with pytest.raises(InputError, match=message):
        from_frame(loans(0), protected="sex", **roles)


@quick
@given(SEEDS, st.sampled_from([",", ", ", ";", "\t", " "]), st.sampled_from(["", "|cross-validator\n"]))
def test_a_file_without_a_header_reads_as_one_with_numbers_for_names(saved, seed, separator, title):
    table = loans(seed).set_axis(list("12345"), axis="columns")
    path = saved(title + table.to_csv(index=False, header=False).replace(",", separator))
    roles = {"label": 5, "favorable": "yes", "protected": 1}
    assert from_file(path, **roles, no_header=True).digest() == from_frame(table, **roles).digest()
    with pytest.raises(InputError, match="--no-header"):
        from_file(path, **ROLES)


def test_one_of_several_groups_can_be_given_away():
    table = loans(0).assign(sex=list("abcd") * 50, is_d=[0, 0, 0, 1] * 50)
    with pytest.raises(InputError, match=r"--drop is_d$"):
        from_frame(table, **ROLES)


def test_a_huge_cell_is_refused_for_its_size(saved):
    with pytest.raises(InputError, match="Shorten its longest cell"):
        from_file(saved(loans(0).to_csv(index=False) + f"f,1,20,{'x' * 5_000_000},yes\n"), **ROLES)


def test_the_summary_of_150_columns_fits_one_screen_and_names_each_dropped_one():
    wide = pd.DataFrame(np.random.default_rng(0).random((200, 145))).add_prefix("measure_")
    lines = from_frame(loans(0).join(wide).assign(row=range(200)), **ROLES).column_table
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert ["row", "dropped"] in [line.split()[:2] for line in lines]
