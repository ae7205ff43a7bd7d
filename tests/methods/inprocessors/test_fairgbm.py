import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from scipy.special import logit

from evenhand.bench.listing import describe_method
from evenhand.methods import FairGBM, Unsupported
from evenhand.methods.inprocessors.fairgbm import LIGHTGBM


@pytest.mark.parametrize("constraint", ["demographic-parity", "equal-opportunity", "equalized-odds"])
@pytest.mark.parametrize("shares", [(0.6, 0.4), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_constraint_holds_on_the_training_rows(constraint, shares, weighted, make_loans, violation):
    rows = make_loans(4000, shares)
    rows = replace(rows, weights=1.0 + 2 * (rows.X["skill"] > 0)) if weighted else rows
    plain, fair = (FairGBM(constraint=constraint, gap=gap, random_state=0).fit_dataset(rows) for gap in (1, 0.02))
    assert (
        violation(fair.predict(rows.X), rows, constraint) <= 0.02 < violation(plain.predict(rows.X), rows, constraint)
    )
    assert fair.score(rows.X, rows.y) > 0.72


def test_with_any_gap_allowed_it_is_lightgbm(make_loans):
    rows = make_loans()
    rows = replace(rows, X=rows.X[["income", "skill"]])
    start = logit(rows.y.mean())
    table = lightgbm.Dataset(rows.X, rows.y, init_score=np.full(len(rows), start))
    theirs = lightgbm.train({**LIGHTGBM, "objective": "binary", "num_leaves": 5}, table, num_boost_round=20)
    ours = FairGBM(gap=1, trees=20, leaves=5).fit_dataset(rows).predict_proba(rows.X)[:, 1]
    np.testing.assert_allclose(logit(ours), start + theirs.predict(rows.X, raw_score=True), atol=1e-4)


def test_a_table_that_allows_no_split_gets_the_favorable_share(make_loans):
    rows = make_loans(200)
    rows = replace(rows, X=rows.X[["skill"]] * 0)
    np.testing.assert_allclose(FairGBM().fit_dataset(rows).predict_proba(rows.X)[:, 1], rows.y.mean())


def test_without_lightgbm_it_is_listed_and_declines_with_the_way_out(make_loans, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert "error" not in describe_method("fairgbm")
    with pytest.raises(Unsupported, match=r"pip install 'evenhand\[lightgbm\]'"):
        FairGBM().fit_dataset(make_loans(200))
