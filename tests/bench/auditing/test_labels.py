from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import audit
from evenhand.datasets import InputError

TRAPS = Path(__file__).parents[2] / "inputs" / "traps"
LENT = ["--label", "repaid", "--favorable", "yes", "--protected", "sex", "--prediction", "lent", "--privileged", "male"]
ROLES = {"label": "outcome", "prediction": "decision", "protected": "group", "favorable": "yes"}


def test_the_declined_count_in_selection_rates_though_they_have_no_outcome(audit_json):
    found = audit_json(TRAPS / "declined-have-no-outcome.csv", *LENT)
    values = found["metrics"]["risk_difference"]["value"], found["four_fifths"]["value"]
    assert values == pytest.approx((0.4, 0.5))
    assert (found["rows"], found["overall"]["rows_with_outcome"]) == (200, 120)
    for name in ("equal_opportunity", "equalized_odds", "accuracy", "joint_risk_difference"):
        assert found["metrics"][name] == {
            **dict.fromkeys(["value", "low", "high"]),
            "note": "no declined row has an outcome",
        }
    table = pd.read_csv(TRAPS / "declined-have-no-outcome.csv").dropna()
    for name, rows in table.groupby("sex"):
        group = found["groups"][name]
        assert (group["tpr"], group["precision"]) == (None, pytest.approx((rows["repaid"] == "yes").mean()))


@pytest.mark.parametrize("form", ["text", "md", "tex", "json"])
def test_one_sided_outcomes_are_said_before_any_value(cli, form):
    printed = cli("audit", TRAPS / "declined-have-no-outcome.csv", *LENT, "--format", form).stdout
    assert printed.index("Outcomes are known only for the selected") < printed.index("0.")


def test_a_few_outcomes_of_the_declined_give_error_rates_under_a_warning(decisions):
    table = decisions({"A": (50, 100), "B": (50, 100)})
    table.loc[table.index % 100 >= 60, "outcome"] = None
    found = audit(table, **ROLES)
    assert found.groups["A"].rates["tpr"].value == pytest.approx(25 / 30)
    assert "mostly for the selected: for 100 of 100 selected rows and 20 of 100 declined" in found.warnings[0]


def test_opposite_coding_stops_until_the_selected_value_is_named(cli, audit_json):
    args = [TRAPS / "opposite-coding.csv", "--label", "defaulted", "--favorable", "0", "--prediction", "approved"]
    args += ["--protected", "sex", "--privileged", "male"]
    done = cli("audit", *args)
    assert (done.exit_code, done.stdout, "--selected" in done.stderr) == (2, "", True)
    metrics = audit_json(*args, "--selected", "1")["metrics"]
    assert (metrics["risk_difference"]["value"], metrics["accuracy"]["value"]) == pytest.approx((0.2, 0.8))


def test_opposite_coding_stops_though_a_rare_label_lifts_the_agreement_over_a_half():
    defaulted = np.repeat([0, 0, 1, 1], [300, 600, 5, 95])
    approved = np.repeat([1, 0, 1, 0], [300, 600, 5, 95])
    table = pd.DataFrame({"defaulted": defaulted, "approved": approved, "sex": ["f", "m"] * 500})
    assert (defaulted == approved).mean() > 0.6
    with pytest.raises(InputError, match="--selected"):
        audit(table, label="defaulted", favorable=0, prediction="approved", protected="sex")


@pytest.mark.parametrize("coding", ["selected", "favorable"])
def test_without_labels_nothing_that_needs_them_is_shown(decisions, coding):
    found = audit(decisions({"A": (8, 10), "B": (2, 10)}), prediction="decision", protected="group", **{coding: "yes"})
    assert set(found.metrics) == {"risk_difference", "disparate_impact", "prejudice_index", "npi"}
    assert found.metrics["risk_difference"].value == pytest.approx(0.6)
    assert not any(word in found.to_markdown() for word in ("TPR", "Accuracy", "Base rate"))


def test_decisions_with_no_favorable_value_named_are_refused(decisions):
    with pytest.raises(InputError, match=r"holds 'yes', 'no'.*--selected"):
        audit(decisions({"A": (8, 10), "B": (2, 10)}), prediction="decision", protected="group")


@pytest.mark.parametrize(("outcome", "held"), [("yes", "only one class, 'yes'"), (None, "no outcome")])
def test_outcomes_of_one_kind_point_to_an_audit_without_labels(outcome, held):
    table = pd.DataFrame(
        {"sex": list("fm") * 10, "lent": ["yes"] * 10 + ["no"] * 10, "paid": [outcome] * 10 + [None] * 10}
    )
    with pytest.raises(InputError, match=f"{held}.*Leave out --label"):
        audit(table, label="paid", favorable="yes", prediction="lent", protected="sex")
