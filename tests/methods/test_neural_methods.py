from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from evenhand.datasets.sharing import Memo
from evenhand.methods import DBVAE, FFVAE, AdversarialDebiasing, Baseline, LatentDebiasing, Unsupported
from evenhand.methods.inprocessors.adversarial_debiasing import direction
from evenhand.methods.inprocessors.db_vae import sampling_chances
from evenhand.methods.networks.vae import Posterior, TableVAE
from evenhand.methods.preprocessors.latent_debiasing import complement


def test_the_autoencoders_two_losses_equal_torchs(make_loans):
    X = make_loans(200).X
    vae = TableVAE(X, 0, latents=3)
    inputs, targets = vae.tensors(X)
    q = vae.encode(inputs)
    columns = zip(vae.decoder(q.mean).split(vae.binning.sizes, dim=1), vae.binning.encode(X).T, strict=True)
    likelihood = sum(torch.distributions.Categorical(logits=row).log_prob(torch.tensor(bins)) for row, bins in columns)
    torch.testing.assert_close(vae.reconstruction(q.mean, targets), -likelihood)
    normal = torch.distributions.Normal
    divergence = torch.distributions.kl_divergence(normal(q.mean, q.log_variance.exp().sqrt()), normal(0, 1))
    torch.testing.assert_close(q.divergence(), divergence.sum(dim=1))


def test_a_draw_has_the_posteriors_mean_and_spread():
    q = Posterior(torch.full((10_000, 1), 2.0), torch.full((10_000, 1), np.log(9)), None)
    z = q.draw(torch.Generator().manual_seed(0))
    assert [z.mean(), z.std()] == pytest.approx([2, 3], abs=0.1)


def test_the_predictors_step_drops_what_helps_the_adversary_and_then_opposes_it():
    assert direction(torch.tensor([3.0, 4]), torch.tensor([2.0, 0]), alpha=0.5).tolist() == [-1, 4]


@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.4, 0.3, 0.3)])
def test_the_gap_falls_as_the_adversarys_weight_rises(shares, make_loans, fit, gap):
    train, test = make_loans(shares=shares), make_loans(10_000, shares, seed=1)
    models = [fit(AdversarialDebiasing(alpha=alpha, steps=600, random_state=0), train) for alpha in (0, 0.3, 3)]
    decisions = [model.predict(test.X) for model in models]
    none, some, much = (gap(each, test.groups) for each in decisions)
    assert decisions[0][test.groups == "a"].mean() > decisions[0][test.groups == "b"].mean()  # As in the labels.
    assert none > some > much
    assert much < none / 3
    assert models[-1].score(test.X, test.y) > 0.7


@pytest.mark.parametrize(("constraint", "labels"), [("equalized-odds", [0, 1]), ("equal-opportunity", [1])])
def test_an_adversary_that_knows_the_label_evens_error_rates_and_allows_unequal_selection(
    constraint, labels, make_loans, fit, gap
):
    train, test = make_loans(6000), make_loans(20_000, seed=1)
    model = AdversarialDebiasing(constraint=constraint, alpha=10, steps=600, random_state=0)
    before, after = (fit(each, train).predict(test.X) for each in (Baseline(), model))
    for rows in (test.y == label for label in labels):
        assert gap(after[rows], test.groups[rows]) < gap(before[rows], test.groups[rows]) / 2
    assert gap(after, test.groups) > 0.1


def test_a_rows_chance_is_the_product_of_its_inverse_smoothed_frequencies():
    z = np.array([[0, 0], [0, 0], [0, 1], [1, 1]])
    weights = np.array([1, 1, 1, 2])  # 1 / ((3/4 + 1/4)·(1/2 + 1/4)) for three, and 1 / ((1/4 + 1/4)·(1/2 + 1/4)).
    np.testing.assert_allclose(sampling_chances(z, alpha=0.25), weights / 5)


