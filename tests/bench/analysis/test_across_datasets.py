import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from evenhand.bench import Study, run
from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.ranking import could_be_best, rank_across_tasks
from evenhand.bench.analysis.tradeoff import Scored, TaskScores, tradeoff_score
from evenhand.metrics import METRICS
from evenhand.reports.charts.mean_ranks import mean_rank_chart
from evenhand.reports.ranking import ranking_verdict
from evenhand.reports.run_info import DatasetInfo, MethodInfo, RunInfo
from evenhand.reports.tables.ranking import leaders_table, overall_table, ranking_frame, score_tables

ANCHORS = [[0, 0.7], [0.2, 0.8]]
PARITY = METRICS.criterion("demographic-parity")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([[0, 0.8]], 1),
        ([[0.1, 0.75]], 0),
        ([[0.1, 0.72]], 0),
        ([[0.1, 0.8]], 0.5),
        ([[0.05, 0.78], [0.1, 0.76], [np.nan, 0.9]], 0.55),
        ([[0.4, 1.1]], 1),
    ],
)
def test_the_score_is_the_hulls_area_above_the_line_as_a_share_of_the_triangle(settings, expected):
    points = np.array(ANCHORS + settings)
    assert tradeoff_score(points, points) == pytest.approx(expected, abs=1e-9)


def test_a_setting_that_validation_rows_pass_over_cannot_score_on_test_rows():
    validation, test = np.array([*ANCHORS, [0.1, 0.8], [0.1, 0.76]]), np.array([*ANCHORS, [0.1, 0.775], [0, 0.8]])
    assert tradeoff_score(validation, test) == pytest.approx(0.25)


def ranking_of(scores, ids=None, uses_group=()):
    """Rank made-up scores, with a row for each task and a column for each method."""
    names = [f"dataset-number-{task}" for task in range(len(scores))]
    usual = {"protected": "sex", "groups": {}, "privileged": None, "card": {}, "notes": [], "sha256": ""}
    datasets = [
        DatasetInfo(name=name, id=own, title=name, **usual) for name, own in zip(names, ids or names, strict=True)
    ]
    methods = {
        f"m{at}": MethodInfo(title=f"Exponentiated method {at}", kind="inprocessor", needs_group=at in uses_group)
        for at in range(len(scores[0]))
    }
    context = context_of(RunInfo(title="", protocol="", datasets=datasets, methods=methods))
    tasks = [
        TaskScores(
            dataset,
            PARITY,
            "",
            means={Scored(f"m{at}", "boosting"): score for at, score in enumerate(own) if score is not None},
        )
        for dataset, own in zip(datasets, scores, strict=True)
    ]
    return rank_across_tasks(tasks, context), context


def test_tasks_on_one_dataset_count_as_one_and_a_method_that_did_not_run_scores_0():
    ranking, context = ranking_of([[0.8, 0.6], [0.6, 0.7], [0.1, None]], ids=["a", "a", "b"], uses_group=[0])
    found = ranking_frame([ranking], context)
    assert found["score"].tolist() == pytest.approx([0.4, 0.325])
    assert found[["mean_rank", "tasks", "needs_group"]].to_numpy().tolist() == [[1.25, 3, True], [1.75, 2, False]]
    assert [(row.method, row.mean_rank) for row in ranking.without_group.rows] == [("m1", 1)]


def test_the_interval_is_near_students_and_wins_carry_wilcoxons_test():
    scores = np.random.default_rng(0).normal([0.6, 0.45], 0.08, (10, 2))
    ranking, _ = ranking_of(scores.tolist())
    low, high = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert (ranking.everyone.rows[0].score.low, ranking.everyone.rows[0].score.high) == pytest.approx(
        (low, high), abs=0.005
    )
    (pair,) = ranking.everyone.wins
    assert (pair.wins, pair.p_value) == ((scores[:, 0] > scores[:, 1]).sum(), stats.wilcoxon(*scores.T).pvalue)


