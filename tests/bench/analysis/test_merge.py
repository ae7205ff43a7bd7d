import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from evenhand.bench import Study, merge, run
from evenhand.datasets import InputError
from evenhand.methods import Baseline

FALSE_ALARMS = '''
from evenhand.metrics import metric

@metric(better="lower")
def false_alarms(counts):
    """The share of all rows that are accepted and unfavorable."""
    return counts.table[:, 0, 1].sum() / counts.table.sum()
'''


@pytest.fixture
def run_in(make_loans, cli):
    def run_(out, rows=300, **keys):
        usual = {"name": "s", "datasets": [make_loans(rows)], "methods": ["baseline"], "seeds": 2, "frontiers": False}
        return run(Study(**usual | keys), out=out, jobs=1, quiet=True)

    return run_


def in_order(folder):
    table = pd.read_csv(Path(folder, "summary.csv"))
    return table.sort_values(list(table)[:10], ignore_index=True)


def test_folders_that_divide_the_methods_and_seeds_give_the_results_of_one_run(run_in, cli):
    class Mine(Baseline):
        control = False

    run_in("whole", methods=["baseline", Mine, "reweighing"])
    run_in("a", methods=["baseline", Mine], seeds=[0])
    run_in("b", methods=["baseline", Mine], seeds=[1])
    run_in("c", methods=["baseline", "reweighing"])
    assert cli("merge", "a", "b", "c", "--out", "joined").exit_code == 0
    for part in "abc":
        shutil.rmtree(part)
    assert cli("report", "joined").exit_code == 0
    pd.testing.assert_frame_equal(in_order("joined"), in_order("whole"))
    assert Path("joined/tables/main-loans.md").read_text().count("over 2 seeds") == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rows": 301}, "different data"),
        ({"split": {"test": 0.4}}, "split 'loans' in different ways"),
        ({"split": {"test": 0.304}}, "split 'loans' in different ways"),
        ({"split": {"validation": 0.254}}, "split 'loans' in different ways"),
        ({"seeds": 3}, r"baseline on loans lacks the seeds \[2\]"),
    ],
)
def test_folders_that_do_not_fit_together_are_refused(keys, message, run_in):
    run_in("a")
    run_in("b", methods=["reweighing"], **keys)
    with pytest.raises(InputError, match=message):
        merge(["a", "b"], out="joined")
    assert not Path("joined").exists()


def test_two_versions_of_a_method_are_not_mixed_and_no_run_is_replaced(run_in):
    for out, share in {"a": 100, "b": 20}.items():

        class Mine(Baseline):
            kept = share

            def repair(self, train):
                return train.take(range(self.kept))

        run_in(out, methods=[Mine])
    with pytest.raises(InputError, match="disagree about mine on loans"):
        merge(["a", "b"], out="joined")
    with pytest.raises(InputError, match="would be replaced"):
        merge(["a"], out="b")


def test_a_profit_a_plugins_metric_and_an_incumbent_survive_a_merge(run_in, cli):
    Path("mine.py").write_text(FALSE_ALARMS)
    keys = {"objective": {"gain": 1, "loss": 2}, "plugins": ["mine.py"], "seeds": 1}
    run_in("whole", methods=["reweighing"], incumbent={"model": "tree"}, **keys)
    run_in("a", methods=["reweighing"], **keys)
    run_in("b", incumbent={"model": "tree"}, **keys)
    with pytest.raises(InputError, match=r"'false_alarms'.*--plugin"):
        merge(["a", "b"], out="joined")
    assert cli("merge", "a", "b", "--out", "joined", "--plugin", "mine.py").exit_code == 0
    pd.testing.assert_frame_equal(in_order("joined"), in_order("whole"))
    assert {"profit", "false_alarms"} <= set(in_order("joined")["metric"])
    assert "Against the incumbent" in Path("joined/report.md").read_text(encoding="utf-8")


def test_a_classifier_with_other_settings_under_one_name_is_refused(run_in, make_loans):
    entry = {"id": "loans", "given": make_loans(300), "classifier_params": {"logistic": {"C": 0.001}}}
    run_in("a", seeds=1)
    run_in("b", seeds=1, methods=["reweighing"], datasets=[entry])
    with pytest.raises(InputError, match="give logistic other classifier_params on 'loans'"):
        merge(["a", "b"], out="joined")


def test_folders_of_format_1_keep_their_split_in_captions_and_must_agree_on_it(cli):
    for name in "ab":
        shutil.copytree(Path(__file__).parents[2] / "formats" / "1", name)
    assert "70/30 split" in merge(["a"], out="alone").tables["privacy-german"].to_markdown()
    manifest = json.loads(Path("b/manifest.json").read_text(encoding="utf-8"))
    manifest["context"]["protocol"] = manifest["context"]["protocol"].replace("70/30", "50/50")
    Path("b/manifest.json").write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(InputError, match="split 'german' in different ways"):
        merge(["a", "b"], out="joined")