@pytest.mark.parametrize(("alpha", "low", "high"), [(0.01, 3, np.inf), (1000, 0.8, 1.25)])
def test_db_vae_draws_a_planted_rare_cluster_more_often_unless_it_is_smoothed_away(alpha, low, high, make_loans, fit):
    data = make_loans()
    rare = (data.y == 1) & (data.X.index % 30 == 0)
    X = data.X.assign(**{f"trait{i}": np.where(rare, "rare", "usual") for i in range(4)})
    draws = fit(DBVAE(alpha=alpha, steps=300, random_state=0), replace(data, X=X)).draws_
    assert low < draws[rare].mean() / draws[(data.y == 1) & ~rare].mean() < high
    assert draws[data.y == 1].sum() / draws.sum() == pytest.approx(data.y.mean(), abs=0.01)


def test_ffvae_passes_its_papers_three_audits(make_loans, fit, gap):
    train, test = make_loans(), make_loans(5000, seed=1)
    entangled, model = (fit(FFVAE(alpha=100, gamma=gamma, steps=600, random_state=0), train) for gamma in (0, 30))
    b = model.vae_.posterior(test.X).logits.numpy()

    def audit(code):
        return roc_auc_score(test.group_codes, LogisticRegression().fit(code, test.group_codes).decision_function(code))

    assert audit(b) > audit(pd.get_dummies(test.X)) - 0.03 > 0.85  # Predictiveness.
    rng = torch.Generator().manual_seed(0)
    leaks = [audit(each.vae_.posterior(test.X).draw(rng).numpy()) for each in (model, entangled)]
    assert leaks[0] < 0.6 < leaks[1]  # Disentanglement.
    before, after = (gap(each.predict(test.X), test.groups) for each in (fit(Baseline(), train), model))
    assert after < before / 3  # Fair classification.
    assert model.score(test.X, test.y) > test.y.mean() + 0.1


def test_a_partner_keeps_the_labels_score_and_negates_the_groups():
    # The label's score is z₀. The group's is z₀ + z₁ − 1, which goes from 4 to −4.
    assert complement(np.array([[2, 3, 7]]), np.array([1, 0, 0]), np.array([1, 1, 0]), -1).tolist() == [[2, -5, 7]]
    with pytest.raises(Unsupported, match="No direction"):
        complement(np.ones((1, 2)), np.array([1, 1]), np.array([2, 2]), 0)


def test_generated_pairs_lower_the_correlation_of_label_and_group(make_loans, fit):
    data = make_loans()
    traits = np.random.default_rng(0).normal(3 * data.group_codes, size=(3, len(data)))
    data = replace(data, X=data.X.assign(a=traits[0], b=traits[1], c=traits[2]))
    table = fit(LatentDebiasing(pairs=1, steps=400, random_state=0), data).repaired_
    pd.testing.assert_frame_equal(table.X.head(len(data)), data.X)
    before, after = (abs(np.corrcoef(rows.y, rows.group_codes)[0, 1]) for rows in (data, table))
    assert after == pytest.approx(before / 3, abs=0.02)  # Two thirds of the rows have none.
    # The partners' features must really be the other group's, or only the names would be balanced.
    partners = table.take(np.arange(2 * len(data), 3 * len(data)))
    assert np.mean((partners.X[["a", "b", "c"]].mean(axis="columns") > 1.5) == partners.group_codes) > 0.8


def test_settings_that_share_a_generator_get_the_pairs_that_they_would_alone(make_loans):
    data = make_loans(300)
    settings = [{"pairs": 1}, {"pairs": 2}, {"latents": 3}]
    alone, together = ([LatentDebiasing(steps=20, random_state=0, **each) for each in settings] for _ in range(2))
    with Memo().in_use():
        digests = [model.fit_dataset(data).repaired_.digest() for model in together]
    assert digests == [model.fit_dataset(data).repaired_.digest() for model in alone]
    assert len(set(digests)) == 3
