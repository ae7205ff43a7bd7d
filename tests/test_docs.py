"""The manual's commands, study files and Python run as printed. The plugin guide has tests of its own."""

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
from evenhand.datasets.catalog.recipe import shipped
from evenhand.reports.charts.gallery import dataset_charts

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    page.name: blocks
    for page in PAGES
    if page.name != "plugins.md"
    if (blocks := re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}
SMALL = {"methods": ["baseline"], "seeds": 1, "frontiers": False}


@pytest.fixture
def names(cli, monkeypatch):
    """Write the files that the pages speak of, and return the variables that they take as given."""
    rng = np.random.default_rng(0)
    income = rng.normal(size=600).round(2)
    table = pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], 600),
            "age": rng.integers(18, 50, 600),
            "income": income,
            "collected": rng.integers(2, size=600),
            "repaid": np.where(income + rng.normal(size=600) > 0, "yes", "no"),
            "lent": np.where(income > 0, "yes", "no"),
        }
    )
    for name in ("loans.csv", "decisions.csv"):
        table.to_csv(name, index=False)
    shipped("compas").to_csv("compas.csv", index=False)
    _write_loan_book()
    read = Study.read
    monkeypatch.setattr(Study, "read", lambda name: read(name).replace(**SMALL) if name == "default" else read(name))
    monkeypatch.setattr("evenhand.bench.running.runner.execute", _in_this_process)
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


@pytest.mark.parametrize("page", BLOCKS)
def test_a_pages_examples_run(page, names, cli, monkeypatch):
    # Plots exist for the examples to draw, but writing them all would take most of the time.
    monkeypatch.setattr("evenhand.bench.analysis.results.dataset_charts", dataset_charts)
    monkeypatch.setattr("evenhand.bench.analysis.results.Results._images", lambda *args, **named: {})
    monkeypatch.setattr("evenhand.bench.analysis.results.render_files", lambda *args: {})
    for language, text in BLOCKS[page]:
        if language == "python":
            exec(text, names)
            continue
        Path("study.toml").write_text(text, encoding="utf-8")
        commands = (
            ["run study.toml"] if language == "toml" else re.findall(r"^evenhand (.+)", text.replace("\\\n", ""), re.M)
        )
        for command in commands:
            done = cli(*shlex.split(command, comments=True))
            assert done.exit_code == 0, f"{command}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
