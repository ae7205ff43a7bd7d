import numpy as np
import pytest
from scipy import stats

from evenhand.metrics import Counts
from evenhand.metrics.base_rates import base_rate_shifts
from evenhand.metrics.formulas import risk_difference
from evenhand.metrics.seeds import detectable, holm, margin, paired_p_values


@pytest.fixture(scope="module")
def differences():
    """Equally good methods on 1,000 made-up tables, each split 70/30 five times. Test sets overlap, as in a study."""
    rng = np.random.default_rng(0)
    correct = rng.random((1000, 4, 1000)) < 0.75
    tested = np.array([rng.permutation(1000) < 300 for _ in range(5)])
    accuracies = correct.astype(float) @ tested.T / 300
    first, second = np.triu_indices(4, k=1)
    return accuracies[:, first] - accuracies[:, second]


def test_false_findings_stay_at_the_level_where_the_plain_t_test_fails(differences):
    assert 0.02 < np.mean(paired_p_values(differences, 3 / 7) < 0.05) < 0.06
    assert np.mean([holm(paired_p_values(study, 3 / 7)).min() < 0.05 for study in differences]) < 0.06
    assert np.mean(stats.ttest_1samp(differences, 0, axis=-1).pvalue < 0.05) > 0.12


def test_intervals_cover_the_truth(differences):
    half = margin(differences.std(axis=-1, ddof=1), np.array(5), 3 / 7)
    assert 0.94 < np.mean(np.abs(differences.mean(axis=-1)) <= half) < 0.98


def test_a_detectable_difference_is_found_about_four_times_in_five(differences):
    smallest = detectable(np.sqrt(differences.var(axis=-1, ddof=1).mean()), 5, 3 / 7, comparisons=1)
    assert 0.72 < np.mean(paired_p_values(differences + smallest, 3 / 7) < 0.05) < 0.88


def test_without_overlap_it_is_the_paired_t_test():
    values = np.array([0.01, 0.03, 0.02, -0.01, 0.04])
    assert paired_p_values(values, 0) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize("accuracy", [0.75, 0.98])
def test_a_gaps_interval_covers_the_populations_although_splits_are_stratified(accuracy):
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        groups, y = rng.integers(2, size=(2, 1000))
        decisions = np.where(rng.random(1000) < accuracy, y, 1 - y)
        cells = [np.flatnonzero(2 * groups + y == cell) for cell in range(4)]
        tested = [np.concatenate([rng.permutation(rows)[: round(0.3 * len(rows))] for rows in cells]) for _ in range(5)]
        table, *seeds = (Counts.of(y[r], decisions[r], groups[r], "ab", privileged="a") for r in [slice(None), *tested])
        gaps = [risk_difference(counts) for counts in seeds]
        rates = np.mean([np.column_stack([counts.fpr, counts.tpr]) for counts in seeds], axis=0)
        unseen = np.square(base_rate_shifts(risk_difference, table, rates)).sum()
        covered.append(abs(np.mean(gaps)) <= margin(np.std(gaps, ddof=1), np.array(5), 3 / 7, unseen))
    assert 0.92 < np.mean(covered) < 0.98
