import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from evenhand.bench import Study, run
from evenhand.bench.analysis.framing import context_of
from evenhand.bench.analysis.ranking import could_be_best, rank_across_tasks
from evenhand.bench.analysis.task import Point, SettingResult, Task
from evenhand.bench.analysis.tradeoff import Attained, Entrant, TaskScores, score_task, tradeoff_score
from evenhand.bench.store.manifest import CellInfo, ContenderId
from evenhand.metrics import METRICS
from evenhand.reports.charts.marks import MethodMarks
from evenhand.reports.charts.ranking import time_chart
from evenhand.reports.composing import ranking_part
from evenhand.reports.document import Document
from evenhand.reports.ranking import ranking_verdict
from evenhand.reports.run_info import DatasetInfo, GroupInfo, MethodInfo, RunInfo
from evenhand.reports.tables.ranking import overall_table, ranking_frame, score_tables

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


def dataset(number, own_id=None):
    """Even numbers are about work, and the first six are large."""
    name, rows = f"dataset-number-{number}", 20_000 if number < 6 else 500
    card, groups = {"domain": ["work", "health"][number % 2]}, {"all": GroupInfo(rows=rows, people=rows, base_rate=0.5)}
    usual = {"protected": "sex", "privileged": None, "notes": [], "sha256": ""}
    return DatasetInfo(name=name, id=own_id or name, title=name, card=card, groups=groups, **usual)


def ranking_of(scores, ids=None, uses_group=(), only=None):
    """Rank made-up scores, with a row for each task and a column for each method. m0 has no time on the first task."""
    datasets = [dataset(number, ids and ids[number]) for number in range(len(scores))]
    methods = {
        f"m{at}": MethodInfo(title=f"Exponentiated method {at}", kind="inprocessor", needs_group=at in uses_group)
        for at in range(len(scores[0]))
    }
    context = context_of(RunInfo(title="", protocol="", datasets=datasets, methods=methods))

    def attained(score, task, at):
        seconds = (task + 1) * (at + 1) if task or at else np.nan
        classifiers = ["boosting", "boosting" if (task + at) % 3 else "logistic", "logistic"]
        return Attained(score, abs(1 - score) / 7, seconds, classifiers)

    tasks = []
    for task in only or range(len(scores)):
        ran = {at: score for at, score in enumerate(scores[task]) if score is not None}
        found = {Entrant(f"m{at}", "", at in uses_group): attained(score, task, at) for at, score in ran.items()}
        tasks.append(TaskScores(datasets[task], PARITY, "", plain_gap=0.3, attained=found))
    return rank_across_tasks(tasks, context), context


def test_each_seeds_validation_rows_choose_the_classifier_and_the_fairest_setting():
    points = {  # By seed and classifier: the (gap, objective) of each setting, on validation rows and on test rows.
        (0, "tree"): [((0, 0.8), (0.1, 0.8)), ((0.1, 0.7), (0.01, 0.7))],
        (0, "net"): [((0.1, 0.8), (0, 0.8))],
        (1, "tree"): [((0.1, 0.75), (0, 0.8))],
        (1, "net"): [((0.1, 0.8), (0.05, 0.78))],
    }
    data, results = dataset(0), []
    plain = [(seed, "plain", "tree", [((0.2, 0.8), (0.2, 0.8))]) for seed in (0, 1)]
    for seed, method, classifier, settings_ in [*plain, *((s, "m", c, own) for (s, c), own in points.items())]:
        for strength, both in enumerate(settings_):
            whose = {"dataset": data.name, "protected": "sex", "method": method, "classifier": classifier, "seed": seed}
            contenders = [ContenderId(params="{}", classifier=classifier)]
            cell = CellInfo(**whose, params=f'{{"s": {strength}}}', contenders=contenders, contents="counts", key="")
            validation, test = (Point(objective, {PARITY.id: gap}, False) for gap, objective in both)
            results.append(SettingResult(cell, validation, test, {}, False, fit_seconds=len(classifier)))
    methods = {"plain": MethodInfo(title="P", kind="preprocessor", control=True), "m": MethodInfo(title="M", kind="x")}
    context = context_of(RunInfo(title="", protocol="", datasets=[data], methods=methods))
    constants = dict.fromkeys((0, 1), (0.7, 0.7))
    task = Task(context, data, [one.cell for one in results], {}, results, constants, why_not_counted={})
    (found,) = score_task(task, PARITY).attained.values()
    # On test rows the other classifier would have scored 1 in both seeds.
    assert (found.classifiers, found.aim) == (["tree", "net"], "fixed")
    assert found[:3] == pytest.approx([(0.5 + 0.55) / 2, (0.1 + 0.05) / 2, (4 + 4 + 3) / 3])


def test_times_are_compared_only_on_tasks_where_every_method_has_one():
    ranking, context = ranking_of([[0.8, 0.6], [0.6, 0.7], [0.7, 0.5], [0.9, None]])
    assert ranking_frame([ranking], context)["fit_seconds"].tolist() == [2.5, 5]
    notes = " ".join(note.text for note in overall_table(ranking, ranking.everyone, context).notes)
    assert "every method has a time: dataset-number-1 by sex; dataset-number-2 by sex." in notes
    (axes,) = time_chart(ranking, MethodMarks({}, context), context).draw().axes
    assert np.ravel([line.get_xydata() for line in axes.lines[:2]]) == pytest.approx([2.5, 0.75, 5, 0.45])