@given(arrays(float, st.tuples(st.integers(1, 7), st.integers(1, 4)), elements=st.floats(0, 1.25, width=16)))
@settings(max_examples=40, deadline=None)
def test_under_five_datasets_each_has_its_score_and_nothing_has_an_interval(scores):
    ranking, context = ranking_of(scores.tolist())
    first, tables = (
        scores[:, int(ranking.everyone.rows[0].method[1:])],
        [overall_table(ranking, ranking.everyone, context), leaders_table([ranking], context)],
    )
    said = " ".join(ranking_verdict(ranking, context))
    has_interval = len(scores) >= 5
    assert ("95% interval" in said) == has_interval
    assert ranking_frame([ranking], context)["low"].notna().tolist() == [has_interval] * scores.shape[1]
    for table in tables:
        row = table.sections[0].rows[0]
        assert bool(row[2].aside) == ("95% interval" in table.caption) == has_interval
        if 1 < len(scores) < 5:
            assert [cell.text for cell in row[3 : 3 + len(scores)]] == [f"{score:.2f}" for score in first]
            assert all(f"{score:.2f} on dataset-number-{place}" in said for place, score in enumerate(first))


def test_a_ranking_that_rules_nobody_out_gives_the_lead_and_says_that_it_cannot_tell():
    scores = np.random.default_rng(0).normal([0.52, 0.5], 0.1, (12, 2))
    scores = scores[:, np.argsort(-scores.mean(axis=0))]
    (said,) = ranking_verdict(*ranking_of(scores.tolist()))
    lead, low, high = map(float, re.findall(r"-?\d\.\d+", said.partition("Its lead")[2].replace("−", "-")))
    assert "cannot tell" in said
    assert (low, high) == pytest.approx(stats.ttest_rel(*scores.T).confidence_interval(), abs=0.015)
    assert lead == pytest.approx(np.subtract(*scores.T).mean(), abs=0.005)


def test_a_tie_for_the_highest_score_is_no_lead():
    (said,) = ranking_verdict(*ranking_of([[0, 0], [0, 0]]))
    assert "shares the highest trade-off score" in said


def test_a_rival_that_wins_almost_everywhere_is_not_counted_as_beaten_by_one_lucky_dataset():
    ranking, _ = ranking_of([[0.10, 0.11 + place / 1000] for place in range(14)] + [[1.0, 0.1]])
    assert [(row.method, row.beats) for row in ranking.everyone.rows] == [("m0", 0), ("m1", 1)]


@pytest.mark.parametrize(("datasets", "methods"), [(5, 3), (5, 56), (13, 3), (13, 56)])
def test_a_method_that_ties_for_the_best_is_seldom_ruled_out(datasets, methods):
    rng, spreads = np.random.default_rng(0), np.linspace(1, 10, methods)
    # Equal means of 0.3, from skewed scores with unequal spreads, on datasets that differ in difficulty.
    scores = rng.beta(spreads, 7 * spreads / 3, (1000, datasets, methods)) * rng.uniform(0.3, 1.7, (1000, datasets, 1))
    ruled_out = np.mean([~could_be_best(one) for one in scores], axis=0)
    assert ruled_out.mean() <= 0.05
    assert ruled_out.max() <= 0.07


def test_many_methods_do_not_hide_that_some_are_far_behind():
    noise = np.random.default_rng(0).normal(0, 0.1, (13, 56))
    is_in = could_be_best(noise + np.repeat([0.7, 0.1], 28))
    assert is_in[:28].mean() > 0.9
    assert not is_in[28:].any()
    assert could_be_best(noise[:4] + np.repeat([0.7, 0.1], 28)).all()


