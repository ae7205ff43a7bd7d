import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from evenhand.datasets import InputError, load
from evenhand.methods import Baseline, FairGAN, ImpartialGAN, UnawareThreshold, Unsupported
from evenhand.methods.solvers.multipliers import best_weights
from evenhand.methods.solvers.teacher import Teacher


def test_the_solver_finds_the_rule_that_theory_gives_when_features_reveal_the_group():
    # Gains are N(±0.3, 0.3²) by group. With equal groups, parity is cheapest where each selects its upper half.
    gain = np.concatenate([norm.ppf(np.linspace(0.001, 0.999, 2000), mean, 0.3) for mean in (0.3, -0.3)])
    member = np.repeat(np.eye(2), 2000, axis=0)
    terms = np.column_stack([gain, 2 * member, np.ones(4000)])
    assert best_weights(terms, member.T / 2000, gap=0) == pytest.approx([1, -0.15, 0.15, 0], abs=0.005)
    assert best_weights(terms, member.T / 2000, gap=0.7).tolist() == [1, 0, 0, 0]  # Φ(1) − Φ(−1) = 0.68.


def test_when_only_a_constant_meets_the_gap_everyone_gets_the_more_accurate_one():
    member = np.repeat(np.eye(2), [300, 100], axis=0)
    terms = np.column_stack([member @ [0.9, -0.9], member / [0.75, 0.25], np.ones(400)])
    assert (terms @ best_weights(terms, member.T / [[300], [100]], gap=0.01) > 0).all()


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("constraint", ["demographic-parity", "equal-opportunity"])
def test_each_gap_holds_on_new_rows_and_a_wider_one_is_more_accurate(make_loans, gap, shares, constraint):
    train, new = make_loans(10_000, shares), make_loans(20_000, shares, seed=1)
    counted = (new.y == 1) | (constraint == "demographic-parity")
    decisions = Teacher(train, seed=0).decisions(new.X, constraint, [0, 0.05, 1])
    gaps = [gap(row[counted], new.groups[counted]) for row in decisions]
    assert gaps[:2] == pytest.approx([0, 0.05], abs=0.035)
    assert gaps[2] > 0.07
    accuracies = (decisions == new.y.to_numpy()).mean(axis=1)
    assert 0.65 < accuracies[0] < accuracies[1] < accuracies[2]


def test_the_rule_is_judged_on_rows_that_its_models_did_not_see(make_loans):
    data = make_loans(600)
    data.y[:] = np.random.default_rng(0).integers(2, size=600)
    rule = Teacher(data, seed=0).rule("demographic-parity", 1)
    assert np.trace(rule.counts.confusion) / 600 == pytest.approx(0.5, abs=0.05)
    assert (rule.labels(data.X) == data.y).mean() > 0.6


def test_a_small_table_with_a_small_gap_never_collapses_to_a_constant(german):
    rng = np.random.default_rng(0)
    for seed in range(6):
        assert not Teacher(german.take(rng.permutation(1000)[:525]), seed).rule("demographic-parity", 0.01).is_useless


def test_parity_leaves_no_useful_rule_on_compas():
    teacher = Teacher(load("compas"), seed=0)
    assert teacher.rule("demographic-parity", 0.01).is_useless
    assert not teacher.rule("demographic-parity", 0.15).is_useless


def test_a_group_of_one_row_and_a_nearly_empty_column_train(make_loans, fit):
    data = make_loans(300)
    X, groups = data.X.assign(rare=[1.5] + [np.nan] * 299), ["alone", *data.groups[1:]]
    assert len(UnawareThreshold(gap=1, random_state=0).fit(X, data.y, sensitive_features=groups).predict(X)) == 300


def test_equal_opportunity_needs_a_favorable_row_in_each_group(make_loans, fit):
    data = make_loans(300)
    data.y[data.groups == "b"] = 0
    with pytest.raises(Unsupported, match="Group 'b'"):
        fit(UnawareThreshold(constraint="equal-opportunity"), data)


def test_unaware_threshold_closes_adults_gap_without_being_told_the_group(adult_split, fit, gap):
    train, test = adult_split
    fair, plain = (fit(model, train).predict(test.X) for model in (UnawareThreshold(random_state=0), Baseline()))
    assert gap(plain, test.groups) > 0.15
    assert gap(fair, test.groups) < 0.03
    assert (fair == test.y).mean() > 0.835


@pytest.mark.parametrize("gan", [ImpartialGAN, FairGAN])
def test_teacher_labels_replace_a_gans_labels_and_nothing_else(make_loans, fit, gan):
    data = make_loans(500)
    own, taught = (
        fit(gan(steps=(5, 2, 2), labels=labels, random_state=0), data).sample(500)
        for labels in ("generated", "teacher")
    )
    pd.testing.assert_frame_equal(own.X, taught.X)
    assert taught.y.tolist() == fit(UnawareThreshold(random_state=0), data).predict(own.X).tolist() != own.y.tolist()


def test_a_gan_refuses_a_gap_that_it_would_ignore():
    with pytest.raises(InputError, match="labels must be 'teacher'"):
        FairGAN(gap=0.05).check_params()


def test_five_very_unequal_groups_get_a_useful_rule():
    rule = Teacher(load("adult", protected="race"), seed=0).rule("demographic-parity", 0.01)
    assert np.ptp(rule.counts.selection_rate) < 0.02
    assert not rule.is_useless
