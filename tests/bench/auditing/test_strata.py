import json
from textwrap import wrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from scipy.stats.contingency import relative_risk

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"prediction": "decision", "selected": "yes", "protected": "sex", "by": "dept", "person": "none"}
MEN = [(512, 825), (353, 560), (120, 325), (138, 417), (53, 191), (22, 373)]
WOMEN = [(89, 108), (17, 25), (202, 593), (131, 375), (94, 393), (24, 341)]
BERKELEY = {
    f"{sex} × {dept}": own for sex, six in [("m", MEN), ("f", WOMEN)] for dept, own in zip("ABCDEF", six, strict=True)
}


@pytest.fixture(scope="module")
def table_of(decisions):
    return lambda cells: decisions(cells, ["sex", "dept"])


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def test_berkeleys_admissions_give_the_published_odds_ratio(table_of):
    """As R's mantelhaen.test(UCBAdmissions, correct = FALSE) prints them."""
    pooled = audit(table_of(BERKELEY), **ROLES, reference="sex=f").within.pooled["m"]
    assert ends(pooled.odds_ratio) == pytest.approx((0.9046968, 0.7719074, 1.0603298), abs=1e-6)
    assert pooled.p_value == pytest.approx(0.2169, abs=1e-4)
    (a, n1), (c, n0) = np.transpose(MEN), np.transpose(WOMEN)
    assert pooled.ratio.value == pytest.approx((a * n0 / (n0 + n1)).sum() / (c * n1 / (n0 + n1)).sum())


@pytest.mark.parametrize("form", ["text", "md", "tex", "json", "html"])
def test_every_format_says_that_berkeleys_departments_reverse_the_finding(table_of, cli, form):
    table_of(BERKELEY).to_csv("a.csv", index=False)
    done = cli(
        "audit", "a.csv", *(word for name, value in ROLES.items() for word in (f"--{name}", value)), "--format", form
    )
    assert all(words in done.stdout for words in ("against 0.68 overall", "cannot tell it from 1", "fixed reverses"))


def test_gaps_that_cancel_are_named_and_fail_a_gate_that_all_rows_pass(table_of):
    table = table_of({"f × A": (200, 1000), "m × A": (600, 1000), "f × B": (600, 1000), "m × B": (200, 1000)})
    whole, found = (audit(table, **ROLES | {"by": by}, require="four_fifths>=0.8") for by in (None, "dept"))
    assert (whole.passed, found.requirements[0].verdict) == (True, "failed")
    assert "clearly under 0.8 where dept is A and B" in found.findings[2]
    assert "reverses" not in found.findings[2]


def test_rows_of_no_stratum_could_be_in_any(table_of):
    table = table_of({f"{sex} × {dept}": (500, 1000) for sex in "fm" for dept in ("A", "B", "")})
    found = [audit(rows, **ROLES, require="four_fifths>=0.8") for rows in (table, table[table["dept"] != ""])]
    assert [one.requirements[0].verdict for one in found] == ["undecided", "passed"]
    assert found[0].within.rows_left_out == {"f": 1000, "m": 1000}


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_equal_fairlearns_with_control_features(weight):
    from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([2, 2, 2, 3, 13], size=(4000, 5)), columns=["y", "d", "sex", "race", "month"])
    table["w"] = rng.uniform(0.5, 2, 4000)
    roles = {"label": "y", "favorable": 1, "prediction": "d", "selected": 1, "protected": ["sex", "race"]}
    strata = audit(table, **roles, by="month", weight=weight, person="none").by("race").within.strata
    rates = {"selection_rate": selection_rate, "tpr": true_positive_rate, "fpr": false_positive_rate}
    theirs = MetricFrame(
        metrics=rates,
        y_true=table["y"],
        y_pred=table["d"],
        sensitive_features=table["race"],
        control_features=table["month"],
        sample_params=weight and {rate: {"sample_weight": table["w"]} for rate in rates},
    )
    assert list(strata) == list(map(str, range(13)))
    for (month, race), row in theirs.by_group.iterrows():
        ours = strata[str(month)].groups[str(race)].rates
        assert [ours[rate].value for rate in rates] == pytest.approx(list(row))


def test_a_person_in_every_month_counts_once_and_the_scale_of_weights_not_at_all(table_of):
    table = table_of(BERKELEY).rename_axis("who").reset_index()
    months = pd.concat(table.assign(dept=table["dept"] + str(month), w=1e-3) for month in range(3))
    once = audit(table, **ROLES).within.pooled["f"]
    thrice = audit(months, **ROLES | {"person": "who"}, weight="w").within.pooled["f"]
    assert ends(thrice.ratio) == pytest.approx(ends(once.ratio))


def test_a_group_that_is_never_selected_has_a_bounded_ratio(table_of):
    found = audit(table_of({"f × A": (0, 50), "m × A": (25, 50), "f × B": (0, 50), "m × B": (25, 50)}), **ROLES)
    assert ends(found.within.pooled["f"].ratio)[:2] == (0, 0)
    assert 3 / 50 < found.within.pooled["f"].ratio.high < 0.2  # The rule of three, among 50 expected.


