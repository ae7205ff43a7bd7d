import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from sklearn.metrics import r2_score, root_mean_squared_error

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"label": "pay", "favorable": "high", "score": "guess", "protected": "sex"}


@pytest.fixture(scope="module")
def table():
    """Women's pay is guessed 3,000 too low."""
    rng = np.random.default_rng(0)
    sex, pay = rng.choice(["f", "m"], 2000), rng.normal(50_000, 8000, 2000)
    guess = pay - 3000 * (sex == "f") + rng.normal(0, 2000, 2000)
    return pd.DataFrame({"sex": sex, "pay": pay, "guess": guess, "site": rng.choice([*"AB"], 2000)})


def values(group):
    return [group.rates[name].value for name in ("group_mean", "group_error", "group_bias")]


def by_hand(rows, weights=None):
    error = root_mean_squared_error(rows["pay"], rows["guess"], sample_weight=weights)
    return [np.average(rows["guess"], weights=weights), error, np.average(rows["guess"] - rows["pay"], weights=weights)]


def test_each_group_has_its_mean_error_and_bias_also_within_strata(table):
    found, women = audit(table, **ROLES, by="site"), table[table["sex"] == "f"]
    assert values(found.groups["f"]) == pytest.approx(by_hand(women))
    assert values(found.within.strata["B"].groups["f"]) == pytest.approx(by_hand(women[women["site"] == "B"]))
    assert found.metrics["r2"].value == pytest.approx(r2_score(table["pay"], table["guess"]))
    bias, students = found.groups["f"].rates["group_bias"], ttest_1samp(women["guess"] - women["pay"], 0)
    assert (bias.low, bias.high) == pytest.approx(students.confidence_interval(), abs=1)
    assert f"(prediction minus label) goes from −{-bias.value:.0f} (95%" in found.findings[0]
    assert ("tpr" in found.groups["f"].rates, found.warnings) == (False, [])
    assert "Mean prediction" in found.to_html()


def test_weights_and_logs_count_and_low_may_be_good(table):
    weighted = table.assign(w=1 + table.index % 3)
    found = audit(weighted, label="log(pay)", favorable="low", score="log(guess)", protected="sex", weight="w")
    men = weighted[table["sex"] == "m"]
    assert values(found.groups["m"]) == pytest.approx(by_hand(np.log(men[["pay", "guess"]]), men["w"]))
    assert found.by().impact.highest == "f"


def test_scores_in_another_unit_lead_the_report(table):
    assert "one unit" in audit(table, **ROLES | {"label": "log(pay)"}).warnings[0]


def test_no_output_depends_on_the_numbers_of_three_people(table):
    def published(pay):
        few = pd.DataFrame({"sex": "x", "pay": pay + np.arange(3), "guess": pay - np.arange(3)})
        return audit(pd.concat([table, few]), **ROLES, require="group_error<=5000").to_json()

    assert published(30_000) == published(70_000)


@pytest.mark.parametrize("column", ["pay", "guess"])
@pytest.mark.parametrize(("blanks", "verdict"), [(2, "passed"), (800, "undecided")])
def test_a_bound_on_the_bias_holds_however_missing_numbers_had_fallen(table, column, blanks, verdict):
    found = audit(table.assign(**{column: table[column][blanks:]}), **ROLES, require="group_bias<=4000")
    assert found.requirements[0].verdict == verdict
    assert ("had fallen within the range of the other rows' numbers" in found.findings[0]) == (verdict == "passed")


def test_a_bound_on_a_standardized_gap_is_stated_with_its_unit(table):
    found = audit(table, **ROLES, require="mean_gap<=0.6")
    assert found.findings[0].startswith("The requirement mean_gap<=0.6 standard deviations of the label passed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": None, "prediction": "site"}, "Name them with --score"),
        ({"require": "mean_gap<=1000"}, "in standard deviations of the label"),
        ({"require": "score_distance<=5"}, "Write 5% as 0.05"),
        ({"require": "equalized_odds<=0.1"}, "needs a yes-or-no label"),
        ({"label": "pay>50000", "favorable": None, "require": "rmse<=1"}, "needs a numeric label"),
        ({"label": "site"}, "needs numbers"),
        ({"score": "guess>5"}, "takes a column"),
        ({"label": None, "favorable": None, "score": None, "prediction": "site=A", "selected": "B"}, "takes a column"),
    ],
)
def test_what_does_not_suit_the_label_is_refused(table, change, message):
    with pytest.raises(InputError, match=message):
        audit(table, **ROLES | change)
