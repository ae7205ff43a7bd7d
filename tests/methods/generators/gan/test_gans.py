from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import torch

from evenhand.datasets import Dataset
from evenhand.methods import FairGAN, ImpartialGAN
from evenhand.methods.generators.gan import training
from evenhand.methods.generators.gan.game import Game
from evenhand.methods.generators.gan.pairs import PairShares

QUICK = (20, 10, 10)


def test_settings_fitted_together_equal_those_fitted_alone_and_share_phases(make_loans, fit, monkeypatch):
    data = make_loans(300)
    batch = [FairGAN(steps=QUICK), ImpartialGAN(steps=QUICK), ImpartialGAN(steps=QUICK, phase_order="d3-d2")]
    alone = [fit(deepcopy(model).set_params(random_state=0), data).sample(200) for model in batch]
    steps, backward = [], Game.backward
    monkeypatch.setattr(Game, "backward", lambda *args, **named: steps.append(1) or backward(*args, **named))
    for model in batch:
        model.set_params(random_state=0).begin(data)
    ImpartialGAN.prepare_many(batch, data)
    assert [model.sample(200).digest() for model in batch] == [sample.digest() for sample in alone]
    assert len({sample.digest() for sample in alone}) == 3
    assert len(steps) == 20 + 2 * 10 + 3 * 10


def test_the_added_loss_has_a_weight_and_is_never_computed_at_zero(make_loans, fit, monkeypatch):
    data = make_loans(300)
    batch = [FairGAN(steps=QUICK, pull=pull, random_state=0) for pull in (0, 0.5, 1)]
    for model in batch:
        model.begin(data)
    FairGAN.prepare_many(batch, data)
    assert len({model.sample(200).digest() for model in batch}) == 3
    monkeypatch.delattr(PairShares, "gradient")
    assert fit(deepcopy(batch[0]), data).sample(200).digest() == batch[0].sample(200).digest()


def test_samples_have_the_original_columns_and_valid_values(german, fit):
    state = torch.get_rng_state()
    real, synthetic = german.restore(german), german.restore(fit(ImpartialGAN(steps=QUICK), german).sample(2000))
    assert synthetic.dtypes.equals(real.dtypes)
    assert synthetic["amount"].between(250, 18_424).all()
    assert set(synthetic["installment-rate"]) == {1, 2, 3, 4}
    assert set(synthetic["purpose"]) <= set(real["purpose"])
    assert torch.equal(state, torch.get_rng_state())


def test_a_group_of_one_percent_keeps_its_share(make_loans, fit):
    data = make_loans(shares=(0.6, 0.39, 0.01))
    sample = fit(FairGAN(steps=QUICK, random_state=0), data).sample(len(data))
    assert np.array_equal(np.bincount(sample.group_codes), np.bincount(data.group_codes))


def test_the_fairness_terms_close_a_gap_that_a_plain_gan_keeps(make_loans, gap):
    data = make_loans(4000, shares=(0.5, 0.3, 0.2))
    steps = (400, 150, 350)
    plain, fair = batch = [ImpartialGAN(lambda1=w, lambda2=3 * w, steps=steps, random_state=0) for w in (0, 1)]
    for model in batch:
        model.begin(data)
    ImpartialGAN.prepare_many(batch, data)
    gaps = [gap(rows.y, rows.groups) for rows in (data, plain.sample(30_000), fair.sample(30_000))]
    assert gaps[1] == pytest.approx(gaps[0], abs=0.12)
    assert gaps[2] < gaps[0] / 4
    fair.finish(data)
    assert fair.score(data.X, data.y) > 0.8


@pytest.fixture(scope="module")
def households():
    """Two thirds are men. Only men are husbands, only women are wives, and a column repeats another."""
    rng = np.random.default_rng(0)
    is_man = rng.random(3000) < 2 / 3
    is_married = rng.random(3000) < np.where(is_man, 0.6, 0.15)
    school = rng.integers(8, size=3000)
    X = pd.DataFrame(
        {
            "role": pd.Categorical(np.where(is_married, np.where(is_man, "husband", "wife"), "single")),
            "school": pd.Categorical(school),
            "years": school + 8,
        }
    )
    y = pd.Series(rng.random(3000) < np.where(is_married, 0.6, 0.1), dtype="int64")
    return Dataset(X, y, pd.Series(np.where(is_man, "man", "woman"), dtype="category"))


@pytest.fixture(scope="module")
def synthetic_households(households, fit):
    return fit(ImpartialGAN(random_state=0), households).sample(20_000)


def test_a_category_of_one_group_keeps_its_share_and_labels_and_spreads_to_both(households, synthetic_households, gap):
    real, synthetic = (rows.X["role"] == "wife" for rows in (households, synthetic_households))
    assert synthetic.mean() == pytest.approx(real.mean(), rel=0.25)
    assert synthetic_households.y[synthetic].mean() == pytest.approx(households.y[real].mean(), abs=0.1)
    assert gap(synthetic, synthetic_households.groups) < gap(real, households.groups) / 4


def test_columns_that_determine_each_other_mostly_agree(synthetic_households):
    X = synthetic_households.X
    assert (X["school"].astype(int) + 8 == X["years"]).mean() > 0.9


def test_weights_set_the_shares_of_groups_categories_and_labels(households):
    weights = np.where(households.X["role"] == "wife", 10.0, 1.0)
    model = FairGAN(steps=(100, 50, 100), random_state=0)
    model.fit(households.X, households.y, sensitive_features=households.groups, sample_weight=weights)
    sample = model.sample(20_000)
    for holds in (lambda rows: rows.groups == "woman", lambda rows: rows.X["role"] == "wife", lambda rows: rows.y):
        assert holds(sample).mean() == pytest.approx(np.average(holds(households), weights=weights), abs=0.04)


def test_a_small_table_takes_fewer_steps_than_a_large_one(make_loans, monkeypatch):
    taken = []

    def note_steps(plans, steps, device, **how):
        taken.append(steps)
        return dict.fromkeys(plans, (None, None))

    monkeypatch.setattr(training, "train_gans", note_steps)
    for rows in (500, 10_000, 30_000):
        model, data = FairGAN(), make_loans(rows)
        model.begin(data)
        FairGAN.prepare_many([model], data)
    assert taken == [(200, 50, 300), (400, 100, 550), (400, 100, 550)]
