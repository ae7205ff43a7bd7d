import json
import math

import numpy as np
import pandas as pd
import pytest

from evenhand.bench import Study, audit, run

ROLES = {"label": "outcome", "prediction": "decision", "protected": "group", "favorable": "yes", "selected": "yes"}


def outputs(table, **keywords):
    found = audit(table, **ROLES | keywords)
    return json.loads(found.to_json()), found.to_markdown()


@pytest.mark.parametrize("others", [{"A": (30, 40)}, {"A": (30, 40), "B": (20, 40)}])
def test_no_output_depends_on_the_decisions_about_a_group_of_four(decisions, others):
    none, all_four = (outputs(decisions(others | {"C": (selected, 4)})) for selected in (0, 4))
    assert none == all_four
    assert (none[0]["groups"]["C"]["rows"], none[0]["groups"]["A"]["selection_rate"]) == (4, 0.75)
    assert "fewer than 5 people" in none[0]["groups"]["C"]["notes"]["selection_rate"]


def test_people_are_counted_and_not_rows(decisions):
    table = decisions({"A": (30, 40), "B": (2, 5), "C": (1, 4)}).rename_axis("who").reset_index()
    groups = audit(pd.concat([table] * 12), **ROLES, person="who").groups
    assert groups["B"].rates["selection_rate"].value == 0.4
    assert math.isnan(groups["C"].rates["selection_rate"].value)


def test_no_output_depends_on_a_groups_only_two_outcomes(decisions):
    table = decisions({"A": (30, 40), "B": (20, 40)})
    table.loc[40:, "outcome"] = None
    good, bad = (outputs(table.fillna({"outcome": pd.Series(value, index=[40, 79])})) for value in ("yes", "no"))
    assert good == bad
    assert good[0]["groups"]["B"]["selection_rate"] == 0.5


@pytest.mark.parametrize(
    ("men_of_c", "withheld", "rows_by_sex"),
    [((5, 10), {"f × c", "m × c", "f × d", "m × d"}, 842), ((100, 200), {"f × c"}, 1030)],
    ids=["small groups cover it", "its rows count nowhere"],
)
def test_a_tiny_intersection_cannot_be_worked_out_by_subtraction(decisions, men_of_c, withheld, rows_by_sex):
    def published(in_c, in_d):
        cells = {f"{sex} × {race}": (100, 200) for sex in "fm" for race in "ab"}
        covers = {
            "f × d": (in_d, 15),
            "m × d": (15 - in_d, 15),
            "m × c": (men_of_c[0] - in_c * is_covered, men_of_c[1]),
        }
        table = decisions(cells | covers | {"f × c": (in_c, 2)}, ["sex", "race"])
        return outputs(table, protected=["sex", "race"], label=None, favorable=None)

    # Other decisions about the two women of race c fit every value that is shown.
    is_covered = len(withheld) > 1
    none, both = published(0, 7), published(2, 7 - 2 * is_covered)
    assert none == both
    assert {name for name, group in none[0]["groups"].items() if group["selection_rate"] is None} == withheld
    assert none[0]["breakdowns"][0]["overall"]["rows"] == rows_by_sex


def test_a_group_that_is_withheld_as_a_cover_does_not_pass_a_requirement_unseen(decisions):
    cells = {f"{sex} × {race}": (1000, 2000) for sex in "fm" for race in "ab"}
    cells |= {"f × c": (1, 2), "m × c": (0, 20), "f × d": (1, 3), "m × d": (10, 20)}
    found = audit(
        decisions(cells, ["sex", "race"]), **ROLES | {"protected": ["sex", "race"]}, require="selection_rate<=0.9"
    )
    assert [check.group for check in found.requirements[0].checks if check.verdict != "passed"] == ["m × c", "m × d"]


def test_counts_of_outcomes_do_not_give_away_a_tiny_groups_loans(decisions):
    tables = (decisions({"A": (30, 40), "B": (20, 40), "C": (selected, 4)}) for selected in (0, 4))
    none, all_four = (
        outputs(table.assign(outcome=table["outcome"].where(table["decision"] == "yes"))) for table in tables
    )
    assert none == all_four
    assert "50 of 50 selected rows" in none[0]["warnings"][0]


def test_half_above_the_median_does_not_give_away_a_tiny_group():
    def rates(own_scores):
        table = pd.DataFrame({"group": [*"AB"] * 20 + [*"CCCC"], "score": [*range(40), *own_scores]})
        found = audit(table, score="score", protected="group")
        return found.by().threshold, found.overall.rates["selection_rate"].value

    assert rates([-1] * 4) == rates([99] * 4) == (19.5, 0.5)


def test_a_study_and_an_audit_leave_out_the_same_people_and_agree(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.repeat([*"abc"], [200, 200, 9]), "x": rng.normal(size=409)})
    table["paid"] = (table["x"] + (table["group"] == "a") + rng.normal(size=409) > 0).astype(int)
    table.to_csv(tmp_path / "loans.csv", index=False)
    entry = {"file": str(tmp_path / "loans.csv"), "label": "paid", "favorable": 1, "protected": "group"}
    results = run(Study(name="s", datasets=[entry], methods=["baseline"], seeds=1, frontiers=False), jobs=1)
    predictions = results.predictions("baseline")
    assert 0 < (predictions["group"] == "c").sum() < 5
    found = audit(predictions, label="label", favorable=1, prediction="decision", protected="group", person="none")
    of_study = results.tidy.query("method == 'baseline' and split == 'test'").set_index("metric")["value"]
    for name in ("accuracy", "precision", "recall", "risk_difference", "equalized_odds"):
        assert found.metrics[name].value == pytest.approx(of_study[name])


def test_a_tiny_group_does_not_take_one_with_nearly_its_name_along(decisions):
    table = decisions({"A": (30, 40), "B": (20, 40), "B\0": (1, 1)})
    assert audit(table, **ROLES).groups["B"].rates["selection_rate"].value == pytest.approx(0.5, abs=0.02)


def test_a_rate_that_leaves_out_a_few_outcomes_says_so():
    cells = [("f", "a")] * 40 + [("m", "a")] * 40 + [("m", "b")] * 40 + [("f", "b")] * 6
    table = pd.DataFrame(cells, columns=["sex", "race"]).assign(lent=[1, 0] * 63, paid=[1, 1, 0] * 41 + [None] * 3)
    found = audit(table, prediction="lent", label="paid", favorable=1, protected=["sex", "race"], person="none")
    women = found.by("sex").groups["f"]
    assert (women.rows_with_outcome, women.rates["base_rate"].value) == (43, pytest.approx(27 / 40))
    assert "3 of 'f' with the outcome withheld" in " ".join(found.omissions)
    assert "The rates leave out 3 of these rows" in found.to_markdown()
