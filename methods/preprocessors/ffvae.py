"""FFVAE: a representation with the group in dimensions of its own, which the classifier does not get."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Preprocessor

if TYPE_CHECKING:
    from torch import Tensor


BETA = 0.05  # The weight of the divergence from the prior.
RATE = 0.006


@dataclass(kw_only=True, eq=False, repr=False)
class FFVAE(Preprocessor):
    """Encode each row in two parts, one that holds the group and one free of it, and classify from the second.

    Encode each row as (z, b), where b predicts the group and is independent of z, and classify from z alone.

    The loss is −log p(x | z, b) + β·KL(q(z | x) ‖ p(z)) − α·log p(a | b) + γ·KL(q(z, b) ‖ q(z)·q(b)), with a the
    group. A discriminator estimates the last term, by telling each row's own (z, b) from z with another row's b.

    Parameters
    ----------
    alpha : float
        α, the weight of predictiveness.
    gamma : float
        γ, the weight of disentanglement.
    latents : int
        The size of z.
    steps : int
        How many batches it trains on.

    Notes
    -----
    The paper has one dimension of b for each yes-or-no attribute, and drops any subset of them. A study protects one
    set of groups, so here b holds their log-odds, is shuffled as a whole and is always dropped. The decoder gives each
    column a distribution over its bins. β is 0.05, not 1: a row holds so much less than an image that at 1 z is
    nearly empty. The classifier trains on draws of z, and new rows get its mean, so that a decision is not random.
    The estimate of the last term is clipped at 0, since the encoder would otherwise earn by fooling the discriminator.

    It aims at demographic parity. z is learned without the label and loses all that b holds, so it costs more accuracy
    than methods that see the label. The trade-off is not smooth in γ and varies between seeds.
    """

    id = "ffvae"
    title = "FFVAE"
    citation = "Creager, Madras, Jacobsen, Weis, Swersky, Pitassi and Zemel (2019), ICML"
    strength = Strength("gamma", grid=(0.3, 3, 30))
    tune: ClassVar = {"alpha": (10, 100)}
    quick_params: ClassVar = {"steps": 10}
    takes_weights = True

    alpha: NonNegativeFloat = 10
    gamma: NonNegativeFloat = 3
    latents: PositiveInt = 10
    steps: PositiveInt = 500

    def repair(self, train: Dataset) -> Dataset:
        import torch
        from torch.nn import functional

        from evenhand.methods.networks.training import perceptron
        from evenhand.methods.networks.vae import HIDDEN, TableVAE

        sensitive = len(self.groups_) - 1  # b holds the log-odds of each further group against the first.
        vae = self.vae_ = TableVAE(train.X, self.seed_, latents=self.latents, logits=sensitive, decode_logits=True)
        discriminator = perceptron([self.latents + sensitive, HIDDEN, HIDDEN, 1], vae.rng)
        inputs, targets = vae.tensors(train.X)
        groups = torch.as_tensor(train.group_codes)

        def loss(batch: "Tensor") -> "Tensor":
            q = vae.encode(inputs[batch])
            z, b = q.draw(vae.rng), q.logits
            joint, shuffled = torch.cat([z, b], dim=1), torch.cat([z, b.roll(1, dims=0)], dim=1)
            autoencoding = (vae.reconstruction(joint, targets[batch]) + BETA * q.divergence()).mean()
            predictiveness = functional.cross_entropy(functional.pad(b, (1, 0)), groups[batch])
            # The discriminator's logit is log q(z, b) / (q(z)·q(b)). Each player holds the other fixed.
            pairs = torch.cat([joint, shuffled]).detach().requires_grad_()
            real, fake = discriminator(pairs).chunk(2)
            estimate = real.mean()
            telling = (functional.softplus(-real) + functional.softplus(fake)).mean()
            total = autoencoding + self.alpha * predictiveness + telling
            if estimate > 0:  # A divergence is never negative, so the encoder earns nothing by fooling it beyond 0.
                (slopes,) = torch.autograd.grad(estimate, pairs, retain_graph=True)
                total = total + self.gamma * (joint * slopes[: len(joint)]).sum()
            return total

        vae.minimize(loss, len(train), self.steps, train.weights, rate=RATE, adversary=list(discriminator.parameters()))
        return replace(train, X=_table(vae.posterior(train.X).draw(vae.rng)))

    def transform_rows(self, X: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
        return _table(self.vae_.posterior(X).mean)


def _table(z: "Tensor") -> pd.DataFrame:
    return pd.DataFrame(z.double().numpy()).add_prefix("z")
