"""Tiny groups, groups with one label, and things that fail: there is always a report, and it exposes nobody."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from evenhand.bench import Study, run
from evenhand.datasets import from_frame
from evenhand.methods import Baseline

TRAP = Path(__file__).parents[2] / "inputs" / "traps" / "group-without-test-positives.csv"
OWN_RATES = "metric in ['selection_rate', 'tpr', 'fpr'] and method != 'frontier'"


class Broken(Baseline):
    control = False

    def repair(self, train):
        raise RuntimeError("no luck")


def table_of(groups):
    """A table with so many unfavorable and favorable rows in each group."""
    rows = [(f"g{group}", label) for group, sizes in enumerate(groups) for label in (0, 1) for _ in range(sizes[label])]
    table = pd.DataFrame(rows, columns=["group", "y"])
    table["x"] = (table["y"] + np.random.default_rng(0).normal(size=len(table))).round(1)
    return from_frame(table, label="y", favorable=1, protected="group", name="odd")


small_group = st.tuples(st.sampled_from([0, 1, 2, 9, 30]), st.sampled_from([0, 1, 2, 9, 30])).filter(sum)


@settings(derandomize=True, database=None, deadline=None, max_examples=8, suppress_health_check=list(HealthCheck))
@given(st.lists(small_group, min_size=1, max_size=3), st.sampled_from(["equalized-odds", "impact-ratio", "auc-gap"]))
@example([(0, 1)], "demographic-parity")
@example([(30, 0)], "equal-opportunity")
def test_any_groups_get_a_report_with_every_chart(tmp_path_factory, groups, criterion):
    methods = ["baseline", "reweighing", "threshold-optimizer"]
    study = Study(
        name="odd",
        datasets=[table_of([(40, 40), *groups])],
        methods=methods,
        seeds=2,
        criteria=[criterion],
        own_method="reweighing",
        frontiers=False,
    )
    with pytest.MonkeyPatch.context() as patch:  # Charts are drawn below, without the time that saving them takes.
        patch.setattr("evenhand.reports.charts.chart.Chart.images", lambda chart: dict.fromkeys(chart.paths, b""))
        results = run(study, out=tmp_path_factory.mktemp("odd"), jobs=1, quiet=True)
    assert results.tidy["value"].isna().equals(results.tidy["note"] != "")
    assert all(chart.draw().axes for chart in results.plots.values())
    people = results.predictions("baseline", split=None).groupby(["seed", "split", "group"]).size()
    shown = results.tidy.query(OWN_RATES).dropna(subset="value")
    assert (people.reindex(pd.MultiIndex.from_frame(shown[["seed", "split", "group"]])) >= 5).all()


def test_a_one_row_group_gets_a_report_that_says_why_gaps_are_undefined(cli):
    roles = ["--label", "repaid", "--favorable", "yes", "--protected", "sex"]
    done = cli("run", "--data", TRAP, *roles, "--method", "baseline", "--seeds", 1, "--jobs", 1, "--out", "out")
    assert done.exit_code == 0
    assert "The gap is undefined in some splits, where group female." in Path("out/report.md").read_text(
        encoding="utf-8"
    )


def test_people_are_counted_and_not_their_rows(small_run, make_loans):
    data = make_loans(1500, shares=(0.5, 0.4, 0.1))
    people = pd.Series(np.where(data.groups == "c", np.arange(1500) % 8, np.arange(1500) + 8), index=data.y.index)
    results = small_run([replace(data, people=people)], ["baseline"], metrics=["accuracy", "group_auc"])
    assert results.predictions("baseline").query("group == 'c'").groupby("seed").size().min() > 15
    own = results.tidy.query("group == 'c'")
    assert own["value"].isna().all()
    assert set(own["note"]) == {"group c has fewer than 5 people in these rows"}
    assert results.summary.query("group == 'c'")[["mean", "low", "high"]].isna().all(axis=None)
    assert results.tidy.query("group == 'b'")["value"].notna().all()


def test_no_gap_gives_away_the_rate_of_a_tiny_group(small_run):
    methods = ["baseline", "reweighing"]
    results = small_run([table_of([(300, 300), (5, 5)])], methods, own_method="reweighing")
    assert results.predictions("baseline", seed=0)["group"].value_counts().min() == 3
    values = results.tidy.query("setting != 'data'").groupby("metric")["value"].count()
    assert values[["risk_difference", "disparate_impact", "equalized_odds", "npi"]].sum() == 0
    assert values["accuracy"] > 0
    assert results.leaderboard.filter(regex="gap").select_dtypes("number").isna().all(axis=None)
    assert {one.why_undefined for one in results.leaderboards} == {"group g1 has fewer than 5 people in these rows"}
    tests = [pair for one in results.leaderboards for pair in one.own_comparisons if pair.measure == "unfairness"]
    assert {np.isnan(pair.difference.mean) for pair in tests} == {True}


def test_a_training_tables_gap_does_not_give_away_a_tiny_groups_labels(small_run):
    results = small_run([table_of([(300, 300), (1, 3)])], ["baseline"])
    gaps = results.tidy.query("metric == 'dataset_risk_difference'")
    assert (gaps["value"].count(), set(gaps["note"])) == (0, {"group g1 has fewer than 5 people"})


@pytest.mark.parametrize("frontiers", [False, True])
def test_a_run_whose_only_method_fails_still_reports(frontiers, make_loans, tmp_path):
    datasets = [make_loans(300), replace(make_loans(300, seed=1), name="other")]
    study = Study(name="lost", datasets=datasets, methods=[Broken], seeds=1, frontiers=frontiers)
    results = run(study, out=tmp_path, jobs=1, quiet=True)
    assert "no luck" in (tmp_path / "report.md").read_text(encoding="utf-8")
    assert not [name for name in results.plots if name.startswith("not-drawn")]


@pytest.mark.parametrize("broken", ["gallery.rates_chart", "rates.looks"])
def test_a_chart_that_cannot_be_made_or_drawn_costs_nothing_else(broken, make_loans, tmp_path, monkeypatch):
    monkeypatch.setattr(f"evenhand.reports.charts.{broken}", lambda *args: 1 / 0)
    study = Study(name="s", datasets=[make_loans(300)], methods=["constant"], seeds=1, frontiers=False)
    with pytest.warns(RuntimeWarning, match=r"could not be drawn \(ZeroDivisionError"):
        run(study, out=tmp_path, jobs=1, quiet=True)
    assert len(pd.read_csv(tmp_path / "results.csv")) > 0
    assert (tmp_path / "report.html").is_file()


def test_a_datasets_warnings_lead_every_format(small_run, make_loans):
    results = small_run([replace(make_loans(300), warnings=("income nearly gives the label away",))], ["baseline"])
    for name in ("report.md", "report.tex", "report.html"):
        text = (results.folder / name).read_text(encoding="utf-8")
        assert 0 < text.index("nearly gives the label away") < text.index("Findings")
