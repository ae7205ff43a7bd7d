import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import selection_rate
from sklearn.metrics import roc_auc_score

from evenhand.bench import Study, report, run
from evenhand.datasets.splits import three_way
from evenhand.methods import Baseline, Reweighing


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    return run("smoke", out=tmp_path_factory.mktemp("smoke"), jobs=1, quiet=True)


def test_results_have_the_documented_columns_and_settings(smoke):
    table = pd.read_csv(smoke.folder / "results.csv")
    assert (
        ",".join(table)
        == "dataset,protected,method,params,classifier,setting,seed,split,metric,group,feature,value,note"
    )
    assert set(table.query("method == 'fairgan'")["setting"]) == {"data", "syn-to-real", "syn-to-syn"}
    own_model = table.query("method == 'prejudice-remover'")
    assert own_model["classifier"].isna().all()
    assert json.loads(own_model["params"].iloc[0]) == {"eta": 30, "l2": 1}
    plain = table.query("metric != 'least_kept_share'")  # Its note names a lost category, beside a value.
    assert plain["value"].isna().equals(plain["note"].notna())


def test_a_figure_equals_fitting_the_method_by_hand(smoke, german, fit):
    split = three_way(german, test=0.3, validation=0.25, seed=1)
    test = german.take(split.test)
    model = fit(Reweighing(), german.take(split.train))
    decisions = model.predict(test.X)
    men, women = (
        selection_rate(test.y[rows], decisions[rows]) for rows in (test.groups == "male", test.groups != "male")
    )
    figures = smoke.tidy.query("method == 'reweighing' and seed == 1 and split == 'test'").set_index("metric")["value"]
    assert figures["accuracy"] == pytest.approx(np.mean(decisions == test.y))
    assert figures["risk_difference"] == pytest.approx(men - women)
    assert figures["auc"] == pytest.approx(roc_auc_score(test.y, model.predict_proba(test.X)[:, 1]))


def test_reweighings_table_is_measured_with_its_weights(smoke):
    gaps = smoke.summary.query("metric == 'dataset_risk_difference'").set_index("method")["mean"]
    assert gaps["reweighing"] == pytest.approx(0, abs=1e-12)
    assert gaps["baseline"] == pytest.approx(499 / 690 - 201 / 310, abs=0.01)


def test_the_report_compiles_and_holds_the_figures(smoke, compile_latex):
    text = compile_latex(smoke.folder / "report.tex")
    accuracy = smoke.summary.query("method == 'reweighing' and metric == 'accuracy' and split == 'test'")["mean"].item()
    assert any(f"{accuracy:.3f}" in line for line in text.splitlines() if line.strip().startswith("Reweighing"))


def test_a_generators_own_gap_stands_beside_its_gap_on_real_people(smoke):
    for table in smoke.tables.values():
        if "Label gap →0" in table.headings:
            assert "Demographic parity gap →0" in table.headings
    assert "Label gap →0" in smoke.tables["training-table-german"].headings


def test_a_second_run_trains_nothing_and_loads_no_torch(smoke):
    stored = {path: path.stat().st_mtime_ns for path in (smoke.folder / "store").iterdir()}
    before = (smoke.folder / "results.csv").read_bytes()
    code = "import sys, evenhand.bench as b; b.run('smoke', out=sys.argv[1]); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, smoke.folder], text=True).strip() == "False"
    assert {path: path.stat().st_mtime_ns for path in (smoke.folder / "store").iterdir()} == stored
    assert (smoke.folder / "results.csv").read_bytes() == before


def test_report_renders_the_same_files_from_the_store(smoke):
    files = {
        name: (smoke.folder / name).read_bytes() for name in ("results.csv", "report.md", "tables/main-german.tex")
    }
    for name in files:
        (smoke.folder / name).unlink()
    report(smoke.folder)
    assert {name: (smoke.folder / name).read_bytes() for name in files} == files


def test_results_do_not_depend_on_the_number_of_workers(smoke, tmp_path, no_charts):
    pd.testing.assert_frame_equal(run("smoke", out=tmp_path, jobs=2, quiet=True).tidy, smoke.tidy, check_exact=True)


