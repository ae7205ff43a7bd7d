import numpy as np
import pytest

from evenhand.reports.pages.quality_answers import Estimate, answer_fairness, answer_privacy, answer_realism

REAL = Estimate(0.2, 0.18, 0.22)


def measured(**values):
    return {name: (value, "a category is lost in 'job'") for name, value in values.items()}


@pytest.mark.parametrize(
    ("gap", "word"),
    [
        (Estimate(0.01, -0.01, 0.03), "yes"),
        (Estimate(0.01, -0.08, 0.1), "unclear"),
        (Estimate(-0.1, -0.13, -0.07), "no"),
        (Estimate(np.nan, np.nan, np.nan), "unclear"),
    ],
)
def test_fairness_goes_by_the_interval_and_names_the_label(gap, word):
    answer = answer_fairness(
        "repaid", "demographic parity gap", {"demographic parity gap": (gap, REAL)}, is_near_constant=False
    )
    assert answer.word == word
    assert "“repaid”" in answer.evidence


def test_a_constant_decision_is_not_called_fair():
    gaps = {"demographic parity gap": (Estimate(0, 0, 0), REAL)}
    assert answer_fairness("repaid", "demographic parity gap", gaps, is_near_constant=True).word == "unclear"


@pytest.mark.parametrize(
    ("other", "is_said"),
    [
        (
            Estimate(-0.3, -0.35, -0.25),
            True,
        ),
        (Estimate(0.22, 0.1, 0.3), False),
    ],
)
def test_a_gap_that_is_clearly_wider_than_before_is_named(other, is_said):
    gaps = {"demographic parity gap": (Estimate(0, -0.01, 0.01), REAL), "equalized odds gap": (other, REAL)}
    evidence = answer_fairness("repaid", "demographic parity gap", gaps, is_near_constant=False).evidence
    assert ("widened another: the equalized odds gap, from 0.200 to −0.300" in evidence) == is_said


@pytest.mark.parametrize(
    ("auc", "kept", "people", "word"),
    [(0.55, 1, 9000, "yes"), (0.63, 1, 9000, "no"), (0.63, 1, 200, "unclear"), (0.5, 0.1, 9000, "no")],
)
def test_realism_goes_by_the_detector_and_by_lost_categories(auc, kept, people, word):
    assert answer_realism(measured(detection_auc=auc, least_kept_share=kept), people).word == word


@pytest.mark.parametrize(
    ("auc", "copies", "people", "word"),
    [(0.51, 0.22, 9000, "no"), (0.56, 0.22, 9000, "yes"), (0.51, 0.3, 9000, "yes"), (0.56, 0.22, 100, "unclear")],
)
def test_privacy_fails_on_the_attack_or_on_copies_beyond_chance(auc, copies, people, word):
    answer = answer_privacy(measured(membership_auc=auc, copy_rate=copies, holdout_copy_rate=0.22), 4 * people, people)
    assert answer.word == word
    assert "The chance level is 22.0%" in answer.evidence
