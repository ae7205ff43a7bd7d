import base64
import hashlib
import io
import shlex
import subprocess
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By

from evenhand.bench import audit

HOSTILE = ['<img src="missing.png" onerror="document.title=1">', "</td><script>document.title=2</script> $x_"]
OPTIONS = {"label": "paid", "favorable": 1, "score": "score", "protected": "<b>R&D</b>", "threshold": 0.5}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=800)
    score = rng.beta(2 + 2 * group, 2).round(2)
    table = pd.DataFrame({"<b>R&D</b>": np.array(HOSTILE)[group], "score": score, "paid": rng.binomial(1, score)})
    table.iloc[:7, 0] = None
    path = tmp_path_factory.mktemp("audit") / "loans & co.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def found(file):
    return audit(file, **OPTIONS, require="four_fifths>=0.8", scan=True)


@pytest.fixture(scope="module")
def html(found, file):
    file.with_suffix(".html").write_text(found.to_html(), encoding="utf-8")
    return file.with_suffix(".html")


@pytest.fixture
def page(html, show):
    return show(html)


def test_nothing_is_fetched_and_every_figure_shows(page, found, assert_self_contained):
    assert_self_contained(7)
    assert len(found.plots) == 7


def test_the_page_opens_with_findings_and_names_stay_text(page):
    assert page.find_element(By.TAG_NAME, "h2").text == "Findings"
    findings = page.find_element(By.CLASS_NAME, "findings").text
    assert page.find_element(By.CLASS_NAME, "verdict").text.startswith("Not passed: the requirement four_fifths>=0.8")
    assert f"The group {HOSTILE[0]} is selected least" in findings
    assert (page.title, page.find_elements(By.TAG_NAME, "b")) == ("Audit of loans & co.csv", [])


def test_the_page_says_what_was_left_out_and_how_to_repeat_it(page, found, file, cli):
    assert "7 without '<b>R&D</b>'" in page.find_element(By.XPATH, "//section[h2='What was left out']").text
    digest, date, command = (one.text.partition(": ")[2] for one in page.find_elements(By.CSS_SELECTOR, "#Run p"))
    assert digest == hashlib.sha256(file.read_bytes()).hexdigest()
    assert (datetime.now(UTC) - datetime.fromisoformat(f"{date[:16]}Z")).days == 0
    assert cli(*shlex.split(command)[1:-1], "json").stdout.strip() == found.to_json()


def test_verdicts_sort_from_passed_to_failed_and_not_by_the_alphabet(decisions, show, tmp_path):
    table = decisions({"A": (300, 1000), "B": (500, 1000), "C": (700, 1000)})
    found = audit(table, prediction="decision", selected="yes", protected="group", require="selection_rate>=0.5")
    (tmp_path / "page.html").write_text(found.to_html(), encoding="utf-8")
    page = show(tmp_path / "page.html")
    page.find_element(By.CSS_SELECTOR, "#audit-requirements thead th:last-child").click()
    verdicts = page.find_elements(By.CSS_SELECTOR, "#audit-requirements td:last-child")
    assert [one.text for one in verdicts] == ["passed", "undecided", "failed"]


def test_print_keeps_every_column_of_the_widest_table(page, file, program):
    pdf = file.with_suffix(".pdf")
    pdf.write_bytes(base64.b64decode(page.print_page()))
    printed = subprocess.check_output([program("pdftotext"), pdf, "-"], text=True)
    assert all(word in printed for word in ("Findings", "Impact", "SHA-256"))


def test_a_phone_in_dark_mode_gets_light_text_and_no_sideways_scrolling(html, show):
    page = show(html, 375)
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    for tag in ("body", "td"):
        colors = (
            page.find_element(By.TAG_NAME, tag).value_of_css_property(name) for name in ("color", "background-color")
        )
        ink, paper = (int(color.partition("(")[2].partition(",")[0]) for color in colors)
        assert ink - paper > 150


def test_the_same_names_compile_in_latex(found, file, compile_latex):
    document = file.with_name("page.tex")
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    document.write_text(rf"{preamble}\begin{{document}}{found.to_latex()}\end{{document}}")
    assert "<b>R&D</b>" in compile_latex(document)


def test_each_row_of_a_copied_table_names_its_group_and_has_its_intervals(found):
    table = next(table for table in found.document.tables if table.name == "audit-groups")
    copied = pd.read_csv(io.StringIO(table.to_csv()))
    assert list(copied["Group"]) == [*sorted(HOSTILE), "Overall"]
    assert copied["Selection rate, 95% interval"].notna().all()
