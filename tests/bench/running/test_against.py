"""Runs against shipped results. A small study stands in for the arena, so that its rows can check its counts."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from evenhand.bench import Results, Study, merge, rebuild_arena, report, run
from evenhand.bench.store import count_tables as files
from evenhand.bench.study import definition
from evenhand.datasets import InputError

STUDY = """
datasets = [
    { id = "adult", rows = 4000 },
    { id = "adult", protected = ["sex", "race=White"], rows = 3000 },
    "compas",
    "german",
]
methods = [
    "baseline",
    "constant",
    "reweighing",
    { id = "prejudice-remover", sweep = true, tune = true },
    { id = "threshold-optimizer", sweep = true, tune = true },
    { id = "massaging", sweep = true, tune = true },
]
criteria = ["demographic-parity", "equalized-odds"]
trials = 5
seeds = 2
"""
PLUGIN = """
from evenhand.methods.inprocessors.prejudice_remover import PrejudiceRemover


class Mine(PrejudiceRemover):
    pass
"""


@pytest.fixture(scope="module")
def from_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (folder / "arena.toml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Results, "write", lambda *args: None)
        results = run(folder / "arena.toml", out=folder / "out", jobs=1, quiet=True)
    tables = rebuild_arena.rebuild(Study.read(folder / "arena.toml"), None, (), folder / "out", "1234abc", jobs=1)
    (folder / "arena.npz").write_bytes(tables.content)
    return results


@pytest.fixture(autouse=True)
def _small_arena(from_rows, cli, monkeypatch, tmp_path):
    for name in ("arena.toml", "arena.npz"):
        shutil.copy(from_rows.folder.parent / name, tmp_path / f"small-{name}")
    monkeypatch.setitem(definition._BUNDLED, "arena", tmp_path / "small-arena.toml")
    monkeypatch.setattr(files, "ARENA_FILE", tmp_path / "small-arena.npz")


def against(*methods, **options):
    return run(against="arena", methods=methods or None, jobs=1, quiet=True, **options)


def by_name(ranking):
    return ranking.set_index(["criterion", "method"]).sort_index().drop(columns="fit_seconds")


def test_counts_give_the_same_ranking_and_values_as_the_rows(from_rows):
    shipped = Results.read("arena")
    assert from_rows.ranking["score"].max() > 0.5
    pd.testing.assert_frame_equal(shipped.ranking, from_rows.ranking)
    assert shipped.analysis.uncounted == from_rows.analysis.uncounted != []
    both = shipped.tidy.merge(from_rows.tidy, how="left", on=list(shipped.tidy)[:-2], validate="1:1")
    assert {"accuracy", "npi", "tradeoff_score"} <= set(both["metric"])
    assert both["value_x"].tolist() == pytest.approx(both["value_y"].tolist(), nan_ok=True)
    assert both["note_x"].tolist() == both["note_y"].tolist()


def test_report_arena_loads_no_data_and_says_where_its_results_are_from(cli, monkeypatch):
    monkeypatch.setattr("evenhand.bench.study.dataset_entry.load", None)
    done = cli("report", "arena")
    assert done.exit_code == 0
    assert "Threshold optimizer" in done.stdout
    assert "from commit 1234abc" in Path("results/arena-shipped/report.md").read_text(encoding="utf-8")


def test_a_shipped_task_says_who_meets_the_budget_as_its_rows_do(from_rows):
    shipped = Results.read("arena")
    qualifiers = from_rows.leaderboard.query("dataset == 'compas' and budget == 0.05 and eligible")
    (part,) = (part for part in shipped.document.parts if part.heading.startswith("COMPAS"))
    within = part.tables[0].sections[0]
    assert within.title == "Within the budget on validation rows"
    assert {row[0].method for row in within.rows} == set(qualifiers["method"])
    assert f"with accuracy {qualifiers['accuracy'].max():.3f}" in part.findings[0]


def test_a_result_folder_named_arena_comes_before_the_shipped_results(cli):
    run(datasets=["german"], methods=["reweighing"], seeds=1, out="arena", jobs=1, quiet=True)
    assert "threshold-optimizer" not in set(report("arena").tidy["method"])


def test_a_plugin_runs_alone_and_scores_what_it_would_have_in_the_arena(cli, from_rows):
    Path("mine.py").write_text(PLUGIN)
    assert cli("run", "--against", "arena", "--plugin", "mine.py", "--method", "mine", "--jobs", 1).exit_code == 0
    results = Results.read("results/against-arena")
    assert {cell.method for cell in results.manifest.cells} == {"mine"}
    scores = by_name(results.ranking)["score"]
    pd.testing.assert_series_equal(scores.drop("mine", level="method"), by_name(from_rows.ranking)["score"])
    assert scores.xs("mine", level="method").tolist() == scores.xs("prejudice-remover", level="method").tolist()

    table = results.tables["ranking-demographic-parity"]
    (mark,) = [note.mark for note in table.notes if note.text.startswith("Run for this report")]
    assert [row[1].text for row in table.sections[0].rows if mark in row[1].marks.split(",")] == ["Mine"]
    text = (results.folder / "report.md").read_text(encoding="utf-8")
    assert "on the arena's rows and splits: Mine." in text
    assert " of 5" in text


def test_a_shipped_method_that_runs_again_takes_its_own_place(from_rows):
    results = against("massaging")
    pd.testing.assert_frame_equal(by_name(results.ranking), by_name(from_rows.ranking))
    regrets = [
        found.tidy.query("metric == 'frontier_regret' and method == 'massaging'") for found in (results, from_rows)
    ]
    assert regrets[0]["value"].tolist() == pytest.approx(regrets[1]["value"].tolist())


def test_a_folder_keeps_its_ranking_when_other_results_ship(tmp_path):
    results = against("reweighing", datasets=["compas"])
    assert [data.name for data in results.manifest.context.datasets] == ["compas"]
    (tmp_path / "small-arena.npz").unlink()
    pd.testing.assert_frame_equal(report(results.folder).ranking, results.ranking)
    (results.folder / results.manifest.against).write_bytes(b"cut short")
    with pytest.raises(InputError, match="holds the arena's results, is damaged"):
        report(results.folder)


def test_runs_against_the_same_results_merge_and_others_do_not(from_rows):
    first = against("resampling", datasets=["compas"], out="first")
    second = against("reject-option", datasets=["compas"], out="second")
    joined = merge([first.folder, second.folder], out="both")
    assert {"resampling", "reject-option", "massaging"} <= set(Results.read(joined.folder).ranking["method"])
    run(datasets=["compas"], methods=["reweighing"], seeds=2, out="plain", jobs=1, quiet=True)
    with pytest.raises(InputError, match="same shipped results"):
        merge(["first", "plain"], out="mixed")


def test_a_study_of_ones_own_gives_the_methods_with_their_settings():
    unswept = {"id": "threshold-optimizer", "sweep": False}
    study = Study(name="own", datasets=["german"], methods=[unswept])
    results = run(study, against="arena", datasets=["compas"], jobs=1, quiet=True)
    assert results.folder == Path("results/own")
    aims = {cell.params for cell in results.manifest.cells}
    assert len(aims) == 2  # One for each of the arena's criteria.


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rows = 4000", "rows = 4001", "data of Adult by sex is not the arena's: its hash differs"),
        ("seeds = 2", "seeds = [0, 2]", "splits of Adult by sex are not the arena's"),
    ],
)
def test_other_rows_or_splits_are_refused_before_any_training(tmp_path, old, new, message):
    (tmp_path / "small-arena.toml").write_text(STUDY.replace(old, new))
    with pytest.raises(InputError, match=message):
        against("reweighing")
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "reweighing", "--seeds", "5"], "only under its own seeds"),
        (["--method", "reweighing", "--objective", "balanced-accuracy"], "only under its own objective"),
        (["--method", "reweighing", "--dataset", "adult:rows=100"], "by their id alone"),
        (["--method", "reweighing", "--dataset", "oulad"], "dataset in the arena"),
        (["--method", "baseline"], "is a control"),
        ([], "Name the method"),
    ],
)
def test_options_that_would_not_compare_are_refused(cli, options, message):
    done = cli("run", "--against", "arena", *options)
    assert done.exit_code == 2
    assert message in done.stderr


@pytest.fixture
def rebuild(monkeypatch):
    """Rebuild the small arena from a study's text, in a clean checkout of a commit and with no earlier folder."""
    monkeypatch.setattr(rebuild_arena, "_FILES", Path())
    shutil.copy("small-arena.npz", "arena.npz")

    def rebuild_(commit, study, *methods):
        Path("small-arena.toml").write_text(study)
        monkeypatch.setattr(rebuild_arena, "_git", lambda command, *_: commit if command == "rev-parse" else "")
        rebuild_arena.main(Path(commit), method=list(methods), jobs=1)
        return files.CountTables.read(Path("arena.npz"))

    return rebuild_


