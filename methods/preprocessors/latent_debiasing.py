"""Latent debiasing: generated pairs of rows that share a label and differ in their group."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from sklearn.linear_model import LogisticRegression

from evenhand.datasets import Dataset
from evenhand.datasets.sharing import shared
from evenhand.methods.base import Strength
from evenhand.methods.classifiers import Classifier
from evenhand.methods.inputs import Unsupported
from evenhand.methods.kinds import Preprocessor
from evenhand.methods.parameters import TwoOrMore
from evenhand.methods.rows.weights import row_weights

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.methods.networks.vae import TableVAE

HYPERPLANE_ROWS = 10_000


@dataclass(kw_only=True, eq=False, repr=False)
class LatentDebiasing(Preprocessor):
    """Add pairs of generated rows that have the same score for the label and opposite scores for the group.

    Two classifiers of real rows give each generated row G(z) a label and a group, and a hyperplane for each
    approximates them in the latent space. The partner G(z′) keeps the label and takes the other group.

    Parameters
    ----------
    pairs : float
        How many pairs are added for each real row.
    latents : int
        The size of z.
    steps : int
        How many batches the generator trains on.

    Notes
    -----
    It was published for faces, with a GAN. Here G is the decoder of a variational autoencoder, the two classifiers are
    logistic regressions, and the hyperplanes are logistic fits to their scores, not linear SVMs on their decisions,
    which fail when one class is never predicted.

    It lowers the correlation of label and group in the table, but on Adult it narrows neither the gap in true-positive
    rates, which the paper measures, nor the risk difference. Each pair takes its label from the unrepaired classifier
    and is built to keep that classifier's score, so the pairs confirm the rule that the real rows already teach. In
    images the gain comes from cues to the group that a network leans on and that the pairs vary.
    """

    citation = "Ramaswamy, Kim and Russakovsky (2021), CVPR"
    strength = Strength("pairs", grid=(0.5, 1, 2))
    tune: ClassVar = {"latents": (10, 30)}
    max_groups = 2
    quick_params: ClassVar = {"steps": 10}
    takes_weights = True

    pairs: PositiveFloat = 1
    latents: TwoOrMore = 10
    steps: PositiveInt = 500

    def repair(self, train: Dataset) -> Dataset:
        generator = _generator(train, self.seed_, self.latents, self.steps)
        rng = np.random.default_rng(self.seed_)
        z, noise = rng.normal(size=(int(np.ceil(self.pairs * len(train))), self.latents)), int(rng.integers(2**31))
        rows = generator.generate(z, noise)
        label_scores, group_scores = (
            Classifier("logistic", self.seed_).fit(replace(train, y=pd.Series(target))).scores(rows)
            for target in (train.y, train.group_codes)
        )
        (w_t, _), (w_g, b_g) = _hyperplane(z, label_scores), _hyperplane(z, group_scores)
        partners = generator.generate(complement(z, w_t, w_g, b_g), noise)
        y, groups = label_scores > 0.5, group_scores > 0.5
        codes = np.concatenate([train.group_codes, groups, ~groups])
        pair_weights, pair_people = np.ones(len(z)), len(train) + np.arange(len(z))
        weights = np.concatenate([row_weights(train), pair_weights, pair_weights])
        people = np.concatenate([train.person_codes, pair_people, pair_people])
        return replace(
            train,
            X=pd.concat([train.X, rows, partners], ignore_index=True),
            y=pd.Series(np.concatenate([train.y, y, y])),
            groups=pd.Series(pd.Categorical.from_codes(codes, dtype=train.groups.dtype)),
            weights=None if train.weights is None else pd.Series(weights),
            people=None if train.people is None else pd.Series(people),
        )


@shared
def _generator(train: Dataset, seed: int, latents: int, steps: int) -> "TableVAE":
    from evenhand.methods.networks.vae import TableVAE

    vae = TableVAE(train.X, seed, latents=latents)
    inputs, targets = vae.tensors(train.X)

    def loss(batch: "Tensor") -> "Tensor":
        q = vae.encode(inputs[batch])
        return (vae.reconstruction(q.draw(vae.rng), targets[batch]) + q.divergence()).mean()

    vae.minimize(loss, len(train), steps, train.weights)
    return vae


def complement(z: np.ndarray, w_t: np.ndarray, w_g: np.ndarray, b_g: float) -> np.ndarray:
    """Return the nearest z′ with w_t·z′ = w_t·z, for the target label, and w_g·z′ + b_g = −(w_g·z + b_g)."""
    across = w_g - (w_g @ w_t) / max(w_t @ w_t, 1e-300) * w_t
    if across @ across < 1e-12:
        raise Unsupported("No direction of the latent space changes the group's score and keeps the label's.")
    return np.asarray(z - 2 * np.outer(z @ w_g + b_g, across) / (across @ across))


def _hyperplane(z: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit σ(w·z + b) to the scores: each z counts for both classes, by its chance of each."""
    z, scores = z[:HYPERPLANE_ROWS], scores[:HYPERPLANE_ROWS]
    plane = LogisticRegression().fit(np.vstack([z, z]), np.repeat([1, 0], len(z)), np.append(scores, 1 - scores))
    return plane.coef_[0], plane.intercept_[0]
