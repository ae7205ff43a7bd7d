"""The gradients that the game writes out by hand, against autograd on the losses themselves."""

from copy import deepcopy
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn import functional

from evenhand.methods.generators.gan import game, pairs
from evenhand.methods.generators.gan.game import Game
from evenhand.methods.generators.gan.networks import NOISE, Players
from evenhand.methods.generators.gan.rows import Batch, BinnedRows


def pull_of(chances, rows):
    """The symmetric divergence of each table of one or two features and the label, with a row added to every cell."""
    sizes = rows.blocks.sizes
    generated = chances.split(sizes, dim=1)
    real = [functional.one_hot(codes, size).float() for codes, size in zip(rows.codes.T, sizes, strict=True)]
    features = range(len(sizes) - 1)
    tables = [("ri,ry->iy", [one], pairs.SINGLE_PULL) for one in features]
    tables += [("ri,rj,ry->ijy", two, pairs.PAIR_PULL / (len(features) - 1)) for two in combinations(features, 2)]
    total = 0
    for counting, columns, weight in tables:
        counts = [torch.einsum(counting, *(table[column] for column in [*columns, -1])) for table in (generated, real)]
        g, r = ((count + 1) / len(chances) for count in counts)
        total += weight * ((g - r) * (g / r).log()).sum()
    return total


@pytest.mark.parametrize(("lambdas", "pull_every"), [((0.5, 3.0), 1), ((0.0, 0.0), 1), ((0.5, 3.0), 2)])
def test_one_pass_gives_the_generator_the_gradient_of_the_published_game_and_the_pull(
    lambdas, pull_every, make_loans, monkeypatch
):
    monkeypatch.setattr(pairs, "NEWEST", 1)
    rng = torch.Generator().manual_seed(0)
    rows = BinnedRows(make_loans(64, shares=(0.5, 0.3, 0.2)), bins=3, label_scale=6)
    blocks, groups = rows.blocks, rows.groups
    monkeypatch.setattr(game, "BINS_PER_PULL", blocks.width / pull_every)
    players = Players(blocks, deepcopy(rows.pairs), rows.group_sizes.float(), rng)
    players.generator.temperature.fill_(0.5)
    plain = deepcopy(players)
    noise = [torch.rand(1, 64, width, generator=rng) for width in (NOISE, blocks.width, 1)]
    batch = Batch(rows.codes[None], groups[None], *noise)
    Game(players, [lambdas]).backward(batch, penalized=True, pulled=True)

    group = functional.one_hot(batch.groups).float()
    logits = plain.generator(batch.z, group)
    fake = blocks.shown(blocks.draw(logits, 0.5 * batch.for_bins))
    logit = plain.d1(torch.cat([fake, group], dim=-1))
    v1 = functional.logsigmoid(-logit).mean() if any(lambdas) else -functional.logsigmoid(logit).mean()
    v2, v3 = (
        sum(guesses[0].log_softmax(dim=1)[groups == s, s].mean() for s in range(3))
        for guesses in (plain.d2(fake), plain.d3(fake[..., :-2]))
    )
    chances = torch.cat([(block / 0.5).softmax(dim=1) for block in logits[0].split(blocks.sizes, dim=1)], dim=1)
    (v1 + lambdas[0] * v2 + lambdas[1] * v3 + pull_every * pull_of(chances, rows)).backward()
    for ours, expected in zip(players.generator.parameters(), plain.generator.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, expected.grad, atol=1e-6, rtol=1e-3)


def test_batches_draw_rows_in_proportion_to_their_weights(make_loans):
    data = make_loans(40)
    weights = np.tile([0.0, 1.0, 3.0, 6.0], 10)
    rows = BinnedRows(replace(data, weights=pd.Series(weights)), bins=3, label_scale=1)
    rng = torch.Generator().manual_seed(0)
    drawn = torch.cat([rows.draw(rng) for _ in range(200)])
    assert np.bincount(drawn % 4) / len(drawn) == pytest.approx([0, 0.1, 0.3, 0.6], abs=0.01)
