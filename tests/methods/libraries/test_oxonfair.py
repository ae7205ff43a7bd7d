import sys

import numpy as np
import pytest
from oxonfair import DataDict, FairPredictor, group_metrics
from oxonfair.learners import efficient_compute

from evenhand.bench import run
from evenhand.datasets.sharing import Memo
from evenhand.methods import OxonFair, UnawareOxonFair
from evenhand.methods.checks.subject import make_loans

GAPS = {
    "demographic-parity": group_metrics.pos_pred_rate.max_diff,
    "equal-opportunity": group_metrics.recall.max_diff,
    "equalized-odds": group_metrics.equalized_odds_max,
}


def two_columns(scores):
    return np.column_stack([1 - scores, scores])


@pytest.mark.parametrize("constraint", GAPS)
@pytest.mark.parametrize("groups", [2, 3])
def test_it_decides_as_the_librarys_own_predictor(constraint, groups, fit_and_see_scores):
    train, new = make_loans(1500, groups=groups), make_loans(500, groups=groups, seed=1)
    model = OxonFair(constraint=constraint, gap=0.05, random_state=0)
    scores = fit_and_see_scores(model, train)
    theirs = FairPredictor(None, DataDict(train.y.to_numpy(), two_columns(scores), train.group_codes))
    theirs.fit(group_metrics.accuracy, GAPS[constraint], 0.05)
    new_scores = np.mean([scorer(new.X, None) for scorer in model.scorers_], axis=0)
    expected = theirs.predict(DataDict(new.y.to_numpy(), two_columns(new_scores), new.group_codes))
    assert model.predict(new.X, sensitive_features=new.groups).tolist() == expected.tolist()


@pytest.mark.parametrize("groups", [2, 3])
def test_without_the_group_it_closes_most_of_the_gap_and_beats_a_constant(groups, violation):
    train, new = make_loans(3000, groups=groups), make_loans(6000, groups=groups, seed=1)
    with Memo().in_use():
        free, bound = (UnawareOxonFair(gap=gap, random_state=0).fit_dataset(train).predict(new.X) for gap in (1, 0.1))
    assert violation(free, new, "demographic-parity") > 0.2
    assert violation(bound, new, "demographic-parity") < 0.14
    assert (bound == new.y).mean() > 0.6


def test_one_search_serves_every_gap(monkeypatch):
    searches, search = [], efficient_compute.grid_search
    monkeypatch.setattr(efficient_compute, "grid_search", lambda *a, **k: searches.append(1) or search(*a, **k))
    with Memo().in_use():
        models = [OxonFair(gap=gap, random_state=0).fit_dataset(make_loans()) for gap in (0, 0.2)]
    assert len(searches) == 1
    assert not np.array_equal(models[0].offsets_, models[1].offsets_)


def test_without_the_library_a_study_skips_it_and_says_how_to_get_it(monkeypatch, tmp_path, no_charts):
    monkeypatch.setitem(sys.modules, "oxonfair", None)
    methods = ["baseline", "oxonfair", "unaware-oxonfair"]
    run("smoke", datasets=["german"], methods=methods, seeds=1, jobs=1, out=tmp_path)
    assert "evenhand[oxonfair]" in (tmp_path / "report.html").read_text()
