import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import beta

from evenhand.bench import generate
from evenhand.bench.synthesis import private
from evenhand.bench.synthesis.plain_reading import read_plainly
from evenhand.datasets import Dataset, InputError, from_frame
from evenhand.datasets.reading.options import Options
from evenhand.methods.generators.private import gate, mixture
from evenhand.methods.generators.private.gate import Budget, Gate
from evenhand.methods.generators.private.model import PrivateModel

ROLES = {"label": "repaid", "favorable": "yes", "protected": "sex"}
FLAGS = ["--data", "loans.csv", "--label", "repaid", "--favorable", "yes", "--protected", "sex", "--out", "new.csv"]
QUICK = "private-teacher:teacher_rows=2000"


def loans(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    is_male = rng.random(rows) < 0.5
    income = rng.normal(40_000 + 4000 * is_male, 8000).round().astype(int)
    return pd.DataFrame(
        {
            "customer": [f"C{number}" for number in range(rows)],
            "sex": np.where(is_male, "male", "female"),
            "age": rng.integers(20, 60, rows),
            "income": income,
            "town": rng.choice(["Leeds", "York"], rows),
            "opened": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D")).astype(str),
            "repaid": np.where(income + rng.normal(0, 5000, rows) > 42_000, "yes", "no"),
        }
    )


def with_a_stranger(table, rows):
    """One more person, who is unlike all others in every cell."""
    own = {"customer": "Ms X", "sex": "other", "age": 7777, "income": 9e12, "town": "Snoring", "opened": "1066-10-14"}
    strange = pd.DataFrame([own | {"repaid": "yes"}, own | {"sex": "female", "repaid": "sued"}] * (rows // 2))
    return pd.concat([table, strange], ignore_index=True)


class WatchedGate(Gate):
    """An attacker who knows two tables sees each count, and adds up the log likelihood ratio for the second.

    That is stronger than any attack on the synthetic rows, which the next test shows to follow from the answers.
    """

    def __init__(self, rows, budget, tables):
        super().__init__(rows, budget)
        self.tables, self.evidence = tables, 0

    def recode(self, change):
        super().recode(change)
        self.tables = list(map(change, self.tables))

    def count(self, query, size, share):
        answer = super().count(query, size, share)
        first, second = (np.bincount(query(rows), minlength=size) for rows in self.tables)
        self.evidence += share * (answer - (first + second) / 2) @ (second - first)
        return answer


def measured_epsilon(runs):
    """Return a lower bound on ε at 99% confidence, from two tables of which one has a further person with two rows."""
    hers, *others = [(sex, label, town) for sex in "fm" for label in (0, 1) for town in "ab"]
    table = pd.DataFrame(others * 300 + [hers] * 2, columns=["sex", "y", "town"])
    people = table.index.to_series() // 2
    everyone = Dataset(table[["town"]], table["y"], table["sex"].astype("category"), people=people)
    tables = everyone.take(np.arange(len(table) - 2)), everyone

    def suspects_her(rows):
        watched = WatchedGate(rows, Budget(1, most_rows=2), tables)
        PrivateModel(watched, {"town": False}, ["f", "m"], np.random.default_rng(0))
        return watched.evidence > 0

    false, true = (sum(suspects_her(rows) for _ in range(runs)) for rows in tables)
    least_true, most_false = beta.ppf(0.005, true, runs - true + 1), beta.ppf(0.995, false + 1, runs - false)
    return np.log((least_true - gate.DELTA) / most_false)


@pytest.mark.parametrize("noise", [1, 1 / 40])
def test_the_measured_epsilon_is_under_the_claimed_one_unless_the_noise_is_turned_down(noise, monkeypatch):
    monkeypatch.setattr(Budget, "rho", Budget(1).rho / noise**2)
    monkeypatch.setattr(mixture, "STEPS", 1)  # With one feature, no question depends on the fit.
    assert (measured_epsilon(runs=40) > 1) == (noise < 1)


def test_the_table_depends_on_the_real_rows_only_through_the_gates_answers(monkeypatch):
    answers = []

    def record(ask):
        return lambda *args, **named: answers.append(ask(*args, **named)) or answers[-1].copy()

    def replay(ask):
        return lambda *args, **named: (ask(*args, **named), answers.pop(0))[1]

    def table_of(real, wrap):
        with monkeypatch.context() as patch:
            for question in ("count", "common", "worst"):
                patch.setattr(Gate, question, wrap(getattr(Gate, question)))
            made = generate(real, method=QUICK, epsilon=5, drop="customer", **ROLES)
        return made.table.to_csv(), str(made.statement)

    other = with_a_stranger(loans(1000, seed=1), 50).assign(town=lambda table: table["town"].str.upper() + "!")
    assert table_of(loans(), record) == table_of(other, replay)


def test_one_persons_cells_change_how_no_other_row_is_read():
    table = loans(300).astype({"age": "str"}).assign(town=lambda table: table["town"].mask(table.index < 4, "Ely"))
    hers = {"customer": "Total", "sex": "FEMALE", "age": "n/a", "income": None, "town": "Ely", "opened": "31.1.2020"}
    more = pd.concat([table, pd.DataFrame([hers | {"repaid": "Yes."}])], ignore_index=True)
    first, second = (read_plainly(rows, Options.of(**ROLES)) for rows in (table, more))
    assert first.public == second.public
    pd.testing.assert_frame_equal(first.cells, second.cells[:-1])


def test_a_private_table_is_useful_and_holds_nothing_of_a_stranger_with_many_rows(cli):
    with_a_stranger(loans(), 600).to_csv("loans.csv", index=False)
    kinds = ["--type", "opened=date", "--unfavorable", "no", "--unfavorable", "sued"]
    budget = ["--epsilon", 5, "--person", "customer", "--most-rows", 2]
    done = cli("generate", *FLAGS, *kinds, "--method", f"{QUICK},gap=0.3", *budget)  # Parity would cost income's say.
    assert done.exit_code == 0, done.output
    made, statement = pd.read_csv("new.csv"), " ".join(Path("new.csv.privacy.txt").read_text("utf-8").split())
    assert list(made) == ["sex", "age", "income", "town", "opened", "repaid"]
    assert not re.search("other|Snoring|sued|Ms X", made.to_csv())
    assert made["age"].max() < 64
    assert made["income"].max() < 2**16
    assert made["opened"].min() > "2014"
    assert made["income"].corr(made["repaid"] == "yes") > 0.5
    assert "ε = 5 and δ = 1e-09, for one person" in statement
    assert "At most 2 of each person’s rows" in statement
    assert "income (number), town (category), opened (date)" in statement
    assert "for the owner of the real table alone" in Path("new.csv.html").read_text("utf-8")
    assert len(done.stdout.splitlines()) <= 70

    loans(300).to_csv("loans.csv", index=False)
    assert cli("generate", *FLAGS, "--method", "fair-teacher:gap=0.3").exit_code == 0
    assert not Path("new.csv.privacy.txt").exists()


def test_a_dataset_is_read_afresh_and_a_seed_does_not_repeat_its_noise():
    table = pl.from_pandas(loans()).cast({"town": pl.Enum(["Leeds", "York", "Secret"])})
    data = from_frame(
        table, **ROLES | {"label": "income>42000", "favorable": None, "protected": ["sex", "age>40"]}, drop="repaid"
    )
    first, second = (generate(data, method=QUICK, epsilon=10, rows=500, seed=1) for _ in range(2))
    assert not first.table.equals(second.table)
    assert first.table.schema["town"] == pl.String
    assert first.table["customer"].unique().to_list() == ["(rare)"]
    assert len(first.quality.groups) == 4
    assert 0.35 < (first.table["income"] > 42_000).mean() < 0.65
    with pytest.raises(InputError, match="Pass the table itself"):
        generate(data.take(np.arange(2000)), epsilon=1)


def test_the_owner_hears_of_noise_and_of_repeated_people():
    table = loans(800)
    table = pd.concat([table, *[table[:1]] * 30])
    warnings = " ".join(generate(table, method=QUICK, epsilon=1.5, **ROLES).quality.warnings)
    needed = float(re.search(r"mostly noise.*?an ε of about ([\d.]*\d)", warnings)[1])
    real = private.usable_rows(read_plainly(table, Options.of(**ROLES)))
    assert [bool(private._what_it_needs(real, Budget(epsilon))) for epsilon in (needed - 0.2, needed)] == [True, False]
    assert "run again with --person" in warnings


@pytest.mark.parametrize("person", [None, "customer"])
def test_people_who_return_once_are_noticed_or_named(person):
    first, later = loans(600), loans(600, seed=1)
    table = pd.concat([first, later.assign(sex=first["sex"])])
    made = generate(table, method=QUICK, epsilon=5, person=person, **ROLES)
    assert ("one value of 'customer' look like one person's" in " ".join(made.quality.warnings)) == (person is None)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *((["--epsilon", epsilon], "--epsilon takes a number") for epsilon in ("0", "-1", "50", "inf", "nan")),
        *((["--epsilon", 1, "--delta", delta], "--delta takes a number") for delta in ("0", "0.01", "nan")),
        (["--method", "private-teacher:epsilon=50"], "protects nobody"),
        (["--method", "private-teacher:epsilon=2", "--epsilon", 1], "two values"),
        (["--method", "fair-teacher", "--epsilon", 1], "gives no guarantee"),
        (["--delta", 1e-9], "Ask for one with --epsilon"),
        (["--epsilon", 1, "--most-rows", 2], "needs --person"),
        (["--epsilon", 1, "--rule", "age > 0"], "does not go with --epsilon"),
        (["--epsilon", 0.1], "It would need an ε of about"),
        (["--epsilon", 1, "--label", "town"], "both outcomes"),
        (["--epsilon", 1, "--label", "log(income)"], "needs a yes-or-no label"),
    ],
)
def test_a_request_that_cannot_be_kept_writes_nothing(flags, message, cli):
    loans(100).to_csv("loans.csv", index=False)
    done = cli("generate", *FLAGS, *flags)
    assert (done.exit_code, [path.name for path in Path().iterdir()]) == (2, ["loans.csv"])
    assert message in done.stderr


def test_without_opendp_it_names_the_extra(cli, monkeypatch):
    monkeypatch.setattr(gate, "find_spec", lambda name: None)
    done = cli("generate", "--dataset", "german", "--epsilon", 1, "--out", "new.csv")
    assert (done.exit_code, list(Path().iterdir())) == (2, [])
    assert "evenhand[private]" in done.stderr


def test_a_numeric_label_is_refused():
    with pytest.raises(InputError, match="needs a yes-or-no label"):
        generate(loans(100), label="income", favorable="high", protected="sex")


def test_a_dataset_that_was_changed_in_place_does_not_release_its_original():
    data = from_frame(loans(), **ROLES)
    del data.X["town"]
    with pytest.raises(InputError, match="does not lead back"):
        generate(data, epsilon=1, method=QUICK)
