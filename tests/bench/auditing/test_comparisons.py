import math
import re

import numpy as np
import pytest
from scipy.stats import chi2_contingency, fisher_exact

from evenhand.bench import audit
from evenhand.datasets import InputError

ROLES = {"prediction": "decision", "protected": "group", "selected": "yes"}
THREE = {"A": (60, 100), "B": (45, 100), "C": (30, 100)}


@pytest.mark.parametrize("named", [{"reference": "group=b"}, {"reference": {"group": "B"}}, {"privileged": "B"}])
def test_each_group_is_compared_with_the_reference(decisions, named):
    found = audit(decisions(THREE), **ROLES, **named)
    a, c = (found.groups[name].comparisons["selection_rate"] for name in "AC")
    assert (a.difference.value, a.ratio.value, c.ratio.value) == pytest.approx((0.15, 4 / 3, 2 / 3))
    smaller = min(fisher_exact([[hits, 100 - hits], [45, 55]]).pvalue for hits in (60, 30))
    assert (a.p_value, c.p_value) == pytest.approx((2 * smaller, 2 * smaller))
    assert (found.groups["B"].comparisons, found.groups["B"].impact_ratio) == ({}, pytest.approx(0.75))


def test_a_reference_that_won_by_its_rate_is_corrected_for_all_pairs(decisions):
    found = audit(decisions({name: (10 * hits, 1000) for name, (hits, _) in THREE.items()}), **ROLES)
    expected = 3 * chi2_contingency([[600, 400], [300, 700]], correction=False).pvalue
    assert found.groups["C"].comparisons["selection_rate"].p_value == pytest.approx(expected, rel=1e-6, abs=0)


def test_on_many_rows_a_ratios_interval_is_that_of_its_logarithm(decisions):
    found = audit(decisions({"A": (3000, 5000), "B": (800, 2000)}), **ROLES)
    ratio = found.groups["B"].comparisons["selection_rate"].ratio
    error = math.sqrt(0.4 / 3000 + 0.6 / 800)
    assert (ratio.low, ratio.high) == pytest.approx(2 / 3 * np.exp([-1.96 * error, 1.96 * error]), abs=1e-3)


def test_a_tiny_group_is_not_the_reference_by_default(decisions):
    found = audit(decisions({"A": (250, 500), "B": (240, 500), "C": (6, 6)}), **ROLES)
    assert (found.by().reference, found.four_fifths.value) == ("A", pytest.approx(0.96))
    assert found.groups["C"].impact_ratio == 2


def test_setting_a_small_group_aside_does_not_clear_a_rule_that_clearly_favors_it(decisions):
    table = decisions({"A": (600, 2000), "B": (600, 2000), "C": (25, 25)})
    assert not audit(table, **ROLES, require="four_fifths>=0.8").passed
    assert audit(table, **ROLES, require="four_fifths>=0.8", min_share=0.02).passed


def test_repeating_each_persons_rows_gives_no_smaller_p_value(decisions):
    table = decisions(THREE).rename_axis("who").reset_index()
    once, repeated = (audit(table.loc[table.index.repeat(rows)], **ROLES, person="who") for rows in (1, 12))
    expected = once.groups["B"].comparisons["selection_rate"].p_value
    assert repeated.groups["B"].comparisons["selection_rate"].p_value == pytest.approx(expected)


def test_the_references_of_all_attributes_give_the_intersections(decisions):
    table = decisions({"f × 20": (5, 40), "f × 60": (10, 40), "m × 20": (20, 40), "m × 60": (30, 40)}, ["sex", "age"])
    roles = ROLES | {"protected": ["sex", "age>40"]}
    for named in ({"reference": ["sex=f", "age>40"]}, {"privileged": "f × age>40"}):
        assert [one.reference for one in audit(table, **roles, **named).breakdowns] == ["f", "age>40", "f × age>40"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"reference": "group=Z"}, "no 'group' group 'Z'"),
        ({"reference": "race=A"}, "no protected column 'race'"),
        ({"reference": "A"}, "COL=VALUE"),
        ({"reference": "group=A", "privileged": "B"}, "two reference groups"),
        ({"reference": "group=D", "min_share": 0.05}, "'D' cannot be the reference: it has under 5%"),
        ({"min_share": 2}, "such as 0.02"),
    ],
)
def test_a_reference_that_cannot_be_one_is_refused(decisions, keywords, message):
    with pytest.raises(InputError, match=message):
        audit(decisions(THREE | {"D": (5, 10)}), **ROLES, **keywords)


def test_where_a_test_finds_nothing_the_sentence_has_the_interval_and_says_that_the_audit_cannot_tell(decisions):
    found = audit(decisions({"A": (24, 40), "B": (20, 40)}), **ROLES, label="outcome", favorable="yes")
    selection, errors = found.findings
    assert re.search(r"The ratio is 0.83 \(95% interval .*\), so the audit cannot tell", selection)
    assert re.search(r"difference in TPR is −0.100 \(95% interval −0.\d+ to 0.\d+\). The audit cannot tell", errors)
