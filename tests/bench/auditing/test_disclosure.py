import json
import math

import pandas as pd
import pytest

from evenhand.bench import audit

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
