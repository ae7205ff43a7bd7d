import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"prediction": "decision", "selected": "yes", "protected": "group"}
GATE = ROLES | {"require": "four_fifths>=0.8"}
OPTIONS = [word for name, value in GATE.items() for word in (f"--{name}", value)]


def table_of(**counts):
    """Make each group's rows from how many are selected, refused and blank. The group ``unknown`` is blank."""
    rows = [
        (None if group == "unknown" else group, decision)
        for group, own in counts.items()
        for decision in np.repeat(["yes", "no", None], own)
    ]
    return pd.DataFrame(rows, columns=["group", "decision"]).assign(year=2024)


@pytest.mark.parametrize("form", ["text", "md", "tex", "json", "html"])
def test_blanks_that_may_be_refusals_lead_the_report_and_leave_the_gate_undecided(cli, form):
    table_of(f=(360, 360, 1280), m=(1000, 980, 20)).to_csv("a.csv")
    done = cli("audit", "a.csv", *OPTIONS, "--format", form)
    printed = " ".join(done.stdout.split())
    assert done.exit_code == 3
    assert printed.index("1,280 of") < printed.index("could not be decided") < printed.index("is selected least")
    assert "could be from 0.35 to 1.00" in printed  # 360 of 2,000 against 1,020 of 2,000.


def test_a_group_without_any_decision_is_named_and_listed():
    found = audit(table_of(A=(500, 500, 0), B=(500, 500, 0), C=(0, 0, 647)), **GATE)
    assert found.requirements[0].verdict == "undecided"
    assert "647 of 'C' without 'decision'. No row of 'C' has a decision" in found.warnings[0]
    group = json.loads(found.to_json())["groups"]["C"]
    assert (group["rows"], group["selection_rate"], group["rows_left_out"]) == (0, None, {"without 'decision'": 647})


@pytest.mark.parametrize(
    ("counts", "verdict", "is_warned"),
    [
        ({"A": (500, 500, 3), "B": (490, 510, 2), "unknown": (1, 1, 1)}, "passed", False),
        ({"A": (500, 500, 3), "B": (200, 800, 2)}, "failed", False),
        ({"A": (500, 500, 0), "B": (200, 800, 0), "C": (0, 0, 600)}, "failed", True),
        ({"A": (500, 500, 0), "B": (20, 80, 900)}, "undecided", True),
        ({"A": (500, 500, 0), "B": (490, 510, 0), "unknown": (0, 900, 0)}, "undecided", True),
        ({"A": (500, 500, 0), "B": (490, 510, 0), "C": (2, 1, 200)}, "undecided", True),
        ({"A": (500, 500, 0), "B": (490, 510, 0), "C": (0, 0, 2)}, "passed", True),
        ({"A": (500, 500, 0), "B": (0, 0, 900)}, "undecided", True),
    ],
    ids=[
        "a few blanks do not stop a pass",
        "nor a failure",
        "two groups fail whatever a third got",
        "the blanks could close the gap",
        "the refused have no group",
        "blanks make a group too small to show",
        "two people would not be judged anyway",
        "only one group has decisions",
    ],
)
def test_a_verdict_holds_however_the_blanks_had_fallen(counts, verdict, is_warned):
    found = audit(table_of(**counts), **GATE)
    assert (found.requirements[0].verdict, bool(found.warnings)) == (verdict, is_warned)


def test_blanks_count_in_the_share_that_sets_a_group_aside():
    table = table_of(A=(500, 500, 0), B=(500, 500, 0), C=(10, 10, 200), D=(0, 0, 20))
    assert [audit(table, **GATE, min_share=share).passed for share in (0.02, 0.2)] == [False, True]


def test_a_failure_outranks_an_undecided_requirement(cli):
    table_of(A=(500, 500, 0), B=(100, 100, 800)).to_csv("a.csv")
    assert cli("audit", "a.csv", *OPTIONS, "--require", "selection_rate>=0.6").exit_code == 1


def test_a_blank_counts_by_its_weight():
    table = table_of(A=(500, 500, 0), B=(500, 500, 5))
    weighted = (table.assign(w=np.where(table["decision"].isna(), weight, 1)) for weight in (0, 1, 200))
    assert [audit(one, **GATE, weight="w").passed for one in weighted] == [True, True, False]


def test_missing_outcomes_leave_a_bound_on_errors_undecided_but_not_one_on_selection(decisions):
    table = decisions({"A": (1000, 2000), "B": (1000, 2000)})
    table.loc[2000:, "outcome"] = table["outcome"].where(table.index % 10 < 4)
    bounds = ["equal_opportunity<=0.15", "four_fifths>=0.8"]
    found = audit(table, **ROLES, label="outcome", favorable="yes", require=bounds)
    assert [one.verdict for one in found.requirements] == ["undecided", "passed"]
    assert "1,200 of 'B' without 'outcome'" in found.warnings[0]