def test_a_large_ranking_fits_pages_of_a_two_column_paper_unshrunk(tmp_path, compile_latex):
    scores = np.random.default_rng(0).normal(np.linspace(0.8, 0, 46), 0.1, (18, 46)).clip(min=0)
    ranking, context = ranking_of(scores.tolist(), uses_group=range(0, 46, 3))
    tables = [overall_table(ranking, ranking.everyone, context), *score_tables(ranking, context)]
    (tmp_path / "ranks.pdf").write_bytes([*mean_rank_chart(ranking, ranking.everyone, context).images().values()][1])
    # Without its box that shrinks, a table that is too wide would be overfull.
    body = (
        "".join(table.to_latex() for table in tables)
        + r"\begin{figure}\includegraphics[width=\linewidth]{ranks}\end{figure}"
    )
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\renewcommand{\resizebox}[3]{#3}"
    lengths = {"textwidth": 7, "textheight": 9, "oddsidemargin": -0.25, "topmargin": -0.5}
    size = "".join(rf"\setlength{{\{name}}}{{{inches}in}}" for name, inches in lengths.items())
    (tmp_path / "paper.tex").write_text(rf"{preamble}{size}\begin{{document}}{body}\end{{document}}")
    text = compile_latex(tmp_path / "paper.tex")
    assert len(tables) == 2
    assert "continued" not in text
    assert text.count("Exponentiated method 45") == 3


def test_a_run_ranks_the_tasks_that_count_and_names_the_others(make_loans, tmp_path):
    datasets = [replace(make_loans(2500, seed=seed), name=f"loans{seed}") for seed in range(2)]
    fair = make_loans(2500)
    datasets.append(
        replace(fair, name="fair", groups=fair.groups.sample(frac=1, random_state=0).set_axis(fair.y.index))
    )
    methods = ["baseline", "reweighing", {"id": "prejudice-remover", "grid": {"eta": [5, 30]}}]
    study = Study(name="across", datasets=datasets, methods=methods, seeds=2, frontiers=False)
    results = run(study, out=tmp_path, jobs=1, quiet=True)
    found = pd.read_csv(tmp_path / "ranking.csv").set_index("method")
    assert [
        "criterion",
        *found.columns[1:],
    ] == ["criterion", "classifier", "needs_group", "score", "low", "high", "mean_rank", "tasks"]
    scores = results.summary.query("metric == 'tradeoff_score' and dataset != 'fair'").groupby("method")["mean"].mean()
    assert found["score"].to_dict() == pytest.approx(scores.drop("baseline").to_dict())
    assert scores["baseline"] == pytest.approx(0)
    assert found["tasks"].tolist() == [2, 2]
    assert "Not counted: fair by group, because" in results.document.parts[0].findings[1]
    assert "95% interval" in results.document.parts[0].findings[1]
    assert {
        "ranking-demographic-parity",
        "ranking-demographic-parity-without-group",
        "scores-demographic-parity",
    } < set(results.tables)
    assert len(results.plots["tradeoffs-demographic-parity"].draw().axes) == 3
    assert "ranks-demographic-parity" in results.plots


def test_rates_of_a_bias_are_the_columns_of_a_table_and_the_axis_of_a_plot(make_loans, tmp_path):
    dataset = {"id": "loans", "given": make_loans(900), "bias": {"kind": "labels", "group": "b", "rate": [0, 0.4]}}
    methods = ["baseline", {"id": "prejudice-remover", "grid": {"eta": [5, 30]}}]
    plots = [{"name": "spoiled", "parameter": "bias_rate", "metrics": ["accuracy"]}]
    study = Study(name="bias", datasets=[dataset], methods=methods, seeds=2, plots=plots, frontiers=False)
    results = run(study, out=tmp_path, jobs=1, quiet=True)
    table = results.tables["bias-loans-labels"]
    accuracies = results.summary.query("method == 'baseline' and metric == 'accuracy' and split == 'test'")["mean"]
    assert table.headings[1:3] == ["Accuracy ↑, bias 0", "Accuracy ↑, bias 0.4"]
    assert [len(section.rows) for section in table.sections] == [1, 1]
    assert [cell.text for cell in table.sections[1].rows[0][1:3]] == [f"{value:.3f}" for value in accuracies]
    (axes,) = results.plots["spoiled-loans-labels"].draw().axes
    assert [list(line.get_ydata()) for line in axes.lines].count(accuracies.tolist()) == 1
