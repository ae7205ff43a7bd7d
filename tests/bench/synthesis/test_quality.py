import pytest

from evenhand.bench.synthesis.quality import judge_fairness, judge_privacy, judge_realism
from evenhand.metrics.intervals import Estimate
from evenhand.reports.pages.quality import Judge


def around(value, margin=0.01):
    return Estimate(value, value - margin, value + margin)


def fairness(gap, other=None, *, constraint="demographic-parity", is_near_constant=False):
    real = dict.fromkeys(["risk_difference", "equal_opportunity", "equalized_odds"], around(0.2))
    made = real | {"risk_difference": gap, "equalized_odds": other or around(0.2), "accuracy": around(0.84)}
    return judge_fairness(
        Judge("boosting", "synthetic", made, is_near_constant),
        Judge("boosting", "real", real | {"accuracy": around(0.87)}, is_near_constant=False),
        constraint=constraint,
        label="repaid",
        protected="sex",
        too_few=[],
    )


@pytest.mark.parametrize(
    ("gap", "word"),
    [
        (around(0.01, 0.02), "yes"),
        (around(0.01, 0.09), "unclear"),
        (around(-0.1, 0.03), "no"),
        (Estimate.undefined("too few"), "unclear"),
    ],
)
def test_fairness_goes_by_the_interval_and_names_the_label(gap, word):
    assert fairness(gap).word == word
    assert "“repaid”" in fairness(gap).evidence


def test_fairness_names_the_criterion_the_attribute_and_the_cost():
    answer = fairness(around(0.2), around(0.01), constraint="equalized-odds")
    assert answer.headline == "Yes, for equalized odds by “sex”."
    assert "accuracy 0.840. Trained on real rows, they are 0.200 and 0.870." in answer.evidence


def test_a_constant_decision_is_not_called_fair():
    assert fairness(around(0, 0), is_near_constant=True).word == "unclear"


@pytest.mark.parametrize(("other", "is_said"), [(around(0.3, 0.05), True), (around(0.22, 0.1), False)])
def test_a_gap_that_is_clearly_wider_than_before_is_named(other, is_said):
    assert ("equalized odds gap has widened, from 0.200 to 0.300" in fairness(around(0), other).evidence) == is_said


@pytest.mark.parametrize(
    ("detection", "label", "lost", "word"),
    [
        (around(0.55), around(0.82), "", "yes"),
        (around(0.63), around(0.82), "", "no"),
        (around(0.63, 0.1), around(0.82), "", "unclear"),
        (around(0.5), around(0.82), "a category is lost", "no"),
        (around(0.5), around(0.99), "", "no"),
        (around(0.5), around(0.6), "", "no"),
        (around(0.5), around(0.85, 0.1), "", "unclear"),
    ],
)
def test_realism_goes_by_the_detector_the_label_and_lost_categories(detection, label, lost, word):
    assert judge_realism(detection, label, around(0.8), lost_category=lost, broken_orders=[]).word == word


@pytest.mark.parametrize(
    ("auc", "copies", "passes"),
    [
        (around(0.51), around(0), True),
        (around(0.56), around(0), False),
        (around(0.51), around(0.08), False),
        (around(0.56, 0.06), around(0), None),
    ],
)
def test_privacy_fails_on_the_attack_or_on_copies_beyond_chance(auc, copies, passes):
    assert judge_privacy(auc, copies).passes is passes


def test_tests_that_find_no_leak_give_their_intervals_and_no_guarantee():
    answer = judge_privacy(around(0.51), around(0))
    assert answer.headline == "Not in two tests, which is no guarantee."
    assert "0.510 [0.500, 0.520]" in answer.evidence
    assert "0.000 [−0.010, 0.010]" in answer.evidence