def assert_same_results(found, expected):
    may_differ = ("commits", "seconds")
    counts = [{key: one.arrays[key] for key in one.arrays if not key.endswith(may_differ)} for one in (found, expected)]
    np.testing.assert_equal(*counts)
    assert (found.about.settings, found.about.uncounted) == (expected.about.settings, expected.about.uncounted)


def test_one_method_is_rebuilt_from_the_shipped_file_alone_and_names_its_commit(rebuild):
    whole, stale = files.shipped_arena(), files.shipped_arena()
    stale.arrays["2/counts"][[setting.method == "reweighing" for setting in stale.about.settings]] += 1
    Path("arena.npz").write_bytes(files.CountTables.of(stale.about, stale.arrays).content)
    found = rebuild("5678def", STUDY, "reweighing")
    assert_same_results(found, whole)
    assert found.commits == "commit 1234abc (reweighing: commit 5678def)"
    assert len(list(Path("5678def/store").iterdir())) == 4 * 2  # Tasks and seeds.


def test_a_rebuild_drops_what_the_study_lost_and_trains_what_it_gained(rebuild):
    smaller = STUDY.replace('"constant",', "").replace('"german",', "").replace("trials = 5", "trials = 4")
    assert len(rebuild("5678def", smaller).about.settings) < len(files.shipped_arena().about.settings) - 1
    found = rebuild("9abc012", STUDY)
    assert_same_results(found, files.shipped_arena())
    assert found.commits == "commit 1234abc (constant, German Credit by sex, some settings: commit 9abc012)"


def test_a_method_outside_the_study_is_not_rebuilt(rebuild, capsys):
    with pytest.raises(typer.Exit):
        rebuild("5678def", STUDY, "lfr")
    assert "Add a new one to small-arena.toml" in capsys.readouterr().err
