import numpy as np
import pytest
import torch

from evenhand.methods.networks.training import Adam, random_batches


def test_adam_takes_the_steps_of_torchs_own_and_leaves_a_parameter_without_a_gradient():
    ours, theirs, idle = (torch.tensor([1.0, -2.0], requires_grad=True) for _ in range(3))
    adam, expected = Adam([ours, idle], betas=(0.5, 0.99)), torch.optim.Adam([theirs], lr=0.1, betas=(0.5, 0.99))
    for _ in range(5):
        (ours**4 + theirs**4).sum().backward()
        adam.step(0.1)
        expected.step()
        expected.zero_grad()
    torch.testing.assert_close(ours, theirs)
    assert idle.tolist() == [1, -2]


def test_each_batch_draws_rows_in_proportion_to_their_weights():
    batches = list(random_batches(4, size=5000, steps=19, rng=torch.Generator().manual_seed(0), weights=[1, 0, 3, 6]))
    assert len(batches) == 19
    for batch in batches:
        assert np.bincount(batch) / 5000 == pytest.approx([0.1, 0, 0.3, 0.6], abs=0.03)
