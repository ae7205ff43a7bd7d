import json
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

from evenhand.bench.cli import app
from evenhand.datasets import from_frame, load
from evenhand.datasets.catalog.registry import get_recipe
from evenhand.datasets.splits import three_way


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    with threadpool_limits(1):  # Tests run side by side.
        yield


@pytest.fixture(scope="session")
def adult():
    return load("adult")


@pytest.fixture(scope="session")
def german():
    return load("german")


@pytest.fixture(scope="session")
def adult_split(adult):
    """Adult's training rows and test rows."""
    split = three_way(adult, test=0.3, validation=0, seed=0)
    return adult.take(split.train), adult.take(split.test)


@pytest.fixture(scope="session")
def make_loans():
    """Made-up loans, where income and district depend on the group and the label depends on income."""

    def make(rows=2000, shares=(0.6, 0.4), seed=0):
        rng = np.random.default_rng(seed)
        group = rng.choice(len(shares), rows, p=shares)
        income = rng.normal(50 - 8 * group, 10).round()
        skill = rng.normal(size=rows)
        table = pd.DataFrame(
            {
                "income": income.astype(int),
                "skill": skill.round(2),
                "district": np.where(rng.random(rows) < 0.7, group, rng.integers(3, size=rows)).astype(str),
                "group": np.array(list("abcdef"))[group],
                "loan": np.where((income - 46) / 8 + skill + rng.normal(0, 0.7, rows) > 0, "yes", "no"),
            }
        )
        privileged = "a" if len(shares) == 2 else None
        return from_frame(table, label="loan", favorable="yes", protected="group", privileged=privileged, name="loans")

    return make


@pytest.fixture(scope="session")
def fit():
    return lambda model, data: model.fit(data.X, data.y, sensitive_features=data.groups)


@pytest.fixture(scope="session")
def gap():
    """The highest group mean of some 0/1 values minus the lowest, worked out by pandas."""
    return lambda values, groups: np.ptp(pd.Series(np.asarray(values)).groupby(np.asarray(groups)).mean())


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing takes most of a small run's time, so tests that look at no chart leave them out."""
    monkeypatch.setattr("evenhand.reports.charts.gallery.Gallery.of_task", lambda *args: [])
    monkeypatch.setattr("evenhand.reports.charts.gallery.Gallery.across_tasks", lambda *args: [])


@pytest.fixture
def cli(tmp_path, monkeypatch, no_charts):
    """Run the command line in a fresh folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def program():
    """The path of a program. Without it a test is skipped on a user's machine, and fails in CI."""

    def find(name):
        if path := shutil.which(name):
            return path
        return pytest.fail(f"CI must install {name}") if os.environ.get("CI") else pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def require_on_disk():
    """Without a dataset's files a test is skipped, or fails in a CI that has a data folder."""

    def require(name):
        if missing := [file.name for file in get_recipe(name).files if not file.is_on_disk()]:
            stop = pytest.fail if os.environ.get("CI") and os.environ.get("EVENHAND_DATA") else pytest.skip
            stop(f"needs {', '.join(missing)} in EVENHAND_DATA")

    return require


@pytest.fixture(scope="session")
def compile_latex(program):
    """Compile a file with pdflatex, check that everything fits the page, and return the PDF's text."""

    def compile_(path):
        command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", path.name]
        done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        assert "Overfull" not in done.stdout
        assert "too large" not in done.stdout
        return subprocess.check_output([program("pdftotext"), "-layout", path.with_suffix(".pdf"), "-"], text=True)

    return compile_


def _chromium(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync blink-settings=preferredColorScheme=0"
    for flag in [*flags.split(), *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    opened = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
    opened.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})
    return opened


def _firefox(program):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or program("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
    options.set_preference("dom.events.testing.asyncClipboard", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@pytest.fixture(scope="module", params=[_chromium, _firefox], ids=["chromium", "firefox"])
def browser(request, program):
    """A headless browser in dark mode, whose clipboard a test may read."""
    with request.param(program) as opened:
        yield opened


@pytest.fixture
def show(browser):
    """Open a page afresh, on a screen of some width."""

    def show_(path, width=1300):
        if browser.name == "chrome":
            size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            browser.set_window_size(width, 1000)  # Firefox keeps 500 pixels, which still get the layout for phones.
        browser.get("about:blank")
        browser.get(path.as_uri())
        return browser

    return show_


@pytest.fixture
def assert_self_contained(browser):
    """Check that the open page shows its images and, where the browser keeps logs, fetched nothing and had no error."""

    def check(images):
        assert browser.execute_script("return [...document.images].filter(one => one.naturalWidth).length") == images
        if browser.name == "chrome":
            events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
            urls = {one["params"]["request"]["url"] for one in events if one["method"] == "Network.requestWillBeSent"}
            assert {url for url in urls if not url.startswith(("data:", "chrome", "about:"))} == {browser.current_url}
            assert browser.get_log("browser") == []

    return check
