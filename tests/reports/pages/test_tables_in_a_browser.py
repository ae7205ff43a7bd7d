import base64
import csv
import io
import re
import subprocess
from dataclasses import replace

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from evenhand.reports.document import Document, Part
from evenhand.reports.tables.table import Note, Section, Table, TableCell


def cells(*texts):
    return list(map(TableCell, texts))


def table(name, headings, *sections, **more):
    sections = [Section("", [cells(*row) for row in rows]) for rows in sections]
    return Table(name, f"The {name} table.", [cells(*headings)], sections, title=name.capitalize(), **more)


SWEEP = table(
    "sweep",
    ["η", "Accuracy ↑", "Gap →0", "Error ↓", "Ratio →1", "Rows"],
    [
        ["η=15", "0.80", "−0.30", "10.5", "0.70", "900"],
        ["η=0.05", "–", "0.10", "9.5", "1.10", "1,200"],
        ["η=5", "0.90", "−0.02", "–", "2.00", "30"],
        ["η=0.1", "0.85", "0.20", "0.5", "0.95", "4"],
    ],
    [["control", "0.99", "0.00", "0.0", "1.00", "9,000"]],
)
NARROW = table("narrow", ["Group", "Rate"], [["a", "0.2"], ["b", "0.7"]])
COPIED = Table(
    "copied",
    "R&D </script> 5%",
    [cells("Method", "Gap →0")],
    [Section("Ours", [[TableCell("=cmd|x", marks="a"), TableCell("−0.10", spread="0.02")]])],
    notes=[Note("Uses the group.", "a")],
    title="Copied",
)
RANKED = Table(
    "ranked",
    "Budgets.",
    [[TableCell("Method"), TableCell("Budget", meaning="Whether it is met.")]],
    [
        Section(
            "Ours",
            [
                [TableCell("*a", bold=True), TableCell("undecided", rank=1)],
                [TableCell("b"), TableCell("broken", rank=2)],
                [TableCell("c"), TableCell("met", rank=0)],
            ],
        )
    ],
    notes=[Note("A note.")],
    title="Ranked",
)
LONG = table("long", ["Method", "Steadiness ↑"], [[f"row{row}", "0.5"] for row in range(150)])
WIDE, WIDEST = (
    table(
        name, ["Method", *(f"Col{at}" for at in range(size))], [["one", *(f"−{first + at}.125" for at in range(size))]]
    )
    for name, first, size in [("wide", 100, 14), ("widest", 200, 22)]
)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    parts = [
        Part("Open", tables=[SWEEP, NARROW, COPIED, RANKED, WIDE]),
        Part("Folded", details=[LONG, WIDEST], is_folded=True),
    ]
    path = tmp_path_factory.mktemp("tables") / "report.html"
    path.write_text(Document(title="Tables", parts=parts).to_html(), encoding="utf-8")
    return path


def column(page, name, position=1):
    return [cell.text for cell in page.find_elements(By.CSS_SELECTOR, f"#{name} tbody tr > :nth-child({position})")]


def heading(page, name, position):
    return page.find_elements(By.CSS_SELECTOR, f"#{name} thead th")[position]


@pytest.mark.parametrize(
    ("position", "best_first", "worst_first"),
    [
        (0, "0.05 0.1 5 15", "15 5 0.1 0.05"),
        (1, "5 0.1 15 0.05", "15 0.1 5 0.05"),
        (2, "5 0.05 0.1 15", "15 0.1 0.05 5"),
        (3, "0.1 0.05 15 5", "15 0.05 0.1 5"),
        (4, "0.1 0.05 15 5", "5 15 0.05 0.1"),
        (5, "0.05 15 5 0.1", "0.1 5 15 0.05"),
    ],
)
def test_clicks_give_the_best_first_then_the_worst_then_the_original_order(
    position, best_first, worst_first, show, file
):
    page = show(file)
    for order in (best_first, worst_first, "15 0.05 5 0.1"):
        heading(page, "sweep", position).click()
        assert column(page, "sweep") == [*(f"η={eta}" for eta in order.split()), "control"]


def test_headings_show_that_they_sort_and_a_button_leads_back(show, file):
    page = show(file)
    control = heading(page, "sweep", 1).find_element(By.CLASS_NAME, "sort")
    assert "⇅" in page.execute_script("return getComputedStyle(arguments[0], '::after').content", control)
    back = page.find_element(By.XPATH, "//*[@id='sweep']//button[.='Original order']")
    assert not back.is_displayed()
    control.send_keys(Keys.ENTER)
    assert (column(page, "sweep")[0], heading(page, "sweep", 1).get_attribute("aria-sort")) == ("η=5", "descending")
    back.click()
    assert (column(page, "sweep")[0], back.is_displayed()) == ("η=15", False)


def test_cells_with_a_rank_sort_by_it_and_not_by_the_alphabet(show, file):
    page = show(file)
    heading(page, "ranked", 1).click()
    assert column(page, "ranked", 2) == ["met", "undecided", "broken"]


