"""Tiny groups, groups with one label, and things that fail: there is always a report, and it exposes nobody."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from evenhand.bench import Results, Study, audit, run
from evenhand.datasets import from_frame
from evenhand.methods import Baseline

TINY_GROUP = Path(__file__).parents[2] / "inputs" / "failing" / "tiny-group.csv"
OWN_RATES = "metric in ['selection_rate', 'tpr', 'fpr'] and method != 'frontier'"


class Broken(Baseline):
    control = False

    def repair(self, train):
        raise RuntimeError("no luck")


class BlindToG2(Baseline):
    """It learns nothing from the group g2, so a value that depends on that group has measured it."""

    def finish(self, train):
        self.repaired_, whole = train.take(np.flatnonzero(train.groups != "g2")), self.repaired_
        super().finish(train)
        self.repaired_ = whole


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
    values = results.tidy.groupby("metric")["value"].count()
    assert values[["dataset_risk_difference", "risk_difference", "disparate_impact", "npi"]].sum() == 0
    assert values["accuracy"] > 0
    assert results.leaderboard.filter(regex="gap").select_dtypes("number").isna().all(axis=None)
    assert {one.why_undefined for one in results.leaderboards} == {"group g1 has fewer than 5 people in these rows"}
    tests = [pair for one in results.leaderboards for pair in one.own_comparisons if pair.measure == "unfairness"]
    assert {pair.difference.is_defined for pair in tests} == {False}


def test_a_study_with_a_tiny_group_has_the_values_of_an_audit_of_its_predictions(small_run):
    data = from_frame(pd.read_csv(TINY_GROUP), label="repaid", favorable="yes", protected="sex")
    results = small_run([data], ["baseline"], seeds=1)
    rows = results.predictions("baseline")
    assert rows["group"].value_counts()["diverse"] == 1
    audited = audit(rows, label="label", favorable=1, prediction="decision", protected="group").by("group")
    shown = results.summary.query("split == 'test' and group == ''").set_index("metric")
    for name in ("accuracy", "risk_difference", "disparate_impact", "equalized_odds"):
        found = audited.metrics[name]
        assert shown.loc[name, ["mean", "low", "high"]].tolist() == pytest.approx([found.value, found.low, found.high])
    assert {one.why_undefined for one in results.leaderboards} == {""}


def test_no_value_changes_with_the_labels_of_a_tiny_group(small_run):
    data = table_of([(150, 150), (100, 50), (2, 2)])
    swapped = replace(data, y=data.y.mask(data.groups == "g2", 1), X=data.X.mask(data.groups == "g2", 3.0, axis=0))
    values = []
    for one in (data, swapped):
        # The tiny group comes last, so the other groups' rows are split alike.
        study = {"seeds": 1, "frontiers": True, "metrics": ["accuracy", "pearson"]}
        results = small_run([one], [BlindToG2], **study)
        values.append(results.tidy.query("metric != 'near_constant'"))
    assert values[0].query("method == 'frontier'")["value"].notna().all()
    assert values[0].query("metric == 'dataset_risk_difference'")["value"].notna().all()
    pd.testing.assert_frame_equal(*values)


def test_a_stored_label_gap_that_rests_on_a_tiny_group_is_not_shown(small_run):
    results = small_run([table_of([(100, 100), (100, 50), (1, 2)])], ["baseline"], seeds=1)
    assert results.tidy.query("metric == 'dataset_risk_difference'")["value"].notna().all()
    for path in (results.folder / "store").glob("*.npz"):  # Release 0.2 measured every group, and marked none.
        with np.load(path) as archive:
            arrays = {name: archive[name] for name in archive if name != "groups"}
        np.savez(path, **arrays)
    gaps = Results.read(results.folder).tidy.query("metric == 'dataset_risk_difference'")
    assert (gaps["value"].count(), set(gaps["note"])) == (0, {"group g2 has fewer than 5 people"})


def test_a_table_of_nothing_but_tiny_groups_has_no_value(small_run):
    results = small_run([table_of([(5, 5), (5, 5)])], ["baseline"], frontiers=True)
    assert results.tidy.query("metric != 'near_constant'")["value"].count() == 0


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
