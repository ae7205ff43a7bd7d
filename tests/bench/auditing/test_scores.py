import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import precision_score, roc_auc_score

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"label": "paid", "favorable": 1, "score": "score", "protected": "sex"}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    sex = rng.choice(["f", "m"], 1500)
    score = rng.beta(np.where(sex == "m", 3, 2), 2).round(3)
    return pd.DataFrame({"sex": sex, "score": score, "paid": rng.binomial(1, score), "w": rng.integers(1, 4, 1500)})


def test_weighted_values_by_group_equal_scikit_learns(table):
    found = audit(table, **ROLES, threshold=[0.5, 0.7], weight="w")
    for name, rows in table.groupby("sex"):
        area = roc_auc_score(rows["paid"], rows["score"], sample_weight=rows["w"])
        assert found.groups[name].rates["group_auc"].value == pytest.approx(area)
        for threshold in (0.5, 0.7):
            expected = precision_score(rows["paid"], rows["score"] >= threshold, sample_weight=rows["w"])
            assert found.by("sex", threshold).groups[name].rates["precision"].value == pytest.approx(expected)
        band = found.by().curves.calibration[3]
        rows = rows[rows["score"].between(band.lowest, band.highest)]
        assert band.favorable[name].value == pytest.approx(np.average(rows["paid"], weights=rows["w"]))


def test_the_gaps_at_every_threshold_are_those_of_cutting_there(table):
    found = audit(table, **ROLES)
    curves = found.by().curves
    for rate, rows in {"selection_rate": table, "fpr": table[table["paid"] == 0]}.items():
        expected = [np.ptp((rows["score"] >= cut).groupby(rows["sex"]).mean()) for cut in curves.thresholds]
        assert curves.gaps[rate] == pytest.approx(expected)
    distance = ks_2samp(*(rows["score"] for _, rows in table.groupby("sex"))).statistic
    assert found.metrics["score_distance"].value == pytest.approx(distance)


def test_a_weighted_median_is_that_of_the_rows_repeated(table):
    found = audit(table, score="score", protected="sex", weight="w")
    repeated = table.loc[table.index.repeat(table["w"]), "score"]
    assert found.by().threshold == repeated.median()
    assert found.overall.rates["selection_rate"].value == pytest.approx((repeated > repeated.median()).mean())


def test_a_risk_score_stops_until_its_direction_is_named(table):
    risks = table.assign(score=1 - table["score"])
    with pytest.raises(InputError, match="--selected low or --selected high"):
        audit(risks, **ROLES)
    low, high = audit(risks, **ROLES, selected="low"), audit(table, **ROLES)
    for name in ("risk_difference", "equalized_odds", "auc"):
        assert low.metrics[name].value == pytest.approx(high.metrics[name].value)
    assert low.metrics["calibration_error"].value == pytest.approx(high.metrics["calibration_error"].value, abs=0.005)


def test_without_labels_there_is_no_value_or_figure_that_needs_them(table):
    found = audit(table, score="score", protected="sex")
    assert set(found.plots) == {"audit-selection", "audit-thresholds"}
    assert not any(word in found.to_json() for word in ("auc", "tpr", "precision", "calibration_error"))


def test_a_score_equal_to_the_threshold_is_selected_in_single_precision_too():
    table = pd.DataFrame({"sex": ["f", "m"] * 10, "score": np.repeat([0.7, 0.2], 10).astype("float32")})
    assert audit(table, score="score", protected="sex", threshold=0.7).overall.rates["selection_rate"].value == 0.5


def test_a_threshold_on_another_scale_leads_with_a_warning(table):
    assert "same decision" in audit(table, score="score", protected="sex", threshold=50).warnings[0]


def test_a_band_of_few_people_is_withheld_along_with_one_that_covers_it():
    scores = np.repeat([1, 2, 3, 1, 2, 3], [2, 10, 20, 10, 10, 12])
    table = pd.DataFrame({"sex": np.repeat(["f", "m"], 32), "score": scores, "paid": [0, 1] * 32})
    bands = json.loads(audit(table, **ROLES).to_json())["breakdowns"][0]["curves"]["calibration"]
    assert [[band["favorable"][sex]["value"] for band in bands] for sex in "fm"] == [[None, None, 0.5], [0.5] * 3]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"prediction": "paid"}, "or else the scores"),
        ({"threshold": "mean"}, "--threshold takes a number"),
        ({"selected": 1}, "high or low"),
        ({"score": "sex", "protected": "w"}, "should hold numbers"),
        ({"score": None, "prediction": "score"}, "Scores take --score"),
    ],
)
def test_options_that_do_not_fit_scores_are_refused(table, keywords, message):
    with pytest.raises(InputError, match=message):
        audit(table, **ROLES | keywords)


@pytest.mark.parametrize("scale", [1, 0.1, 0.7, 1 / 3])
def test_the_weighted_median_does_not_depend_on_the_scale_of_the_weights(scale):
    weights = np.array([1, 2, 3] * 5 + [3] * 10)
    table = pd.DataFrame({"score": np.arange(25), "group": ["a", "b"] * 12 + ["a"], "weight": scale * weights})
    assert audit(table, score="score", protected="group", weight="weight").breakdowns[0].threshold == 14.5


@pytest.mark.parametrize(("rows", "digits", "end"), [(1000, 9, "high"), (1003, 9, "low"), (1000, 0, "high")])
def test_a_top_share_is_what_pandas_selects_with_all_ties(rows, digits, end):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": rng.choice([*"ab"], rows), "score": rng.normal(size=rows).round(digits)})
    best = (table.nlargest if end == "high" else table.nsmallest)(-(-rows // 10), "score", keep="all")
    found = audit(table, score="score", selected=end, threshold="top=0.1", protected="group", person="none")
    by_hand = best["group"].value_counts() / table["group"].value_counts()
    assert [group.rates["selection_rate"].value for group in found.groups.values()] == pytest.approx(
        list(by_hand.sort_index())
    )
    assert found.by().threshold == best["score"].iloc[-1]
    assert (f"{len(best) / rows:.1%} reach that score" in found.by().rule) == (len(best) != 100)


def test_a_top_share_counts_a_weight_as_so_many_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"group": [*"ab"] * 100, "score": rng.normal(size=200), "w": rng.integers(1, 9, 200)})
    found = audit(table, score="score", threshold="top=0.25", protected="group", weight="w")
    repeated = table["score"].repeat(table["w"])
    assert found.by().threshold == repeated.nlargest(-(-len(repeated) // 4)).min()


@pytest.mark.parametrize("text", ["top=10", "top=0", "top", "top=10%"])
def test_a_top_share_must_be_a_share(text):
    with pytest.raises(InputError, match=r"a share under 1 such as top=0\.1"):
        audit(pd.DataFrame(), score="score", threshold=text, protected="group")


def test_a_threshold_on_another_scale_passes_no_gate():
    table = pd.DataFrame({"group": np.repeat([*"ab"], 200), "score": np.arange(400, 800)})
    bounds = ["four_fifths>=0.8", "risk_difference<=0.1"]
    found = audit(table, score="score", threshold=0.5, protected="group", require=bounds)
    assert [one.verdict for one in found.requirements] == ["undecided"] * 2