def test_tasks_on_one_dataset_count_as_one_and_a_method_that_did_not_run_scores_0():
    ranking, context = ranking_of([[0.8, 0.6], [0.6, 0.7], [0.1, None]], ids=["a", "a", "b"], uses_group=[0])
    found = ranking_frame([ranking], context)
    assert found["score"].tolist() == pytest.approx([0.4, 0.325])
    assert found[["mean_rank", "tasks", "needs_group"]].to_numpy().tolist() == [[1.25, 3, True], [1.75, 2, False]]
    assert found["smallest_gap"].tolist() == pytest.approx([(0.3 / 7 + 0.9 / 7) / 2, (0.35 / 7 + 0.3) / 2])
    assert [(row.method, row.mean_rank) for row in ranking.without_group.rows] == [("m1", 1)]


def test_the_interval_and_the_test_of_each_pair_are_students():
    scores = np.random.default_rng(0).normal([0.6, 0.45], 0.08, (10, 2))
    ranking, _ = ranking_of(scores.tolist())
    low, high = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert (ranking.everyone.rows[0].score.low, ranking.everyone.rows[0].score.high) == pytest.approx((low, high))
    (pair,) = ranking.everyone.wins
    assert (pair.wins, pair.p_value) == (
        (scores[:, 0] > scores[:, 1]).sum(),
        pytest.approx(stats.ttest_rel(*scores.T).pvalue),
    )


@given(arrays(float, st.tuples(st.integers(1, 7), st.integers(1, 4)), elements=st.floats(0, 1.25, width=16)))
@settings(max_examples=40, deadline=None)
def test_under_five_datasets_each_has_its_score_and_nothing_has_an_interval(scores):
    ranking, context = ranking_of(scores.tolist())
    first = scores[:, int(ranking.everyone.rows[0].method[1:])]
    table, has_interval = overall_table(ranking, ranking.everyone, context), len(scores) >= 5
    assert has_interval or "95% interval" not in " ".join(ranking_verdict(ranking, context))
    assert ranking_frame([ranking], context)["low"].notna().tolist() == [has_interval] * scores.shape[1]
    assert bool(table.rows[0][3].aside) == ("95% interval" in table.caption) == has_interval
    if 1 < len(scores) < 5:
        assert [cell.text for cell in table.rows[0][4 : 4 + len(scores)]] == [f"{score:.2f}" for score in first]


def test_a_ranking_that_rules_nobody_out_gives_the_lead_and_says_that_it_cannot_tell():
    scores = np.random.default_rng(0).normal([0.52, 0.5], 0.1, (12, 2))
    scores = scores[:, np.argsort(-scores.mean(axis=0))]
    (said,) = ranking_verdict(*ranking_of(scores.tolist()))
    lead, low, high = map(float, re.findall(r"-?\d\.\d+", said.partition("it is")[2].replace("−", "-")))
    assert "cannot tell" in said
    assert (low, high) == pytest.approx(stats.ttest_rel(*scores.T).confidence_interval(), abs=0.0005)
    assert lead == pytest.approx(np.subtract(*scores.T).mean(), abs=0.005)


def test_a_tie_for_the_highest_score_is_no_lead():
    (said,) = ranking_verdict(*ranking_of([[0, 0], [0, 0]]))
    assert "shares the highest trade-off score" in said


def test_a_steady_lead_is_real_and_a_yes_below_a_no_is_explained():
    ranking, context = ranking_of([[0.8, 0.75 + task / 1000, 0.3 + 0.7 * (task % 2)] for task in range(6)])
    first_sentence = ranking_verdict(ranking, context)[0].partition(". ")[0]
    assert re.search("method 0 leads .* ahead of Exponentiated method 1 .* that lead is real: it is", first_sentence)
    table = overall_table(ranking, ranking.everyone, context)
    assert [(row[0].text, row[4].text) for row in table.rows] == [("1", "yes"), ("2", "no"), ("3", "yes*")]
    assert any("A star marks a yes below a no" in note.text for note in table.notes)


