import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

SMALL = ["run", "--dataset", "german", "--seeds", 1, "--jobs", 1]


def test_run_prints_the_table_and_writes_both_formats(cli):
    done = cli(*SMALL, "--method", "constant")
    assert done.exit_code == 0
    assert "0.700" in next(line for line in done.stdout.splitlines() if line.strip().startswith("Constant"))
    assert "0.700" in Path("results/default/tables/main-german.tex").read_text()
    assert cli("report", "results/default").stdout == done.stdout


def test_a_failed_job_exits_with_1_and_the_rest_is_reported(cli):
    done = cli(
        *SMALL,
        "--method",
        "reweighing",
        "--method",
        "baseline",
        "--classifier",
        "sklearn.neighbors.KNeighborsClassifier:n_neighbors=600",
    )
    assert done.exit_code == 1
    assert "Failed: baseline on german: InputError: KNeighborsClassifier cannot score" in done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["defualt"], "Did you mean 'default'"),
        (["missing.toml"], "Cannot read the study missing.toml"),
        (["--method", "fairgan:lambda2=1"], "no fairgan parameter 'lambda2'"),
        (["--method", "impartialgan:lambda1=much"], "lambda1 cannot be 'much'"),
        (["--method", "impartialgan:lambda1"], "key=value"),
        (["--classifier", "forest"], "no classifier 'forest'"),
        (["--classifier", "logistic:C=-1"], "'C' parameter"),
        (["--classifier", "sklearn.svm.SVR"], "not a scikit-learn classifier"),
        (["--dataset", "german:protected=gender"], "no column 'gender'"),
        (["--dataset", "german", "--dataset", "german"], "twice"),
        (["--seeds", 0], "'seeds'"),
        (["--plugin", "absent.py"], "not a Python file"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(args, message, cli):
    done = cli("run", *(["smoke"] if args[0].startswith("-") else []), *args)
    assert done.exit_code == 2
    assert message in done.stderr
    assert not Path("results").exists()


def test_an_unknown_study_key_is_named(cli):
    Path("mine.toml").write_text('datasets = ["german"]\nmethods = ["baseline"]\n[split]\ntset = 0.2')
    done = cli("run", "mine.toml")
    assert (done.exit_code, done.stderr) == (2, "Error: In mine.toml, at 'split.tset': there is no such key.\n")


@pytest.mark.parametrize("name", ["results.csv", "manifest.json"])
def test_someone_elses_folder_is_left_alone(name, cli):
    Path("theirs").mkdir()
    Path("theirs", name).write_text("{}")
    assert cli("run", "smoke", "--out", "theirs").exit_code == 2
    assert {path.name: path.read_text() for path in Path("theirs").iterdir()} == {name: "{}"}


def test_a_newer_format_is_refused(cli):
    Path("manifest.json").write_text('{"program": "evenhand", "format_version": 99}')
    done = cli("report", ".")
    assert done.exit_code == 2
    assert "format version 99" in done.stderr


def test_list_names_everything(cli):
    found = json.loads(cli("list", "--format", "json").stdout)
    ids = {kind: {entry["id"] for entry in entries} for kind, entries in found.items()}
    assert {"impartialgan", "fairgan", "reweighing", "prejudice-remover"} <= ids["methods"]
    assert {"adult", "german", "compas"} <= ids["datasets"]
    assert all(name in cli("list").stdout for name in ("smoke", "npi", "shuffled-group"))


def test_help_loads_no_numerical_library():
    code = "import sys, evenhand.bench.cli; print({'numpy', 'pandas', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('methods = ["reweighting"]', "no method 'reweighting'. Did you mean 'reweighing'"),
        ('rows = ["metod"]', "no dimension 'metod'"),
        ('columns = ["method"]', "in both rows and columns"),
    ],
)
def test_a_typo_in_a_declared_table_is_refused(line, message, cli):
    table = f'[[tables]]\nname = "t"\nmetrics = ["npi"]\n{line}'
    Path("mine.toml").write_text(f'datasets = ["german"]\nmethods = ["reweighing"]\n{table}')
    done = cli("run", "mine.toml")
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_a_report_shows_the_command_without_the_folders_of_its_paths(cli, tmp_path, monkeypatch):
    args = [*map(str, SMALL), "--method", "prejudice-remover:eta=5", f"--out={tmp_path / 'mine'}"]
    monkeypatch.setattr(sys, "argv", [str(tmp_path / "bin" / "evenhand"), *args])
    cli(*args)
    report = Path("mine/report.md").read_text()
    assert "Command: evenhand run --dataset german" in report
    assert "prejudice-remover:eta=5 --out=mine" in report
    assert tmp_path.name not in report


def test_the_version_is_that_of_the_changelog(cli):
    changelog = (Path(__file__).parents[3] / "CHANGELOG.md").read_text(encoding="utf-8")
    assert cli("--version").stdout.split() == ["evenhand", re.search(r"^## (\d\S+)", changelog, re.MULTILINE)[1]]
