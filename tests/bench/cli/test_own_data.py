import gzip
import shutil
from contextlib import chdir
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from evenhand.bench import run
from evenhand.bench.cli import app
from evenhand.bench.cli.columns import COLUMN_OPTIONS
from evenhand.bench.study.dataset_entry import DatasetEntry
from evenhand.datasets import from_frame
from evenhand.datasets.reading.options import Options

AWKWARD = Path(__file__).parents[2] / "inputs" / "awkward-table.csv"
COLUMNS = ["--label", "pay_$", "--favorable", ">50K", "--protected", "site"]
SMALL = ["--method", "baseline", "--seeds", 1, "--jobs", 1]
STUDY = """
methods = ["baseline"]
frontiers = false
[[datasets]]
file = "awkward-table.csv"
label = "pay_$"
favorable = ">50K"
protected = "site"
"""


def test_options_a_study_file_and_a_dataframe_give_the_same_figures(cli, compile_latex):
    Path("study").mkdir()
    Path("study/pay.toml").write_text(STUDY)
    done = cli("run", "study/pay.toml", "--data", AWKWARD, *COLUMNS, *SMALL, "--out", "options")
    assert done.exit_code == 0
    for text in (done.stderr, compile_latex(Path("options/report.tex").absolute())):
        said = " ".join(text.split())
        assert all(part in said for part in ("240 used", "it is an identifier", "139 rows, 55.4% favorable", "<b>50%"))

    assert str(AWKWARD.parent) not in Path("options/manifest.json").read_text()

    shutil.copy(AWKWARD, "study")
    assert cli("run", "study/pay.toml", *SMALL, "--out", "file").exit_code == 0

    table = pd.read_csv(AWKWARD, keep_default_na=False, na_values=[""])
    data = from_frame(table, label="pay_$", favorable=">50K", protected="site", name="awkward-table")
    run("study/pay.toml", datasets=[data], seeds=1, jobs=1, out="frame", quiet=True)
    assert len({Path(out, "results.csv").read_text() for out in ("options", "file", "frame")}) == 1


@pytest.mark.parametrize(
    ("args", "study", "message"),
    [
        (["--data", "nowhere.csv", *COLUMNS], "", "no file"),
        (["--data", AWKWARD, *COLUMNS[:4]], "", "with --protected"),
        (["--data", AWKWARD, *COLUMNS, "--drop", "scor"], "", "Did you mean 'score'"),
        (["--dataset", "german", "--protected", "age>25"], "", "--protected describes your own table"),
        (["s.toml"], STUDY.replace("label", "lable"), "'datasets.1.lable': there is no such key"),
        (["s.toml"], STUDY.replace('favorable = ">50K"', ""), "also needs 'favorable'"),
        (["s.toml"], STUDY.replace('file = "awkward-table.csv"', 'id = "german"'), "'label' describes your own"),
        (["s.toml", "--dataset", "german"], "split = { test = 0.0001 }" + STUDY, "leaves german no test rows"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, args, study, message):
    Path("s.toml").write_text(study)
    done = cli("run", *args, *SMALL)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert not Path("results").exists()


def test_the_command_line_study_files_and_python_have_the_same_options():
    keywords = {option.name for option in fields(Options)}
    assert set(COLUMN_OPTIONS) == keywords - {"extras"}
    assert keywords < set(DatasetEntry.model_fields)


def test_a_table_comes_through_standard_input(tmp_path):
    args = ["run", "--data", "-", *COLUMNS, "--type", "children=category", "--missing", "zeppelin", *map(str, SMALL)]
    with chdir(tmp_path):
        done = CliRunner().invoke(app, args, input=AWKWARD.read_bytes())
    assert done.exit_code == 0
    assert "children feature 5 categories" in " ".join(done.stderr.split())


def test_an_archive_on_standard_input_is_asked_for_as_a_file():
    done = CliRunner().invoke(app, ["run", "--data", "-", *COLUMNS], input=gzip.compress(AWKWARD.read_bytes()))
    assert done.exit_code == 2
    assert "Give any other format as a file" in " ".join(done.stderr.split())


@pytest.mark.usefixtures("no_charts")
def test_all_commands_take_a_label_cut_in_a_file_without_a_header(cli):
    rng = np.random.default_rng(0)
    skill = rng.normal(size=400).round(2)
    salary = (50_000 + 8000 * (skill + rng.normal(size=400))).astype(int)
    table = pd.DataFrame({"sex": rng.choice(["f", "m"], 400), "skill": skill, "salary": salary})
    table.assign(hired=rng.choice(["yes", "no"], 400)).to_csv("raw.csv", header=False, index=False)
    columns = ["--no-header", "--label", "3>50000", "--protected", "1"]
    Path("s.toml").write_text(
        'methods = ["baseline"]\n[[datasets]]\nfile = "raw.csv"\nno_header = true\nlabel = "3>50000"\nprotected = 1'
    )
    calls = [
        ["run", "s.toml", *SMALL, "--out", "study"],
        ["run", "s.toml", "--data", "raw.csv", *columns, *SMALL, "--out", "options"],
        ["predict", "options", "raw.csv", "--data", "raw.csv", "--method", "baseline", "--out", "decided.csv"],
        ["audit", "raw.csv", *columns, "--prediction", "4", "--selected", "yes"],
        ["generate", "--data", "raw.csv", *columns, "--out", "made.csv"],
    ]
    for call in calls:
        done = cli(*call)
        assert done.exit_code == 0, done.stderr
    assert Path("study/results.csv").read_text() == Path("options/results.csv").read_text()
    assert len(pd.read_csv("decided.csv")) == 400
    made = pd.read_csv("made.csv")["3"]
    assert (made > 50_000).mean() == pytest.approx((salary > 50_000).mean(), abs=0.1)
    assert made.isin(salary).mean() < 0.1
