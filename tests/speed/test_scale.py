"""Every command, method and public function on German, and on generated tables of one and ten times Adult's rows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from evenhand import metrics
from evenhand.bench import Study, audit, generate
from evenhand.datasets import from_file, from_frame
from evenhand.datasets.splits import three_way
from evenhand.methods import FairTeacher, get_method

ROLES = {"label": "outcome", "favorable": "yes", "protected": "group"}
COLUMNS = [word for name, value in ROLES.items() for word in (f"--{name}", value)]
MOST_BYTES = 4e9


@pytest.fixture(scope="module", params=[1_000, 45_222, 452_220])
def table(request, adult, german):
    """Race is protected in the generated tables, so no default was tuned on them."""
    if request.param == len(german):
        real = german.restore(german)
        good, group = real.pop("credit") == "good", real.pop("sex")
    else:
        real = generate(adult, rows=request.param, seed=7).table
        good, group = real.pop("income") == ">50K", real.pop("race").eq("White").map({True: "White", False: "other"})
    return real.assign(group=group, outcome=good.map({True: "yes", False: "no"}))


@pytest.fixture(scope="module")
def decided(table):
    return table.assign(decision=table["outcome"].where(table["age"] > 30, "no"))


@pytest.fixture(scope="module")
def folder(table, decided, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scale")
    table.to_csv(folder / "table.csv", index=False)
    decided.to_csv(folder / "decided.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def data(table):
    return from_frame(table, **ROLES)


@pytest.fixture
def timed(benchmark, request):
    """Time a call. Each call's three sizes are shown together."""
    name = request.node.callspec.params.get("name", request.function.__name__.removeprefix("test_"))
    benchmark.group = name
    return lambda call, rounds=3: benchmark.pedantic(call, rounds=rounds)


COMMANDS = {
    "run": ["run", "--data", "table.csv", *COLUMNS, "--seeds", "1", "--jobs", "1", "--out", "results"],
    "report": ["report", "results"],
    "generate": ["generate", "--data", "table.csv", *COLUMNS, "--out", "synthetic.csv"],
    "audit": ["audit", "decided.csv", *COLUMNS, "--prediction", "decision"],
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux gives it")
@pytest.mark.parametrize("name", COMMANDS)
def test_command(name, folder, timed, benchmark):
    def call():
        with subprocess.Popen([Path(sys.executable).with_name("evenhand"), *COMMANDS[name]], cwd=folder) as process:
            return os.wait4(process.pid, 0)[1:]

    status, usage = timed(call, rounds=1)
    benchmark.extra_info["peak bytes"] = 1024 * usage.ru_maxrss
    assert status == 0
    assert 1024 * usage.ru_maxrss < MOST_BYTES


@pytest.mark.parametrize("name", sorted({entry.id for entry in Study.read("full").methods}))
def test_fit_and_predict(name, data, german, fit, timed):
    method = get_method(name)
    fit(method(**method.quick_params), german)  # Its imports are not timed.
    split = three_way(data, test=0.3, validation=0.25, seed=0)
    train, test = data.take(split.train), data.take(split.test)
    model = method(**{"random_state": 0} if "random_state" in method.parameter_names() else {})
    rounds = 1 if method.quick_params else 2
    assert timed(lambda: fit(model, train).score(test.X, test.y, sensitive_features=test.groups), rounds) > 0.5


def test_sample_and_restore(data, fit, timed):
    model = fit(FairTeacher(random_state=0), data)
    assert len(timed(lambda: data.restore(model.sample(len(data))))) == len(data)


def test_from_file(folder, data, timed):
    assert timed(lambda: from_file(folder / "table.csv", **ROLES)).y.equals(data.y)


def test_from_frame(table, timed):
    assert timed(lambda: from_frame(table, **ROLES)).y.sum() == (table["outcome"] == "yes").sum()


def test_audit_of_a_frame(decided, timed):
    found = timed(lambda: audit(decided, prediction="decision", **ROLES))
    assert found.metrics["accuracy"].value == pytest.approx((decided["outcome"] == decided["decision"]).mean())


@pytest.mark.parametrize("side", ["evenhand", "fairlearn"])
def test_equalized_odds(side, decided, timed, gap):
    from fairlearn.metrics import equalized_odds_difference

    function = metrics.equalized_odds if side == "evenhand" else equalized_odds_difference
    y, decisions = ((decided[column] == "yes").astype(int) for column in ("outcome", "decision"))
    found = timed(lambda: function(y, decisions, sensitive_features=decided["group"]))
    assert found == pytest.approx(gap(decisions[y == 1], decided["group"][y == 1]))
