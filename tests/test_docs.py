"""The manual's commands, study files and Python run as written, and print what the pages show."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

from evenhand.bench import Study
from evenhand.bench.running.worker import run_job
from evenhand.datasets.catalog.recipe import read_shipped
from evenhand.reports.charts.gallery import Gallery

charts_of_task = Gallery.of_task  # As it is before a fixture replaces it.
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = [
    "arena",
    "studies",
    "your-data",
    "decisions",
    "audit",
    "synthetic-data",
    "methods",
    "plugins",
    "metrics",
    "verdicts",
    "datasets",
    "numeric",
]
DIGITS_VARY = {"synthetic-data.md"}  # Boosting and random draws differ between versions of the libraries.
SMALL = {"methods": ["baseline"], "seeds": 1, "frontiers": False}
BLOCK = re.compile(r"(?:Save this as `(\S+)`[^\n]*(?:\n[^\n]+)*\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def blocks_of(page):
    """Return each block's file name if it has one, its language and its text."""
    text = page.read_text(encoding="utf-8")
    if page.name == "plugins.md":  # tests/methods/test_plugins.py runs the rest.
        text = text.partition("\n## ")[0]
    return BLOCK.findall(text)


@pytest.fixture
def names(cli, monkeypatch):
    """Write the files that the pages speak of, and return the variables that they take as given."""
    rng = np.random.default_rng(0)
    is_male = rng.random(600) < 0.5
    income = rng.normal(40_000 + 3000 * is_male, 9000).round(-2).astype(int)
    table = pd.DataFrame(
        {
            "id": np.arange(1001, 1601),
            "sex": np.where(is_male, "male", "female"),
            "age": rng.integers(18, 50, 600),
            "income": income,
            "branch": rng.choice(["north", "south", "west"], 600),
            "repaid": np.where(income + rng.normal(0, 9000, 600) > 38_000, "yes", "no"),
        }
    )
    table.to_csv("loans.csv", index=False)
    table = table.assign(score=500 + income // 300, lent=np.where(income >= 36_000, "yes", "no"))
    table.to_csv("decisions.csv", index=False)
    read_shipped("compas").to_csv("compas.csv", index=False)
    _write_loan_book()
    read = Study.read
    monkeypatch.setattr(Study, "read", lambda name: read(name).replace(**SMALL) if name == "default" else read(name))
    monkeypatch.setattr("evenhand.bench.running.training.execute", _in_this_process)
    with sklearn.config_context():
        y = (table["repaid"] == "yes").astype(int)
        yield {"table": table, "model": LogisticRegression(), "X": table[["income"]], "y": y, "groups": table["sex"]}


def _write_loan_book():
    """Write a lender's past loans and next month's applications. Customers come back, and one loan in ten is bad."""
    rng = np.random.default_rng(0)
    customer = rng.integers(6000, size=9000)
    is_male = (rng.random(6000) < 0.5)[customer]
    income = rng.normal(40_000 + 7000 * is_male, 9000).round(-2)
    debt = rng.gamma(4, 0.08, 9000).round(2)
    merit = 3 + (income - 43_000) / 9000 - 7 * (debt - 0.32)
    book = pd.DataFrame(
        {
            "customer_id": [f"C{number:05d}" for number in customer],
            "applied": (pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(9000) // 12, unit="D")).date,
            "sex": np.where(is_male, "male", "female"),
            "income": income,
            "debt_ratio": debt,
            "zip": np.where(rng.random(9000) < np.where(is_male, 0.8, 0.2), "02134", "02139"),
            "score": (560 + 35 * merit + rng.normal(0, 15, 9000)).round().astype(int),
            "repaid": np.where(merit + rng.logistic(size=9000) > 0, "yes", "no"),
        }
    )
    book[:8600].to_csv("book.csv", index=False)
    book[8600:].drop(columns=["sex", "repaid"]).to_csv("next-month.csv", index=False)


def _in_this_process(jobs, *options):
    yield from map(run_job, jobs)


def _as_words(text, digits_vary):
    """Return text without its line breaks, its padding and the rules of its tables."""
    text = " ".join(text.replace("─", " ").split())
    return re.sub(r"[−-]?\d[\d.]*\d", "#", text) if digits_vary else text


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_and_print_what_it_shows(page, names, cli, monkeypatch, capsys):
    # Plots exist for the examples to draw, but writing them all would take most of the time.
    monkeypatch.setattr(Gallery, "of_task", charts_of_task)
    monkeypatch.setattr("evenhand.bench.results.results.Results._images", lambda *args, **named: {})
    monkeypatch.setattr("evenhand.reports.document.Document.files", lambda *args: {})

    def run_command(command):
        done = cli(*shlex.split(command, comments=True))
        assert done.exit_code == 0, f"{command}\n{done.output}"
        return done.output

    printed = ""
    for file, language, text in blocks_of(page):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
            printed = capsys.readouterr().out
        elif language == "toml":
            Path("study.toml").write_text(text, encoding="utf-8")
            printed = run_command("run study.toml")
        elif language == "sh":
            printed = "".join(map(run_command, re.findall(r"^evenhand (.+)", text.replace("\\\n", ""), re.M)))
        elif language == "output":  # What the block before it printed, with … for each part that is left out.
            digits_vary = page.name in DIGITS_VARY
            for part in text.split("…"):
                assert _as_words(part, digits_vary) in _as_words(printed, digits_vary), printed


@pytest.mark.parametrize("name", MANUAL)
def test_a_page_of_the_manual_shows_an_output_before_its_first_section(name):
    opening = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8").partition("\n## ")[0]
    assert "```output" in opening


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
