"""The methods that aif360 also has, against it."""

import inspect
import textwrap
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenhand.datasets.encoding import OneHotEncoding
from evenhand.methods import LFR, CalibratedOdds, GerryFair, RejectOption

GROUPS = {"privileged_groups": [{"group": 0}], "unprivileged_groups": [{"group": 1}]}


def in_aif360(data, scores=None):
    from aif360.datasets import BinaryLabelDataset

    table = pd.DataFrame(OneHotEncoding(data.X).dense(data.X)).add_prefix("x").assign(group=data.group_codes, y=data.y)
    dataset = BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["group"])
    if scores is not None:
        dataset.scores = scores[:, np.newaxis]
    return dataset


@pytest.mark.parametrize(
    ("constraint", "metric"),
    [("demographic-parity", "Statistical parity difference"), ("equal-opportunity", "Equal opportunity difference")],
)
def test_reject_option_decides_as_aif360_does(constraint, metric, make_loans, fit_and_see_scores):
    from aif360.algorithms.postprocessing import RejectOptionClassification

    data = make_loans(1000)
    model = RejectOption(constraint=constraint, gap=0.02, random_state=0)
    scores = fit_and_see_scores(model, data)
    direct = RejectOptionClassification(**GROUPS, metric_name=metric, metric_lb=-0.02, metric_ub=0.02)
    direct.fit(in_aif360(data), in_aif360(data, scores))
    decisions, scores = model.predict_with_scores(data.X, sensitive_features=data.groups)
    assert np.array_equal(decisions, direct.predict(in_aif360(data, scores)).labels.ravel())


def test_reject_option_finds_the_worse_off_group_under_any_name(make_loans, fit_and_see_scores, gap):
    data = make_loans(4000)
    data = replace(data, groups=data.groups.cat.reorder_categories(["b", "a"]))
    model = RejectOption(gap=0, threshold=0.5, random_state=0)  # No margin meets a gap of exactly 0.
    scores = fit_and_see_scores(model, data)
    assert gap(model.decide(scores, data.groups, None), data.groups) < 0.01
    assert gap(scores > 0.5, data.groups) > 0.2


@pytest.mark.parametrize(("error", "cost"), [("false-negative", "fnr"), ("false-positive", "fpr"), ("weighted",) * 2])
def test_calibrated_odds_replaces_the_shares_that_aif360_does(error, cost, make_loans, fit_and_see_scores):
    from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing

    data = make_loans()
    model = CalibratedOdds(error=error, random_state=0)
    scores = fit_and_see_scores(model, data)
    direct = CalibratedEqOddsPostprocessing(**GROUPS, cost_constraint=cost).fit(
        in_aif360(data), in_aif360(data, scores)
    )
    assert model.shares_ == pytest.approx([direct.priv_mix_rate, direct.unpriv_mix_rate])

    many = data.take(np.tile(np.arange(len(data)), 20))  # Repeats average the random decisions.
    decisions, scores = model.predict_with_scores(many.X, sensitive_features=many.groups)
    expected = direct.predict(in_aif360(many, scores)).labels.ravel()
    assert pd.Series(decisions - expected).groupby([many.groups, many.y]).mean().abs().max() < 0.02


@pytest.mark.parametrize(("error", "definition"), [("false-positive", "FP"), ("false-negative", "FN")])
def test_gerryfair_gives_aif360s_mixture_once_its_index_is_corrected(error, definition, make_loans, fit, monkeypatch):
    from aif360.algorithms.inprocessing import GerryFairClassifier
    from aif360.algorithms.inprocessing.gerryfair.auditor import Auditor

    # aif360 resets its count of audited rows at every row.
    source, corrected = textwrap.dedent(inspect.getsource(Auditor.update_costs)), {"np": np}
    exec(source.replace("X_prime_0_index = 0", "X_prime_0_index = list(self.y[:i]).count(0)"), corrected)
    monkeypatch.setattr(Auditor, "update_costs", corrected["update_costs"])

    data = make_loans(300)
    direct = GerryFairClassifier(max_iters=21, gamma=0.002, fairness_def=definition)
    expected = direct.fit(in_aif360(data), early_termination=False).predict(in_aif360(data), threshold=None).labels
    chances = fit(GerryFair(error=error, rounds=20), data).predict_proba(data.X, sensitive_features=data.groups)
    assert ((expected > 0.01) & (expected < 0.99)).any()
    np.testing.assert_allclose(chances[:, 1], expected.ravel(), atol=1e-9)


@pytest.mark.parametrize("gamma", [0.002, 0.005])
def test_gerryfair_brings_every_subgroup_to_gamma(gamma, make_loans, fit):
    data = make_loans(4000, shares=(0.4, 0.3, 0.2, 0.1))
    chances = fit(GerryFair(gamma=gamma), data).predict_proba(data.X, sensitive_features=data.groups)[:, 1]
    negative = data.y == 0
    subgroups = [negative & data.groups.isin(list(names)) for names in ("a", "b", "c", "d", "ab", "ac", "ad")]
    unfairness = [rows.mean() * abs(chances[rows].mean() - chances[negative].mean()) for rows in subgroups]
    assert max(unfairness) == pytest.approx(gamma, abs=5e-4)


@pytest.mark.filterwarnings("ignore:lbfgs failed to converge")
def test_lfr_takes_the_steps_that_aif360_does(make_loans, fit):
    from aif360.sklearn.preprocessing import LearnedFairRepresentations

    data = make_loans(500)
    rows = pd.DataFrame(OneHotEncoding(data.X).dense(data.X), index=pd.Index(data.group_codes, name="group"))
    direct = LearnedFairRepresentations("group", reconstruct_weight=0.1, fairness_weight=3, max_iter=15, random_state=0)
    expected = direct.fit(rows, data.y.to_numpy()).transform(rows)
    model = fit(LFR(reconstruction_weight=0.1, iterations=15, random_state=0), data)
    np.testing.assert_allclose(model.repaired_.X.to_numpy() @ model.prototypes_, expected, atol=1e-5)