def test_the_keyboard_reaches_a_definition_and_sorting_hides_it(show, file):
    page = show(file)
    control, tip = heading(page, "ranked", 1).find_element(By.CLASS_NAME, "sort"), page.find_element(By.ID, "Tip")
    page.execute_script("arguments[0].scrollIntoView()", control)
    heading(page, "ranked", 0).find_element(By.CLASS_NAME, "sort").send_keys(Keys.TAB)
    WebDriverWait(page, 30).until(lambda _: tip.text == "Whether it is met.")
    control.click()
    assert not tip.is_displayed()


def press(page, name, table="copied"):
    page.find_element(By.XPATH, f"//*[@id='{table}']//button[.='{name}']").click()
    WebDriverWait(page, 30).until(lambda _: page.find_element(By.CSS_SELECTOR, f"#{table} [role=status]").text)


def copy(page, name, table="copied"):
    press(page, name, table)
    return page.execute_script("return navigator.clipboard.readText()")


def test_a_table_copies_as_its_files_have_it(show, file):
    assert copy(show(file), "LaTeX") == COPIED.to_latex()
    assert copy(show(file), "Markdown") == COPIED.to_markdown()


@pytest.mark.parametrize(("name", "form"), [("LaTeX", "latex"), ("Markdown", "markdown"), ("CSV", "csv")])
def test_a_sorted_table_copies_in_its_new_order(name, form, show, file):
    page = show(file)
    heading(page, "ranked", 1).click()
    section = RANKED.sections[0]
    as_sorted = replace(RANKED, sections=[replace(section, rows=sorted(section.rows, key=lambda row: row[1].rank))])
    assert copy(page, name, "ranked") == getattr(as_sorted, f"to_{form}")()


def test_copied_csv_has_numbers_as_numbers_and_no_formula(show, file):
    assert list(csv.reader(io.StringIO(copy(show(file), "CSV")))) == [
        ["Section", "Method", "Gap →0", "Gap →0, standard deviation", "Notes"],
        ["Ours", "'=cmd|x", "-0.10", "0.02", "Uses the group."],
    ]


def test_without_a_clipboard_the_text_is_shown(show, file):
    page = show(file)
    page.execute_script("Object.defineProperty(navigator, 'clipboard', {value: undefined})")
    press(page, "Markdown")
    assert page.find_element(By.CSS_SELECTOR, "#copied textarea").get_attribute("value") == COPIED.to_markdown()


@pytest.mark.parametrize("width", [1300, 375])
def test_print_has_every_table_column_and_heading(width, show, file, program):
    page, pdf = show(file, width), file.with_suffix(".pdf")
    pdf.write_bytes(base64.b64decode(page.print_page()))
    printed = subprocess.check_output([program("pdftotext"), "-layout", pdf, "-"], text=True)
    with_rows = [sheet for sheet in printed.split("\f") if re.search(r"row\d", sheet)]
    assert len(with_rows) > 1
    assert all("Steadiness" in sheet for sheet in with_rows)
    assert len(re.findall(r"row\d+", printed)) == 150
    assert all(cell.text in printed for wide in (WIDE, WIDEST) for cell in wide.sections[0].rows[0])
    assert "Copy as" not in printed
    assert not page.find_element(By.ID, "long").is_displayed()  # It is folded again.
    words = subprocess.check_output([program("pdftotext"), "-bbox", pdf, "-"], text=True)
    heights = [
        float(high) - float(low) for low, high in re.findall(r'yMin="([\d.]+)".*yMax="([\d.]+)">−\d+\.125', words)
    ]
    assert min(heights) > 5  # In points: the type of a table that is shrunk to fit stays legible.


def test_a_phone_says_that_columns_are_hidden_and_shows_no_value_without_its_sign(show, file):
    page = show(file, 375)
    hints = {name: page.find_element(By.CSS_SELECTOR, f"#{name} .scroll-hint") for name in ("wide", "narrow")}
    WebDriverWait(page, 30).until(lambda _: hints["wide"].is_displayed())
    assert not hints["narrow"].is_displayed()
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    page.execute_script("document.querySelector('#wide .scroll').scrollLeft = 25")
    first, second = page.find_elements(By.CSS_SELECTOR, "#wide td")[:2]
    WebDriverWait(page, 30).until(lambda _: first.value_of_css_property("color") == "rgba(0, 0, 0, 0)")
    assert second.value_of_css_property("color") != "rgba(0, 0, 0, 0)"


def test_the_contents_stay_in_reach_and_unfold_a_part(show, file):
    page = show(file, 375)
    page.execute_script("scrollTo(0, 600)")
    assert page.execute_script("return document.querySelector('nav').getBoundingClientRect().top") == 0
    page.find_element(By.CSS_SELECTOR, "nav summary").click()
    page.find_element(By.LINK_TEXT, "Folded").click()
    assert page.find_element(By.XPATH, "//summary[h3='Long']").is_displayed()
