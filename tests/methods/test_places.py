import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from evenhand.methods import Baseline, Unsupported, get_method, method_ids
from evenhand.methods.places import EVERYONE, NOBODY, mixture_at_share, set_aside
from evenhand.methods.rows.forgetting import without_rows
from evenhand.metrics import Counts
from evenhand.metrics.objective import ACCURACY, Objective

TENTH = Objective("select", share=0.1)


def quick(method_id, objective=TENTH, **parameters):
    method = get_method(method_id)
    seed = {"random_state": 0} if "random_state" in method.parameter_names() else {}
    return method(**method.quick_params, **seed, **parameters).set_objective(objective)


def decisions(model, rows):
    return pd.Series(model.predict(rows.X, sensitive_features=rows.groups))


@pytest.fixture(scope="module")
def loans(make_loans):
    return make_loans(4000)


@pytest.fixture(scope="module")
def new(make_loans):
    return make_loans(20_000, seed=1)


@pytest.mark.parametrize("method_id", method_ids("yes-or-no"))
def test_every_method_fills_the_places_or_says_why_not(method_id, make_loans):
    data, model = make_loans(600), quick(method_id, Objective("select", share=0.2))
    try:
        model.fit_dataset(data)
    except Unsupported as reason:
        is_refused = "fixed number of places" in str(reason)
        assert not (is_refused and model.follows_objective)
        pytest.skip(str(reason))
    saved = pickle.dumps(without_rows(model))
    assert b"evenhand.datasets.dataset" not in saved
    # Many copies of the rows that set the cut-off leave only a little of any lot's chance.
    held = data.take(np.tile(set_aside(data, 0.2, model.seed_)[1], 10))
    assert decisions(pickle.loads(saved), held).mean() == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_cutoff_is_the_top_tenth_of_rows_that_the_model_never_saw(weighted, loans, new):
    data = replace(loans, weights=1.0 + 4 * (loans.X["income"] > 55)) if weighted else loans
    kept, held = map(data.take, set_aside(data, 0.1, seed=0))
    plain = Baseline().fit_dataset(kept)
    table = pd.DataFrame({"score": plain.predict_proba(held.X)[:, 1], "weight": held.weights if weighted else 1})
    table = table.sort_values("score", ascending=False)
    cutoff = table.loc[table["weight"].cumsum() >= table["weight"].sum() / 10, "score"].max()
    scores = plain.predict_proba(new.X)[:, 1]
    is_clear = ~np.isclose(scores, cutoff, rtol=1e-9)
    found = decisions(quick("baseline").fit_dataset(data), new)
    assert found[is_clear].tolist() == (scores > cutoff)[is_clear].tolist()


@pytest.mark.parametrize(
    "classifier",
    ["tree:max_depth=1", ExtraTreesClassifier(20), FixedThresholdClassifier(LogisticRegression(), threshold=0.3)],
    ids=["ties", "overfits", "own cut-off"],
)
@pytest.mark.parametrize("method_id", ["baseline", "threshold-optimizer"])
def test_a_tenth_of_new_rows_is_accepted_whatever_the_classifier(method_id, classifier, loans, new):
    found = decisions(quick(method_id, classifier=classifier).fit_dataset(loans), new)
    assert found.mean() == pytest.approx(0.1, abs=0.025)
    assert new.y[found == 1].mean() > new.y.mean() + 0.15


@pytest.mark.parametrize(
    ("method_id", "parameters"),
    [
        *((name, {}) for name in ("threshold-optimizer", "linear-post", "unaware-threshold", "fair-teacher")),
        *((name, {}) for name in ("exponentiated-gradient", "fair-tree")),
        ("baseline", {"classifier": "threshold-optimizer"}),
    ],
)
def test_a_fair_rule_stays_fair_at_the_share(method_id, parameters, loans, new, gap):
    found = decisions(quick(method_id, **parameters).fit_dataset(loans), new)
    assert gap(decisions(quick("baseline").fit_dataset(loans), new), new.groups) > 0.09
    assert gap(found, new.groups) < 0.035
    assert found.mean() == pytest.approx(0.1, abs=0.025)
    assert new.y[found == 1].mean() > 0.8


def test_a_rule_that_cannot_follow_is_refused_and_not_cut(loans):
    class OwnRule(Baseline):
        def decide(self, scores, groups, rng):
            return scores > 0.5

    with pytest.raises(Unsupported, match="cannot solve for a fixed number of places"):
        OwnRule().set_objective(TENTH).fit_dataset(loans)
    with pytest.raises(Unsupported, match="cannot fill a number of places"):
        quick("reweighing", classifier=OwnRule()).fit_dataset(loans)


def test_too_few_rows_for_the_share_are_refused(make_loans):
    with pytest.raises(Unsupported, match="Too few rows to accept 10%: the cut-off is set on 40 training rows"):
        quick("baseline").fit_dataset(make_loans(160))


@pytest.mark.parametrize("method_id", ["baseline", "threshold-optimizer"])
def test_a_later_fit_for_accuracy_forgets_the_places(method_id, loans):
    again = quick(method_id).fit_dataset(loans).set_objective(ACCURACY).fit_dataset(loans)
    assert decisions(again, loans).equals(decisions(quick(method_id, ACCURACY).fit_dataset(loans), loans))


@pytest.mark.parametrize(("accepted", "constant", "chance"), [(0.4, NOBODY, 0.75), (0.0, EVERYONE, 0.1)])
def test_a_rule_that_will_not_move_is_mixed_with_a_constant(accepted, constant, chance):
    assert mixture_at_share(lambda _: accepted, 0.1)[constant] == pytest.approx(chance)


@pytest.mark.parametrize(("accepted", "expected"), [(1, True), (10, False), (1000, True)])
def test_filling_few_places_is_not_near_constant(accepted, expected):
    counts = Counts.of(np.arange(1000) % 2, np.arange(1000) < accepted, np.zeros(1000), ["all"])
    assert Objective("select", share=0.01).near_constant(counts) == expected


@pytest.mark.parametrize("arguments", [{"kind": "select"}, {"kind": "select", "share": 10}, {"share": 0.1}])
def test_only_select_takes_a_share(arguments):
    with pytest.raises(ValueError, match="between 0 and 1"):
        Objective(**arguments)
