import json
from dataclasses import replace

import pandas as pd
import pytest

from evenhand.bench import Study, merge, report, run
from evenhand.datasets import InputError

FULL = {"id": "prejudice-remover", "title": {"latex": r"\textsc{Ours}"}, "grid": {"eta": [0, 30]}}
ABLATED = {"id": "prejudice-remover", "title": {"latex": r"Without ($\eta = 0$)"}, "params": {"eta": 0}}
STACK = {"id": "reweighing", "params": {"classifier": "prejudice-remover"}}


def names(table):
    return [line.split("|")[1].split("<")[0].strip() for line in table.to_markdown().splitlines() if "| 0." in line]


@pytest.fixture
def two_tables(make_loans):
    return [replace(make_loans(2500, seed=seed), name=f"loans{seed}") for seed in range(2)]


def test_entries_with_titles_stay_apart_though_they_share_a_setting(small_run, two_tables):
    table = {"name": "t", "metrics": ["risk_difference", "tradeoff_score"], "columns": ["dataset", "metric"]}
    results = small_run(
        two_tables,
        [FULL, ABLATED, "baseline"],
        classifiers=[{"id": "logistic", "title": "L&R", "tune": {"C": [0.1, 1]}}],
        own_method="prejudice-remover",
        budgets=[0.05],
        seeds=2,
        tables=[table | {"chosen": True}, {"name": "all", "metrics": ["accuracy"], "methods": [r"\textsc{Ours}"]}],
    )
    assert names(results.tables["t"]) == ["Ours", "Without (η = 0)", "Baseline"]
    assert names(results.tables["all-loans0"]) == ["Ours (η=0)", "Ours (η=30)"]
    assert r"Without ($\eta = 0$)" in results.tables["t"].to_latex()
    assert r"L\&R" in results.tables["t"].to_latex()
    scores = results.ranking.set_index("title")["score"]
    assert scores["Ours"] > scores["Without (η = 0)"] + 0.2
    ours, without = (row for row in results.tables["t"].sections[0].rows)
    assert float(ours[-1].text) > float(without[-1].text) + 0.2
    rivals = pd.read_csv(results.folder / "own-method.csv")["other"]
    assert rivals.str.startswith("Without (η = 0)").any()
    assert not results.tidy.duplicated(list(results.tidy.columns[:-2])).any()

    again = report(results.folder)
    assert again.tables["t"].to_latex() == results.tables["t"].to_latex()
    assert not [name for name in again.manifest.files if "\ufdd0" in (again.folder / name).read_text()]


def test_a_new_title_retrains_nothing_and_merge_keeps_titles(make_loans, tmp_path, no_charts):
    def run_with(methods, folder):
        study = Study(name="s", datasets=[make_loans(600)], methods=methods, seeds=1, frontiers=False)
        return run(study, out=tmp_path / folder, jobs=1, quiet=True)

    before, after = run_with([FULL | {"title": "Old"}, "baseline"], "a"), run_with([FULL, "baseline"], "a")
    assert [cell.key for cell in before.manifest.cells] == [cell.key for cell in after.manifest.cells]
    run_with([ABLATED, {"id": "baseline", "title": "Plain"}], "b")
    both = merge([tmp_path / "a", tmp_path / "b"], out=tmp_path / "both")
    assert set(both.leaderboard["title"]) == {"Ours", "Without (η = 0)", "Plain"}
    run_with([{"id": "reweighing", "title": "Ours"}], "c")
    with pytest.raises(InputError, match="Two methods have the title 'Ours'"):
        merge([tmp_path / "a", tmp_path / "c"], out=tmp_path / "refused")


@pytest.mark.parametrize(
    ("methods", "keys", "message"),
    [
        ([FULL, {"id": "reweighing", "title": "Ours"}], {}, "Two methods have the title 'Ours'"),
        (["reweighing", FULL | {"title": "Reweighing"}], {}, "Two methods have the title"),
        (["baseline"], {"classifiers": ["tree", {"id": "logistic", "title": "tree"}]}, "Two classifiers"),
        ([FULL], {"tables": [{"name": "t", "metrics": ["accuracy"], "methods": ["Our"]}]}, "method or title"),
        ([FULL], {"budgets": [], "tables": [{"name": "t", "metrics": ["accuracy"], "chosen": True}]}, "needs budgets"),
    ],
)
def test_titles_and_tables_that_would_mislead_are_refused(small_run, make_loans, methods, keys, message):
    with pytest.raises(InputError, match=message):
        small_run([make_loans(200)], methods, **keys)