def test_a_failure_costs_its_own_cell_and_an_unsupported_pairing_is_skipped(make_loans, tmp_path, no_charts):
    class Flaky(Baseline):
        def repair(self, train):
            return train if self.seed_ == 0 else 1 / 0

    class Pairwise(Baseline):
        max_groups = 2

    data = make_loans(shares=(0.5, 0.3, 0.2))
    results = run(datasets=[data], methods=[Flaky, Pairwise, "baseline"], seeds=2, out=tmp_path, jobs=1, quiet=True)
    line = Flaky.repair.__code__.co_firstlineno + 1
    assert results.failures == [f"flaky on loans: ZeroDivisionError: division by zero (test_run.py, line {line})"]
    table = results.tables["main-loans"].to_markdown()
    assert "In 1 of 2 seeds, failed: ZeroDivisionError" in table
    assert "Skipped: Pairwise handles at most 2 groups, and the data has 3." in table
    accuracy = results.summary.query("metric == 'accuracy' and split == 'test' and method != 'frontier'").set_index(
        "method"
    )["mean"]
    assert accuracy.notna().to_dict() == {"flaky": False, "pairwise": False, "baseline": True}
    assert report(tmp_path).failures == results.failures


def test_grids_and_sweeps_give_one_setting_each(german, tmp_path, no_charts):
    methods = [{"id": "prejudice-remover", "sweep": True, "grid": {"l2": [1, 2]}}, "prejudice-remover:eta=30.0"]
    results = run(Study(name="grid", datasets=[german], methods=methods, seeds=1), out=tmp_path, jobs=1, quiet=True)
    assert len(results.tidy.query("metric == 'accuracy' and split == 'test' and method != 'frontier'")) == 10


def test_predictions_join_to_the_users_own_table(make_loans, tmp_path, no_charts):
    loans = make_loans(400)
    table = loans.restore(loans)
    rng = np.random.default_rng(0)
    data = replace(loans, weights=pd.Series(rng.uniform(1, 9, 400)), people=pd.Series(np.arange(400) // 2))

    class Weighted(Baseline):
        takes_weights = True

    study = Study(name="s", datasets=[data], methods=[Weighted], seeds=2, frontiers=False)
    run(study, out=tmp_path, jobs=1, quiet=True)
    results = report(tmp_path)
    found = results.predictions("weighted", seed=1).join(table.rename(columns={"group": "group_own"}), on="row")
    assert found["group"].tolist() == found["group_own"].tolist()
    assert found["label"].tolist() == (found["loan"] == "yes").tolist()
    assert found["person"].tolist() == (found["row"] // 2).tolist()
    assert found["weight"].tolist() == data.weights[found["row"]].tolist()
    accuracy = results.tidy.query("metric == 'accuracy' and split == 'test' and seed == 1")["value"].item()
    assert accuracy == pytest.approx(np.average(found["label"] == found["decision"], weights=found["weight"]))


def test_nothing_in_a_result_folder_names_a_rare_value_or_a_tiny_groups_base_rate(make_loans, tmp_path, no_charts):
    data = make_loans(400)
    district = data.X["district"].cat.add_categories("Zeppelinfeld").mask(data.X.index < 3, "Zeppelinfeld")
    groups = data.groups.astype(str).mask(data.X.index % 100 == 7, "tiny").astype("category")
    data = replace(data, X=data.X.assign(district=district), groups=groups, notes=())
    tables = [{"name": "r", "metrics": ["pearson"], "rows": ["feature"]}]
    study = Study(name="s", datasets=[data], methods=["shuffled-group"], seeds=1, tables=tables, frontiers=False)
    results = run(study, out=tmp_path, jobs=1, quiet=True)
    assert "district=0" in set(results.tidy["feature"])
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert not any("Zeppelinfeld".encode(encoding) in written for encoding in ("utf-8", "utf-32-le"))
    tiny = json.loads((tmp_path / "manifest.json").read_text())["context"]["datasets"][0]["groups"]["tiny"]
    assert tiny == {"rows": 4, "people": 4, "base_rate": None}
