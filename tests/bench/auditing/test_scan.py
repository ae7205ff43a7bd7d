import numpy as np
import pandas as pd
import pytest

from evenhand.bench import audit
from evenhand.bench.auditing.sample import Sample
from evenhand.bench.auditing.scan.columns import cut_into_levels
from evenhand.bench.auditing.scan.subgroups import find_subgroups

ROLES = {"prediction": "lent", "selected": 1, "protected": "sex", "scan": True}


def people(rows, rng):
    regions = ["North", "South", "East", "West", "Center"]
    columns = {"sex": rng.choice(["female", "male"], rows), "age": rng.integers(19, 59, rows)}
    return pd.DataFrame(columns | {"region": rng.choice(regions, rows), "income": rng.lognormal(8, 0.5, rows)})


def scan(table, decisions, **sample):
    columns = [cut_into_levels(column, sample.get("people")) for _, column in table.items()]
    return find_subgroups(Sample(np.asarray(decisions, dtype=np.int8), **sample), columns).subgroups


def test_a_subgroup_of_two_percent_with_a_gap_of_fifteen_points_is_found_nine_times_in_ten():
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        table = people(50_000, rng)
        is_planted = (table["sex"] == "female") & (table["age"] > 50) & (table["region"] == "North")
        for one in scan(table, rng.random(50_000) < 0.5 - 0.15 * is_planted)[:1]:
            found += {"sex is female", "region is North"} < set(one.conditions) and 0.01 < one.share < 0.04
    assert found >= 9


@pytest.mark.parametrize("rows_each", [1, 12])
def test_fair_decisions_give_a_subgroup_in_at_most_one_run_of_twenty(rows_each):
    rng = np.random.default_rng(0)
    who = np.arange(600).repeat(rows_each)
    table, weights = people(600, rng).iloc[who], rng.lognormal(size=600)[who]
    assert sum(bool(scan(table, rng.integers(2, size=600)[who], people=who, weights=weights)) for _ in range(60)) <= 3


def test_errors_are_found_where_selection_is_even_and_described_in_words():
    rng = np.random.default_rng(1)
    table = people(12_000, rng).assign(paid=rng.integers(2, size=12_000), customer_id=np.arange(12_000))
    is_planted = table["region"].isin(["North", "East"]) & (table["age"] <= 30)
    table["lent"] = table["paid"] ^ (rng.random(12_000) < np.where(is_planted, 0.4, 0.1))
    table["letter"] = table["lent"].map({1: "offer", 0: "regret"})
    found = audit(table, **ROLES, label="paid", favorable=1)
    assert [one.harm for one in found.scan.subgroups] == ["wrongly refused", "wrongly selected"]
    for one in found.scan.subgroups:
        assert (one.rows, one.conditions[0]) == (is_planted.sum(), "age is at most 30")
        assert one.difference.low < 0.3 < one.difference.high
        at_risk = table[is_planted & (table["paid"] == (one.harm == "wrongly refused"))]
        assert one.rate_in_all == pytest.approx((at_risk["lent"] != at_risk["paid"]).mean())
    assert "People whose age is at most 30 and whose region is " in found.findings[-1]
    assert set(found.scan.columns_left_out) == {"customer_id", "letter"}


def test_a_large_effect_does_not_hide_a_small_subgroup():
    rng = np.random.default_rng(2)
    table = people(30_000, rng)
    is_planted = (table["sex"] == "male") & (table["region"] == "West")
    found = scan(table, rng.random(30_000) < 0.8 - 0.4 * (table["age"] <= 30) - 0.15 * is_planted)
    assert [one.conditions for one in found] == [["age is at most 30"], ["sex is male", "region is West"]]


def test_dates_and_missing_values_describe_subgroups():
    rng = np.random.default_rng(3)
    days = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=6000), unit="D"))
    table = pd.DataFrame({"applied": days, "income": np.where(rng.random(6000) < 0.3, np.nan, rng.random(6000))})
    first = scan(table, rng.random(6000) < 0.8 - 0.5 * (table["income"].isna() & (days > "2020-07-01")))[0]
    assert first.conditions[0].startswith(("applied is after 2020-06-", "applied is after 2020-07-"))
    assert first.conditions[1] == "income is missing"


def test_a_value_that_few_people_have_is_never_named():
    who = np.arange(400) // 40
    assert cut_into_levels(pd.Series(np.where(who < 4, "rare", "usual"), name="job"), who).labels == ["usual"]


def test_the_worst_finding_comes_first_with_a_ratio_and_the_rate_that_the_file_has():
    rng = np.random.default_rng(4)
    table = people(4000, rng)
    is_planted = table["region"] == "North"
    table["lent"] = (rng.random(4000) < np.where(is_planted, 0.3, 0.6)).astype(int)
    found = audit(table, **ROLES)
    assert f"are refused in {1 - table['lent'][is_planted].mean():.1%} of all cases" in found.findings[0]
    assert "the ratio of how often they are selected is 0." in found.findings[0]
    assert found.scan.subgroups[0].ratio.low < 0.5 < found.scan.subgroups[0].ratio.high