def test_a_stack_whose_classifier_uses_the_group_is_marked_and_ranked_so(small_run, two_tables):
    results = small_run(two_tables, ["baseline", "reweighing", STACK], seeds=1)
    uses_group = results.ranking.set_index("classifier")["needs_group"].to_dict()
    assert uses_group == {"logistic": False, "prejudice-remover": True}
    assert "prejudice-remover" not in results.tables["ranking-demographic-parity-without-group"].to_markdown()
    for name in ("main-loans0", "leaderboard-loans0-demographic-parity-0.05"):
        table = results.tables[name]
        (mark,) = (note.mark for note in table.notes if note.text.startswith("Uses each person's group"))
        marked = [row[1].text for part in table.sections for row in part.rows if mark in row[0].marks.split(",")]
        assert marked == ["prejudice-remover"]


def test_a_stacks_regret_is_against_the_frontier_that_uses_the_group(small_run, make_loans):
    stack = {"id": "baseline", "params": {"classifier": "prejudice-remover"}}
    tidy = small_run([make_loans(1000)], [stack, "prejudice-remover"], seeds=1, frontiers=True).tidy
    stacked, alone = tidy.query("metric == 'frontier_regret'")["value"]
    assert stacked == pytest.approx(alone)


def test_times_are_a_tables_columns_and_in_no_csv_file(small_run, make_loans):
    table = {"name": "times", "metrics": ["fit_seconds", "predict_seconds"], "digits": 6, "bare": True}
    results = small_run([make_loans(600)], ["baseline"], seeds=1, tables=[table])
    (key,) = (cell.key for cell in results.manifest.cells if cell.contents == "predictions")
    record = results.analysis.records[key]
    fragment = (results.folder / "tables" / "times-loans.tex").read_text()
    assert f"Baseline & {record.fit_seconds:.6f} & {record.predict_seconds:.6f}" in fragment
    assert r"\begin{tabular}" in fragment
    assert r"\begin{table}" not in fragment
    assert r"\label{tab:times-loans}" in (results.folder / "report.tex").read_text()
    assert not [path for path in results.folder.glob("*.csv") if "_seconds" in path.read_text()]


def test_a_caption_names_its_datasets_and_says_what_holds_for_which(small_run, make_loans):
    three = replace(make_loans(900, shares=(0.4, 0.3, 0.3)), name="three")
    table = {"name": "t", "metrics": ["risk_difference"], "columns": ["dataset"]}
    results = small_run([make_loans(600), three], ["baseline"], seeds=1, tables=[table])
    caption = results.tables["t"].caption
    assert caption.startswith("loans by group; three by group.")
    assert "On loans: Signed gaps are “a” minus “b”. On three: Gaps are the highest rate" in caption
    assert caption.count("Each seed draws") == 1


def test_the_manifest_holds_a_title_as_the_study_has_it(small_run, make_loans):
    folder = small_run([make_loans(600)], [ABLATED], seeds=1).folder
    assert json.loads((folder / "manifest.json").read_text())["study"]["methods"][0]["title"] == ABLATED["title"]


@pytest.mark.filterwarnings("error:The figure")
def test_legends_name_entries_by_their_titles(make_loans, tmp_path):
    methods = ["baseline", {"id": "causal-mgraph", "title": {"latex": r"$\mathcal{G}$raph"}}, FULL]
    study = Study(name="s", datasets=[make_loans(600)], methods=methods, seeds=1, frontiers=False)
    plots = run(study, out=tmp_path, jobs=1, quiet=True).plots
    sweep = {"name": "p", "method": "prejudice-remover", "parameter": "eta", "metrics": ["accuracy"]}
    plots |= run(study.replace(plots=[sweep]), out=tmp_path, jobs=1, quiet=True).plots
    expected = {
        "tradeoff-loans-demographic-parity": {"Baseline", "Graph", "Ours"},
        "carryover-loans": {"Real rows", "Graph"},
        "marginals-loans": {"Graph"},
        "p-loans": {"Ours"},
    }
    assert {name: {text.get_text() for text in plots[name].draw().legends[0].texts} for name in expected} == expected
