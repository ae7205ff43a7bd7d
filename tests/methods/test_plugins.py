import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from evenhand.bench import run
from evenhand.datasets import InputError
from evenhand.datasets.splits import three_way
from evenhand.methods.plugins import load_plugins

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"Save this as `(.+?)`.*?```python\n(.*?)```", GUIDE, re.DOTALL))
COMMANDS = re.findall(r"^evenhand (.+)$", GUIDE, re.MULTILINE)

# The score tells whether the process that defined the class is the one that fitted it.
TELLTALE = """
import os
import numpy as np
from evenhand.methods import Inprocessor

PARENT = os.getpid()

class Telltale(Inprocessor):
    def learn(self, train):
        self.in_worker_ = os.getpid() != PARENT

    def scores(self, X, groups):
        return np.full(len(X), float(self.in_worker_))
"""


def values(folder, method, metric):
    """A method's figures on the real test rows."""
    results = pd.read_csv(Path(folder, "results.csv"))
    return results.query(
        "method == @method and metric == @metric and split == 'test' and setting != 'syn-to-syn'"
    ).value


@pytest.fixture
def guide_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for name, code in FILES.items():
        Path(name).write_text(code)


def test_the_guide_has_a_file_of_each_kind(guide_files):
    kinds = sorted(method.kind for method in load_plugins(FILES).values())
    assert kinds == ["generator", "inprocessor", "postprocessor", "preprocessor"]


@pytest.mark.parametrize(
    ("method", "low", "high"),
    [("drop-favored", 0, 1), ("without-proxies", 0, 0.67), ("equal-shares", 0, 0.5), ("label-only", 0.67, 1.33)],
)
def test_the_guides_commands_check_and_run_each_file(method, low, high, guide_files, cli):
    check, study = (cli(*shlex.split(command)) for command in COMMANDS if method in command)
    assert (check.exit_code, study.exit_code) == (0, 0), check.output + study.output
    before, after = (values("results/default", name, "risk_difference").item() for name in ("baseline", method))
    assert low <= abs(after / before) < high


def test_the_guides_python_runs(guide_files):
    for code in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL):
        if code not in FILES.values():
            exec(code, {})
    assert values("results/default", "drop-favored", "accuracy").between(0.55, 0.7).tolist() == [True, True]


def test_the_guide_lists_every_check(cli):
    checks = [line.split()[1] for line in cli("check", "constant").stdout.splitlines()]
    assert re.findall(r"^\| `(.+?)` \|", GUIDE.partition("## The checks")[2], re.MULTILINE) == checks


def test_a_plugin_file_and_a_notebooks_class_are_fitted_in_workers(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "mine.py").write_text(TELLTALE.replace("Telltale", "FromFile"))
    notebook = f"""{TELLTALE}
from evenhand.bench import run
run(datasets=["german"], methods=[Telltale, "from-file"], plugins=["elsewhere/mine.py"], seeds=1, jobs=2, out="out")
"""
    subprocess.run([sys.executable, "-c", notebook], cwd=tmp_path, check=True)  # Like a cell, it has no source file.
    accuracies = [values(tmp_path / "out", method, "accuracy").item() for method in ("telltale", "from-file")]
    assert accuracies == pytest.approx([0.7, 0.7])  # Accepting everyone. The parent gets 0.3.


def test_the_example_package_installs_passes_its_tests_and_runs(tmp_path):
    source = shutil.copytree(ROOT / "examples" / "plugin", tmp_path / "source")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    }

    def python(*args):
        subprocess.run([sys.executable, *args], cwd=tmp_path, env=environment, check=True)

    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    python("-m", "pip", "install", *offline, "--target", "site", source)
    python("-m", "pytest", source / "tests")
    study = "run --dataset german --method flip-labels:share=1 --seeds 1 --jobs 1 --out out"
    python("-c", "from evenhand.bench.cli import app; app()", *study.split())
    # With all of the worst-off group promoted, the table's gap is the other group's share of bad credit.
    gap = pd.read_csv(tmp_path / "out" / "results.csv").query("metric == 'dataset_risk_difference'")["value"]
    assert abs(gap.item()) == pytest.approx(0.28, abs=0.015)


def test_a_classifier_by_path_or_as_an_object_equals_calling_it_directly(make_loans, tmp_path):
    data = make_loans()
    classifiers = ["sklearn.naive_bayes.GaussianNB:priors=[0.9,0.1]", GaussianNB(priors=[0.1, 0.9])]
    run(datasets=[data], methods=["baseline"], classifiers=classifiers, seeds=1, jobs=1, out=tmp_path, quiet=True)
    split = three_way(data, test=0.3, validation=0.25, seed=0)
    X, y = pd.get_dummies(data.X).to_numpy(float), data.y.to_numpy()
    direct = [GaussianNB(priors=[p, 1 - p]).fit(X[split.train], y[split.train]) for p in (0.9, 0.1)]
    expected = [model.score(X[split.test], y[split.test]) for model in direct]
    np.testing.assert_allclose(values(tmp_path, "baseline", "accuracy"), expected)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.py": "\nimport no_such_library"}, "a.py, line 2, failed to import: ModuleNotFoundError"),
        ({"a.py": "from evenhand.methods import Baseline"}, "defines no method"),
        ({"a.py": TELLTALE.replace("Telltale", "Baseline")}, "'baseline' in a.py is taken"),
        ({"a.py": TELLTALE, "old/a.py": TELLTALE.replace("Telltale", "Old")}, "Two plugin files are named a.py"),
    ],
)
def test_a_bad_plugin_file_is_refused_with_its_cause(files, message, tmp_path):
    (tmp_path / "old").mkdir()
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    with pytest.raises(InputError, match=message):
        load_plugins(tmp_path / name for name in files)


BESIDE = """
import numpy as np
from evenhand.methods import Inprocessor
from shared_score import score

class {name}(Inprocessor):
    def learn(self, train): ...

    def scores(self, X, groups):
        return np.full(len(X), score())
"""


def write_plugin(folder, name, score):
    folder.mkdir(exist_ok=True)
    (folder / "shared_score.py").write_text(f"def score():\n    return {score}\n")
    (folder / f"{name.lower()}.py").write_text(BESIDE.format(name=name))
    return folder / f"{name.lower()}.py"


def test_a_file_beside_a_plugin_reaches_workers_and_an_edit_to_it_counts(tmp_path, no_charts):
    accuracies = []
    for score in (1, 0):
        plugins = [write_plugin(tmp_path / "elsewhere", "Mine", score)]
        run(datasets=["german"], methods=["mine"], plugins=plugins, seeds=1, jobs=1, out=tmp_path / "out", quiet=True)
        accuracies.append(values(tmp_path / "out", "mine", "accuracy").item())
    assert accuracies == pytest.approx([0.7, 0.3])  # Accepting everyone, and then nobody.


def test_two_plugins_never_share_one_of_two_files_with_the_same_name(tmp_path):
    with pytest.raises(InputError, match="two modules named 'shared_score'"):
        load_plugins([write_plugin(tmp_path / "one", "First", 1), write_plugin(tmp_path / "two", "Second", 0)])


def test_an_error_in_a_file_beside_a_plugin_names_that_file(tmp_path):
    plugin = write_plugin(tmp_path, "Mine", 1)
    (tmp_path / "shared_score.py").write_text("\n1 / 0")
    with pytest.raises(InputError, match=r"shared_score\.py, line 2"):
        load_plugins([plugin])
