"""One step of the game of FairGAN and ImpartialGAN, for every model of a stack at once."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from evenhand.methods.generators.gan.networks import Players
from evenhand.methods.generators.gan.rows import Batch

PENALTY = 0.4  # On D1's squared gradient. Without it, a few thousand distinct rows survive.
PENALTY_EVERY = 4  # Every fourth step at four times the weight does as well as every step.


class Game:
    """V1 + λ1·V2 + λ2·V3, with one (λ1, λ2) for each model. A discriminator whose weight is 0 does not learn."""

    def __init__(self, players: Players, weights: Sequence[Sequence[float]]) -> None:
        self.players = players
        self.blocks = blocks = players.blocks
        device = players.balance.device
        self.one_hot = torch.eye(players.balance.shape[1], device=device)
        self.warming_up = torch.tensor([[[not any(pair)]] for pair in weights], device=device)
        sides = zip((players.d2, players.d3), (blocks.width, blocks.width - 2), zip(*weights, strict=True), strict=True)
        self.adversaries = [
            (position, network, width, torch.tensor(lambdas, device=device))
            for position, (network, width, lambdas) in enumerate(sides, start=1)
            if any(lambdas)
        ]

    def gradients(self, batch: Batch, *, penalized: bool) -> Tensor:
        """Give every player its gradient, from one generated batch and one pass through each discriminator.

        Returns the losses of D1, D2 and D3 for each model, NaN for one that is not playing.
        """
        group = self.one_hot[batch.groups]
        real = torch.cat([self.blocks.shown(self.blocks.one_hot(batch.codes)), group], dim=-1)
        fake = self.blocks.shown(self.blocks.draw(self.players.generator(batch.z, group), batch.for_bins))
        losses = real.new_full((3, len(real)), torch.nan)

        # Each discriminator gets its own copy of the batch, so that its gradient there can be handed on to G.
        seen = torch.cat([fake.detach(), group], dim=-1).requires_grad_()
        real_logit, fake_logit = self.players.d1(torch.cat([real, seen], dim=1)).clamp(-20, 20).chunk(2, dim=1)
        loss = (functional.softplus(-real_logit) + functional.softplus(fake_logit)).mean(dim=(1, 2))
        losses[0] = loss.detach()
        (loss + self._penalty(real, seen.detach(), batch.for_penalty) if penalized else loss).sum().backward()
        # D1 descended softplus(l), with slope σ(l). Until a fairness term joins, G descends softplus(−l), with slope
        # −σ(l)·exp(−l), because that learns faster. From then on it plays V1 itself, whose slope is −σ(l).
        assert seen.grad is not None
        gradient = -seen.grad[..., : self.blocks.width] * (-fake_logit.detach() * self.warming_up).exp()

        for position, network, width, lambdas in self.adversaries:
            seen = fake.detach()[..., :width].requires_grad_()
            errors = -(network(seen).log_softmax(dim=-1) * group).sum(dim=-1)
            # V2 and V3 take one expectation per group, so each group counts alike whatever its size.
            loss = (errors * self.players.balance.gather(1, batch.groups)).mean(dim=1)
            losses[position] = torch.where(lambdas > 0, loss.detach(), torch.nan)
            (loss * (lambdas > 0)).sum().backward()
            assert seen.grad is not None
            gradient[..., :width] -= lambdas[:, None, None] * seen.grad
        fake.backward(gradient)
        return losses

    def _penalty(self, real: Tensor, fake: Tensor, share: Tensor) -> Tensor:
        between = torch.lerp(real, fake, share).requires_grad_()
        (slope,) = torch.autograd.grad(self.players.d1(between).sum(), between, create_graph=True)
        return PENALTY * PENALTY_EVERY * slope.square().sum(dim=-1).mean(dim=1)
