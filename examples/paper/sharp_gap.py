"""SharpGap: a network whose penalty is on the gap in its decisions, where the usual one is on its mean scores."""

from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional

from evenhand.datasets import Dataset
from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import Inprocessor, Strength


class SharpGap(Inprocessor):
    """Minimize log loss + weight × the gap in sigmoid(logit / temperature)."""

    title = "SharpGap"
    own_model = "MLP"
    strength = Strength("weight", grid=(0.05, 0.1, 0.15, 0.2, 0.3, 0.5))
    quick_params: ClassVar = {"steps": 40}

    def __init__(
        self, *, weight: float = 0.2, temperature: float = 0.25, steps: int = 200, random_state: int | None = None
    ) -> None:
        self.weight = weight
        self.temperature = temperature
        self.steps = steps
        self.random_state = random_state

    def learn(self, train: Dataset) -> None:
        self.encoding_ = OneHotEncoding(train.X)
        rows, labels = self._tensor(train.X), torch.tensor(train.y.to_numpy(), dtype=torch.float64)
        members = functional.one_hot(torch.tensor(train.group_codes.astype(np.int64))).double()
        with torch.random.fork_rng(devices=[]):  # This leaves torch's global generator as it was.
            torch.manual_seed(self.seed_)
            self.network_ = nn.Sequential(nn.Linear(rows.shape[1], 32), nn.ReLU(), nn.Linear(32, 1)).double()
            batches = torch.randint(len(rows), (self.steps, 512))
        optimizer = torch.optim.AdamW(self.network_.parameters(), lr=0.02, weight_decay=0.5)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, self.steps)
        for batch in batches:
            logits, sizes = self.network_(rows[batch])[:, 0], members[batch].sum(dim=0)
            accepted = torch.sigmoid(logits / self.temperature) @ members[batch]
            rates = accepted[sizes > 0] / sizes[sizes > 0]
            loss = functional.binary_cross_entropy_with_logits(logits, labels[batch])
            optimizer.zero_grad()
            (loss + self.weight * (rates.max() - rates.min())).backward()
            optimizer.step()
            schedule.step()

    def scores(self, X: pd.DataFrame, groups: None) -> np.ndarray:
        with torch.no_grad():
            return torch.sigmoid(self.network_(self._tensor(X))[:, 0]).numpy()

    def _tensor(self, X: pd.DataFrame) -> torch.Tensor:
        return torch.tensor(self.encoding_.dense(X), dtype=torch.float64)
