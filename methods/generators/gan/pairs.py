"""The pull that keeps each pair of bins, with each label, about as common in generated rows as in real ones.

Without it, a category that only one group has dies out: D2 and D3 push it out of that group sooner than it can spread
to the others, and a bin that is never drawn gets no gradient to bring it back.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from evenhand.methods.networks.binned_softmax import BinnedSoftmax

# Much stronger pulls drown D1 out: even without a fairness term, rows then depend too little on the group.
SINGLE_PULL = 0.25  # On the table of a feature and the label.
PAIR_PULL = 2  # On all the tables of that feature, another one and the label, together.
NEWEST = 0.05  # The newest batch's part in the generated shares. One batch alone holds too few rare pairs.


class PairShares(nn.Module):
    """The share of rows with a label and two features' bins, among ``real`` and among recently ``generated`` rows.

    Shares are (models, label, bin, bin). The last bin is one that every row has, so its pairs stand for single bins.
    The groups are pooled, so the pull asks nothing of how rows depend on the group. That is left to the game.
    """

    real: Tensor
    generated: Tensor
    pull: Tensor
    one_row: Tensor

    def __init__(self, feature_sizes: Sequence[int], codes: Tensor, row_shares: Tensor) -> None:
        super().__init__()
        layout = BinnedSoftmax([*feature_sizes, 1])
        features, labels = codes[:, :-1], codes[:, -1]
        places = (functional.pad(features, (0, 1)) + layout.starts).numpy()
        row_starts = np.arange(0, places.size + 1, places.shape[1])
        one_hot = sparse.csr_array((np.ones(places.size), places.ravel(), row_starts), (len(codes), layout.width))
        with_label = [one_hot * (row_shares * (labels == label)).numpy()[:, None] for label in (0, 1)]
        real = np.stack([(one_hot.T @ rows).toarray() for rows in with_label])

        other_features = max(len(feature_sizes) - 1, 1)
        pull = torch.full((layout.width, layout.width), PAIR_PULL / other_features)
        pull[-1, :] = pull[:, -1] = SINGLE_PULL
        pull[layout.column[:, None] == layout.column] = 0

        self.register_buffer("real", torch.tensor(real, dtype=torch.float32)[None])
        self.register_buffer("generated", self.real.clone())
        self.register_buffer("pull", pull[None, None])
        self.register_buffer("one_row", torch.full((1, 1, 1, 1), 1 / len(codes)))

    def bin_shares(self) -> Tensor:
        """Return the share of the real rows in each bin of the features, and then of the label."""
        singles = self.real[0, :, -1]
        return torch.cat([singles[:, :-1].sum(dim=0), singles[:, -1]])

    @torch.no_grad()
    def gradient(self, chances: Tensor) -> Tensor:
        """Take in a generated batch, as each row's chance of each bin, and return the pull's gradient there.

        The loss of a table is Σ (g − r)·log(g / r), the symmetric Kullback-Leibler divergence between its generated
        and real shares. Each cell gets one more row, so that a pair that few people have is not learned by heart.
        """
        rows = chances.shape[1]
        bins = functional.pad(chances[:, None, :, :-2], (0, 1), value=1)  # (models, 1, rows, bins)
        labels = chances[..., -2:].mT[..., None]  # (models, 2, rows, 1)
        self.generated.lerp_(bins.mT @ (bins * labels / rows), NEWEST)

        ratio = (self.real + self.one_row) / (self.generated + self.one_row)
        slope = self.pull * (1 - ratio - ratio.log())  # Of the loss, in each generated share.
        by_label = bins @ slope / rows
        at_bins = (by_label * labels).sum(dim=1)[..., :-1]
        at_labels = (by_label * bins).sum(dim=-1).mT / 2  # The sum has each pair in both orders.
        return torch.cat([at_bins, at_labels], dim=-1)
