"""One step of the game of FairGAN and ImpartialGAN, for every model of a stack at once.

The generator G is on the other side of every discriminator's loss, so one pass through a discriminator serves both.
Each discriminator gets its own detached copy of the generated rows. Its backward pass fills in the gradient of its
weights, and also the gradient at that copy. With the sign reversed, the latter is G's gradient at the generated rows.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from evenhand.methods.generators.gan.networks import Players
from evenhand.methods.generators.gan.rows import Batch

PENALTY = 0.2  # On D1's squared gradient. Without it, a few thousand distinct rows survive.
PENALTY_EVERY = 4  # Every fourth step at four times the weight does as well as every step.
# The pull on pairs of bins costs the square of their number. Wide rows get it less often, at as many times the weight.
BINS_PER_PULL, RAREST_PULL = 200, 4


class Game:
    """V1 + λ1·V2 + λ2·V3, with one (λ1, λ2) for each model. A discriminator whose λ is 0 does not learn."""

    def __init__(self, players: Players, lambdas: Sequence[tuple[float, float]], pull: float = 1) -> None:
        device = players.balance.device
        self.players, self.pull = players, pull
        self.one_hot_groups = torch.eye(players.balance.shape[1], device=device)
        self.lambda1 = torch.tensor([lambda1 for lambda1, _ in lambdas], device=device)
        self.lambda2 = torch.tensor([lambda2 for _, lambda2 in lambdas], device=device)
        self.pull_every = min(math.ceil(players.blocks.width / BINS_PER_PULL), RAREST_PULL)
        self.d2_plays = bool(self.lambda1.any())
        self.d3_plays = bool(self.lambda2.any())
        self.is_warming_up = ((self.lambda1 == 0) & (self.lambda2 == 0))[:, None, None]

    def backward(self, batch: Batch, *, penalized: bool, pulled: bool) -> Tensor:
        """Give every player its gradient, from one generated batch.

        Returns the losses of D1, D2 and D3 for each model, NaN for one that is not playing.
        """
        players, blocks = self.players, self.players.blocks
        group = self.one_hot_groups[batch.groups]
        real = blocks.shown(blocks.one_hot(batch.codes))
        logits = players.generator(batch.z, group)
        temperature = players.generator.temperature
        fake = blocks.shown(blocks.draw(logits, temperature * batch.for_bins))

        losses = real.new_full((3, len(real)), torch.nan)
        losses[0], gradient = self._tell_real_from_fake(real, fake, group, batch.for_penalty if penalized else None)
        if self.d2_plays:
            losses[1], from_d2 = self._tell_group(players.d2, fake, batch.groups, self.lambda1)
            gradient += from_d2
        if self.d3_plays:
            features = slice(0, -2)  # The label's two bins come last.
            losses[2], from_d3 = self._tell_group(players.d3, fake[..., features], batch.groups, self.lambda2)
            gradient[..., features] += from_d3
        objective = (fake * gradient).sum()  # Its gradient at the generated rows is that one.
        if pulled:
            chances = blocks.softmax(blocks.below_peak(logits / temperature))
            objective = objective + self.pull * self.pull_every * (chances * players.pairs.gradient(chances)).sum()
        objective.backward()
        return losses

    def _tell_real_from_fake(
        self, real: Tensor, fake: Tensor, group: Tensor, for_penalty: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Give D1 its gradient. Return its loss, which is −V1, and G's gradient at the generated rows."""
        copy = fake.detach().requires_grad_()
        real_with_group = torch.cat([real, group], dim=-1)
        fake_with_group = torch.cat([copy, group], dim=-1)
        logits = self.players.d1(torch.cat([real_with_group, fake_with_group], dim=1))
        real_logit, fake_logit = logits.clamp(-20, 20).chunk(2, dim=1)
        loss = (functional.softplus(-real_logit) + functional.softplus(fake_logit)).mean(dim=(1, 2))

        objective = loss
        if for_penalty is not None:
            objective = loss + self._penalty(torch.lerp(real_with_group, fake_with_group.detach(), for_penalty))
        objective.sum().backward()

        # With l for a generated row's logit, G's side of V1 is −softplus(l). Until a fairness term joins, G descends
        # the non-saturating softplus(−l) instead, which learns faster. Its slope is that of V1 times exp(−l).
        boost = torch.where(self.is_warming_up, (-fake_logit.detach()).exp(), 1.0)
        assert copy.grad is not None
        return loss.detach(), -copy.grad * boost

    def _penalty(self, between: Tensor) -> Tensor:
        """Return the penalty on D1's slope, at points between real and generated rows."""
        between.requires_grad_()
        (slope,) = torch.autograd.grad(self.players.d1(between).sum(), between, create_graph=True)
        return PENALTY * PENALTY_EVERY * slope.square().sum(dim=-1).mean(dim=1)

    def _tell_group(self, network: nn.Module, fake: Tensor, groups: Tensor, lambdas: Tensor) -> tuple[Tensor, Tensor]:
        """Give D2 or D3 its gradient. Return its loss, which is −V2 or −V3, and G's gradient at the generated rows."""
        copy = fake.detach().requires_grad_()
        log_likelihoods = (network(copy).log_softmax(dim=-1) * self.one_hot_groups[groups]).sum(dim=-1)
        # V2 and V3 take one expectation per group, so each group counts alike whatever its size.
        loss = (-log_likelihoods * self.players.balance.gather(1, groups)).mean(dim=1)

        is_playing = lambdas > 0
        (loss * is_playing).sum().backward()
        assert copy.grad is not None
        return torch.where(is_playing, loss.detach(), torch.nan), -lambdas[:, None, None] * copy.grad
