import importlib
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from evenhand.bench import Study, report, run
from evenhand.bench.running.plan import Plan
from evenhand.bench.running.settings import plan_pairings
from evenhand.bench.store import fingerprint
from evenhand.bench.store.fingerprint import Fingerprints
from evenhand.datasets import InputError

PLUGIN = """
import numpy as np
from evenhand.methods import Inprocessor
from house_rule import CUTOFF

class Cutoff(Inprocessor):
    def learn(self, train):
        pass

    def scores(self, X, groups):
        return np.asarray(X["income"] > CUTOFF, dtype=float)
"""


@pytest.fixture
def new_files(make_loans, tmp_path, no_charts):
    """Run a study in one folder, and return the methods whose results were computed."""

    def run_again(**options):
        store = tmp_path / "out" / "store"
        before = {path.stem: path.stat().st_mtime_ns for path in store.glob("*")}
        study = Study.read("smoke").replace(frontiers=False, split=options.pop("split", None))
        usual = {"datasets": [make_loans(300)], "methods": ["baseline", "prejudice-remover"], "seeds": 1}
        results = run(study, **usual | options, out=tmp_path / "out", jobs=1, quiet=True)
        assert not results.failures
        now = {path.stem: path.stat().st_mtime_ns for path in store.glob("*")}
        return {cell.method for cell in results.manifest.cells if now[cell.key] != before.get(cell.key)}

    return run_again


def test_only_what_changed_is_computed_again(new_files, make_loans):
    both = {"baseline", "prejudice-remover"}
    assert new_files() == both
    assert new_files() == set()
    assert new_files(methods=["baseline", "prejudice-remover:eta=2"]) == {"prejudice-remover"}
    assert new_files(classifiers=["logistic:C=0.1"]) == {"baseline"}
    data = make_loans(300)
    assert new_files(datasets=[replace(data, X=data.X.assign(skill=data.X["skill"].shift()))]) == both
    assert new_files(datasets=[replace(data, y=1 - data.y)]) == both
    assert new_files(split={"test": 0.4}) == both
    assert new_files(datasets=[{"id": "loans", "given": data, "classifier_params": {"logistic": {"C": 3}}}]) == {
        "baseline"
    }


def test_editing_a_plugin_or_its_own_module_recomputes_that_method_alone(new_files, make_loans, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "house_rule", raising=False)
    plugin, rule = tmp_path / "cutoff.py", tmp_path / "house_rule.py"
    plugin.write_text(PLUGIN)
    rule.write_text("CUTOFF = 45")
    options = {"methods": ["baseline", "cutoff"], "plugins": [plugin]}
    assert new_files(**options) == {"baseline", "cutoff"}
    assert new_files(**options) == set()
    plugin.write_text(PLUGIN.replace(" > ", " < "))
    assert new_files(**options) == {"cutoff"}
    rule.write_text("CUTOFF = 50.5")
    assert new_files(**options) == {"cutoff"}
    decided = report(tmp_path / "out").predictions("cutoff")
    assert decided["decision"].tolist() == (make_loans(300).X["income"][decided["row"]] < 50.5).tolist()


