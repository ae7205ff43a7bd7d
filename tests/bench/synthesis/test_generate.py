import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evenhand.bench.synthesis import generate as generation
from evenhand.bench.synthesis.generate import generate
from evenhand.bench.synthesis.rules import rulebook
from evenhand.datasets import Dataset, InputError, from_file, from_frame
from evenhand.datasets.binning import Binning
from evenhand.methods import FairTeacher, Generator, ShuffledGroup, get_method

AWKWARD = Path(__file__).parents[2] / "inputs" / "awkward-table.csv"
ROLES = ["--label", "pay_$", "--favorable", ">50K", "--protected", "site"]
TRAPS = AWKWARD.with_name("traps")
REPAID = {"label": "repaid", "favorable": "yes", "protected": "sex"}
PROMOTED = {"label": "promoted", "favorable": True, "protected": "origin=Peru"}
LOOSE = "fair-teacher:gap=0.3"


@pytest.fixture(scope="module")
def staff():
    rng = np.random.default_rng(0)
    salary = rng.integers(20_000, 900_000, 400)
    return pd.DataFrame(
        {
            "promoted": salary + rng.normal(0, 100_000, 400) > 450_000,
            "salary": salary,
            "=job": pd.Categorical(["mayor", *rng.choice(["cook", "@home"], 399)]),
            "wealth": rng.integers(1_000_000, size=400),
            "origin": ["Tuvalu", *rng.choice(["Peru", "Chad", "Laos"], 399)],
            "absences": pd.array(np.where(rng.random(400) < 0.2, None, rng.integers(-2, 3, 400)), dtype="Int64"),
            "hired": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(4, size=400), unit="D"),
            "rating": rng.normal(size=400).astype("float32"),
        }
    )


def promotions(table, protected="origin=Peru"):
    keep = [] if "wealth" in str(protected) else ["wealth"]
    return from_frame(table, label="promoted", favorable=True, protected=protected, keep=keep)


def test_an_awkward_table_comes_back_in_its_own_shape_and_the_same_for_a_seed(cli):
    for out, seed in [("a.csv", 1), ("b.csv", 1), ("c.csv", 2)]:
        done = cli(
            "generate", "--data", AWKWARD, *ROLES, "--method", LOOSE, "--rows", 3000, "--seed", seed, "--out", out
        )
        assert done.exit_code == 0, done.output
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() != Path("c.csv").read_bytes()
    real, made = (pd.read_csv(path, keep_default_na=False, na_values="") for path in (AWKWARD, "a.csv"))
    assert "customer_id" in done.stderr
    assert made.dtypes.equals(real.dtypes.drop("customer_id"))
    assert len(made) == 3000
    assert set(made["commute"]) == {"bus", "bike", "NA", "'=1+1"}
    assert set(made["children"]) == {0, 1, 2, 3, 4}
    assert set(made["site"]) == set(real["site"])
    assert made["score"].dropna().between(real["score"].min(), real["score"].max()).all()
    assert made["score"].isna().mean() == pytest.approx(11 / 240, abs=0.02)
    page = Path("a.csv.html").read_text(encoding="utf-8")
    assert "not differential privacy" in page
    assert "evenhand generate --data awkward-table.csv --label" in page
    assert str(AWKWARD.parent) not in page
    assert "zeppelin" not in page


def test_parquet_keeps_the_types_and_no_rare_value_gets_out(staff, tmp_path):
    made = generate(promotions(staff, ["origin=Peru", "wealth>500000"]), method=LOOSE, rows=2000)
    made.save(tmp_path / "staff.parquet")
    read = pd.read_parquet(tmp_path / "staff.parquet")
    assert read.dtypes.astype(str).equals(staff.dtypes.astype(str))
    assert list(read["=job"].cat.categories) == ["@home", "cook"]
    assert set(read["origin"]) == {"Peru", "Chad", "Laos"}
    for name in ("salary", "wealth"):
        assert read[name].isin(staff[name]).mean() < 0.01
    made.save(tmp_path / "staff.csv")
    text = pd.read_csv(tmp_path / "staff.csv")
    assert set(text["'=job"]) == {"'@home", "cook"}
    assert text["absences"].min() == -2


