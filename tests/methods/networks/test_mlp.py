from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import log_loss

from evenhand.datasets import InputError
from evenhand.methods import AdversarialDebiasing, Baseline
from evenhand.methods.classifiers import make_estimator
from evenhand.methods.networks.classifier import MLP
from evenhand.methods.networks.inputs import DenseRows, SparseRows
from evenhand.methods.networks.mlp import Network


def test_it_learns_what_no_line_can():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    y = np.where(X[:, 0] * X[:, 1] > 0, "yes", "no")
    assert MLP(steps=150, random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.93


def test_weights_move_the_chance_to_the_weighted_share():
    y = np.arange(2000) % 2
    model = MLP(steps=150, early_stopping=False, random_state=0).fit(np.ones((2000, 1)), y, sample_weight=1 + 3 * y)
    assert model.predict_proba([[1]])[0, 1] == pytest.approx(4 / 5, abs=0.02)


def test_stopping_early_keeps_it_from_learning_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 20)), rng.integers(2, size=1000)
    early, late = (
        MLP(l2=0, steps=120, early_stopping=stops, random_state=0).fit(X[:500], y[:500]).predict_proba(X[500:])
        for stops in (True, False)
    )
    assert log_loss(y[500:], early) < np.log(2) + 0.05 < 1 < log_loss(y[500:], late)


def test_the_rows_to_stop_on_are_whole_people(make_loans, monkeypatch):
    people = make_loans(200)
    people = replace(people, X=people.X.assign(skill=np.arange(200.0)))
    rows = replace(people, people=pd.Series(range(200))).take(np.arange(200).repeat(3))
    seen, fit = [], MLP.fit

    def watch(self, X, y, sample_weight=None, X_val=None, y_val=None):
        seen.extend({tuple(row) for row in part.toarray()} for part in (X, X_val))
        return fit(self, X, y, X_val=X_val, y_val=y_val)

    monkeypatch.setattr(MLP, "fit", watch)
    Baseline(classifier="mlp:steps=5", random_state=0).fit_dataset(rows)
    trained, stopped = seen
    assert (len(trained), len(stopped), trained & stopped) == (180, 20, set())


@pytest.mark.parametrize(("width", "form"), [(5, DenseRows), (200, SparseRows)])
def test_the_first_layer_and_the_trained_form_equal_plain_torch(width, form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, width)) * (rng.random((30, width)) < 2 / width)
    network = Network(X, np.arange(30) % 2, hidden=4, l2=0, steps=1, seed=0)
    assert isinstance(network.inputs, form)
    plain = torch.tensor(X, dtype=torch.float32) @ network.weights[0] + network.biases[0]
    for weights, biases in zip(network.weights[1:], network.biases[1:], strict=True):
        plain = torch.nn.LeakyReLU(0.2)(plain) @ weights + biases
    ours, theirs = (
        torch.autograd.grad(out.sum(), network.weights[0]) for out in (network.logits(torch.arange(30)), plain)
    )
    torch.testing.assert_close(ours, theirs)
    np.testing.assert_allclose(network.fit(network.mean_loss, []).chances(X), plain.detach().sigmoid()[:, 0], atol=1e-6)


@pytest.mark.parametrize("setting", ["hidden=0", "l2=-1", "steps=2.5", "validation_fraction=1", "early_stopping=soon"])
def test_a_senseless_setting_is_refused_before_training(setting):
    with pytest.raises(InputError, match=f"mlp: {setting.partition('=')[0]} cannot be"):
        make_estimator(f"mlp:{setting}")


def test_adversarial_debiasing_can_train_the_network(make_loans, gap):
    train, test = make_loans(), make_loans(10_000, seed=1)
    model = AdversarialDebiasing(classifier="mlp:hidden=8", alpha=1, steps=400, random_state=0).fit_dataset(train)
    assert model.layers_.weights[0].shape[1] == 8
    assert gap(model.predict(test.X), test.groups) < gap(test.y, test.groups) / 2
    assert model.score(test.X, test.y) > 0.7
    with pytest.raises(InputError, match="classifier must be mlp"):
        AdversarialDebiasing(classifier="tree").fit_dataset(train)