@settings(max_examples=10, deadline=None, phases=[Phase.explicit, Phase.generate])
@example([4, 0, 0, 4, 1, 0, 5, 9, 0, 30, 0, 0], 23)
@example([9, 4, 1, 2, 0, 0, 0, 2, 2, 1, 5, 4], 73)  # Every group of the intersection is withheld.
@given(st.lists(st.sampled_from([0, 1, 2, 4, 5, 9, 30]), min_size=12, max_size=12), st.integers(0, 99))
def test_neither_a_stratum_nor_what_subtraction_leaves_is_of_under_five_people(sizes, seed):
    cells = [(sex, race, dept) for sex in "fm" for race in "ab" for dept in ("A", "B", None)]
    rows = np.repeat(cells, np.add(sizes, [12, *[0] * 9, 12, 0]), axis=0)
    table, rng = pd.DataFrame(rows, columns=["sex", "race", "dept"]), np.random.default_rng(seed)
    table["decision"] = rng.permutation(np.resize(["yes", "no"], len(table)))
    table["y"] = rng.permutation(np.resize([0, 1, 0, 1, np.nan], len(table)))
    found = audit(table, **ROLES | {"protected": ["sex", "race"]}, label="y", favorable=1)
    for whole in found.breakdowns:
        for name, group in whole.groups.items():
            rows = group.rows - group.rows_left_out.get("withheld", 0)
            outcomes = (group.rows_with_outcome or 0) - group.rows_left_out.get("with the outcome withheld", 0)
            for count, total, rate in [("rows", rows, "selection_rate"), ("rows_with_outcome", outcomes, "base_rate")]:
                parts = [stratum.groups[name] for stratum in whole.within.strata.values()]
                shown = [getattr(part, count) for part in parts if part.rates[rate].is_defined]
                assert not shown or (min(shown) >= 5 and not 0 < total - sum(shown) < 5)


def test_a_stratum_of_two_is_not_named_and_their_decisions_change_no_stratum(table_of):
    none, both = (audit(table_of(BERKELEY | {"f × Zoology": (own, 2)}), **ROLES) for own in (0, 2))
    assert json.loads(none.to_json())["within"] == json.loads(both.to_json())["within"]
    assert none.within.rows_left_out == {"f": 7}
    assert "Zoology" not in none.to_json() + none.to_markdown()
    shown = audit(table_of(BERKELEY | {"f × Zoology": (1, 2)}), **ROLES, show_small_groups=True)
    assert shown.within.strata["Zoology"].groups["f"].rates["selection_rate"].value == 0.5


@pytest.mark.parametrize(
    ("values", "by", "names"),
    [(["Mar", "Jan", "Feb"], "x", ["Jan", "Feb", "Mar"]), ([3, 30, 50], "x>25", ["x<=25", "x>25"])],
)
def test_strata_stand_in_their_own_order(table_of, values, by, names):
    table = table_of(BERKELEY)
    assert list(audit(table.assign(x=np.resize(values, len(table))), **ROLES | {"by": by}).within.strata) == names


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("day", "from 2 to 100 values, and 'day' has 365. Join some"),
        ("year", "'year' has 1"),
        ("sex", "two roles"),
        ("decision", "two roles"),
        (["dept", "day"], "one column"),
        ("dep", "dept"),
    ],
)
def test_a_column_that_makes_no_strata_is_refused(table_of, by, message):
    table = table_of(BERKELEY).assign(day=lambda table: table.index % 365, year=2024)
    with pytest.raises(InputError, match=message):
        audit(table, **ROLES | {"by": by})


def test_one_stratum_with_both_groups_gives_scipys_interval_of_a_ratio(table_of):
    found = audit(table_of({"f × A": (30, 100), "m × A": (90, 150), "m × B": (50, 80)}), **ROLES)
    theirs = relative_risk(30, 100, 90, 150)
    assert ends(found.within.pooled["f"].ratio) == pytest.approx((theirs.relative_risk, *theirs.confidence_interval()))


@pytest.mark.parametrize("size", [3, 40], ids=["all are too small", "each has one group"])
def test_strata_with_nothing_to_compare_say_so(table_of, size):
    found = audit(table_of({f"{'fm'[place % 2]} × {place}": (2, size) for place in range(8)}), **ROLES)
    assert "No value of dept has enough people of two groups" in found.to_markdown()


def test_two_attributes_fit_one_screen_and_the_option_prints_the_rest(cli):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.integers([2, 2, 2, 6, 3], size=(3000, 5)), columns=[*"ydsrm"]).to_csv("a.csv", index=False)
    options = (
        "audit a.csv --label y --favorable 1 --prediction d --selected 1 --protected s --protected r --person none"
    )
    brief, full = (cli(*options.split(), *more).stdout for more in ([], ["--all"]))
    assert sum(len(wrap(line, 100)) or 1 for line in brief.splitlines()) <= 60
    assert ("Impact ratio" in brief, "Holm" in brief, "Holm" in full) == (True, False, True)