def test_held_out_rows_change_the_report_and_not_the_table(staff):
    data = promotions(staff)
    changed = data.X.copy()
    changed.loc[generation.three_way(data, test=0.2, validation=0, seed=0).test, "absences"] = 0.5
    first, second = (generate(rows, method=LOOSE) for rows in (data, replace(data, X=changed)))
    pd.testing.assert_frame_equal(first.table, second.table)
    assert first.quality.answers[1].word != "no"
    assert "Is it realistic? No." in second.quality.to_html()


def test_the_report_warns_of_a_lost_category_by_its_column_alone(staff, monkeypatch):
    sample = FairTeacher.sample

    def without_cooks(*args, **named):
        rows = sample(*args, **named)
        return replace(rows, X=rows.X.assign(**{"=job": rows.X["=job"].mask(rows.X["=job"] == "cook", "@home")}))

    monkeypatch.setattr(FairTeacher, "sample", without_cooks)
    quality = generate(promotions(staff), method=LOOSE).quality
    assert quality.answers[1].word == "no"
    assert "a category is lost in '=job'" in quality.answers[1].evidence
    assert "cook" not in quality.to_html()
    assert "cook" not in quality.shares["=job"].index


def test_a_broken_order_is_not_realistic(staff, monkeypatch):
    monkeypatch.setattr(rulebook, "find_orders", lambda *_: [])
    asked = staff["salary"] + np.random.default_rng(0).integers(1, 9000, 400)
    realism = generate(promotions(staff.assign(asked=asked)), method=LOOSE).quality.realism
    assert realism.word == "no"
    assert "an order that all real rows keep: salary ≤ asked" in realism.evidence


def test_a_group_of_which_too_few_are_held_out_is_named_and_in_no_gap(staff):
    origin = staff["origin"].replace("Tuvalu", "Peru").mask(staff.index < 12, "Mali")
    fairness = generate(promotions(staff.assign(origin=origin), "origin"), method=LOOSE).quality.fairness
    assert "says nothing of Mali" in fairness.evidence


def test_renaming_columns_changes_no_cell(staff):
    names = dict(zip(staff, ["z", "id", "name", "date", "a", "age", "zip", "b"], strict=True))
    renamed = from_frame(staff.rename(columns=names), label="z", favorable=True, protected="a=Peru", keep="date")
    first, second = (generate(data, method=LOOSE).table for data in (promotions(staff), renamed))
    pd.testing.assert_frame_equal(first.rename(columns=names), second)


def test_the_report_prints_names_as_text(staff):
    data = from_frame(staff, label="promoted", favorable=True, protected="origin=Peru", name="<b>R&D")
    page = generate(data, method=LOOSE).quality.to_html()
    assert "&lt;b&gt;R&amp;D" in page
    assert "<b>" not in page


def test_a_useless_table_is_not_written_and_the_suggested_gap_works(cli):
    done = cli("generate", "--dataset", "compas", "--out", "a.csv")
    assert done.exit_code == 2
    assert not list(Path().iterdir())
    accuracies = dict(re.findall(r"^ +([\d.]+) +(0\.\d+)", done.stderr, re.MULTILINE))
    assert float(accuracies["0.01"]) < 0.6 < 0.66 < float(accuracies["1"])
    suggested = re.search(r"--method (\S+)", done.stderr)[1]
    assert cli("generate", "--dataset", "compas", "--method", suggested, "--out", "a.csv").exit_code == 0


def test_a_generator_that_copies_is_refused_even_if_it_is_no_control(staff, monkeypatch):
    monkeypatch.setattr(ShuffledGroup, "control", False)
    with pytest.raises(InputError, match=r"fail the privacy test.*copy a training row.* is (0\.9|1\.0)"):
        generate(promotions(staff), method="shuffled-group")


def test_a_column_of_names_that_repeat_a_little_is_dropped(staff):
    named = staff.assign(name=[f"Ann {row // 2}" for row in range(400)])
    assert list(generate(promotions(named), method=LOOSE).table) == list(staff)


class Resampler(Generator):
    """A plugin that bins as the manual shows, and knows nothing of people."""

    def __init__(self, *, classifier="logistic", random_state=None):
        self.classifier = classifier
        self.random_state = random_state

    def learn(self, train):
        self.binning_, self.train_ = Binning(train.X, bins=8), train

    def generate(self, rows, rng):
        bins = np.column_stack([rng.choice(column, rows) for column in self.binning_.encode(self.train_.X).T])
        drawn = self.train_.take(rng.integers(len(self.train_), size=rows))
        return Dataset(self.binning_.decode(bins, rng), drawn.y, drawn.groups)