def test_the_widened_interval_does_not_give_away_two_people_of_no_group():
    refused, selected = (
        audit(table_of(A=(50, 50, 0), B=(40, 60, 0), unknown=own), **GATE) for own in [(0, 2, 0), (2, 0, 0)]
    )
    assert refused.to_json() == selected.to_json()


@settings(max_examples=15, deadline=None, phases=[Phase.generate])
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30), st.integers(0, 30)), min_size=3, max_size=3))
def test_every_row_is_counted_or_is_left_out_in_its_group(counts):
    found = audit(table_of(A=counts[0], B=counts[1], unknown=counts[2]), **ROLES)
    for name, own in zip("AB", counts, strict=False):
        group = found.groups[name]
        assert group.rows * group.rates["selection_rate"].is_defined + sum(group.rows_left_out.values()) == sum(own)
        assert group.rows_left_out.get("without 'decision'", 0) == own[2]
    assert found.dropped_rows == counts[0][2] + counts[1][2] + sum(counts[2])


def with_spelling(spelling, good="Approved", bad="Denied"):
    table = table_of(f=(30, 70, 0), m=(60, 40, 0)).replace({"decision": {"yes": good, "no": bad}})
    table.loc[100:129, "decision"] = spelling
    return table


@settings(max_examples=25, deadline=None, phases=[Phase.generate])
@given(st.integers(0, 7), st.integers(0, 1), st.sampled_from(["", "x", "é", ".", " ", "p"]))
def test_a_slip_in_a_named_decision_never_counts_as_a_refusal(place, removed, added):
    spelling = "Approved"[:place] + added + "Approved"[place + removed :]
    try:
        found = audit(with_spelling(spelling), **ROLES | {"selected": "Approved"}).four_fifths.value
    except InputError as error:
        found = str(error)
    assert found == pytest.approx(0.5) or "--unfavorable" in str(found)


def test_a_stray_period_is_the_same_decision():
    assert audit(with_spelling("Approved."), **ROLES | {"selected": "Approved"}).four_fifths.value == pytest.approx(0.5)


@pytest.mark.parametrize("spelling", ["A", "Approve", "Apprvd", "Apporved", "Approved (manual)", "Approved 2"])
def test_a_near_spelling_stops_until_it_is_named(spelling):
    table = with_spelling(spelling)
    with pytest.raises(InputError, match="may be another way to write 'Approved'"):
        audit(table, **ROLES | {"selected": "Approved"})
    as_good = audit(table, **ROLES | {"selected": ["Approved", spelling]})
    as_bad = audit(table, **ROLES | {"selected": "Approved"}, unfavorable=spelling)
    assert (as_good.four_fifths.value, as_bad.four_fifths.value) == pytest.approx((0.5, 1))


@pytest.mark.parametrize(
    ("good", "bad"),
    [("Selected", "Rejected"), ("eligible", "ineligible"), ("Hired", "Not hired"), (">50K", "<=50K"), ("1", "10")],
)
def test_opposites_that_look_alike_raise_no_question(good, bad):
    assert audit(with_spelling(good, good, bad), **ROLES | {"selected": good}).four_fifths.value == pytest.approx(0.5)


@settings(max_examples=10, deadline=None, phases=[Phase.generate])
@given(st.sampled_from(["Accepted", "OK", "Granted", "Pending", "2", "承認"]), st.sampled_from([None, "Denied"]))
def test_no_gate_rests_on_a_decision_whose_meaning_is_not_given(word, unfavorable):
    table, roles = with_spelling(word), ROLES | {"selected": "Approved", "unfavorable": unfavorable}
    with pytest.raises(InputError, match=word):
        audit(table, **GATE | roles)
    assert audit(table, **GATE | roles | {"selected": ["Approved", word]}).requirements[0].verdict == "failed"


def test_without_a_gate_refusals_of_several_kinds_lead_the_report():
    found = audit(with_spelling("OK"), **ROLES | {"selected": "Approved"})
    assert "holds 'Denied', 'OK', which no option names" in found.warnings[0]


@pytest.mark.parametrize("label", [{"label": "paid", "favorable": 1}, {"label": "paid>0"}])
def test_refusals_can_be_named_beside_a_label_of_another_coding(label):
    table = pd.DataFrame({"group": np.repeat([*"ab"], 300), "decision": [0, 1, 2] * 200, "paid": [0, 1] * 300})
    found = audit(table, **GATE | label | {"selected": 2}, unfavorable=[0, 1])
    assert [found.overall.rates[rate].value for rate in ("selection_rate", "base_rate")] == pytest.approx([1 / 3, 0.5])


def test_a_group_without_any_outcome_is_named(decisions):
    table = decisions({"A": (50, 100), "B": (50, 100)})
    found = audit(table.assign(outcome=table["outcome"][:100]), **ROLES, label="outcome", favorable="yes")
    assert "No row of 'B' has an outcome" in found.warnings[0]
