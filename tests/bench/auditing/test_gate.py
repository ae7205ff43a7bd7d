import json

import pytest

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"prediction": "decision", "protected": "group", "selected": "yes"}


@pytest.mark.parametrize(
    ("selected", "verdict", "words", "status"),
    [
        (480, "passed", "passed", 0),
        (410, "undecided", "could not be decided", 3),
        (390, "undecided", "could not be decided", 3),
        (300, "failed", "failed", 1),
    ],
)
def test_only_an_interval_that_meets_the_bound_passes(cli, decisions, selected, verdict, words, status):
    decisions({"A": (500, 1000), "B": (selected, 1000)}).to_csv("a.csv", index=False)
    args = ["audit", "a.csv", "--prediction", "decision", "--selected", "yes", "--protected", "group"]
    done = cli(*args, "--require", "four_fifths>=0.8", "--format", "json")
    assert (done.exit_code, done.stderr) == (status, f"Requirement four_fifths>=0.8: {words}.\n")
    assert json.loads(done.stdout)["requirements"][0]["verdict"] == verdict
    assert cli(*args).exit_code == 0


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [
        ("risk_difference<=0.1", "failed"),
        ("risk_difference<0.5", "passed"),
        ("risk_difference>=-0.1", "failed"),
        ("selection_rate>=0.4", "failed"),
        ("selection_rate>0.2", "passed"),
    ],
)
def test_a_bound_holds_for_a_gap_of_either_sign_and_for_every_group(decisions, bound, verdict):
    found = audit(decisions({"A": (300, 1000), "B": (600, 1000)}), **ROLES, privileged="A", require=bound)
    assert found.requirements[0].verdict == verdict


def test_an_intersection_fails_though_each_attribute_passes(decisions):
    cells = {"f × a": (600, 1000), "f × b": (300, 1000), "m × a": (300, 1000), "m × b": (600, 1000)}
    found = audit(
        decisions(cells, ["sex", "race"]), **ROLES | {"protected": ["sex", "race"]}, require="four_fifths>=0.8"
    )
    assert [check.verdict for check in found.requirements[0].checks] == ["passed", "passed", "failed"]
    assert not found.passed


def test_an_undefined_value_does_not_pass(decisions):
    found = audit(decisions({"A": (0, 100), "B": (0, 100)}), **ROLES, require="four_fifths>=0.8")
    assert "could not be decided: by group, there is no value (nobody gets" in found.findings[0]


@pytest.mark.parametrize(
    ("bound", "message"),
    [
        ("four_fifth>=0.8", "Did you mean 'four_fifths'"),
        ("frontier_regret<0.1", "no metric 'frontier_regret'"),
        ("four_fifths", "in quotes"),
        ("risk_difference<=5", "Write 5% as 0.05"),
        ("four_fifths>=80", "Write 80% as 0.8"),
        ("tpr>=0.5", "needs --label"),
        ("auc>0.5", "needs --score"),
    ],
)
def test_a_requirement_that_cannot_be_checked_is_refused_before_reading(bound, message):
    with pytest.raises(InputError, match=message):
        audit("nowhere.csv", **ROLES, require=bound)


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [
        ("risk_difference>=-0.1", "failed"),
        ("risk_difference>=-0.3", "undecided"),
        ("risk_difference>=-0.5", "passed"),
        ("disparate_impact<=1.25", "failed"),
        ("disparate_impact<=3", "passed"),
    ],
)
def test_without_a_reference_a_bound_holds_for_either_order_of_the_groups(decisions, bound, verdict):
    found = audit(decisions({"A": (300, 1000), "B": (600, 1000)}), **ROLES, require=bound)
    assert found.requirements[0].verdict == verdict


def test_a_threshold_that_selects_nobody_passes_no_bound_on_a_gap(decisions):
    table = decisions({"A": (300, 1000), "B": (900, 1000)})
    table["grade"] = table["decision"].map({"yes": 5, "no": 1})  # The median is the top grade.
    found = audit(table, score="grade", protected="group", require="risk_difference<=0.1")
    assert found.requirements[0].verdict == "undecided"