@pytest.fixture
def _with_resampler(monkeypatch):
    monkeypatch.setattr(generation, "get_method", lambda name, given: get_method(name, {"resampler": Resampler}))


@pytest.mark.usefixtures("_with_resampler")
@pytest.mark.parametrize("method", ["fair-teacher", "causal-mgraph", "resampler"])
def test_no_name_tax_code_or_income_of_a_repeated_person_gets_out(method):
    data = from_file(TRAPS / "monthly-statements.csv", **REPAID, person="name")
    made = generate(data, method=method).table
    assert list(made) == ["sex", "age", "income", "region", "repaid", "balance"]
    assert not made["income"].isin(data.X["income"]).any()


def test_rare_categories_labels_and_protected_values_count_people(staff):
    months = staff.assign(who=range(400), promoted=staff["promoted"].map({True: "yes", False: "no"}))
    months.loc[[0, 1, 2], ["=job", "origin", "promoted"]] = "mayor", "Tuvalu", "dismissed"
    roles = {"favorable": "yes", "unfavorable": ["no", "dismissed"], "protected": ["origin=Peru", "wealth>500000"]}
    data = from_frame(months.loc[months.index.repeat(12)], label="promoted", person="who", **roles)
    made = generate(data, method=LOOSE).table
    assert set(made["=job"]) == {"cook", "@home"}
    assert set(made["origin"]) == {"Peru", "Chad", "Laos"}
    assert set(made["promoted"]) == {"yes", "no"}
    assert made["wealth"].isin(staff["wealth"]).mean() < 0.01


def test_a_label_that_is_a_cut_comes_back_as_amounts_that_are_nobodys(staff):
    data = from_frame(
        staff.assign(wealth=staff["salary"] + staff["wealth"] // 3),
        label="wealth>600000",
        protected="origin=Peru",
        drop="promoted",
    )
    made = generate(data, method=LOOSE).table["wealth"]
    assert made.nunique() > 300
    assert made.isin(data.layout.originals["wealth"]).mean() < 0.01


def test_many_rows_of_five_people_are_too_few(staff):
    data = from_frame(staff.assign(who=np.arange(400) % 5), **PROMOTED, person="who")
    with pytest.raises(InputError, match="has 5 people"):
        generate(data)


def test_weights_are_declined_with_the_way_out(staff):
    with pytest.raises(InputError, match=r"cannot honor weights.*--drop"):
        generate(from_frame(staff, **PROMOTED, weight="wealth"))


@pytest.mark.parametrize("convert", [pl.from_pandas, lambda table: pa.Table.from_pandas(table, preserve_index=False)])
def test_the_table_comes_back_in_the_library_and_types_of_the_input(staff, convert, tmp_path):
    given = convert(staff.assign(hired=staff["hired"].dt.date, salary=staff["salary"].astype("int32")))
    made = generate(promotions(given), method=LOOSE)
    assert type(made.table) is type(given)
    assert made.table.schema == given.schema
    made.save(tmp_path / "out.parquet")
    assert pq.read_schema(tmp_path / "out.parquet").field("hired").type == pa.date32()


def test_the_warnings_of_the_data_lead_the_report(staff):
    data = replace(promotions(staff), warnings=("Salary nearly is the label.",))
    page = generate(data, method=LOOSE).quality.to_html()
    assert page.index("Salary nearly is the label.") < page.index("Is it fair?")


def test_the_report_does_not_name_a_group_whose_rows_were_all_left_out(staff):
    table = staff.assign(promoted=staff["promoted"].astype(object).mask(staff["origin"] == "Tuvalu"))
    data = promotions(table, protected="origin")
    assert "Tuvalu" in data.warnings[0]
    page = generate(data, method=LOOSE).quality.to_html()
    assert "Tuvalu" not in page
    assert "Rows that are left out could change the findings" in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--method", "shuffled-group"], "real rows"),
        (["--method", "reweighing"], "no synthetic rows"),
        (["--method", "fair-teacher:gaps=0.1"], "Did you mean 'gap'"),
        (["--method", "fair-teacher:gap=2"], "gap cannot be 2"),
        (["--method", "fair-teacher:constraint=calibration"], "equalized-odds"),
        (["--out", "a.xlsx"], ".csv or .parquet"),
        (["--out", "./real.csv"], "would be lost"),
        (["--out", "./real.csv", "--force"], "would be lost"),
        (["--rows", "10000000000"], "limit of 10,000,000"),
        (["--rule", "children > 1"], "real rows break"),
        (["--labels", "noisy"], "drawn"),
        (["--dataset", "german"], "either --dataset"),
    ],
)
def test_bad_input_is_refused_before_training_and_loses_nothing(cli, monkeypatch, options, words):
    monkeypatch.setattr(FairTeacher, "prepare_many", None)
    Path("real.csv").write_bytes(AWKWARD.read_bytes())
    done = cli("generate", "--data", "real.csv", *ROLES, "--out", "a.csv", *options)
    assert done.exit_code == 2
    assert words in done.stderr
    assert [path.read_bytes() for path in Path().iterdir()] == [AWKWARD.read_bytes()]


