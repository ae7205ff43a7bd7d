"""DB-VAE: a classifier that learns which favorable rows are rare, and trains on those more often."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import softmax

from evenhand.datasets import Dataset
from evenhand.methods.base import Strength
from evenhand.methods.kinds import Inprocessor
from evenhand.methods.rows.weights import row_weights

if TYPE_CHECKING:
    from torch import Tensor

BINS = 10  # Of each latent variable's histogram.
EPOCH = 50  # Steps from one estimate of the histograms to the next.
VAE_WEIGHT = 0.1  # Of the reconstruction and the divergence, beside 1 for the classification.


@dataclass(kw_only=True, eq=False, repr=False)
class DBVAE(Inprocessor):
    """Train a classifier that is also a variational autoencoder, drawing rare favorable rows more often.

    The encoder gives the label's logit and latent variables z, which learn from the favorable rows only. Such a row
    is drawn with a chance proportional to ∏_i 1 / (Q_i(z_i) + α), where Q_i is the histogram of the i-th variable.

    Parameters
    ----------
    alpha : float
        α. The smaller it is, the more often rare rows are drawn.
    latents : int
        The size of z.
    steps : int
        How many batches it trains on.

    Attributes
    ----------
    draws_ : ndarray
        How often each training row was drawn.

    Notes
    -----
    It was published for face detection, with convolutions. Here both networks have one hidden layer, the decoder
    gives each column a distribution over its bins, and z is small, because a product over many histograms puts all
    weight on a few rows. The favorable rows keep their share of the batches.

    It aims at equal true-positive rates and never sees the group, so it helps a group only if that group's favorable
    rows are rare in z. A small α overshoots: on Adult it reverses that gap, and it lowers accuracy and the share of
    favorable decisions.
    """

    id = "db-vae"
    title = "DB-VAE"
    citation = "Amini, Soleimany, Schwarting, Bhatia and Rus (2019), AIES"
    strength = Strength("alpha", grid=(0.03, 0.1, 0.3, 1))
    tune: ClassVar = {"latents": (4, 8)}
    own_model = "network"
    quick_params: ClassVar = {"steps": 10}
    takes_weights = True
    only_for_training = ("draws_",)

    alpha: PositiveFloat = 1
    latents: PositiveInt = 4
    steps: PositiveInt = 500
    random_state: int | None = None

    def learn(self, train: Dataset) -> None:
        import torch
        from torch.nn import functional

        from evenhand.methods.networks.training import as_tensor
        from evenhand.methods.networks.vae import BATCH, TableVAE

        vae = self.vae_ = TableVAE(train.X, self.seed_, latents=self.latents, logits=1)
        inputs, targets = vae.tensors(train.X)
        y, favorable = as_tensor(train.y), np.flatnonzero(train.y)
        weights, favorable_inputs = row_weights(train), inputs[torch.as_tensor(favorable)]
        self.draws_ = np.zeros(len(train), dtype=int)

        def batches() -> Iterator["Tensor"]:
            rng, chances = np.random.default_rng(self.seed_), weights / weights.sum()
            for start in range(0, self.steps, EPOCH):
                with torch.no_grad():
                    z = vae.encode(favorable_inputs).mean.numpy()
                among_favorable = sampling_chances(z, self.alpha, weights[favorable])
                chances[favorable] = among_favorable * weights[favorable].sum() / weights.sum()
                drawn = rng.choice(len(train), (min(EPOCH, self.steps - start), BATCH), p=chances)
                np.add.at(self.draws_, drawn, 1)
                yield from torch.as_tensor(drawn)

        def loss(batch: "Tensor") -> "Tensor":
            q = vae.encode(inputs[batch])
            autoencoding = vae.reconstruction(q.draw(vae.rng), targets[batch]) + q.divergence()
            classifying = functional.binary_cross_entropy_with_logits(q.logits[:, 0], y[batch])
            return classifying + VAE_WEIGHT * (y[batch] * autoencoding).mean()

        vae.minimize(loss, len(train), self.steps, batches=batches())

    def scores(self, X: pd.DataFrame, groups: pd.Series | None) -> np.ndarray:
        return self.vae_.posterior(X).logits[:, 0].sigmoid().numpy()


def sampling_chances(z: np.ndarray, alpha: float, weights: np.ndarray | None = None) -> np.ndarray:
    """Return ∏_i 1 / (Q_i(z_i) + α) for each row of latent variables, times its weight and scaled to a sum of 1."""
    weights = np.ones(len(z)) if weights is None else weights
    log_weights = np.log(weights)
    for variable in z.T.astype(float):
        bins = np.digitize(variable, np.histogram_bin_edges(variable, BINS)[1:-1])
        log_weights -= np.log(np.bincount(bins, weights)[bins] / weights.sum() + alpha)
    return np.asarray(softmax(log_weights))
