from dataclasses import replace
from xml.etree import ElementTree

import pytest
from selenium.webdriver.common.by import By

from evenhand.bench import Study, run
from evenhand.reports.charts import tradeoff

METHODS = ["reweighing", "massaging", {"id": "threshold-optimizer", "sweep": True}, "baseline"]


@pytest.fixture(scope="module")
def results(make_loans, tmp_path_factory):
    """Four tasks stand for a large study, and three methods for a crowd."""
    datasets = [replace(make_loans(3000, seed=seed), name=f"loans{seed}") for seed in range(4)]
    study = Study(name="many", datasets=datasets, methods=METHODS, seeds=1, frontiers=False, budgets=[0.1, 0.2])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evenhand.reports.context.MANY_TASKS", 3)
        patch.setattr(tradeoff, "CROWD", 3)
        patch.setattr(tradeoff, "LEADERS", 1)
        yield run(study, out=tmp_path_factory.mktemp("many"), jobs=1, quiet=True)


def test_the_page_opens_with_the_ranking_and_folds_each_task_away(results, show):
    page = show(results.folder / "report.html")
    shown = [one.get_attribute("id") for one in page.find_elements(By.TAG_NAME, "figure") if one.is_displayed()]
    assert shown == ["ranking-demographic-parity", "Figure-ranking", "Figure-time-demographic-parity"]
    page.find_element(By.LINK_TEXT, "loans2 by group").click()
    assert page.find_element(By.ID, "best-loans2").is_displayed()


def side_by_side(page):
    figure = page.find_element(By.ID, "Figure-tradeoffs-demographic-parity")
    figure.find_element(By.XPATH, "../summary").click()
    return figure


@pytest.mark.parametrize("width", [1300, 375])
def test_the_legend_stays_in_view_down_to_the_last_panel(width, results, show):
    page = show(results.folder / "report.html", width)
    first = side_by_side(page).find_element(By.CSS_SELECTOR, ".legend button")
    page.execute_script("arguments[0].closest('figure').querySelector('.panel:last-child').scrollIntoView()", first)
    on_top = "const { x, y } = arguments[0].getBoundingClientRect(); return document.elementFromPoint(x + 30, y + 5)"
    assert page.execute_script(on_top, first) == first


def test_the_panels_are_those_of_the_datasets_that_are_picked(results, show):
    page = show(results.folder / "report.html")
    titles = side_by_side(page).find_elements(By.CLASS_NAME, "panel-title")
    page.find_element(By.CSS_SELECTOR, "[name=dataset][value=loans1]").click()
    assert [title.text[:6] for title in titles if title.is_displayed()] == ["loans0", "loans2", "loans3"]


def test_the_rankings_bars_are_as_long_as_the_scores_and_it_is_saved_as_svg(results):
    (axes,) = results.plots["ranking"].draw().axes
    lengths = [path.vertices[:, 0].max() for path in axes.collections[0].get_paths()]
    assert sorted(lengths) == pytest.approx(sorted(results.ranking["score"]))
    assert ElementTree.parse(results.folder / "figures" / "ranking.svg").getroot().tag.endswith("svg")


def test_a_tasks_small_table_has_its_leaderboards_winners(results):
    rows = [row for section in results.tables["best-loans0"].sections for row in section.rows]
    winners = results.leaderboard.query("dataset == 'loans0' and best")
    assert [(row[0].method, row[3].text) for row in rows if row[0].bold] == [
        (row.method, f"{row.accuracy:.3f}") for row in winners.itertuples()
    ]
    assert len(winners) > 0


def test_a_method_has_one_mark_in_every_figure_on_the_page_and_for_a_paper(results):
    tradeoffs = [chart for chart in results.plots.values() if chart.tradeoff]
    on_page = {(one.label, *one.mark) for chart in tradeoffs for one in chart.tradeoff.legend}
    assert len(on_page) == len({look[1:] for look in on_page}) == len(METHODS)
    lines = [line for chart in tradeoffs[:3] for line in chart.draw().legends[0].legend_handles]
    drawn = {(line.get_label(), line.get_color(), line.get_marker()) for line in lines}
    assert {look[0] for look in drawn - on_page} == {"Other methods"}


def test_a_crowded_figure_features_the_leaders_and_still_names_the_others(results):
    legend = results.plots["tradeoff-loans0-demographic-parity"].tradeoff.legend
    (pale,) = (one.label for one in legend if not one.is_featured)
    assert pale in ("Reweighing", "Massaging")


def test_a_large_study_keeps_to_the_chosen_settings_and_the_figures_across_tasks(results, capsys):
    assert {"main-loans0", "rates-loans0"} <= set(results.tables)
    assert "main-loans0-every-setting" not in results.tables
    assert results.tables["rates-loans0"].row_count == 2 * len(METHODS)
    figures = {path.stem for path in (results.folder / "figures").iterdir()}
    assert figures == {"ranking", "tradeoffs-demographic-parity", "time-demographic-parity"}
    assert results.plots["rates-loans0"].draw().axes
    results.document.print()
    assert "Leaderboard" not in capsys.readouterr().out


def test_the_report_compiles_with_its_fonts_embedded(results, compile_latex):
    text = compile_latex(results.folder / "report.tex")
    assert "Trade-off score (higher is better)" in text