def test_a_stray_group_is_named_when_it_leaves_no_useful_rule(staff):
    mistyped = staff.assign(origin=staff["origin"].replace("Tuvalu", "Peru"))
    mistyped.loc[staff["salary"].nsmallest(8).index, "origin"] = "Pru"
    with pytest.raises(InputError, match="Group 'Pru' has only"):
        generate(promotions(mistyped, "origin"), method="fair-teacher:keep_share=false,gap=0.01")


def test_a_column_from_pandas_cut_is_saved_as_parquet(make_loans, tmp_path):
    data = make_loans(1000)
    table = data.restore(data).assign(band=pd.cut(data.X["skill"], [-9, 0, 9]))
    data = from_frame(table, label="loan", favorable="yes", protected="group")
    generate(data, method="fair-teacher:gap=0.1", rows=200).save(tmp_path / "out.parquet")
    assert set(pd.read_parquet(tmp_path / "out.parquet")["band"]) == {"(-9, 0]", "(0, 9]"}


def test_a_rare_label_value_is_not_handed_out(staff):
    outcome = staff["promoted"].map({True: "yes", False: "no"}).mask(staff.index == 3, "dismissed")
    roles = {"favorable": "yes", "unfavorable": ["no", "dismissed"], "protected": "origin=Peru"}
    data = from_frame(staff.assign(promoted=outcome), label="promoted", **roles)
    assert set(generate(data, method=LOOSE, rows=5000).table["promoted"]) == {"yes", "no"}


def test_a_rare_label_keeps_its_share_unless_the_most_accurate_rule_is_asked_for():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"score": rng.normal(size=3000).round(2), "sex": rng.choice(["f", "m"], 3000)})
    table["won"] = table["score"] + rng.normal(size=3000) > 1.7
    data = from_frame(table, label="won", favorable=True, protected="sex")
    kept = generate(data)
    assert kept.table["won"].mean() == pytest.approx(table["won"].mean(), abs=0.02)
    assert f"in {kept.table['won'].mean():.1%} of the synthetic rows" in kept.quality.to_html()
    assert generate(data, labels="exact").table["won"].mean() == pytest.approx(table["won"].mean(), abs=0.02)
    assert generate(data, method="fair-teacher:keep_share=false,gap=0.1", labels="exact").table["won"].mean() < 0.08


def test_a_cut_attribute_keeps_its_ties_to_the_features_and_its_group():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 70, 1500)
    table = pd.DataFrame({"age": age, "worked": ((age - 18) * rng.uniform(0.6, 1, 1500)).astype(int)})
    table["score"] = rng.normal(size=1500).round(2)
    table["paid"] = table["score"] + rng.normal(0, 0.5, 1500) > 0
    made = generate(from_frame(table, label="paid", favorable=True, protected="age>25"), method=LOOSE).table
    assert made["age"].corr(made["worked"]) == pytest.approx(table["age"].corr(table["worked"]), abs=0.02)
    assert (made["age"] > 25).mean() == pytest.approx((age > 25).mean(), abs=0.002)


def test_the_only_person_beyond_a_cut_is_not_given_away(staff):
    with pytest.raises(InputError, match="every value of 'wealth' is held by fewer than 5"):
        generate(promotions(staff, f"wealth>{staff['wealth'].nlargest(2).min()}"), method="causal-mgraph")


def test_only_the_default_gap_gives_way_where_too_few_people_could_show_it():
    data = from_file(TRAPS / "monthly-statements.csv", **REPAID, person="name")
    assert any("the teacher was allowed" in note for note in generate(data).quality.notes)
    with pytest.raises(InputError, match="Allow a wider gap"):
        generate(data, method="fair-teacher:gap=0.01")
