from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets import Dataset, InputError, load
from evenhand.methods import FairGAN, ImpartialGAN
from evenhand.methods.solvers.teacher import Teacher

COUNTED_LABELS = {"demographic-parity": [[0, 1]], "equal-opportunity": [[1]], "equalized-odds": [[0], [1]]}


def chances(rule, data):
    return rule.chances(rule.read(data.X))


def accuracy(chances, data):
    return np.where(data.y, chances, 1 - chances).mean()


def table(y, groups, **features):
    return Dataset(
        pd.DataFrame(features), pd.Series(y, dtype="int64"), pd.Series(groups).astype(str).astype("category")
    )


def revealing(rows, seed):
    """One feature nearly is the label and another nearly the group. Base rates are 0.60 and 0.42."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    y = rng.random(rows) < np.where(groups, 0.42, 0.6)
    return table(y, groups, merit=rng.normal(y, 0.1), proxy=rng.normal(groups, 0.2), noise=rng.normal(size=rows))


def tied(rows, seed):
    """There are 24 distinct rows, and the label's gap is 0.15."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    level = rng.binomial(5, np.where(groups, 0.46, 0.54))
    y = (level >= 3) ^ (rng.random(rows) < 0.02)
    return table(y, groups, level=level, proxy=groups ^ (rng.random(rows) < 0.02), noise=rng.integers(2, size=rows))