def test_the_page_ranks_what_a_reader_picks_as_a_study_of_only_that_would(tmp_path, browser):
    scores = np.random.default_rng(3).normal(np.linspace(0.8, 0.3, 9), np.linspace(0.02, 0.25, 9), (12, 9)).clip(min=0)
    scores = [[*own[:-1], None if task == 2 else own[-1]] for task, own in enumerate(scores.tolist())]

    def part_of(tasks):
        ranking, context = ranking_of(scores, uses_group=[0, 4], only=list(tasks))
        return ranking_part([ranking], context)

    def check(tasks, *, is_blind=False):
        part = part_of(tasks)
        headings, *rows = browser.execute_script(
            "return [...document.querySelectorAll('.ranking tr:not([hidden])')]"
            ".map((row) => [...row.cells].map((cell) => [...cell.childNodes]"
            ".filter((node) => node.nodeName !== 'SUP').map((node) => node.textContent).join('')))"
        )
        table = part.tables[is_blind]
        expected = [dict(zip(table.headings, row, strict=True)) for row in table.rows]
        for place, heading in enumerate(heading.replace("\xa0", " ") for heading in headings):
            cells = [row.get(heading) for row in expected]
            assert [row[place] for row in rows] == [f"{c.text} {c.aside}".strip() if c else "–" for c in cells]
        said = browser.find_elements(By.CSS_SELECTOR, ".ranking .findings p")
        assert [paragraph.text for paragraph in said] == part.findings[is_blind:]

    def choose(name, text):
        Select(browser.find_element(By.NAME, name)).select_by_visible_text(text)

    (tmp_path / "page.html").write_text(Document(title="", parts=[part_of(range(12))]).to_html(), encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    copy = browser.find_element(By.CSS_SELECTOR, ".ranking .copy")
    check(range(12))
    browser.find_element(By.CSS_SELECTOR, "[value=dataset-number-3]").click()
    check([task for task in range(12) if task != 3])
    assert not copy.is_displayed()  # It would copy other values than those on the screen.
    choose("domain", "work")
    check(range(0, 12, 2))
    choose("access", "group-blind only")
    check(range(0, 12, 2), is_blind=True)
    choose("size", "under 10,000 rows")
    check([6, 8, 10], is_blind=True)
    for task in (6, 8, 10):
        browser.find_element(By.CSS_SELECTOR, f"[value=dataset-number-{task}]").click()
    assert browser.find_element(By.CSS_SELECTOR, ".ranking .findings").text.startswith("Nothing that is picked")
    browser.find_element(By.CSS_SELECTOR, "[type=reset]").click()
    WebDriverWait(browser, 10).until(lambda _: copy.is_displayed())
    check(range(12))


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
    # Without its box that shrinks, a table that is too wide would be overfull.
    body = "".join(table.to_latex() for table in tables)
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\renewcommand{\resizebox}[3]{#3}"
    lengths = {"textwidth": 7, "textheight": 9, "oddsidemargin": -0.25, "topmargin": -0.5}
    size = "".join(rf"\setlength{{\{name}}}{{{inches}in}}" for name, inches in lengths.items())
    (tmp_path / "paper.tex").write_text(rf"{preamble}{size}\begin{{document}}{body}\end{{document}}")
    text = compile_latex(tmp_path / "paper.tex")
    assert len(tables) == 2
    assert "continued" not in text
    assert text.count("Exponentiated method 45") == 2


def test_a_run_ranks_the_tasks_that_count_and_names_the_others(make_loans, tmp_path, capsys):
    datasets = [replace(make_loans(2500, seed=seed), name=f"loans{seed}") for seed in range(2)]
    fair = make_loans(2500)
    datasets.append(
        replace(fair, name="fair", groups=fair.groups.sample(frac=1, random_state=0).set_axis(fair.y.index))
    )
    methods = ["baseline", "reweighing", {"id": "prejudice-remover", "grid": {"eta": [5, 30]}}]
    study = Study(name="across", datasets=datasets, methods=methods, seeds=2, frontiers=False)
    results = run(study, out=tmp_path, jobs=1, quiet=True)
    found = pd.read_csv(tmp_path / "ranking.csv").set_index("method")
    assert list(found) == [
        *("criterion", "classifier", "needs_group", "score", "low", "high", "mean_rank", "tasks"),
        *("place", "could_be_best", "smallest_gap", "fit_seconds"),
    ]
    assert found["place"].tolist() == [1, 2]
    assert (found["fit_seconds"] > 0).all()
    scores = results.summary.query("metric == 'tradeoff_score' and dataset != 'fair'").groupby("method")["mean"].mean()
    assert found["score"].to_dict() == pytest.approx(scores.drop("baseline").to_dict())
    assert scores["baseline"] == pytest.approx(0)
    assert found["tasks"].tolist() == [2, 2]
    assert "Not counted, for the reason given with each task: fair" in results.document.to_markdown()
    assert re.match("The ranking .* leaves this task out: .*95% interval", results.document.parts[-1].findings[-1])
    assert [section.title for section in results.tables["overview"].sections] == [
        f"{d.name} by group" for d in datasets
    ]
    for section, data in zip(results.tables["overview"].sections, datasets, strict=True):
        own = results.tables[f"main-{data.name}"].rows
        assert [[cell.text for cell in row[1:]] for row in section.rows] == [[c.text for c in row[1:]] for row in own]
    results.document.print()
    screen = capsys.readouterr().out
    assert screen.startswith("Accuracy and fairness.")
    assert re.findall("^On (.*?) by group, for", screen, flags=re.MULTILINE) == ["loans0", "loans1", "fair"]
    assert {
        "ranking-demographic-parity",
        "ranking-demographic-parity-without-group",
        "scores-demographic-parity",
    } < set(results.tables)
    assert len(results.plots["tradeoffs-demographic-parity"].draw().axes) == 3
    assert "time-demographic-parity" in results.plots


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
