import json
from dataclasses import replace

import pytest
from selenium.webdriver.common.by import By

from evenhand.bench import run

HOSTILE = ['<img src="missing.png" onerror="document.title=1">', "</td><script>document.title=2</script> $x_"]


@pytest.fixture(scope="module")
def results(make_loans, tmp_path_factory):
    data = make_loans(900)
    data = replace(data, groups=data.groups.cat.rename_categories(HOSTILE), privileged=HOSTILE[1], name="<b>R&D</b> 5%")
    methods = ["reweighing", "prejudice-remover", "massaging", "threshold-optimizer", "baseline"]
    return run(datasets=[data], methods=methods, seeds=2, out=tmp_path_factory.mktemp("html"), jobs=1, quiet=True)


@pytest.fixture(scope="module")
def page(results, browser):
    browser.get((results.folder / "report.html").as_uri())
    return browser


def test_nothing_is_fetched_and_every_figure_shows(page, results):
    events = [json.loads(entry["message"])["message"] for entry in page.get_log("performance")]
    requested = {
        event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in requested if not url.startswith(("data:", "chrome"))} == {page.current_url}
    assert page.get_log("browser") == []
    widths = page.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(results.plots) > 0
    assert min(widths) > 0


def test_hostile_names_stay_text_and_rates_are_one_click_away(page):
    rates = page.find_element(By.XPATH, "//details[summary='Rates by group']")
    assert HOSTILE[0] not in rates.text
    rates.find_element(By.TAG_NAME, "summary").click()
    assert all(name in rates.text for name in HOSTILE)
    assert page.title == "Fairness methods compared"
    assert page.find_elements(By.TAG_NAME, "b") == []


def test_a_click_sorts_by_number_within_each_section(page):
    table = page.find_element(By.CSS_SELECTOR, "[id^=main]")

    def gaps():
        cells = table.find_elements(By.CSS_SELECTOR, "tbody:first-of-type td:nth-child(3)")
        return [float(cell.get_attribute("data-value").replace("−", "-")) for cell in cells]

    page.execute_script("arguments[0].closest('details')?.setAttribute('open', '')", table)
    unsorted = gaps()
    assert len(set(unsorted)) == 4
    for descending in (False, True):
        table.find_elements(By.TAG_NAME, "button")[2].click()
        assert gaps() == sorted(unsorted, reverse=descending)


def test_a_phone_needs_no_sideways_scrolling(page):
    size = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    assert page.execute_script("return document.documentElement.scrollWidth") <= 375


def test_the_same_names_compile_in_latex(results, compile_latex):
    assert "<b>R&D</b> 5%" in compile_latex(results.folder / "report.tex")