def rare(rows, seed, signal=1.2):
    """About one row in eight is favorable, and ``merit`` is the log-odds of that."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, size=rows)
    merit = signal * rng.normal(0.3 * groups, 1) - 2.6
    y = rng.random(rows) < 1 / (1 + np.exp(-merit))
    return table(y, groups, merit=merit, proxy=rng.normal(groups, 0.7))


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
def test_each_gap_holds_on_new_rows_and_a_wider_one_is_more_accurate(make_loans, gap, shares):
    train, new = make_loans(10_000, shares), make_loans(20_000, shares, seed=1)
    teacher = Teacher(train, seed=0)
    for constraint, kinds in COUNTED_LABELS.items():
        found = [chances(teacher.rule(constraint, allowed, randomize=True), new) for allowed in (0, 0.05, 1)]
        gaps = [max(gap(row[new.y.isin(kind)], new.groups[new.y.isin(kind)]) for kind in kinds) for row in found]
        assert gaps[:2] == pytest.approx([0, 0.05], abs=0.035 if len(kinds) == 1 else 0.045)
        assert gaps[2] > 0.07
        assert 0.65 < accuracy(found[0], new) < accuracy(found[1], new)
        assert accuracy(found[1], new) < accuracy(found[2], new) + 0.001  # A gap of 0.05 can cost less than chance.


@pytest.mark.parametrize("make", [revealing, tied])
@pytest.mark.parametrize("seed", range(3))
def test_with_nearly_certain_or_tied_scores_gaps_hold_on_new_rows_and_a_wider_one_does_no_worse(gap, make, seed):
    # Flipping a share d of one group's decisions closes the gap by d and costs d / 2, so about 0.9 is left at no gap.
    teacher, new, gaps = Teacher(make(2000, seed), seed=0), make(20_000, seed=9), (0, 0.025, 0.05, 0.1, 0.15)
    mixed = [chances(teacher.rule("demographic-parity", allowed, randomize=True), new) for allowed in gaps]
    assert (np.diff([0.86, *(accuracy(found, new) for found in mixed)]) >= 0).all()
    assert all(gap(found, new.groups) < allowed + 0.06 for found, allowed in zip(mixed, gaps, strict=True))
    steps = [teacher.rule("demographic-parity", allowed).labels(new.X) for allowed in gaps]
    assert (np.diff([accuracy(found, new) for found in steps]) >= 0).all()
    assert accuracy(steps[1], new) > 0.86  # Without lots, 24 distinct rows may have no way to close the gap fully.
    assert all(gap(found, new.groups) < allowed + 0.06 for found, allowed in zip(steps, gaps, strict=True))


def test_a_person_is_never_judged_by_a_model_that_saw_their_other_rows(make_loans):
    people = make_loans(150)
    people.y[:] = np.random.default_rng(0).integers(2, size=150)
    person = np.repeat(np.arange(150), 12)
    rows = replace(people.take(person), people=None)
    apart, together = (
        Teacher(data, seed=0).rule("demographic-parity", 1).counts.pooled.accuracy.item()
        for data in (rows, replace(rows, people=pd.Series(person)))
    )
    assert together < 0.6 < 0.8 < apart


def test_weights_undo_a_biased_sample(make_loans, gap):
    # Only a fifth of group b's rejected are sampled, which hides its low rate.
    everyone, new = make_loans(12_000), make_loans(20_000, seed=1)
    sampled = np.where((everyone.groups == "b") & (everyone.y == 0), 0.2, 1)
    kept = np.flatnonzero(np.random.default_rng(2).random(len(everyone)) < sampled)
    plain = everyone.take(kept)
    weighted = replace(plain, weights=pd.Series(1 / sampled[kept]))
    rule, unweighted = (Teacher(data, seed=0).rule("demographic-parity", 0.01) for data in (weighted, plain))
    assert gap(rule.labels(new.X), new.groups) < 0.04 < 0.1 < gap(unweighted.labels(new.X), new.groups)
    assert rule.counts.base_rate == pytest.approx(everyone.y.groupby(everyone.groups).mean(), abs=0.02)
    assert accuracy(rule.with_gap(1).labels(new.X), new) > accuracy(unweighted.with_gap(1).labels(new.X), new) + 0.005


def test_neither_the_scale_of_weights_nor_rows_of_no_weight_change_the_rule(make_loans):
    data, weights = make_loans(600), pd.Series(np.random.default_rng(0).uniform(0.2, 3, 600))
    weights[500:] = 0
    tables = replace(data, weights=weights), replace(data, weights=1234.5 * weights).take(np.arange(500))
    first, second = (Teacher(rows, seed=0).rule("equalized-odds", 0.05) for rows in tables)
    assert np.array_equal(first.margins(first.read(data.X)), second.margins(second.read(data.X)))


def test_keeping_the_share_leaves_a_rare_label_as_common_as_it_is(gap):
    train, new = rare(8000, seed=0), rare(20_000, seed=1)
    kept, free = (Teacher(train, seed=0).rule("demographic-parity", 0.01, keep_share=keep) for keep in (True, False))
    assert free.labels(new.X).mean() < train.y.mean() / 2
    assert kept.labels(new.X).mean() == pytest.approx(train.y.mean(), abs=0.01)
    assert gap(kept.labels(new.X), new.groups) < 0.025
    assert not kept.is_useless


def test_a_rule_that_keeps_the_share_is_useless_if_the_features_say_nothing():
    assert Teacher(rare(3000, seed=0, signal=0), seed=0).rule("demographic-parity", 0.01, keep_share=True).is_useless


@pytest.mark.parametrize("break_even", [0.1, 0.25])
def test_without_a_constraint_it_accepts_the_rows_whose_chance_is_above_the_break_even_point(break_even):
    new = rare(5000, seed=1)
    rule = Teacher(rare(8000, seed=0), seed=0).rule("demographic-parity", 1, break_even=break_even)
    assert (rule.labels(new.X) == (new.X["merit"] > np.log(break_even / (1 - break_even)))).mean() > 0.93


def test_a_rule_that_is_useless_for_accuracy_can_be_useful_at_another_break_even_point():
    teacher = Teacher(rare(8000, seed=0, signal=0.7), seed=0)
    assert teacher.rule("demographic-parity", 0.01).is_useless
    assert not teacher.rule("demographic-parity", 0.01, break_even=0.1).is_useless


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
    assert teacher.rule("demographic-parity", 0.01, keep_share=True).is_useless


@pytest.mark.parametrize("gan", [ImpartialGAN, FairGAN])
def test_teacher_labels_replace_a_gans_labels_and_nothing_else(make_loans, fit, gan):
    data = make_loans(500)
    own, taught = (
        fit(gan(steps=(5, 2, 2), labels=labels, random_state=0), data).sample(500)
        for labels in ("generated", "teacher")
    )
    pd.testing.assert_frame_equal(own.X, taught.X)
    assert (
        taught.y.tolist()
        == Teacher(data, seed=0).rule("demographic-parity", 0.01).labels(own.X).tolist()
        != own.y.tolist()
    )


def test_a_gan_refuses_a_gap_that_it_would_ignore():
    with pytest.raises(InputError, match="labels must be 'teacher'"):
        FairGAN(gap=0.05).check_params()


def test_five_very_unequal_groups_get_a_useful_rule():
    rule = Teacher(load("adult", protected="race"), seed=0).rule("demographic-parity", 0.01)
    assert np.ptp(rule.counts.selection_rate) < 0.02
    assert not rule.is_useless
