from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from evenhand.bench import run

HOSTILE = ['<img src="missing.png" onerror="document.title=1">', "</td><script>document.title=2</script> $x_"]


@pytest.fixture(scope="module")
def results(make_loans, tmp_path_factory):
    data = make_loans(900)
    data = replace(data, groups=data.groups.cat.rename_categories(HOSTILE), privileged=HOSTILE[1], name="<b>R&D</b> 5%")
    methods = ["reweighing", "prejudice-remover", "massaging", "threshold-optimizer", "baseline"]
    return run(datasets=[data], methods=methods, seeds=2, out=tmp_path_factory.mktemp("html"), jobs=1, quiet=True)


@pytest.fixture
def page(results, show):
    return show(results.folder / "report.html")


def tip_at(page, element):
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    tip = page.find_element(By.ID, "Tip")
    return WebDriverWait(page, 30).until(lambda _: ActionChains(page).move_to_element(element).perform() or tip.text)


def test_nothing_is_fetched_and_every_figure_shows(page, results, assert_self_contained):
    assert_self_contained(len(results.document.charts) - len(page.find_elements(By.CLASS_NAME, "tradeoff")))


def test_hostile_names_stay_text_and_rates_are_one_click_away(page):
    rates = page.find_element(By.XPATH, "//details[summary/h3='Rates by group']")
    assert HOSTILE[0] not in rates.text
    rates.find_element(By.TAG_NAME, "summary").click()
    assert all(name in rates.text for name in HOSTILE)
    assert page.title == "Fairness methods compared"
    assert page.find_elements(By.TAG_NAME, "b") == []


def test_the_page_opens_with_a_small_table_and_a_large_figure(page):
    table, figure, findings = page.find_elements(By.CSS_SELECTOR, "main figure, .findings")[:3]
    assert table.get_attribute("id").startswith("best-")
    assert table.rect["y"] < 200
    assert figure.find_element(By.CLASS_NAME, "plot").rect["width"] > 800
    assert findings.text.startswith("Findings")


def test_terms_and_methods_are_explained_where_they_appear(page):
    main = page.find_element(By.CSS_SELECTOR, "[id^=main]")
    page.execute_script("arguments[0].closest('details').open = true", main)
    assert "NPI: Normalized prejudice index" in main.text
    assert "Flip the labels" in tip_at(page, main.find_element(By.CSS_SELECTOR, "[data-method=massaging]"))
    term = page.find_element(By.XPATH, "//figcaption/span[.='validation rows']")
    assert "kept out of training" in tip_at(page, term)


def test_a_mark_is_named_and_a_method_can_be_picked_out(page, results):
    mark = page.find_element(By.CSS_SELECTOR, ".plot [aria-label=Massaging]")
    accuracy = results.tidy.query("method == 'massaging' and metric == 'accuracy' and split == 'test'")["value"].mean()
    assert f"Massaging: {accuracy:.3f} at" in tip_at(page, mark)
    page.find_element(By.XPATH, "//*[@class='legend']/button[.='Reweighing']").click()
    picked = page.find_elements(By.CSS_SELECTOR, ".plot .picked use")
    assert [one.get_attribute("aria-label") for one in picked] == ["Reweighing"]


def test_a_phone_in_dark_mode_gets_a_dark_page_and_no_sideways_scrolling(results, show):
    page = show(results.folder / "report.html", 375)
    page.execute_script("document.querySelectorAll('main details').forEach(one => one.open = true)")
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert page.execute_script("return getComputedStyle(document.body).backgroundColor") == "rgb(21, 25, 29)"


def test_the_same_names_compile_in_latex(results, compile_latex):
    assert "<b>R&D</b> 5%" in compile_latex(results.folder / "report.tex")
