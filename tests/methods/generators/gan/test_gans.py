from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.nn import functional

from evenhand.methods import FairGAN, ImpartialGAN
from evenhand.methods.generators.gan.game import Game
from evenhand.methods.generators.gan.networks import HIDDEN, Blocks, Players
from evenhand.methods.generators.gan.rows import Batch

QUICK = (20, 10, 10)


@pytest.mark.parametrize("weights", [(0.5, 3), (0, 0)])
def test_one_pass_gives_the_generator_the_gradient_of_the_published_game(weights):
    rng, groups = torch.Generator().manual_seed(0), torch.tensor([0, 0, 0, 0, 1, 1, 2, 2] * 4)
    codes = torch.randint(2, (32, 3), generator=rng)
    blocks = Blocks([3, 4, 2], [1], codes, label_scale=6)
    players = Players(blocks, torch.bincount(groups), rng)
    plain = deepcopy(players)
    noise = [torch.rand(1, 32, width, generator=rng) for width in (HIDDEN, 9, 1)]
    batch = Batch(codes[None], groups[None], *noise)
    Game(players, [weights]).backward(batch, penalized=True)

    group = functional.one_hot(batch.groups).float()
    fake = blocks.shown(blocks.draw(plain.generator(batch.z, group), batch.for_bins))
    logit = plain.d1(torch.cat([fake, group], dim=-1))
    v1 = functional.logsigmoid(-logit).mean() if any(weights) else -functional.logsigmoid(logit).mean()
    v2, v3 = (
        sum(logits[0].log_softmax(dim=1)[groups == s, s].mean() for s in range(3))
        for logits in (plain.d2(fake), plain.d3(fake[..., :-2]))
    )
    (v1 + weights[0] * v2 + weights[1] * v3).backward()
    for ours, expected in zip(players.generator.parameters(), plain.generator.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, expected.grad, atol=1e-6, rtol=1e-3)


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