@pytest.mark.parametrize(
    "damage", [lambda old: old[: len(old) // 2], lambda old: b"", lambda old: old[:99] + old[:99:-1]]
)
def test_a_damaged_file_is_computed_again(damage, new_files, tmp_path):
    new_files(methods=["constant"])
    (path,) = (tmp_path / "out" / "store").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert new_files(methods=["constant"]) == {"constant"}


def test_tables_of_an_earlier_run_go_and_the_users_own_files_stay(new_files, german, tmp_path):
    new_files(datasets=[german])
    (tmp_path / "out" / "tables" / "mine.tex").write_text("mine")
    new_files()
    names = {path.name for path in (tmp_path / "out" / "tables").iterdir()}
    assert {"mine.tex", "main-loans.tex"} <= names
    assert "main-german.tex" not in names


def test_editing_a_step_of_a_pipeline_recomputes(new_files, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_step.py").write_text("def step(X): return X")
    module = importlib.import_module("own_step")

    def recomputed():
        pipeline = make_pipeline(FunctionTransformer(module.step), LogisticRegression())
        return new_files(methods=["baseline"], classifiers=[pipeline])

    assert (recomputed(), recomputed()) == ({"baseline"}, set())
    (tmp_path / "own_step.py").write_text("def step(X): return X[:, :1]")
    with pytest.raises(InputError, match=r"own_step\.py has changed since Python imported it"):
        recomputed()
    importlib.reload(module)
    assert recomputed() == {"baseline"}


NOTEBOOK = """
from functools import cache, cached_property
from pathlib import Path
from evenhand.methods import Inprocessor
from rules import first

OLDEST = int(Path("oldest.txt").read_text())
USED = {"age", "months", "amount", "job"}

@cache
def youngest():
    return YOUNGEST

class Mine(Inprocessor):
    @cached_property
    def ages(self):
        return youngest(), OLDEST

    def learn(self, train):
        super().prepare(train)

    def scores(self, X, groups):
        from second import LONGEST
        X = X[sorted(USED)]
        return (X["months"].between(first.SHORTEST, LONGEST) & X["age"].between(*self.ages)).to_numpy(float)
"""


@pytest.mark.parametrize("home", ["notebook", "plugin"])
def test_a_class_without_a_package_is_stored_once_and_follows_all_that_it_uses(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules").mkdir()
    source = NOTEBOOK if home == "notebook" else "from evenhand.methods.plugins import load_plugins"
    mine = "Mine" if home == "notebook" else "load_plugins(['mine.py'])['mine']"

    def printed(code, shortest=6, longest=30, youngest=20, oldest=60):
        Path("rules/first.py").write_text(f"SHORTEST = {shortest}")
        Path("second.py").write_text(f"LONGEST = {longest}")
        Path("oldest.txt").write_text(str(oldest))
        Path("mine.py").write_text(NOTEBOOK.replace("YOUNGEST", str(youngest)))
        program = f"{source.replace('YOUNGEST', str(youngest))}\n{code}"
        return subprocess.check_output([sys.executable, "-B", "-c", program], text=True)

    key = f"from evenhand.bench.store.fingerprint import Fingerprints\nprint(Fingerprints().of_value({mine}))"
    edits = [{}, {}, {"shortest": 9}, {"longest": 20}, {"youngest": 25}, {"oldest": 50}]
    keys = [printed(key, **edit) for edit in edits]
    assert (keys[0] == keys[1], len(set(keys))) == (True, 5)
    in_a_worker = f"""
from evenhand.bench import Study, run
from evenhand.reports.charts.gallery import Gallery
Gallery.of_task = lambda *args: []
print(run(Study(name="s", datasets=["german"], methods=[{mine}], seeds=1, frontiers=False), quiet=True).failures)"""
    assert printed(in_a_worker) == "[]\n"


def test_classifiers_that_print_alike_stay_apart(make_loans, tmp_path, no_charts):
    steps = [FunctionTransformer(lambda X: X), FunctionTransformer(lambda X: 0 * X)]
    classifiers = [make_pipeline(step, LogisticRegression()) for step in steps]
    study = Study(name="s", datasets=[make_loans(300)], methods=["baseline"], classifiers=classifiers, seeds=2)
    found = run(study.replace(frontiers=False), out=tmp_path, jobs=1, quiet=True).summary
    accuracy = found.query("metric == 'accuracy' and split == 'test'")
    assert accuracy["classifier"].iloc[1] == accuracy["classifier"].iloc[0] + " #2"
    assert accuracy["mean"].iloc[0] > 0.75 > accuracy["mean"].iloc[1]


def test_report_changes_nothing_in_a_folder_that_lost_its_store(new_files, tmp_path):
    new_files()
    before = (tmp_path / "out" / "results.csv").read_bytes()
    (tmp_path / "out" / "store").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="lacks 3 of 3 results"):
        report(tmp_path / "out")
    assert (tmp_path / "out" / "results.csv").read_bytes() == before


READS_A_FILE = """
import tempfile
from pathlib import Path
import numpy as np
import pandas as pd
from evenhand.methods import Inprocessor

class Cutoff(Inprocessor):
    def learn(self, train):
        with tempfile.TemporaryDirectory() as scratch:  # Its own scratch files do not count.
            Path(scratch, "state").write_text("1")
            Path(scratch, "state").read_text()
        self.cutoff_ = {reading}

    def scores(self, X, groups):
        return np.asarray(X["income"] > self.cutoff_, dtype=float)
"""


@pytest.mark.parametrize(
    "reading",
    [
        "float(Path('rules/cutoff.txt').read_text())",
        "pd.read_csv('rules/cutoff.txt', header=None).iloc[0, 0]",
        "max(np.loadtxt(path) for path in Path('rules').glob('*.txt'))",
    ],
)
def test_a_result_is_computed_again_after_a_file_that_its_method_read_has_changed(
    reading, new_files, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    Path("rules").mkdir()
    Path("rules/cutoff.txt").write_text("45")
    Path("cutoff.py").write_text(READS_A_FILE.format(reading=reading))
    options = {"methods": ["baseline", "cutoff"], "plugins": ["cutoff.py"]}
    assert (new_files(**options), new_files(**options)) == ({"baseline", "cutoff"}, set())
    Path("rules/cutoff.txt").write_text("50")
    assert (new_files(**options), new_files(**options)) == ({"cutoff"}, set())
    Path("rules/stricter.txt").write_text("55")
    assert new_files(**options) == ({"cutoff"} if "glob" in reading else set())


def test_a_comment_or_a_docstring_retrains_nothing(new_files, tmp_path):
    plugin = tmp_path / "commented.py"
    source = "from evenhand.methods import Constant\nclass Mine(Constant):\n    {}\n    control = False"
    options = {"methods": ["mine"], "plugins": [plugin]}
    plugin.write_text(source.format('"""First words."""'))
    assert new_files(**options) == {"mine"}
    plugin.write_text("# A comment.\n\n" + source.format('"""Second words."""'))
    assert new_files(**options) == set()


def test_editing_a_metric_beside_a_method_retrains_nothing(new_files, tmp_path):
    plugin = tmp_path / "both.py"
    source = """
from evenhand.methods import Constant
from evenhand.metrics import metric

class Mine(Constant):
    control = False

@metric(better="zero", gap=True)
def own_gap(counts):
    "The gap in a rate."
    return counts.gap(counts.{})
"""
    options = {"methods": ["mine"], "plugins": [plugin]}
    plugin.write_text(source.format("accuracy"))
    assert new_files(**options) == {"mine"}
    plugin.write_text(source.format("base_rate"))
    assert new_files(**options) == set()


def test_no_key_depends_on_a_report_or_on_the_definition_of_a_metric(german, monkeypatch):
    followed, read = set(), fingerprint._read
    monkeypatch.setattr(fingerprint, "_read", lambda module, path: followed.add(module) or read(module, path))
    code = fingerprint.Fingerprints()
    study = Study.read("full").replace(datasets=[german], seeds=1)
    Plan(study, plan_pairings(study, {}, code, "cpu"), code)
    assert "evenhand.methods.preprocessors.reweighing" in followed
    assert not {module for module in followed if module.startswith(("evenhand.reports", "evenhand.bench.analysis"))}
    assert not followed & {"evenhand.metrics.catalog", "evenhand.metrics.formulas", "evenhand.metrics.row_formulas"}


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_library_outside_the_environment_goes_by_its_version_if_pip_put_it_there(is_listed, tmp_path, monkeypatch):
    name = f"elsewhere_{int(is_listed)}"
    info = tmp_path / f"{name}-1.2.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
    (info / "RECORD").write_text(f"{name}.py,,\n" if is_listed else f"__editable__.{name}.pth,,\n")
    (tmp_path / f"{name}.py").write_text("LIMIT = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    code = Fingerprints()
    code.of_module(name)
    assert code.libraries == ({name: "1.2"} if is_listed else {})
