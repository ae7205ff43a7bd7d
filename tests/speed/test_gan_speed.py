"""The GANs on Adult's training rows, on one thread, and on a GPU if there is one."""

import pytest
import torch

from evenhand.datasets import load
from evenhand.methods import ImpartialGAN
from evenhand.methods.generators.gan.rows import BinnedRows
from evenhand.methods.generators.gan.training import Schedule, train_gans
from evenhand.methods.generators.impartialgan import STEPS

THESIS = [(1, 0), (0, 1), (0, 2), (1, 1), (1, 2), (1, 3)]


def prepared(settings, train, **params):
    models = [ImpartialGAN(lambda1=first, lambda2=second, random_state=0, **params) for first, second in settings]
    for model in models:
        model.begin(train)
    ImpartialGAN.prepare_many(models, train)
    return models


@pytest.mark.benchmark(group="fair GAN")
def test_impartialgan(benchmark, adult_split, gap):
    (model,) = benchmark.pedantic(prepared, args=[[(1, 3)], adult_split[0]], rounds=2)
    sample = model.sample(50_000)
    assert gap(sample.y, sample.groups) < 0.04


@pytest.fixture(scope="module")
def samples():
    return []


@pytest.mark.benchmark(group="six settings")
@pytest.mark.parametrize("batches", [[THESIS], [[setting] for setting in THESIS]], ids=["together", "one by one"])
def test_the_six_settings_give_the_same_rows(batches, benchmark, samples):
    train = load("adult-thesis")
    prepared(THESIS[:1], train, steps=(1, 1, 1))  # Or the side that comes first would pay for torch's late imports.
    models = benchmark.pedantic(lambda: [model for batch in batches for model in prepared(batch, train)], rounds=3)
    samples.append([model.sample(1000).digest() for model in models])
    assert len(set(samples[-1])) == 6
    assert samples[-1] == samples[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.benchmark(group="thesis on a GPU")
@pytest.mark.parametrize("together", [True, False], ids=["30 models as one graph", "one of them, eagerly"])
def test_the_thesis_models_on_a_gpu(together, benchmark, gap):
    rows = BinnedRows(load("adult-thesis"), bins=8, label_scale=1)
    plans = [
        Schedule(rows, seed, ((0, 0), (first, 0), (first, second))) for seed in range(5) for first, second in THESIS
    ]
    plans = plans if together else plans[-1:]
    trained = benchmark.pedantic(lambda: train_gans(plans, STEPS, "cuda", stack=together, graph=together))
    groups = rows.groups.numpy()
    assert gap(trained[plans[-1]][0].sample(groups, seed=0)[:, -1], groups) < 0.04
